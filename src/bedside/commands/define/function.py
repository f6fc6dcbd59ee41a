"""`bedside.define`."""

from functools import partial
from typing import Unpack

from bedside import modelfile
from bedside.commands.define import report
from bedside.commands.define.options import DefineOptions
from bedside.commands.define.study import DefinitionStudy, study_definition
from bedside.commands.predict.model import RiskModel
from bedside.commands.result import Result
from bedside.commands.twin import twin
from bedside.files import Writer
from bedside.studies.lists import Names, Numbers
from bedside.tables import Source, read_table
from bedside.tables.options import ReadOptions


class Definition(Result, DefinitionStudy):
    """A published model, and a worked patient. Its attributes are the keys of results.json."""

    command = "define"
    _document = report.document

    @property
    def model(self) -> RiskModel:
        """The model that `save` writes, ready for new patients."""
        return RiskModel(self.saved)

    def _files(self) -> dict[str, Writer]:
        return {"model.bedside": partial(modelfile.write, self.saved)}


def _define(data: Source, options: DefineOptions) -> Definition:
    # A term may look like a total or a row of units, and none may be dropped.
    reading: ReadOptions = {**options.reading, "all_rows": True}
    return Definition._of(study_definition(read_table(data, **reading), options), options)


@twin(DefineOptions, _define)
def define(
    data: Source,
    /,
    *,
    kind: str | None = None,
    outcome: str | None = None,
    positive: str | float | None = None,
    example: Names | None = None,
    scale: str | None = None,
    baseline_survival: Numbers | None = None,
    horizon: Numbers | None = None,
    risks: "Source | None" = None,
    per_point: float | None = None,
    order: Names | None = None,
    sd: float | None = None,
    **reading: Unpack[ReadOptions],
) -> Definition:
    """Turn a paper's coefficients, or its points, into a model.

    Give a file or a frame. The options are those of `bedside define`.

    >>> import polars as pl
    >>> paper = pl.DataFrame({"term": ["(intercept)", "age"], "coefficient": [-3.5, 0.05]})
    >>> define(paper, example="age=70").example.predictions
    {'risk': 0.5}
    """
