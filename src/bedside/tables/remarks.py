"""What was noticed while a table was read, as sentences for the report."""

from collections import Counter
from dataclasses import dataclass, field

from bedside.errors import counted, in_words, listing

# Excel decides for each run of 16 rows whether to write the empty fields at their ends.
SURE_HABIT = 15


@dataclass
class Remarks:
    """Shared by the chunks and subsets of a table, and added to as columns are typed."""

    short_rows: int = 0
    first_short_line: int = 0
    codes: Counter[str] = field(default_factory=Counter)
    _sentences: dict[str, None] = field(default_factory=dict)
    _doubts: dict[str, None] = field(default_factory=dict)
    _lines_left_out: dict[int, str] = field(default_factory=dict)
    _left_out: Counter[str] = field(default_factory=Counter)
    _columns: dict[str, dict[str, None]] = field(default_factory=dict)
    _doubted_columns: dict[str, dict[str, None]] = field(default_factory=dict)

    def add(self, *sentences: str) -> None:
        self._sentences.update(dict.fromkeys(sentences))

    def warn(self, sentence: str) -> None:
        """Unlike a note, a warning is also shown in the terminal."""
        self._doubts[sentence] = None

    def add_column(self, sentence: str, name: str) -> None:
        """`sentence` has `{}` where the columns that it holds for are listed."""
        self._columns.setdefault(sentence, {})[name] = None

    def warn_of_column(self, sentence: str, name: str) -> None:
        """As `add_column`, for a warning."""
        self._doubted_columns.setdefault(sentence, {})[name] = None

    def leave_out(self, line: int, reason: str) -> None:
        """A line that holds something, and so might have been a patient."""
        self._lines_left_out[line] = reason
        self.add(f"Line {line} {reason}, and was left out.")

    def count_left_out(self, noun: str, count: int) -> None:
        if count:
            self._left_out[noun] += count

    def warnings(self, file: str) -> tuple[str, ...]:
        said = [*self._doubts, *_with_columns(self._doubted_columns)]
        if lines := sorted(self._lines_left_out.items()):
            reasons = in_words(f"line {line} {reason}" for line, reason in lines)
            said.append(
                f"Left out of {file}: {reasons}. "
                f"Pass --all-rows to read {'it' if len(lines) == 1 else 'them'} as data."
            )
        # Many short rows are a program's habit. A few may each have lost a field.
        if 0 < self.short_rows < SURE_HABIT:
            said.append(
                f"{counted(self.short_rows, 'row')} of {file} ended early, the first on line "
                f"{self.first_short_line}. If a field was lost before the end, the values after it "
                "stand in the wrong columns. Check those rows."
            )
        return tuple(said)

    def sentences(self) -> tuple[str, ...]:
        said = list(self._sentences)
        if self._left_out:
            parts = (counted(count, noun) for noun, count in self._left_out.items())
            said.append(f"{in_words(parts)} left out.")
        if self.short_rows:
            said.append(
                f"{counted(self.short_rows, 'row')} ended early, the first on line "
                f"{self.first_short_line}; the last cells were taken as missing."
            )
        said += _with_columns(self._columns)
        if self.codes:
            parts = (f'"{code}" in {counted(n, "cell")}' for code, n in sorted(self.codes.items()))
            said.append(f"Taken as missing: {in_words(parts)}.")
        return tuple(said)


def _with_columns(sentences: dict[str, dict[str, None]]) -> list[str]:
    return [sentence.format(listing(names)) for sentence, names in sentences.items()]
