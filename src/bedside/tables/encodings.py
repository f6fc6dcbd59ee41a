"""Which encoding a file's bytes are in."""

import codecs
import io
import re
from collections import Counter
from itertools import filterfalse, islice

from bedside.errors import InputError, listing
from bedside.tables.remarks import Remarks

_WESTERN = "cp1252"
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *(_WESTERN, "cp1250", "cp1251", "cp1253", "cp1254", "cp1255"),
    *("gb18030", "big5", "cp932", "cp949"),
)
# A few accents fit several code pages about equally well, and then the commonest is likeliest.
_WESTERN_START = 0.03
_MOST_LINES = 2_000
_MOST_WORDS = 20_000
_WORD = re.compile(rb"[\x40-\xff][\x30-\x39\x40-\xff]*")


def find_encoding(evidence: bytes, name: str, remarks: Remarks) -> str:
    """`evidence` is the parts of a file that are not plain ASCII."""
    import chardet

    # A table is mostly digits and repeats, which drown the few words that show its language.
    words = Counter[bytes]() if b"\0" in evidence else _accented_words(evidence)
    sample = b" ".join(words) + b" " if words else evidence
    found = chardet.detect_all(
        sample, ignore_threshold=True, max_bytes=len(sample) + 1, include_encodings=_ENCODINGS
    )
    fits = {codecs.lookup(e["encoding"]).name: e["confidence"] for e in found if e["encoding"]}
    if not fits:
        raise InputError(
            f"{name} is not a table in a format that can be read. Save it as CSV, "
            "Excel or Parquet; if it is text, name its --encoding."
        )
    best = max(fits, key=lambda each: fits[each] + _WESTERN_START * (each == _WESTERN))
    if not best.startswith("utf"):
        _warn_of_rival(best, fits, [word for word, _ in words.most_common()], name, remarks)
    return best


def _accented_words(evidence: bytes) -> Counter[bytes]:
    lines = islice(filterfalse(bytes.isascii, io.BytesIO(evidence)), _MOST_LINES)
    words = (word[0] for line in lines for word in _WORD.finditer(line))
    return Counter(islice(filterfalse(bytes.isascii, words), _MOST_WORDS))


def _warn_of_rival(
    best: str, fits: dict[str, float], words: list[bytes], name: str, remarks: Remarks
) -> None:
    if best == _WESTERN:
        close = fits[best] + _WESTERN_START / 3
    else:
        close = fits[best] / 2 if fits[best] > _WESTERN_START else 0.0
    for rival in (each for each in fits if each != best and fits[each] >= close):
        readings = ((w.decode(best, "replace"), w.decode(rival, "replace")) for w in words)
        if doubtful := list(islice((pair for pair in readings if pair[0] != pair[1]), 3)):
            ours, theirs = zip(*doubtful, strict=True)
            remarks.warn(
                f"{name} does not say its encoding, and was read as {best}, which gives "
                f"{listing(ours)}. If that should be {listing(theirs)}, pass --encoding {rival}; "
                "or save the file as UTF-8."
            )
            return
