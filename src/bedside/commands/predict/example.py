"""`predict` in the demo."""

from functools import partial
from pathlib import Path

from bedside import modelfile
from bedside.commands import simulated_patients
from bedside.commands.fit.function import fit
from bedside.commands.predict.function import Prediction, predict
from bedside.files import write_files


def example(folder: Path) -> Prediction:
    """A logistic model, which has an interval for each patient, applied to new ones."""
    known = simulated_patients.admissions(folder)
    fitted = fit(known, outcome="died", exclude="hospital", model="logistic", folds=5, repeats=1)
    model = folder / "simulated_patients.bedside"
    write_files({model: partial(modelfile.write, fitted.saved)})
    return predict(model, simulated_patients.new_admissions(folder), explain=True)
