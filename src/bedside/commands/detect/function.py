"""`bedside.detect`."""

from typing import Unpack

from bedside.commands.completed import read_completed
from bedside.commands.detect.options import DetectOptions
from bedside.commands.detect.report.document import detection_document
from bedside.commands.detect.report.tables import detection_tables
from bedside.commands.detect.result import DetectionStudy
from bedside.commands.detect.study import study_detection
from bedside.commands.result import Result
from bedside.commands.twin import twin
from bedside.studies.lists import Names
from bedside.tables import Source
from bedside.tables.options import ReadOptions


class Detection(Result, DetectionStudy):
    """`alarms` lists the latest period's alarms, and `tables["alarms"]` every period's test."""

    command = "detect"
    _document = detection_document
    _tables = detection_tables


def _detect(data: Source, options: DetectOptions) -> Detection:
    series = read_completed(data, options, neighbours=options.neighbours)
    return Detection._of(study_detection(series, options), options)


@twin(DetectOptions, _detect)
def detect(
    data: Source,
    *,
    time: Names | None = None,
    site: Names | None = None,
    value: Names | None = None,
    cumulative: bool = False,
    gaps: str | None = None,
    line_list: bool = False,
    step: str | None = None,
    now: str | None = None,
    reported: str | None = None,
    max_delay: int | None = None,
    neighbours: "Source | None" = None,
    method: str | None = None,
    since: str | None = None,
    weekdays: bool | None = None,
    alpha: float | None = None,
    baseline: int | None = None,
    min_sigma: float | None = None,
    false_alarms: float | None = None,
    years: int | None = None,
    window: int | None = None,
    seasons: int | None = None,
    skip_recent: int | None = None,
    outlier_limit: float | None = None,
    trend_p: float | None = None,
    bound: str | None = None,
    min_cases: int | None = None,
    min_cases_window: int | None = None,
    weeks: str | None = None,
    date_order: str | None = None,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    **reading: Unpack[ReadOptions],
) -> Detection:
    """Raise alarms where values exceed what their past would predict.

    `method` is "ears-c1", "ears-c2", "ears-c3", "ears-c3-r", "cusum", "farrington" or "joint". The
    default is "joint" where there are neighbours or several channels to pool, and otherwise
    "ears-c2". The other options are the command's; docs/detect.md gives their defaults.

    >>> counts = pl.DataFrame({"week": range(12), "cases": [4, 6, 5, 3, 5, 7, 4, 5, 6, 4, 5, 19]})
    >>> [alarm.site for alarm in detect(counts, time="week").alarms]
    ['cases']
    """
