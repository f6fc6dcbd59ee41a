"""Sampling weights, in a report's words."""

from bedside.errors import listing
from bedside.report.format import percent
from bedside.studies.study import Weighting


def phrase(weighting: Weighting | None) -> str:
    """For a subtitle. It ends in a space, unless it is empty."""
    return f"Weighted {_how(weighting)}. " if weighting else ""


def share(events: int, rows: int, weighting: Weighting | None) -> str:
    """Of the rows themselves, which is not the population's share if they are weighted."""
    return percent(events / rows) + " before weighting" * (weighting is not None)


def method(weighting: Weighting | None) -> str:
    if weighting is None:
        return ""
    return (
        f"Observations were weighted {_how(weighting)}, in every fit and measure; Kish's effective "
        f"sample size is {weighting.effective_n:,.0f}."
    )


def _how(weighting: Weighting) -> str:
    ways = [f"by the sampling weights in {listing([weighting.column])}"] if weighting.column else []
    if weighting.prevalence is not None:
        ways.append(f"to a prevalence of {100 * weighting.prevalence:g}%")
    return ", and ".join(ways)
