"""The methods paragraph's account of the measures, and the papers that it cites."""

from bedside.metrics.binning import SIMULATIONS

_CALIBRATION = (
    "Calibration was assessed by a lowess curve of outcome on predicted risk (span 2/3, no "
    "robustness iterations), summarised by the integrated calibration index (ICI), E50, E90 and "
    "Emax (Austin and Steyerberg 2019); by calibration-in-the-large, the intercept of a logistic "
    "model with the logit of risk as an offset; and by the calibration slope (Van Calster et al. "
    "2019)."
)
_ACCURACY = (
    "Overall accuracy was measured by log loss and the Brier score, which was decomposed by "
    "isotonic regression (Dimitriadis et al. 2021), and clinical use by net benefit (Vickers and "
    "Elkin 2006). Intervals for ICI, E50, E90, Emax and the Brier score's miscalibration and "
    "discrimination hold the values that a bootstrap test did not reject."
)
MEASURES = (
    f"{_CALIBRATION} The range of ICI expected under perfect calibration came from {SIMULATIONS} "
    "sets of outcomes simulated from the predicted risks. Hosmer-Lemeshow statistics had as many "
    f"degrees of freedom as groups, as suits risks that were not fitted on these rows. {_ACCURACY}"
)
WEIGHTED_MEASURES = (
    f"{_CALIBRATION} The range of ICI expected under perfect calibration came from the curve's "
    f"variation between bootstrap resamples. {_ACCURACY}"
)
"""In place of `MEASURES`, where there are sampling weights."""

RANDOM_EFFECTS = (
    "Sites were pooled by random effects, with REML, Hartung and Knapp's interval for the mean, "
    "and a prediction interval for a new site (Higgins et al. 2009)."
)
HIGGINS = (
    "Higgins JPT, Thompson SG, Spiegelhalter DJ. A re-evaluation of random-effects meta-analysis. "
    "J R Stat Soc Ser A 2009;172:137-59."
)


def weighted_intervals(resampled: bool) -> str:
    """How sampling weights entered the measures, and their intervals."""
    intervals = (
        "Each row kept its weight when it was resampled."
        if resampled
        else "Standard errors were sandwich (linearisation) estimates, and proportions had "
        "Wilson's interval for their effective sample size."
    )
    return (
        "Every measure was weighted by the sampling weights, which were taken as fixed, without "
        f"strata or a finite population correction; counts are of rows. {intervals}"
    )


MEASURE_REFERENCES = (
    "Austin PC, Steyerberg EW. The Integrated Calibration Index (ICI) and related metrics for "
    "quantifying the calibration of logistic regression models. Stat Med 2019;38:4051-65.",
    "Dimitriadis T, Gneiting T, Jordan AI. Stable reliability diagrams for probabilistic "
    "classifiers. Proc Natl Acad Sci USA 2021;118:e2016191118.",
    "Van Calster B, McLernon DJ, van Smeden M, Wynants L, Steyerberg EW. Calibration: the "
    "Achilles heel of predictive analytics. BMC Med 2019;17:230.",
    "Vickers AJ, Elkin EB. Decision curve analysis: a novel method for evaluating prediction "
    "models. Med Decis Making 2006;26:565-74.",
)
DELONG = (
    "DeLong ER, DeLong DM, Clarke-Pearson DL. Comparing the areas under two or more correlated "
    "receiver operating characteristic curves: a nonparametric approach. Biometrics 1988;44:837-45."
)
HOLM = "Holm S. A simple sequentially rejective multiple test procedure. Scand J Stat 1979;6:65-70."
