"""`curve` in the demo."""

from pathlib import Path

from bedside.commands import simulated_patients
from bedside.commands.curve.function import Curve, curve


def example(folder: Path) -> Curve:
    """Would more of the simulated patients help a regression on splines?"""
    path = simulated_patients.admissions(folder)
    return curve(path, outcome="died", exclude="hospital", model="splines")
