"""The only things that a model file can hold, each under a name that never changes."""

from collections.abc import Callable
from dataclasses import fields
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.fitted import (
    amounts,
    bayes,
    distances,
    encoding,
    expansions,
    expressions,
    features,
    formula,
    grades,
    hazards,
    imputer,
    model,
    terms,
    trees,
    windows,
)
from bedside.fitted.formula import require

PARTS: dict[str, type] = {
    "model": model.Model,
    "imputing-model": imputer.ImputingModel,
    "imputer": imputer.Imputer,
    "scales": imputer.Scales,
    "columns": features.Columns,
    "encoding": encoding.Encoding,
    "term-encoding": terms.TermEncoding,
    "expression": expressions.Expression,
    "vocabulary": encoding.Vocabulary,
    "bayes-rule": bayes.BayesRule,
    "families": bayes.Families,
    "likelihood": bayes.Likelihood,
    "states": bayes.States,
    "chain": formula.Chain,
    "disagreements": expansions.Disagreements,
    "kernel": distances.Kernel,
    "neighbours": distances.Neighbours,
    "squares": expansions.Squares,
    "normal-scores": expansions.NormalScores,
    "each-class": formula.EachClass,
    "interpolation": formula.Interpolation,
    "linear": formula.Linear,
    "link": formula.Link,
    "mean": formula.Mean,
    "rescale": formula.Rescale,
    "spline-basis": formula.SplineBasis,
    "trees": trees.Trees,
    "baseline-hazard": hazards.BaselineHazard,
    "proportional-hazards": hazards.ProportionalHazards,
    "mean-amount": amounts.MeanAmount,
    "bounded": amounts.Bounded,
    "classical-spread": amounts.ClassicalSpread,
    "fitted-spread": amounts.FittedSpread,
    "with-interval": amounts.WithInterval,
    "cumulative-logit": grades.CumulativeLogit,
    "windows": windows.Windows,
}

_NAMES = {kind: name for name, kind in PARTS.items()}
_DEEPEST = 40


class UnknownPartError(Exception):
    """The file is sound, but its kind of model came with a later release."""


def packed(value: Any, arrays: list[np.ndarray]) -> Any:
    """A part as JSON. Its arrays are appended to `arrays`, and named by their place there."""
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, tuple):
        return [item if isinstance(item, str) else packed(item, arrays) for item in value]
    if isinstance(value, dict):
        return {"map": {key: packed(item, arrays) for key, item in value.items()}}
    if value is None or isinstance(value, str | int | float):
        return value
    content = {field.name: packed(getattr(value, field.name), arrays) for field in fields(value)}
    return {"part": _NAMES[type(value)], "fields": content}


def unpacked(value: Any, array: Callable[[int], np.ndarray], depth: int = 0) -> Any:
    require(depth < _DEEPEST, "parts are nested too deeply")
    match value:
        case list():
            return tuple(x if isinstance(x, str) else unpacked(x, array, depth + 1) for x in value)
        case {"array": int(number)}:
            return array(number)
        case {"map": dict(items)}:
            return {key: unpacked(item, array, depth + 1) for key, item in items.items()}
        case {"part": str(name), "fields": dict(items)}:
            if name not in PARTS:
                raise UnknownPartError(name)
            content = {key: unpacked(item, array, depth + 1) for key, item in items.items()}
            hints = get_type_hints(PARTS[name])
            for key, item in content.items():
                require(key in hints and _is_of(item, hints[key]), f"a {name} has a wrong field")
            return PARTS[name](**content)
        case int():
            require(abs(value) < 2**63, "a whole number is too large")
    return value


def _is_of(value: Any, hint: Any) -> bool:
    if hint in (Floats, Integers):
        return isinstance(value, np.ndarray)
    kind, arguments = get_origin(hint) or hint, get_args(hint)
    if kind is UnionType or type(None) in arguments:
        return any(_is_of(value, argument) for argument in arguments)
    kinds: Any = (int, float) if kind is float else kind
    if not isinstance(value, kinds):
        return False
    if kind is tuple and arguments[-1] is ...:
        return all(type(item) is arguments[0] or _is_of(item, arguments[0]) for item in value)
    if kind is dict:
        return all(_is_of(item, arguments[1]) for item in value.values())
    return True
