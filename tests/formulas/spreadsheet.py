"""Arithmetic by Excel's rules, which shares no code with what writes the formulas.

A sign binds more tightly than ^, so that -2^2 is 4. Powers go from the left. LOG is to base 10.
"""

import math
import operator
import re

_TOKEN = re.compile(r'\s*(\[[^\]]*\]|"(?:[^"]|"")*"|[\d.]+(?:e[-+]?\d+)?|[A-Za-z]\w*|<=|>=|<>|.)')
_COMPARE = {"=": "eq", "<>": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_LEVELS = [
    {sign: getattr(operator, name) for sign, name in _COMPARE.items()},
    {"&": lambda a, b: f"{a:g}{b}" if isinstance(a, int | float) else a + b},
    {"+": operator.add, "-": operator.sub},
    {"*": operator.mul, "×": operator.mul, "/": operator.truediv},
    {"^": math.pow},
]
_FUNCTIONS = {
    "IF": lambda test, yes, no: yes() if test() else no(),
    "OR": lambda *tests: any(test() for test in tests),
    "NA": lambda: math.nan,
    "MAX": lambda *each: max(x() for x in each),
    "MIN": lambda *each: min(x() for x in each),
    "ABS": lambda x: abs(x()),
    "EXP": lambda x: math.exp(x()),
    "LN": lambda x: math.log(x()),
    "LOG": lambda x, base=lambda: 10: math.log(x(), base()),
    "LOG10": lambda x: math.log10(x()),
    "SQRT": lambda x: math.sqrt(x()),
}


def evaluate(text, look_up):
    """`look_up` gives the value of a cell, or of a name in square brackets."""
    tokens = [None, *reversed(_TOKEN.findall(text.strip().removeprefix("=")))]

    def joined(level=0):
        if level == len(_LEVELS):
            return operand()
        left = joined(level + 1)
        while apply := _LEVELS[level].get(tokens[-1]):
            tokens.pop()
            left = lambda f=apply, a=left, b=joined(level + 1): f(a(), b())  # noqa: E731, B008
        return left

    def operand():
        token = tokens.pop()
        if token == "-":
            return lambda inner=operand(): -inner()  # noqa: B008
        if token == "(":
            inner = joined()
            assert tokens.pop() == ")"
            return inner
        if tokens[-1] == "(":
            arguments = []
            while tokens.pop() != ")":
                arguments += [] if tokens[-1] == ")" else [joined()]
            return lambda: _FUNCTIONS[token.upper()](*arguments)
        if token[0] == '"':
            return lambda: token[1:-1].replace('""', '"')
        return lambda: float(token) if token[0] in "0123456789." else look_up(token.strip("[]"))

    whole = joined()
    assert tokens == [None]
    return whole()
