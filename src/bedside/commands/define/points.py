"""A paper's table from totals of points to risks."""

import re

import numpy as np

from bedside.errors import InputError, listing
from bedside.fitted.formula import Interpolation
from bedside.tables import Table

_NUMBER = r"-?\d+(?:\.\d+)?"
_TOTALS = re.compile(rf"(?:[<>]=|[≤≥])?({_NUMBER})(?:(?:-|to)({_NUMBER})|\+|or[a-z]+)?")


def risk_table(table: Table) -> Interpolation:
    """A row may stand for several totals, as 0-1 and 5+ do."""
    totals, column = table.find("points", "--risks"), table.find("risk", "--risks")
    knots: list[float] = []
    risks: list[float] = []
    for row, (cell, risk) in enumerate(zip(table.text(totals), table.numbers(column), strict=True)):
        found = _TOTALS.fullmatch(
            re.sub("[−–]", "-", cell or "").replace(" ", "").replace(",", ".")
        )
        if not found:
            raise InputError(
                f"{table.where(row, totals)}: {listing([cell or ''])} is no total. Write it as 3, "
                "0-1, <=1 or 5+."
            )
        if not 0 <= risk <= 1:
            raise InputError(
                f"{table.where(row, column)}: a risk lies between 0 and 1. Write 0.12 or 12%."
            )
        for total in dict.fromkeys(float(each) for each in found.groups() if each):
            if knots and total <= knots[-1]:
                raise InputError(
                    f"{table.where(row, totals)}: the totals must rise, and not overlap."
                )
            knots.append(total)
            risks.append(risk)
    if len(knots) < 2:
        raise InputError(f"--risks: {table.origin.name} needs at least two totals.")
    return Interpolation(np.array(knots), np.array(risks), cubic=False)
