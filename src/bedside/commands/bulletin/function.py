"""`bedside.bulletin`."""

from pathlib import Path
from typing import Unpack

from bedside.commands.bulletin.options import BulletinOptions
from bedside.commands.bulletin.report.document import document
from bedside.commands.bulletin.report.tables import tables
from bedside.commands.bulletin.result import BulletinStudy
from bedside.commands.bulletin.study import study_bulletin
from bedside.commands.result import Result
from bedside.commands.twin import twin
from bedside.studies.lists import Names, Numbers
from bedside.studies.series import read_series
from bedside.tables import Source
from bedside.tables.options import ReadOptions


class Bulletin(Result, BulletinStudy):
    """`attention` names the sites to look at, and `sites` has the figures of each."""

    command = "bulletin"
    _document = document
    _tables = tables


def _bulletin(data: Source, options: BulletinOptions) -> Bulletin:
    panel, inputs = read_series(
        data, **options.layout(), neighbours=options.neighbours, **options.reading
    )
    return Bulletin._of(study_bulletin(panel, inputs, options), options)


@twin(BulletinOptions, _bulletin)
def bulletin(
    data: Source,
    *,
    time: Names | None = None,
    site: Names | None = None,
    value: Names | None = None,
    line_list: bool = False,
    step: str | None = None,
    now: str | None = None,
    reported: str | None = None,
    max_delay: int | None = None,
    map: str | Path | None = None,
    window: int | None = None,
    serial_interval: "Numbers | Source | None" = None,
    neighbours: "Source | None" = None,
    method: str | None = None,
    weekdays: bool | None = None,
    min_sigma: float | None = None,
    cumulative: bool = False,
    gaps: str | None = None,
    weeks: str | None = None,
    date_order: str | None = None,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    **reading: Unpack[ReadOptions],
) -> Bulletin:
    """Sum up each site's count, alarm, growth and outlook, and say what changed since last week.

    The options are those of `bedside bulletin`.

        result = bedside.bulletin("cases.csv", time="onset", reported="reported", site="district")
        result.attention
        result.save("week")
    """
