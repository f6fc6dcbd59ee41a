"""Each site's measures, pooled by random effects, and the account of that."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from bedside.arrays import Flags
from bedside.errors import counted, in_words, listing
from bedside.metrics.estimate import UNKNOWN, Estimate
from bedside.outcomes.findings import EvaluationStudy
from bedside.report import naming
from bedside.report.document import Block, Figure, Folded, Grid, Section
from bedside.report.drawing import COLOURS, label
from bedside.report.format import ABSENT, decimal, interval, percent, places, significant
from bedside.report.performance import frames, subgroups
from bedside.report.performance.forest import ForestPanel, forest
from bedside.report.performance.methods import RANDOM_EFFECTS
from bedside.studies.sites import read_sites
from bedside.studies.subgroups import Members, Subgroup
from bedside.tables import Table
from bedside.validation.heterogeneity import LOG, LOGIT, PLAIN, Pooled, pool

# Each measure's title and scale. A kind of outcome has some of them.
_MEASURES = {
    "auc": ("AUC", LOGIT),
    "c": ("c-index", LOGIT),
    "harrell_c": ("C", LOGIT),
    "uno_c": ("C weighted for censoring", LOGIT),
    "r2": ("R²", PLAIN),
    "calibration_in_the_large": ("Calibration-in-the-large", PLAIN),
    "observed_over_expected": ("Observed / expected", LOG),
    "slope": ("Calibration slope", PLAIN),
    "brier": ("Brier score", LOG),
    "log_loss": ("Log loss", LOG),
    "rps": ("RPS", LOG),
    "rmse": ("RMSE", LOG),
    "mae": ("Mean absolute error", LOG),
}
# For each panel of the forest plot, the first of its measures that there is: guide, and limits.
_PANELS: Sequence[Mapping[str, tuple[float, tuple[float, float]]]] = (
    {"auc": (math.nan, (0, 1)), "c": (math.nan, (0, 1)), "r2": (0, (-1, 1))},
    {"observed_over_expected": (1, (0, 4)), "calibration_in_the_large": (0, (-math.inf, math.inf))},
    {"slope": (1, (-1, 4))},
)
_FEW_SITES = 5
_MODELS_IN_THE_LEAD = 3
_MODELS_DRAWN_OPEN = 2

ByModel = dict[str, dict[str, Pooled]]


def members(table: Table, column: str | None, kept: Flags) -> list[Members]:
    if column is None:
        return []
    codes, names = read_sites(table, column, kept)
    return [(column, name, np.flatnonzero(codes == code)) for code, name in enumerate(names)]


def pooled(sites: Sequence[Subgroup]) -> ByModel:
    found: ByModel = {}
    for name in sites[0].models if sites else ():
        found[name] = {}
        for key, (_, scale) in _MEASURES.items():
            estimates = _by_site(sites, name, key)
            if any(math.isfinite(each.value) for each in estimates):
                own = pool(estimates, scale)
                found[name][key] = _at_most_1(own) if key == "r2" else own
    return found


def _by_site(sites: Sequence[Subgroup], name: str, key: str) -> list[Estimate]:
    return [getattr(site.models[name], key, UNKNOWN) for site in sites]


def _at_most_1(found: Pooled) -> Pooled:
    mean, prediction = (replace(e, high=min(e.high, 1)) for e in (found.mean, found.prediction))
    return replace(found, mean=mean, prediction=prediction)


def warnings(sites: Sequence[Subgroup], found: ByModel) -> Iterator[str]:
    every = [(_MEASURES[key][0], each) for own in found.values() for key, each in own.items()]
    if sites and len(sites) < _FEW_SITES:
        yield (
            f"With only {len(sites)} sites, their variation is poorly known, and "
            + ("the prediction intervals are rough." if len(sites) > 2 else "")
            + ("there is no prediction interval for a new one." if len(sites) == 2 else "")
        )
    if absent := sorted({at for _, each in every for at in each.left_out}):
        lacking = dict.fromkeys(title for title, each in every if each.left_out)
        models = [name for name in found if any(each.left_out for each in found[name].values())]
        yield (
            f"Left out of pooled figures of {listing(models)} ({', '.join(lacking)}), "
            f"for want of an estimate or "
            f"a standard error: {counted(len(absent), 'site')}, "
            f"{listing(str(sites[at].level) for at in absent)}. That happens where one outcome is "
            "absent or perfectly predicted, or follow-up is short, and it can bias the pooled "
            "figure. Merge small sites."
        )
    if narrow := dict.fromkeys(title for title, each in every if each.is_too_narrow):
        yield (
            "The sites agree more closely than their sizes would lead one to expect, so some "
            f"pooled intervals ({', '.join(narrow)}) are too narrow. There, quote the interval "
            "for all the rows."
        )


def lead(study: EvaluationStudy) -> Iterator[str]:
    for name, own in list(_ranked(study).items())[:_MODELS_IN_THE_LEAD]:
        keys = [key for key in _drawn(own)[:2] if own[key].sites > 1]
        if not keys:
            yield f"Too few sites have estimates of {listing([name])} to pool them."
            continue
        means = [f"{_in_prose(key)} {_shown(key, own[key].mean)}" for key in keys]
        reach = [
            f"{_in_prose(key)} {_ends(key, own[key].prediction)}"
            for key in keys
            if own[key].sites > 2
        ]
        yield (
            f"Pooled over {len(study.sites)} sites, {listing([name])} has {in_words(means)}."
            + (f" At a new site, expect {in_words(reach)}." if reach else "")
        )


def section(study: EvaluationStudy) -> Section:
    blocks: list[Block] = []
    ranked = _ranked(study)
    for number, (name, own) in enumerate(ranked.items(), 1):
        drawn = number <= len(COLOURS) and _drawn(own)
        parts: list[Block] = [_forest(number, name, own, study.sites)] if drawn else []
        parts += [_pooled_grid(name, own), Folded(f'"{name}" at each site', [_each(name, study)])]
        if number > _MODELS_DRAWN_OPEN:
            parts = [Folded(f'"{name}" between sites', parts)]
        blocks += parts if own else []
    return Section("Sites", blocks)


def method(study: EvaluationStudy) -> str:
    if not study.sites:
        return ""
    return (
        f"Each measure was estimated within each of {len(study.sites)} sites. {RANDOM_EFFECTS} "
        "Measures of concordance were pooled on the logit scale, and ratios and errors on the log "
        "scale."
    )


def tables(study: EvaluationStudy) -> dict[str, pl.DataFrame]:
    rows = [
        {"model": name, "measure": key, **frames.flat(each)}
        for name, own in study.pooled.items()
        for key, each in own.items()
    ]
    return {"sites": subgroups.table(study.sites), "pooled": frames.frame(rows)} if rows else {}


def _name(site: Subgroup) -> str:
    return naming.level(site.column, site.level)


def _ranked(study: EvaluationStudy) -> ByModel:
    """The best at ranking first."""

    def loss(name: str) -> float:
        own = study.pooled[name]
        return -sum(float(np.nan_to_num(own[key].mean.value)) for key in _PANELS[0] if key in own)

    return {name: study.pooled[name] for name in sorted(study.pooled, key=loss)}


def _drawn(own: Mapping[str, Pooled]) -> list[str]:
    return [key for panel in _PANELS for key in [key for key in panel if key in own][:1]]


def _in_prose(key: str) -> str:
    title = _MEASURES[key][0]
    return title.lower() if title[1:2].islower() else title


def _digits(key: str, estimate: Estimate) -> int:
    if key in ("slope", "observed_over_expected"):
        return 2
    return 3 if key in _PANELS[0] else places(estimate.high - estimate.low, 2, fewest=0)


def _shown(key: str, estimate: Estimate) -> str:
    return interval(estimate, _digits(key, estimate) if estimate.high > estimate.low else 3)


def _ends(key: str, estimate: Estimate) -> str:
    ends = (decimal(end, _digits(key, estimate)) for end in (estimate.low, estimate.high))
    return ABSENT if math.isnan(estimate.low) else " to ".join(ends)


def _forest(number: int, name: str, own: Mapping[str, Pooled], sites: Sequence[Subgroup]) -> Figure:
    styles = {key: style for panel in _PANELS for key, style in panel.items()}
    panels = []
    for key in _drawn(own):
        guide, widest = styles[key]
        rows = [*_by_site(sites, name, key), own[key].mean, own[key].prediction]
        guide = own[key].mean.value if math.isnan(guide) else guide
        panels.append(ForestPanel(_MEASURES[key][0], guide, {name: rows}, widest))
    labels = [f"{label(_name(site))} ({subgroups.size(site, '/')})" for site in sites]
    caption = (
        f'Forest plot of "{name}". Each site shows its '
        f"{'events and ' * (sites[0].events is not None)}rows, and estimates with 95% intervals, "
        "cut off at the axis. The last row is the 95% prediction interval for a new site."
    )
    return forest(f"sites_{number}", caption, [*labels, "Pooled mean", "A new site"], panels, 2)


def _pooled_grid(name: str, own: Mapping[str, Pooled]) -> Grid:
    rows = [
        [
            _MEASURES[key][0],
            f"{each.sites}",
            _shown(key, each.mean),
            _ends(key, each.prediction),
            significant(each.tau2, 2),
            percent(each.i2, 0),
        ]
        for key, each in own.items()
    ]
    columns = ["Measure", "Sites", "Mean (95% CI)", "A new site (95% prediction)", "τ²", "I²"]
    note = (
        "The mean is of the sites, and can differ from the figure for all the rows together. The "
        "prediction interval should hold the true value at a new site that is like these, but "
        "tends to be too narrow where τ² is near 0. τ² is "
        "the variance between sites, on the logit scale for the AUC and C and the log scale for "
        "ratios and errors. I² is the share of the sites' variation that is not chance."
    )
    return Grid(f'Pooled by random effects: "{name}"', columns, rows, note)


def _each(name: str, study: EvaluationStudy) -> Grid:
    keys, sites = _drawn(study.pooled[name]), study.sites
    estimates = [_by_site(sites, name, key) for key in keys]
    rows = [
        [_name(site), subgroups.size(site, " / "), *map(_shown, keys, own)]
        for site, *own in zip(sites, *estimates, strict=True)
    ]
    size = "Rows" if sites[0].events is None else "Events / rows"
    columns = ["Site", size, *(_MEASURES[key][0] for key in keys)]
    return Grid(f'"{name}" by "{naming.column(sites[0].column)}" (95% CI)', columns, rows)
