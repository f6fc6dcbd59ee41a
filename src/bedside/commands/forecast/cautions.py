"""The warnings that go with a forecast."""

from collections.abc import Iterator, Sequence

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.commands.forecast.result import Omission
from bedside.errors import counted, listing
from bedside.surveillance.outlook import LONGEST_DELAY
from bedside.surveillance.scores import ForecastScores
from bedside.surveillance.series import Series
from bedside.tables.panel import Panel

_NEARLY_ALL = 0.97
_FEW_CHANGES = 20
_EPISODE = 12


def data_warnings(
    panel: Panel, coded: Series, probabilities: Floats, omissions: Sequence[Omission]
) -> Iterator[str]:
    def named(nodes: Integers) -> str:
        """A site stands for all its channels."""
        sites, channels = np.divmod(nodes, len(panel.channels))
        whole = (np.bincount(sites) == len(panel.channels)) & (len(panel.sites) > 1)
        names = (
            panel.sites[site] if whole[site] else panel.series_name(site, channel)
            for site, channel in zip(sites, channels, strict=True)
        )
        return listing(dict.fromkeys(names), 12)

    counts = np.bincount(coded.levels[coded.levels >= 0])
    if counts.max() >= _NEARLY_ALL * counts.sum():
        yield (
            f"{counts.max() / counts.sum():.1%} of all reports are at level {counts.argmax()}, so "
            "high accuracy means little. Other --levels or --thresholds may tell more."
        )
    if (unprecedented := _unprecedented(coded)).size:
        yield (
            f"Recent values of {named(unprecedented)} are far above any before. The model has seen "
            "nothing like it there, and may underrate how high it goes and how long it lasts."
        )
    for reason in dict.fromkeys(one.reason for one in omissions):
        omitted = np.array([one.node for one in omissions if one.reason == reason])
        yield f"There is no forecast for {named(omitted)}: {reason}."
    if (late := np.flatnonzero(~np.isnan(probabilities[0, :, 0]))).size:
        yield (
            f"The latest {panel.timeline.noun} has no report from {named(late)}. The level there "
            "is an estimate (horizon 0), not an observation."
        )
    if coded.coding.rule.given is not None and coded.coding.rule.given.ndim == 1 < len(
        panel.channels
    ):
        yield "The same --thresholds apply to every channel. --site-thresholds can set each apart."


def _unprecedented(coded: Series) -> Integers:
    """The series whose latest reports pass all before this episode by a standard deviation."""
    latest = np.fmax.reduce(coded.means[-1 - LONGEST_DELAY :], axis=0)
    episode = min(_EPISODE + coded.coding.rule.window, len(coded.means) // 2)
    before = np.fmax.reduce(coded.means[:-episode], axis=0)
    return np.flatnonzero(latest > before + coded.coding.scale.spread)


def backtest_warnings(
    panel: Panel, scores: dict[int, ForecastScores], blocks: Sequence[Integers], origins: Integers
) -> Iterator[str]:
    if blocks[0][-1] < origins[0]:
        first = panel.timeline.label(origins[0])
        yield f"The backtest starts only at {first}, since there were too few reports before."
    if short := [str(h) for h, one in scores.items() if np.isnan(one.rps.low)]:
        yield (
            f"The backtest is too short to give intervals at horizon {', '.join(short)}, so its "
            "scores there are rough."
        )
    if (changes := scores[1].changes) < _FEW_CHANGES:
        yield (
            f"The backtest held {counted(changes, 'change')} of level at horizon 1, too few to "
            "show how well changes are foreseen."
        )
