"""`bedside.nowcast`."""

from typing import Unpack

from bedside.commands.nowcast.options import NowcastOptions
from bedside.commands.nowcast.report.document import document
from bedside.commands.nowcast.report.tables import tables
from bedside.commands.nowcast.study import NowcastStudy, study_nowcast
from bedside.commands.result import Result
from bedside.commands.twin import twin
from bedside.studies.lists import Names
from bedside.studies.series import read_series
from bedside.tables import Source
from bedside.tables.options import ReadOptions
from bedside.tables.versions import with_reports


class Nowcast(Result, NowcastStudy):
    """`recent` sums up each series, and `tables["estimates"]` has each period."""

    command = "nowcast"
    _document = document
    _tables = tables


def _nowcast(data: Source, options: NowcastOptions) -> Nowcast:
    panel, inputs = read_series(data, **options.layout(), as_of=options.as_of, **options.reading)
    if options.as_of is not None:
        panel = with_reports(panel, options.now, options.max_delay)
    return Nowcast._of(study_nowcast(panel, inputs, options), options)


@twin(NowcastOptions, _nowcast)
def nowcast(
    data: Source,
    *,
    time: Names | None = None,
    reported: str | None = None,
    site: Names | None = None,
    value: Names | None = None,
    step: str | None = None,
    now: str | None = None,
    max_delay: int | None = None,
    as_of: str | None = None,
    model: str = "adaptive",
    window: int | None = None,
    line_list: bool = False,
    cumulative: bool = False,
    gaps: str | None = None,
    weeks: str | None = None,
    date_order: str | None = None,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    **reading: Unpack[ReadOptions],
) -> Nowcast:
    """Estimate the counts that will be known once the reports are in, and test that on the past.

    The options are those of `bedside nowcast`.

        result = bedside.nowcast("cases.csv", time="onset", reported="reported")
        result.recent[0].estimate
        result.backtest[result.model][0].coverage_95
    """
