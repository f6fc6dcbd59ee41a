"""Refuse rows in which a term has no value, such as the logarithm of 0."""

import numpy as np

from bedside.errors import InputError, counted, listing
from bedside.fitted.encoding import Encoding
from bedside.fitted.expressions import Expression
from bedside.fitted.features import Features
from bedside.fitted.terms import TermEncoding
from bedside.tables import Table


def refuse_undefined(table: Table, encoding: Encoding, features: Features) -> None:
    """`features` are the table's rows. A gap that has no stand-in is not this fault."""
    if not isinstance(encoding, TermEncoding):
        return
    read = encoding.reader(features)
    for part in encoding.parts:
        if not part.operands or part.operation in (":", "spline"):
            continue
        operands = np.broadcast_arrays(
            *(operand.values(read) for operand in part.operands), np.zeros(len(features))
        )
        undefined = np.isnan(part.values(read)) & ~np.isnan(operands).any(axis=0)
        if undefined.any():
            row, count = int(undefined.argmax()), int(undefined.sum())
            column = table.has(part.columns[0]) if part.columns else None
            others = f" So it is in {counted(count - 1, 'more row')}." if count > 1 else ""
            fault, remedy = _fault(part, operands[0][row])
            raise InputError(
                f"{table.where(row, column)}: {listing([part])} is undefined, as {fault}.{others} "
                f"{remedy}"
            )


def _fault(part: Expression, value: float) -> tuple[str, str]:
    remedy = "Correct the value, or name it with --missing if it is a code"
    if part.operation.startswith("log"):
        if value == 0:
            shifted = f"{part.operation}({part.operands[0]} + 1)"
            remedy += f". If zeros are real, the model needs another term, such as {shifted}"
        return f"{value:g} has no logarithm", f"{remedy}."
    faults = {
        "sqrt": f"{value:g} has no square root",
        "/": "it divides by 0",
        "^": f"{value:g} cannot be raised to that power",
    }
    return faults.get(part.operation, "it is too large a number"), f"{remedy}."
