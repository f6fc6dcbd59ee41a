"""What the keys of a model's `about` must hold. A key that is not listed here may hold anything."""

from collections.abc import Callable, Mapping
from typing import Any

from bedside.fitted.formula import require

Test = Callable[[Any], bool]


def _of(*kinds: type) -> Test:
    return lambda value: type(value) in kinds


def _amount(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value < 1e300


def _share(value: Any) -> bool:
    return _amount(value) and value <= 1


def _optional(test: Test) -> Test:
    return lambda value: value is None or test(value)


def _list(test: Test) -> Test:
    return lambda value: isinstance(value, list) and all(map(test, value))


def _map(test: Test) -> Test:
    return lambda value: isinstance(value, dict) and all(map(test, value.values()))


def _record(**tests: Test) -> Test:
    return lambda value: all(key in value and test(value[key]) for key, test in tests.items())


def _estimate(value: Any) -> bool:
    return _map(_amount)(value) and value.keys() == {"value", "low", "high"}


def _counts(value: Any) -> bool:
    return _list(_amount)(value) and (not value or (len(value) > 1 and sum(value) > 0))


_TEXT, _FLAG = _of(str), _of(bool)
_TESTS: dict[str, Test] = {
    **dict.fromkeys(("command", "model", "description", "validation", "validated"), _TEXT),
    **dict.fromkeys(("unlabelled", "weighted", "percent"), _FLAG),
    **dict.fromkeys(("columns_with_gaps", "missing_codes", "zero_or_one"), _list(_TEXT)),
    "scores": _TEXT,
    "source": _TEXT,
    "fitted_on": _TEXT,
    "updated_on": _TEXT,
    "places": _map(_TEXT),
    "only_times": _list(_amount),
    "n": _amount,
    "class_counts": _counts,
    "auc": _optional(_estimate),
    "value_labels": _map(_map(_TEXT)),
    "follow_up": _record(
        time=_list(_TEXT),
        unit=_optional(_TEXT),
        horizon=lambda value: _amount(value) and value > 0,
        censored=_list(_TEXT),
        competing=_list(_TEXT),
        observed=_optional(_share),
        longest=_amount,
        few_at_risk_from=_amount,
    ),
}


def check_about(about: Mapping[str, Any]) -> None:
    for key, test in _TESTS.items():
        require(key not in about or test(about[key]), f'its "{key}" is wrong')
