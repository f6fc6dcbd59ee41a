"""What users read of each demo study. `python -m tests.product.snapshots [NAME...]` records it."""

import json
import math
import re
import sys
import tempfile
from html.parser import HTMLParser
from importlib.metadata import version
from pathlib import Path

import numpy as np
import polars as pl

FOLDER = Path(__file__).with_name("snapshots")
ROWS_KEPT = 12
# Boosted trees differ between scikit-learn's versions. `.ci/run` installs this one to check them.
BOOSTED = ["fit", "continuous", "ordinal", "forecast"]
SCIKIT_LEARN = "1.9"
# The clock, and the checksums of simulated files, whose last digits vary between processors.
UNSTABLE = {"seconds", "sha256", "bedside_version"}
# An equation is printed with more digits than processors agree on.
_LONG_NUMBER = re.compile(r"\d+\.\d{8,}(e-?\d+)?")
_BLOCKS = {"p", "li", "tr", "h1", "h2", "h3", "caption", "figcaption", "summary", "pre", "dt"}


class ReportText(HTMLParser):
    """A line for each paragraph, heading, caption or row of a table."""

    def __init__(self):
        super().__init__()
        self.pieces, self.skipping = [], False

    def handle_starttag(self, tag, attrs):
        self.skipping = tag in ("style", "script")
        self.pieces.append("\n" if tag in _BLOCKS else " | " if tag in ("td", "th", "dd") else "")

    def handle_data(self, data):
        self.pieces.append("" if self.skipping else data.replace("\n", " "))


def report_lines(study, results):
    page = (study / "report.html").read_text("utf-8")
    for origin in filter(None, [results["input"], *results["other_inputs"]]):
        page = page.replace(origin["sha256"] or "<checksum>", "")
    parser = ReportText()
    parser.feed(page.replace(f"bedside {results['bedside_version']}", "bedside"))
    lines = (" ".join(line.split()) for line in "".join(parser.pieces).splitlines())
    rounded = (_LONG_NUMBER.sub(lambda found: f"{float(found[0]):.5g}", line) for line in lines)
    return list(_without_timings(filter(None, rounded)))


def _without_timings(lines):
    timed = False
    for line in lines:
        timed = line.endswith("| Seconds") or (timed and line.startswith("|"))
        yield line.rpartition(" | ")[0] if timed else line


def table_digest(file):
    """Some rows as they are, and for each column a number that every one of its cells moves."""
    table = pl.read_csv(file, infer_schema_length=None)
    columns = table.columns
    table = table.drop(UNSTABLE, strict=False)
    place = np.arange(1, table.height + 1) / max(table.height, 1)
    sums = {}
    for column in table:
        values = column if column.dtype.is_numeric() else column.cast(pl.String).rank("dense")
        cells = np.nan_to_num(values.cast(float).to_numpy(), nan=-1, posinf=-2, neginf=-3)
        sums[column.name] = float(np.abs(cells + 0.5) @ place)
    rows = table.gather_every(max(1, math.ceil(table.height / ROWS_KEPT))).rows()
    return {"columns": columns, "height": table.height, "sums": sums, "rows": rows}


def flat(value, path=""):
    """Each leaf by its path. A list of plain values is one leaf."""
    if isinstance(value, list | tuple) and any(isinstance(v, dict | list | tuple) for v in value):
        value = dict(enumerate(value))
    if isinstance(value, dict) and value.keys() == {"value", "low", "high"}:
        value = list(value.values())
    if not (isinstance(value, dict) and value):
        return {path: _rounded(value)}
    parts = (flat(item, f"{path}.{key}") for key, item in value.items() if key not in UNSTABLE)
    return {key: leaf for part in parts for key, leaf in part.items()}


def _rounded(value):
    if isinstance(value, list | tuple):
        return [_rounded(item) for item in value]
    if isinstance(value, float):
        return float(f"{value:.9g}") if math.isfinite(value) else str(value)
    return value


def taken(study):
    """The report's lines, and the values of results.json and of the tables."""
    results = json.loads((study / "results.json").read_text("utf-8"))
    values = flat(results, "results")
    for file in sorted(study.glob("*.csv")):
        values |= flat(table_digest(file), file.name)
    return report_lines(study, results), values


def recorded(name):
    lines = (FOLDER / f"{name}.txt").read_text("utf-8").splitlines()
    return lines, json.loads((FOLDER / f"{name}.json").read_text("utf-8"))


def record(study):
    lines, values = taken(study)
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / f"{study.name}.txt").write_text("\n".join(lines) + "\n", "utf-8")
    entries = (json.dumps({key: leaf}, ensure_ascii=False)[1:-1] for key, leaf in values.items())
    (FOLDER / f"{study.name}.json").write_text("{\n" + ",\n".join(entries) + "\n}\n", "utf-8")


def differences(found, expected):
    return {
        key: (found.get(key, "absent"), expected.get(key, "absent"))
        for key in {*found, *expected}
        if key not in found or key not in expected or not _same(found[key], expected[key])
    }


def _same(one, other):
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_same, one, other))
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, rel_tol=1e-6, abs_tol=1e-9)
    return one == other


def made(name, folder):
    """Run one study of the demo, and return the folder that holds it."""
    from bedside.commands.demo.function import TOURS, run_example

    function = next(named[name][1] for named in TOURS.values() if name in named)
    return run_example(function, folder / "data").save(folder / name).parent


def has_recorded_scikit_learn():
    return version("scikit-learn").startswith(f"{SCIKIT_LEARN}.")


if __name__ == "__main__":
    assert has_recorded_scikit_learn(), f"install scikit-learn {SCIKIT_LEARN}, or raise that pin"
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or [file.stem for file in FOLDER.glob("*.txt")]:
            record(made(name, Path(scratch)))
