"""The verdict says what the intervals still allow."""

import math

import numpy as np
from scipy.special import expit

from bedside.metrics.assessment import Plan, assess
from bedside.metrics.estimate import UNKNOWN, Estimate
from bedside.report.performance import grids
from bedside.report.performance.calibration_words import faults, without_fault
from bedside.report.performance.sentences import calibration_verdict

NEAR_ONE = Estimate(1.01, 0.93, 1.09)
LOW = Estimate(0.78, 0.55, 1.02)


def test_a_doubtful_slope_is_not_passed():
    assert faults(NEAR_ONE, LOW, 0.2, 0.2) == ""
    assert without_fault(NEAR_ONE, LOW) == (
        "Its risks may be too extreme (observed / expected 1.01, slope 0.78), though chance could "
        "explain that. The data still allow a slope from 0.55 (risks too extreme) to 1.02, and "
        "from 7% fewer to 9% more events than predicted."
    )


def test_nor_is_a_doubtful_ratio():
    assert without_fault(LOW, UNKNOWN) == (
        "Its risks may be too high on average (observed / expected 0.78), though chance could "
        "explain that. The data still allow from 45% fewer to 2% more events than predicted."
    )


def test_estimates_near_one_still_come_with_their_limits():
    sentence = without_fault(NEAR_ONE, Estimate(1.0, 0.7, 1.3))
    assert "no clear miscalibration" in sentence
    assert "from 0.70 (risks too extreme) to 1.30 (risks too moderate)" in sentence


def test_one_fault_does_not_hide_a_suspected_other():
    assert faults(Estimate(1.5, 1.3, 1.7), LOW, 0.2, 0.3) == (
        "Its risks are too low on average (20.0% predicted, 30.0% observed). They may also be too "
        "extreme (slope 0.78, 95% CI 0.55 to 1.02)."
    )
    assert faults(UNKNOWN, Estimate(math.inf), 0.2, 0.3) == ""


def test_a_weighted_report_has_the_weighted_rate_and_no_hosmer_lemeshow():
    rng = np.random.default_rng(0)
    y = np.arange(600) < 300
    risks, weights = expit(rng.normal(y - 0.5)), np.where(y, 1.0, 9.0)
    models = assess(y, {"p": risks}, Plan(simulate=False), weights=weights).models
    assert "10.0% observed" in calibration_verdict(models["p"])
    grid = grids.calibration(models)
    assert not any("Hosmer" in row[0] for row in grid.rows)
    assert not any("Hosmer" in title for title in grid.columns)
