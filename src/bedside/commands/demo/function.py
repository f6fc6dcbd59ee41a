"""`bedside.demo`."""

import os
from pathlib import Path
from pkgutil import resolve_name

from bedside import progress
from bedside.commands import table
from bedside.commands.demo.index import Entry, index_page
from bedside.commands.result import Result, refuse_existing_model
from bedside.files import text_writer, write_files

_MARK = ".bedside-demo"


def _tours() -> dict[str, dict[str, tuple[str, str]]]:
    """By group and by folder, each tour's question and the "module:function" that makes it."""
    tours: dict[str, dict[str, tuple[str, str]]] = {}
    for group, names in table.GROUPS.items():
        for name in names:
            for folder, tour in table.command(name).tours.items():
                function = f"{name}.example:{tour.function}"
                tours.setdefault(tour.group or group, {})[folder] = tour.question, function
    return tours


TOURS = _tours()


def demo(*, out: str | os.PathLike[str] = "bedside-demo", overwrite: bool = False) -> Path:
    """Run each capability on built-in data, and return the page that links the reports.

    The input files are left in `data` within `out`, to try the commands on. An earlier demo is
    replaced; any other model file only with `overwrite`.
    """
    folder = Path(out)
    tours = [(group, name, *tour) for group, named in TOURS.items() for name, tour in named.items()]
    if not (overwrite or os.path.exists(folder / _MARK)):
        for _, name, *_ in tours:
            refuse_existing_model(folder / name / "model.bedside")
    write_files({folder / _MARK: text_writer("Running the demo again replaces this folder.\n")})
    entries: dict[str, list[Entry]] = {group: [] for group in TOURS}
    for group, name, question, function in progress.steps(tours, "Demo", len(tours)):
        result = run_example(function, folder / "data")
        result.save(folder / name, overwrite=True)
        entries[group].append(Entry(name, question, result.command, result._document()))
    write_files({folder / "index.html": text_writer(index_page(entries))})
    return folder / "index.html"


def run_example(function: str, data: Path) -> Result:
    return resolve_name(f"bedside.commands.{function}")(data)
