"""Harrell's bootstrap: how much better a procedure looks on its own rows than on the population."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bedside import splits
from bedside.arrays import Flags, Floats, Integers
from bedside.metrics import binning, overall
from bedside.metrics.estimate import Z95, two_sided_p
from bedside.metrics.logistic_calibration import logistic_calibration
from bedside.metrics.performance import Comparison, Performance
from bedside.metrics.replicates import weighted_tally
from bedside.metrics.tally import Tally
from bedside.parallel import generator, seeded_map
from bedside.validation import held_out, scheme
from bedside.validation.averaging import shifted
from bedside.validation.candidates import EVENT_RATE, Candidates, seed_from
from bedside.validation.held_out import HeldOut
from bedside.validation.held_out_measures import with_area
from bedside.validation.refits import event_rates
from bedside.validation.sample import Sample

_ANY = (-math.inf, math.inf)
RANGES = {
    "auc": (0, 1),
    "brier": (0, 1),
    "scaled_brier": (-math.inf, 1),
    "log_loss": (0, math.inf),
    "calibration_in_the_large": _ANY,
    "slope": _ANY,
    "intercept_with_slope": _ANY,
}
# A row escapes this many replicates' out-of-bag sets about once in 100 million times.
_REPLICATES_KEPT = 40


@dataclass(frozen=True)
class Correction:
    apparent: float
    training: float
    """The mean over refits, on their own resamples."""
    test: float
    """The mean over refits, on the original rows."""
    optimism: float
    corrected: float


@dataclass(frozen=True)
class _Resampling:
    sample: Sample
    candidates: Candidates
    refitters: Mapping[str, Any]
    panel: Integers


@dataclass(frozen=True)
class _Replicate:
    measures: dict[str, Floats]
    """By model: the measures on the resample, then on the original rows."""
    left_out: Integers
    risks: dict[str, Floats]
    panel_risks: dict[str, Floats]


def bootstrap_optimism(
    sample: Sample,
    candidates: Candidates,
    apparent: Mapping[str, Floats],
    replicates: int,
    *,
    seed: int,
    jobs: int = 1,
) -> tuple[dict[str, dict[str, Correction]], HeldOut]:
    """The corrections by model and measure, and each row's first out-of-bag risk.

    `apparent` has the risks of each procedure, and of the main one, fitted on all the rows.
    """
    refitters = {
        name: procedure.refitter(sample.features, sample.y, sample.groups)
        for name, procedure in candidates.procedures.items()
    }
    panel = held_out.choose_panel(sample.y, generator(seed, 2, 0))
    job = _Resampling(sample, candidates, refitters, panel)
    drawn = seeded_map(_replicate, job, range(replicates), seed=seed, jobs=jobs, label="Bootstrap")
    once = np.ones(len(sample))
    corrections = {
        name: _corrections(
            _measures(sample.y == 1, risks, once)[0], np.array([r.measures[name] for r in drawn])
        )
        for name, risks in apparent.items()
    }
    return corrections, _out_of_bag(sample, panel, drawn[:_REPLICATES_KEPT])


def corrected(model: Performance, corrections: Mapping[str, Correction]) -> Performance:
    """Move each out-of-bag estimate, with its interval, to the corrected value."""
    moved: dict[str, Any] = {
        name: shifted(getattr(model, name), correction.corrected, *RANGES[name])
        for name, correction in corrections.items()
    }
    return replace(with_area(model, moved.pop("auc")), **moved)


def corrected_pair(pair: Comparison, models: Mapping[str, Performance]) -> Comparison:
    """The differences between corrected values, with the out-of-bag standard errors."""
    first, second = models[pair.first], models[pair.second]
    moved: dict[str, Any] = {
        f"{name}_difference": shifted(
            getattr(pair, f"{name}_difference"),
            getattr(first, name).value - getattr(second, name).value,
            *_ANY,
        )
        for name in ("auc", "brier", "log_loss")
    }
    change = moved["auc_difference"]
    error = (change.high - change.low) / (2 * Z95)
    z = change.value / error if error else 0.0
    return replace(pair, z=z, p=two_sided_p(z), **moved)


def _replicate(job: _Resampling, number: int, rng: np.random.Generator) -> _Replicate:
    sample, candidates = job.sample, job.candidates
    split = splits.bootstrap_split(len(sample), rng, sample.groups)
    while _too_thin(sample, split.train):
        split = splits.bootstrap_split(len(sample), rng, sample.groups)
    seed = seed_from(rng)
    risks = {name: refitter.risks(split.train, seed) for name, refitter in job.refitters.items()}
    if candidates.main not in risks:
        resample = replace(sample, groups=sample.units).take(split.train)
        risks = {candidates.main: risks[candidates.choose(resample, seed)]} | risks
    copies = np.bincount(split.train, minlength=len(sample)).astype(float)
    measures = {name: _measures(sample.y == 1, values, copies) for name, values in risks.items()}
    if number >= _REPLICATES_KEPT:
        return _Replicate(measures, split.test[:0], {}, {})
    risks[EVENT_RATE] = event_rates(sample.y[split.train], len(sample))
    return _Replicate(
        measures,
        split.test,
        {name: values[split.test] for name, values in risks.items()},
        {name: values[job.panel] for name, values in risks.items()},
    )


def _too_thin(sample: Sample, rows: Integers) -> bool:
    """Whether a resample has too few patients of one outcome to be split again for tuning."""
    y, units = sample.y[rows], sample.units[rows]
    return any(not (own := units[y == k]).size or own.min() == own.max() for k in (0, 1))


@np.errstate(divide="ignore", invalid="ignore")
def _measures(events: Flags, risks: Floats, copies: Floats) -> Floats:
    """With rows weighted by their copies, and then unweighted. One sort serves both."""
    order = np.argsort(risks)
    ranked, ordered = risks[order], events[order]
    chances = np.where(ordered, ranked, 1 - ranked)
    squares, losses = (1 - chances) ** 2, overall.surprise(chances)
    found = []
    for weights in (copies[order], np.ones(risks.size)):
        area, *columns = weighted_tally(ranked, ordered, weights)
        # Narrow bins are quick to fit, and move the fits far less than the bootstrap's own noise.
        bins = binning.narrow_bins(Tally(*columns), ranked[:0]).counts
        line, rate = logistic_calibration(bins), bins.event_total / bins.total
        brier = weights @ squares / bins.total
        loss = math.inf if weights[chances == 0].any() else weights @ losses / bins.total
        fits = line.calibration_in_the_large, line.slope, line.intercept_with_slope
        found.append([area, brier, 1 - brier / (rate * (1 - rate)), loss, *(f.value for f in fits)])
    return np.array(found)


def _corrections(apparent: Floats, drawn: Floats) -> dict[str, Correction]:
    """A measure has no correction if over a tenth of the replicates have no finite value."""
    found = {}
    for index, name in enumerate(RANGES):
        pairs = drawn[:, :, index]
        finite = pairs[np.isfinite(pairs).all(axis=1)]
        enough = len(finite) >= 0.9 * len(pairs)
        training, test = finite.mean(axis=0).tolist() if enough else (math.nan, math.nan)
        value = float(apparent[index])
        found[name] = Correction(value, training, test, training - test, value - training + test)
    return found


def _out_of_bag(sample: Sample, panel: Integers, drawn: list[_Replicate]) -> HeldOut:
    fold = np.full((1, len(sample)), -1)
    risks = {name: np.full((1, len(sample)), np.nan) for name in drawn[0].risks}
    for number, replicate in reversed(list(enumerate(drawn))):
        fold[0, replicate.left_out] = number
        for name, values in replicate.risks.items():
            risks[name][0, replicate.left_out] = values
    panel_risks = {
        name: held_out.by_refit(1, [r.panel_risks[name] for r in drawn]) for name in risks
    }
    return HeldOut(scheme.BOOTSTRAP, sample.y, sample.groups, fold, risks, panel, panel_risks)
