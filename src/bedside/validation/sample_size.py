"""The smallest sample for developing a risk model (Riley et al. 2019, Stat Med 38:1276)."""

import math
from dataclasses import dataclass

from bedside.errors import counted

SHRINKAGE = 0.9
_OPTIMISM = 0.05
RISK_MARGIN = 0.05
# The share of the largest possible R² that Riley et al. advise where nothing better is known.
USUAL_SHARE = 0.15


@dataclass(frozen=True)
class RileySize:
    parameters: int
    cox_snell_r2: float
    for_shrinkage: int
    """Rows for a uniform shrinkage of at least 0.9."""
    for_optimism: int
    """Rows for an optimism of at most 0.05 in Nagelkerke's R²."""
    for_overall_risk: int
    """Rows to know the overall risk within 0.05."""
    needed: int

    @property
    def sentence(self) -> str:
        return (
            f"For {counted(self.parameters, 'parameter')} and a Cox-Snell R² of "
            f"{self.cox_snell_r2:.2f}, the minimum sample size for a regression model is "
            f"{self.needed:,} (Riley et al. 2019)."
        )


def sample_size(
    parameters: int, prevalence: float, cox_snell_r2: float, shrinkage: float = SHRINKAGE
) -> RileySize:
    variance = prevalence * (1 - prevalence)
    return _criteria(parameters, cox_snell_r2, largest_r2(prevalence), variance, shrinkage)


def hazard_sample_size(
    parameters: int,
    event_share: float,
    cox_snell_r2: float,
    risk_variance: float,
    shrinkage: float = SHRINKAGE,
) -> RileySize:
    """`risk_variance` is that of the observed risk by the horizon, times the number of rows."""
    return _criteria(
        parameters, cox_snell_r2, largest_hazard_r2(event_share), risk_variance, shrinkage
    )


def _criteria(
    parameters: int, cox_snell_r2: float, largest: float, variance: float, least_shrinkage: float
) -> RileySize:
    def rows_for(shrinkage: float) -> int:
        return math.ceil(parameters / ((shrinkage - 1) * math.log(1 - cox_snell_r2 / shrinkage)))

    criteria = (
        rows_for(least_shrinkage),
        rows_for(cox_snell_r2 / (cox_snell_r2 + _OPTIMISM * largest)),
        math.ceil((1.96 / RISK_MARGIN) ** 2 * variance),
    )
    return RileySize(parameters, cox_snell_r2, *criteria, needed=max(criteria))


def anticipated_r2(log_loss: float, prevalence: float) -> float:
    """Cox and Snell's R² from a validated log loss, but no less than the usual assumption."""
    validated = 1 - math.exp(2 * min(0, log_loss - _entropy(prevalence)))
    return max(USUAL_SHARE * largest_r2(prevalence), validated)


def hazard_r2(concordance: float, event_share: float) -> float:
    """The same from a validated C."""
    validated = r2_of_concordance(concordance, event_share)
    return max(USUAL_SHARE * largest_hazard_r2(event_share), validated)


def r2_of_concordance(concordance: float, event_share: float) -> float:
    """By way of Royston's D and O'Quigley's R²."""
    gain = concordance - 0.5 if concordance > 0.5 else 0.0
    separation = 5.5 * gain + 10.26 * gain**3
    return 1 - (1 + separation**2 * math.pi / 8) ** -event_share


def largest_hazard_r2(event_share: float) -> float:
    return 1 - math.exp(2 * event_share * (math.log(event_share) - 1))


def largest_r2(prevalence: float) -> float:
    return 1 - math.exp(-2 * _entropy(prevalence))


def _entropy(share: float) -> float:
    return -share * math.log(share) - (1 - share) * math.log1p(-share)
