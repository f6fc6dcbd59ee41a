"""`bedside.demo`."""

import os
from importlib import import_module
from pathlib import Path

from bedside import progress
from bedside.commands.demo.index import Entry, index_page
from bedside.commands.result import Result, refuse_existing_model
from bedside.files import text_writer, write_files

# Each tour's folder, its question, and the function of `bedside.commands` that makes it.
TOURS = {
    "Patients": {
        "evaluate": ("Can I trust these predicted risks?", "evaluate:example"),
        "calibrate": ("Can I repair them?", "calibrate:example"),
        "profile": ("What is in this table?", "profile:example"),
        "fit": ("Can I build a risk model, and how good is it really?", "fit:example"),
        "predict": ("What are these new patients' risks, and why?", "predict:example"),
        "curve": ("Would more patients help?", "curve:example"),
        "cluster": ("Are there subtypes of patients?", "cluster:example"),
    },
    "Hard data": {
        "sites": ("Does the model travel between hospitals?", "fit:example_of_sites"),
        "unlabelled": ("Which unreviewed records should be next?", "fit:example_of_unlabelled"),
        "genes": ("Which of many genes matter?", "fit:example_of_genes"),
        "text": ("Which abstracts need reading?", "fit:example_of_text"),
    },
    "Variables": {
        "discover": ("Which variables matter, and how do they connect?", "discover:example"),
        "query": ("What do the findings imply, and what should I test next?", "query:example"),
    },
    "Populations": {
        "simulate": (
            "What does an outbreak look like when the truth is known?",
            "simulate:example",
        ),
        "detect": ("Is something happening now?", "detect:example"),
        "forecast": ("Which districts will be elevated next?", "forecast:example"),
        "hub": ("What do we send to the forecast hub?", "forecast.hub:example"),
        "track": ("What state lies behind these noisy signals?", "track:example"),
    },
}
_MARK = ".bedside-demo"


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
    module, name = function.split(":")
    return getattr(import_module(f"bedside.commands.{module}.function"), name)(data)
