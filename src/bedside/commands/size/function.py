"""`bedside.size`."""

from bedside.commands.result import Result
from bedside.commands.size import report
from bedside.commands.size.options import SizeOptions
from bedside.commands.size.study import SizeStudy, study_size
from bedside.commands.twin import twin


class SampleSize(Result, SizeStudy):
    """The patients that a study needs. Its attributes are the keys of results.json."""

    command = "size"
    _document = report.document
    _tables = report.tables


def _size(options: SizeOptions) -> SampleSize:
    return SampleSize._of(study_size(options), options)


@twin(SizeOptions, _size)
def size(
    *,
    kind: str = "binary",
    parameters: int | None = None,
    prevalence: str | float | None = None,
    auc: float | None = None,
    r2: float | None = None,
    shrinkage: float = 0.9,
    rate: float | None = None,
    follow_up: float | None = None,
    horizon: float | None = None,
    lost: str | float | None = None,
    mean: float | None = None,
    sd: float | None = None,
    validate: bool = False,
    auc_width: float = 0.1,
    slope_width: float = 0.2,
    ratio_width: float = 0.2,
    r2_width: float = 0.1,
    mean_width: float | None = None,
    seed: int = 0,
    jobs: int = 1,
) -> SampleSize:
    """Learn how many patients it takes to develop a model, or to validate one.

    The options are those of `bedside size`.

    >>> size(parameters=24, prevalence=0.174, r2=0.288).needed
    662
    """
