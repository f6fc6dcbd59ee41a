"""Repeat the fit at growing training sizes, and judge whether the curve has flattened."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from bedside.arrays import Integers
from bedside.commands.curve import result
from bedside.commands.curve.options import CurveOptions
from bedside.commands.curve.plan import CurvePlan
from bedside.commands.curve.result import CurveStudy, ModelCurve, Point, Quartiles
from bedside.errors import InputError, counted, in_words
from bedside.learners.procedure import Procedure
from bedside.metrics.estimate import UNKNOWN, Estimate, wilson_interval
from bedside.outcomes.design import Design
from bedside.outcomes.reading import weighting
from bedside.validation import scheme
from bedside.validation.averaging import shifted
from bedside.validation.learning import CurveFit, CurveScales, mean_over_repeats, run_all

PASS_LEVEL = 0.05

Runs = Sequence[CurveFit]
"""Those of one model at one size, by repeat."""


def study_curve(design: Design, plan: CurvePlan, options: CurveOptions) -> CurveStudy:
    sample, candidates, units = design.sample, design.candidates, design.sample.units
    runs = run_all(
        sample,
        candidates.procedures,
        plan.splits,
        plan.sizes,
        design.kind.curve_measures,
        seed=options.seed,
        jobs=options.jobs,
    )
    for name in candidates.requested:
        if all(run.failure for run in runs[name][-1]):
            raise InputError(f"On {plan.sizes[-1]:,} training rows: {runs[name][-1][0].failure}")
    tested = np.concatenate([split.test for split in plan.splits])
    judge = _Judge(
        plan,
        [units[split.test] for split in plan.splits],
        design.kind.null_brier(sample.target.take(tested)),
        scales := design.kind.curve_scales,
    )
    own = slice(len(sample) - design.test_rows)
    return CurveStudy(
        inputs=design.inputs,
        warnings=(*design.warnings, *_limits(design, plan), *_failures(runs, plan.sizes)),
        outcome=design.outcome,
        unlabelled=candidates.null is None,
        n=len(units[own]),
        events=design.kind.counts(design.outcome, sample.target.take(own))[0],
        patients=None if sample.groups is None else np.unique(units[own]).size,
        rows_left_out=design.rows_left_out,
        features=sample.features.all_names,
        columns_left_aside=design.columns_left_aside,
        validation=plan.method,
        repeats=len(plan.splits),
        test_rows=round(tested.size / len(plan.splits)),
        sizes=plan.sizes,
        weighting=weighting(sample.target.take(own).weights, options.weights, options.prevalence),
        scales=scales,
        prediction=design.kind.words.prediction,
        null_loss=judge.null_loss,
        particulars={f"{scales.null_key}_{scales.loss_key}": judge.null_loss},
        models={
            name: judge.curve(procedure, name in candidates.baselines, runs[name])
            for name, procedure in candidates.procedures.items()
        },
        runs=_frame(runs, plan.sizes, scales),
    )


def verdict(score: Estimate, gains: Sequence[Estimate], chance: float = 0.5) -> str:
    """`gains` are in units of the least that is worthwhile."""
    if score.low <= chance:
        return result.NO_SIGNAL
    if any(gain.low > 0 and gain.value >= 1 for gain in gains):
        return result.RISING
    return result.FLAT if all(gain.high < 1 for gain in gains) else result.UNCLEAR


@dataclass(frozen=True)
class _Judge:
    plan: CurvePlan
    tested: list[Integers]
    null_loss: float
    scales: CurveScales

    def curve(self, procedure: Procedure, baseline: bool, by_size: Sequence[Runs]) -> ModelCurve:
        sizes = self.plan.sizes
        points = tuple(map(self._point, sizes, by_size))
        fitted = [place for place, point in enumerate(points[:-1]) if point.runs]
        gains = {place: self._gains(by_size[place], by_size[-1]) for place in fitted}
        half = min(fitted, key=lambda at: abs(math.log2(sizes[-1] / sizes[at]) - 1), default=None)
        last = [UNKNOWN, UNKNOWN]
        if half is not None:
            last = [_over(gain, math.log2(sizes[-1] / sizes[half])) for gain in gains[half]]
        scales, enough = self.scales, len(sizes) - 1
        found = verdict(points[-1].score, self._in_units(last), scales.chance)
        if found == result.NO_SIGNAL and points[-1].runs < result.FEWEST_REPEATS:
            found = result.UNCLEAR
        while enough - 1 in gains and all(g.high < 1 for g in self._in_units(gains[enough - 1])):
            enough -= 1
        return ModelCurve(
            description=procedure.description,
            baseline=baseline,
            verdict=found,
            compared_rows=None if half is None else sizes[half],
            score_gain=last[0],
            loss_gain=last[1],
            leans_flat=all(gain.value < 1 for gain in self._in_units(last)),
            enough_rows=sizes[enough] if found == result.FLAT else None,
            points=points,
            particulars={f"{scales.score_key}_gain": last[0], f"{scales.loss_key}_gain": last[1]},
        )

    def _point(self, size: int, runs: Runs) -> Point:
        shared = self.plan.method != scheme.TEST_FILE
        score = mean_over_repeats([run.score for run in runs], self.tested, shared)
        loss = mean_over_repeats([run.loss for run in runs], self.tested, shared)
        score = shifted(score, score.value, self.scales.lowest_score, 1)
        loss = shifted(loss, loss.value, 0, math.inf)
        tests = [run.hosmer_lemeshow_p for run in runs if not math.isnan(run.hosmer_lemeshow_p)]
        return Point(
            training_rows=size,
            runs=sum(not run.failure for run in runs),
            score=score,
            loss=loss,
            particulars={self.scales.score_key: score, self.scales.loss_key: loss},
            slope=_quartiles([run.slope for run in runs]),
            hosmer_lemeshow_passed=wilson_interval(sum(p > PASS_LEVEL for p in tests), len(tests)),
            seconds=_quartiles([run.seconds for run in runs]),
        )

    def _gains(self, before: Runs, after: Runs) -> list[Estimate]:
        """The rise in the score and the fall in the loss, each on the same test rows."""
        pairs = list(zip(before, after, strict=True))
        return [
            mean_over_repeats(
                [more.score.minus(fewer.score) for fewer, more in pairs], self.tested
            ),
            mean_over_repeats([fewer.loss.minus(more.loss) for fewer, more in pairs], self.tested),
        ]

    def _in_units(self, gains: Sequence[Estimate]) -> list[Estimate]:
        units = (result.WORTHWHILE_SCORE, result.WORTHWHILE_LOSS * self.null_loss)
        return [_over(gain, unit) for gain, unit in zip(gains, units, strict=True) if unit > 0]


def _over(estimate: Estimate, divisor: float) -> Estimate:
    return Estimate(estimate.value / divisor, estimate.low / divisor, estimate.high / divisor)


def _quartiles(values: Sequence[float]) -> Quartiles:
    known = sorted(value for value in values if not math.isnan(value)) or [math.nan]
    # Order statistics, because nothing can be interpolated towards an infinite slope.
    outer, middle = (len(known) - 1) // 4, (len(known) - 1) // 2
    return Quartiles(known[outer], (known[middle] + known[-1 - middle]) / 2, known[-1 - outer])


def _frame(
    runs: Mapping[str, Sequence[Runs]], sizes: Sequence[int], scales: CurveScales
) -> pl.DataFrame:
    rows = [
        {
            "model": name,
            "training_rows": size,
            "repeat": repeat,
            scales.score_key: run.score.value,
            scales.loss_key: run.loss.value,
            "slope": run.slope if math.isfinite(run.slope) else math.nan,
            "hosmer_lemeshow_p": run.hosmer_lemeshow_p,
            "seconds": run.seconds,
        }
        for name, by_size in runs.items()
        for size, repeats in zip(sizes, by_size, strict=True)
        for repeat, run in enumerate(repeats, 1)
    ]
    return pl.DataFrame(rows).fill_nan(None)


def _limits(design: Design, plan: CurvePlan) -> Iterator[str]:
    sample, strata = design.sample, design.sample.strata
    counts = np.array(
        [np.bincount(strata[split.test], minlength=strata.max() + 1) for split in plan.splits]
    )
    lacking = int((counts.min(axis=1) == 0).sum())
    if lacking and design.kind.curve_scales.score_key == "auc":
        yield (
            f"In {counted(lacking, 'repeat')} of {len(counts)}, the test rows lack one of the "
            "outcomes and so give no AUC or calibration slope."
        )
    yield from design.kind.curve_limits(sample, counts)


def _failures(runs: Mapping[str, Sequence[Runs]], sizes: Sequence[int]) -> Iterator[str]:
    for name, by_size in runs.items():
        reasons = {
            size: failed
            for size, repeats in zip(sizes, by_size, strict=True)
            if (failed := [run.failure for run in repeats if run.failure])
        }
        if reasons:
            yield (
                f'"{name}" could not be fitted in {counted(sum(map(len, reasons.values())), "run")}'
                f", on {in_words(f'{size:,}' for size in reasons)} rows, and its curve leaves "
                f"those out. {reasons[max(reasons)][0]}"
            )
