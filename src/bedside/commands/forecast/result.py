"""What a forecast holds. Horizons are keys, so results.json has them as "1", "2" and so on."""

from dataclasses import dataclass

from bedside.arrays import Floats
from bedside.studies.study import Study
from bedside.surveillance.backtest import Trial
from bedside.surveillance.counts import ElevatedSites
from bedside.surveillance.scores import ForecastScores, ScoreComparison
from bedside.surveillance.series import Series
from bedside.tables.panel import Panel
from bedside.unrecorded import Unrecorded


@dataclass(frozen=True)
class LevelsRecord:
    kind: str
    count: int
    window: int
    elevated: int
    """The lowest level that counts as elevated."""


@dataclass(frozen=True)
class SeriesOutlook:
    site: str
    channel: str
    last_report: str
    late: bool
    """Whether the latest period's level is an estimate, which is then horizon 0."""
    value: float
    """The window mean at the last report."""
    level: int
    thresholds: tuple[float, ...]
    elevated: dict[int, float]
    """By horizon, the probability of being elevated."""
    rise: dict[int, float]
    """By horizon, the probability of a level above the last one reported."""
    node: Unrecorded[int]


@dataclass(frozen=True)
class Omission:
    site: str
    channel: str
    last_report: str | None
    reason: str
    node: Unrecorded[int]


@dataclass(frozen=True)
class BacktestPeriod:
    first_origin: str
    last_origin: str
    origins: int
    refits: int
    as_of: bool


@dataclass(frozen=True)
class Links:
    learnt: bool
    pairs: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class ForecastTerm:
    """One of TM3N's tables of scores, without the row and column effects that others can absorb."""

    table: Floats
    agreement: float
    """The score for equal levels above that for unequal ones, weighted by their frequencies."""


@dataclass(frozen=True)
class Tm3nRecord:
    """TM3N fitted for horizon 1 to all the data. A kind of edge that the graph lacks is None."""

    time: ForecastTerm
    neighbours: ForecastTerm | None
    channels: ForecastTerm | None
    duality_gap: float


@dataclass(frozen=True, kw_only=True)
class ForecastStudy(Study):
    model: str
    origin: str
    periods: dict[int, str]
    """The period that each horizon forecasts."""
    levels: LevelsRecord
    series: tuple[SeriesOutlook, ...]
    """The likeliest to be elevated first."""
    without_forecast: tuple[Omission, ...]
    elevated_sites: dict[str, dict[int, ElevatedSites]]
    """By channel and horizon."""
    backtest: dict[str, dict[int, ForecastScores]]
    comparison: dict[int, ScoreComparison]
    backtest_period: BacktestPeriod
    neighbours: Links
    tm3n: Tm3nRecord
    panel: Unrecorded[Panel]
    coded: Unrecorded[Series]
    probabilities: Unrecorded[Floats]
    """Horizons from 0 by series by levels; NaN where there is no forecast."""
    trials: Unrecorded[dict[int, Trial]]
