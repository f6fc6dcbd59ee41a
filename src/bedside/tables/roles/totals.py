"""Labels of rows and columns that sum up the others."""

import re

_TOTAL = re.compile(
    r"(?:(?:grand|sub)[ -]?)?(?:totals?|totale|totaal|sum|summe|gesamt|mean|average|median)"
    r"\s*(?:\(.*\))?:?",
    re.IGNORECASE,
)
# These are also states and names, so they count only below a total.
_STATISTIC = re.compile(
    r"(?:s\.?[de]\.?m?|std?\.? ?(?:dev|err)?|standard \w+|var(?:iance)?|(?:min|max)(?:imum)?"
    r"|range|iqr|n|count)\s*(?:\(.*\))?:?",
    re.IGNORECASE,
)


def is_total(label: str) -> bool:
    return _TOTAL.fullmatch(label) is not None


def is_statistic(label: str) -> bool:
    return _STATISTIC.fullmatch(label) is not None
