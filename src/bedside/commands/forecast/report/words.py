"""The sentences that open a forecast's report, and the methods that close it."""

from collections.abc import Iterator

from bedside.commands.forecast.result import ForecastStudy, SeriesOutlook
from bedside.errors import counted, in_words, shorten
from bedside.report.document import Bullets, Paragraph, Section, qualified
from bedside.report.format import decimal, interval, percent, significant
from bedside.surveillance.backtest import LATE_GROUPS
from bedside.surveillance.blocks import REPLICATES
from bedside.surveillance.counts import ElevatedSites
from bedside.surveillance.forecasters.names import BASELINES, FORECASTERS
from bedside.version import __version__

_NAMED = 4
WORTH_NAMING = 0.10
NOWCAST = (
    "The latest counts are estimates that allow for reports still to come, and the forecast "
    "carries their uncertainty."
)

TM3N_REFERENCE = (
    "Jiang X, Dong B, Sweeney L. Temporal maximum margin Markov network. In: Machine Learning and "
    "Knowledge Discovery in Databases (ECML PKDD 2010). Springer; 2010."
)
_LEVEL_REFERENCES = {
    "sax": "Lin J, Keogh E, Wei L, Lonardi S. Experiencing SAX: a novel symbolic representation of "
    "time series. Data Min Knowl Discov 2007;15:107-44.",
    "mem": "Vega T, Lozano JE, Meerhoff T, et al. Influenza surveillance in Europe: comparing "
    "intensity levels calculated using the moving epidemic method. Influenza Other Respir Viruses "
    "2015;9:234-46.",
}
RPS_REFERENCE = (
    "Epstein ES. A scoring system for probability forecasts of ranked categories. J Appl Meteorol "
    "1969;8:985-7."
)
_REFERENCES = (
    RPS_REFERENCE,
    "Künsch HR. The jackknife and the bootstrap for general stationary observations. Ann Stat "
    "1989;17:1217-41.",
)
_LEVELS = {
    "sax+": "Level k begins k standard deviations above the series' own past mean (SAX+).",
    "sax": "The levels are equally probable under a normal distribution fitted to the series' own "
    "past (SAX).",
    "mem": "Levels 1 to 4 begin at the epidemic, medium, high and very high thresholds of the "
    "moving epidemic method, from up to ten of the series' own seasons.",
    "mixture": "The levels are the components of a Gaussian mixture fitted to the series' past.",
    "thresholds": "The levels begin at the thresholds that were given.",
}


def name(study: ForecastStudy, one: SeriesOutlook) -> str:
    return study.panel.series_name(*divmod(one.node, len(study.panel.channels)))


def unit(study: ForecastStudy) -> tuple[str, str]:
    """What one series is called, and several."""
    return ("site", "sites") if len(study.panel.channels) == 1 else ("series", "series")


def ahead(study: ForecastStudy, horizon: int) -> str:
    return f"{counted(horizon, study.panel.timeline.noun)} ahead" if horizon else "late reports"


def chance(probability: float) -> str:
    """Whole percentages, since a forecast is no finer, and never a certain one."""
    return "<1%" if probability < 0.01 else ">99%" if probability > 0.99 else f"{probability:.0%}"


def count_interval(count: ElevatedSites) -> str:
    expected = count.expected
    return f"{decimal(expected.value, 1)} ({expected.low:,.0f} to {expected.high:,.0f})"


def meaning_of_levels(study: ForecastStudy) -> str:
    levels, noun = study.levels, study.panel.timeline.noun
    window = (
        f" Values are means of the latest {levels.window} {noun}s." if levels.window > 1 else ""
    )
    return (
        f"Levels run from 0 to {levels.count - 1}, and “elevated” means level {levels.elevated}"
        f"{' or above' * (levels.elevated < levels.count - 1)}. {_LEVELS[levels.kind]}{window}"
    )


def lead(study: ForecastStudy) -> list[str]:
    late = [NOWCAST] * (study.panel.reports is not None)
    outlook = [_now(study), *_likeliest(study), *_counts(study)]
    # The lesser doubt qualifies the graver, which leaves the verdict room for the forecast.
    first, second, *_ = *_doubts(study), "", ""
    return [*filter(None, [qualified(first, second)]), *outlook, *late, _record(study)]


def _doubts(study: ForecastStudy) -> Iterator[str]:
    for worse in (True, False):
        failed = {
            horizon: comparison.baseline
            for horizon, comparison in study.comparison.items()
            if not comparison.beats_baseline and (comparison.rps_difference.value >= 0) == worse
        }
        if not failed:
            continue
        where = (
            f"the best baseline ({', '.join(sorted(set(failed.values())))}) {_at(study, failed)}"
        )
        yield (
            f"In the backtest, {study.model} did not beat {where}, so rely on it no more than that."
            if worse
            else f"In the backtest, {study.model} did not clearly beat {where}: its lead could be "
            "chance."
        )


def _at(study: ForecastStudy, horizons: dict[int, str]) -> str:
    later, noun = [horizon for horizon in horizons if horizon], study.panel.timeline.noun
    parts = ["for late reports"] if 0 in horizons else []
    if len(later) > 2 and later[-1] - later[0] == len(later) - 1:
        parts.append(f"at {later[0]} to {later[-1]} {noun}s ahead")
    elif later:
        parts.append(f"at {in_words(map(str, later))} {noun}{'s' * (later != [1])} ahead")
    return " or ".join(parts)


def _now(study: ForecastStudy) -> str:
    reporting = [one for one in study.series if not one.late]
    high = [shorten(name(study, o)) for o in reporting if o.level >= study.levels.elevated]
    when = f"In the latest {study.panel.timeline.noun} ({study.origin})"
    if len(study.series) == 1 == len(reporting):
        (one,) = reporting
        return (
            f"{when}, {shorten(name(study, one))} was {significant(one.value)}: level {one.level}, "
            f"which is {'' if high else 'not '}elevated{_own_threshold(study)}."
        )
    more = [f"{len(high) - _NAMED:,} more"] * (len(high) > _NAMED)
    named = f": {in_words([*high[:_NAMED], *more])}" if high else ""
    total = counted(len(reporting), *unit(study))
    verb = "was" if len(high) < 2 else "were"
    state = f"{verb} elevated{_own_threshold(study)}"
    return f"{when}, {len(high) or 'none'} of the {total} that reported {state}{named}."


def _own_threshold(study: ForecastStudy) -> str:
    """As it was understood, so that a slip in its unit shows at once."""
    if study.levels.kind != "thresholds":
        return ""
    scale, sign = (100, "%") if study.panel.percent else (1, "")
    values = sorted({scale * one.thresholds[study.levels.elevated - 1] for one in study.series})
    low, high = (f"{value:,.10g}{sign}" for value in (values[0], values[-1]))
    return f" ({low} or more)" if low == high else f" (thresholds from {low} to {high})"


def _likeliest(study: ForecastStudy) -> Iterator[str]:
    last = max(study.periods)
    for horizon in sorted({1, last}):
        chances = {name(study, one): one.elevated[horizon] for one in study.series}
        when = f"{ahead(study, horizon)} ({study.periods[horizon]})"
        if len(chances) == 1:
            yield f"The chance that it is elevated {when} is {chance(max(chances.values()))}."
        elif max(chances.values()) < WORTH_NAMING:
            yield (
                f"No {unit(study)[0]} is likely to be elevated {when}. The highest chances are "
                f"{_leaders(chances, 0)}."
            )
        else:
            yield f"Most likely to be elevated {when}: {_leaders(chances, WORTH_NAMING)}."
    rises = {name(study, one): one.rise[1] for one in study.series}
    if len(rises) > 1 and max(rises.values()) >= WORTH_NAMING:
        yield f"Most likely to rise a level {ahead(study, 1)}: {_leaders(rises, WORTH_NAMING)}."


def _leaders(chances: dict[str, float], least: float) -> str:
    ranked = sorted((s for s in chances if chances[s] >= least), key=lambda s: -chances[s])
    named = [f"{shorten(s)} ({chance(chances[s])})" for s in ranked[:_NAMED]]
    if least and (rest := [chances[s] for s in ranked[_NAMED:]]):
        span = " to ".join(dict.fromkeys(map(chance, (rest[-1], rest[0]))))
        named.append(f"and {len(rest):,} more ({span})")
    return "; ".join(named)


def _counts(study: ForecastStudy) -> Iterator[str]:
    if len(study.panel.channels) == 1 < len(study.series):
        (counts,) = study.elevated_sites.values()
        parts = (f"{count_interval(counts[h])} {ahead(study, h)}" for h in sorted({1, max(counts)}))
        yield f"Expected number of elevated sites: {'; '.join(parts)}."


def _record(study: ForecastStudy) -> str:
    scores, comparison = study.backtest[study.model][1], study.comparison[1]
    noun = study.panel.timeline.noun
    changes = (
        f", and for {percent(scores.accuracy_on_changes.value, 0)} of those where the level changed"
        if scores.changes
        else ""
    )
    beaten = all(one.beats_baseline for one in study.comparison.values())
    return (
        f"Tested on {counted(study.backtest_period.origins, f'past {noun}')}, the likeliest level "
        f"{ahead(study, 1)} was right for {interval(scores.accuracy, 0, percent)} of forecasts"
        f"{changes}. The ranked probability score (lower is better) was {decimal(scores.rps.value)}"
        f", against {decimal(study.backtest[comparison.baseline][1].rps.value)} for the best "
        f"baseline.{' The model beat every baseline at every horizon.' if beaten else ''}"
    )


def methods(study: ForecastStudy) -> Section:
    period, noun = study.backtest_period, study.panel.timeline.noun
    learnt = study.neighbours.learnt and len(study.panel.sites) > 1
    baselines = in_words(f"{name} ({FORECASTERS[name].description})" for name in BASELINES)
    sentences = [
        meaning_of_levels(study),
        f"The probability of each level was forecast by {FORECASTERS[study.model].description}, "
        "fitted to all series together and anew for each horizon.",
        f"The same procedure forecast from each of {counted(period.origins, f'past {noun}')} "
        f"({period.first_origin} to {period.last_origin}). Thresholds"
        f"{', links between sites' if learnt else ''} and models were fitted "
        f"{counted(period.refits, 'time')} along the way, on earlier {noun}s only.",
        "The latest counts are incomplete, so each forecast is the mean of those from several "
        "nowcasts. Those of the backtest saw only the reports that were in at the time."
        if study.panel.reports is not None
        else "Each of those forecasts saw the data as they stood at the time, and was scored "
        "against the latest version."
        if period.as_of
        else "Those forecasts saw today's version of the data, so they may flatter where reports "
        "are revised.",
        f"The baselines were {baselines}.",
        f"Intervals are 95%, from {REPLICATES:,} circular block bootstrap replicates that keep all "
        f"series of a {noun} together.",
    ]
    if 0 in study.trials:
        sentences.append(
            "Levels of late series were estimated from their own last report and the others' "
            f"changes since, and tested by holding back one in {LATE_GROUPS} of the latest reports."
        )
    sentences.append(f"The analysis used bedside {__version__}.")
    own = [_LEVEL_REFERENCES[study.levels.kind]] if study.levels.kind in _LEVEL_REFERENCES else []
    references = Bullets([TM3N_REFERENCE, *own, *_REFERENCES], numbered=True)
    return Section("Methods", [Paragraph(" ".join(sentences)), references])
