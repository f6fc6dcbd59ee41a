"""`bedside.growth`."""

from typing import Unpack

from bedside.commands.completed import read_completed
from bedside.commands.growth.options import GrowthOptions
from bedside.commands.growth.report.document import document
from bedside.commands.growth.report.tables import tables
from bedside.commands.growth.study import GrowthStudy, study_growth
from bedside.commands.result import Result
from bedside.commands.twin import twin
from bedside.studies.lists import Names, Numbers
from bedside.tables import Source
from bedside.tables.options import ReadOptions


class Growth(Result, GrowthStudy):
    """`trends` has each series' latest window, and `tables["growth"]` every window."""

    command = "growth"
    _document = document
    _tables = tables


def _growth(data: Source, options: GrowthOptions) -> Growth:
    return Growth._of(study_growth(read_completed(data, options), options, options.method), options)


@twin(GrowthOptions, _growth)
def growth(
    data: Source,
    *,
    time: Names | None = None,
    site: Names | None = None,
    value: Names | None = None,
    window: int | None = None,
    serial_interval: "Numbers | Source | None" = None,
    method: str = "trend",
    line_list: bool = False,
    step: str | None = None,
    now: str | None = None,
    reported: str | None = None,
    max_delay: int | None = None,
    cumulative: bool = False,
    gaps: str | None = None,
    weeks: str | None = None,
    date_order: str | None = None,
    seed: int = 0,
    jobs: int = 1,
    **reading: Unpack[ReadOptions],
) -> Growth:
    """Measure each series' growth rate and doubling time and, given a serial interval, its Rt.

    The options are those of `bedside growth`.

    >>> counts = pl.DataFrame({"week": range(6), "cases": [10, 20, 40, 80, 160, 320]})
    >>> trend = growth(counts, time="week").trends[0]
    >>> trend.verdict, round(trend.doubling_time, 1)
    ('growing', 1.0)
    """
