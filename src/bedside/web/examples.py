"""Simulated files to try the app on, with the choices that suit each."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory


@dataclass(frozen=True)
class Example:
    title: str
    about: str
    writer: str
    """The function of `bedside.commands` that writes the file into a folder."""
    file: str
    command: str
    choices: dict[str, list[str]]


EXAMPLES = {
    "risks": Example(
        "Compare three models",
        "Predicted risks of death for 3,000 patients. One model is overconfident.",
        "evaluate.example.example",
        "simulated_risks.csv",
        "evaluate",
        {
            "outcome": ["died"],
            "predictions": ["full", "age_only", "overfitted"],
            "thresholds": ["10%"],
        },
    ),
    "patients": Example(
        "Build a risk calculator",
        "Age, blood pressure and creatinine of 800 admissions, and who died.",
        "simulated_patients.admissions",
        "simulated_patients.csv",
        "fit",
        {"outcome": ["died"], "exclude": ["hospital"], "model": ["splines"]},
    ),
    "city": Example(
        "Forecast an outbreak",
        "Daily emergency visits in nine districts, as an epidemic begins.",
        "simulate.example.example",
        "simulated_city.csv",
        "forecast",
        {"time": ["time"], "site": ["site"], "value": ["emergency_visits"]},
    ),
    "breathlessness": Example(
        "Work through a diagnosis",
        "Click a breathless patient's findings, and see what to test next.",
        "query.example.example",
        "breathlessness.bif",
        "query",
        {"target": ["diagnosis"], "tests": ["wheeze", "chest_xray", "d_dimer", "bnp"]},
    ),
}


def content(example: Example) -> bytes:
    """Runs in a worker."""
    module, function = example.writer.rsplit(".", 1)
    with TemporaryDirectory() as folder:
        getattr(import_module(f"bedside.commands.{module}"), function)(Path(folder))
        return Path(folder, example.file).read_bytes()
