"""What is still written by hand agrees with the declarations in each options.py."""

import inspect
import re
from collections import Counter
from dataclasses import fields
from pathlib import Path
from typing import Annotated, get_args, get_origin

import polars as pl
import pytest

import bedside
from bedside.commands import table
from bedside.commands.declaration import declared
from bedside.commands.predict.model import RiskModel
from bedside.commands.shared_options import Reading
from bedside.networks.structure import LOCAL_METHODS, WHOLE_METHODS
from bedside.surveillance.alarms.farrington import BOUNDS
from bedside.surveillance.levels import FITTED
from bedside.tables.options import ReadOptions
from bedside.web.choices import options_of
from bedside.web.fields import fields_of

TWINS = [(name, getattr(bedside, name)) for name in table.NAMES] + [("predict", RiskModel.predict)]


def types_of(options):
    kinds = {field.name: field.type for field in fields(options)}
    bare = {key: get_args(kind)[0] for key, kind in kinds.items() if get_origin(kind) is Annotated}
    return {key: getattr(kind, "__forward_arg__", kind) for key, kind in (kinds | bare).items()}


@pytest.mark.parametrize(("name", "function"), TWINS, ids=[f.__qualname__ for _, f in TWINS])
def test_a_signature_is_its_declaration(name, function):
    command = table.command(name)
    parameters = inspect.signature(function).parameters
    written = {
        key: (each.annotation, each.default)
        for key, each in parameters.items()
        if each.kind is each.KEYWORD_ONLY
    }
    types = types_of(command.options)
    assert written == {
        key: (types[key], each.default) for key, each in declared(command.options).items()
    }
    assert ("reading" in parameters) == command.reads_tables


def test_every_command_is_exported():
    assert set(table.NAMES) <= set(bedside.__all__)


def test_the_reader_takes_the_options_that_are_declared():
    assert declared(Reading).keys() == ReadOptions.__annotations__.keys()


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"folds": 1}, "--folds must be a whole number from 2 to 100, not 1."),
        ({"folds": 2.5}, "not 2.5"),
        ({"folds": "five"}, "not five"),
        ({"folds": float("nan")}, "not nan"),
        ({"calibrator": "beta"}, '--calibrator does not know "beta". Choose from "smooth"'),
    ],
)
def test_options_are_checked_before_the_file_is_read(options, said):
    with pytest.raises(bedside.InputError, match=said):
        bedside.fit("absent.csv", outcome="died", **options)


@pytest.mark.parametrize(
    ("name", "key", "implemented"),
    [
        ("discover", "method", [*WHOLE_METHODS, *LOCAL_METHODS]),
        ("detect", "bound", BOUNDS),
        ("forecast", "levels", [*FITTED, "thresholds"]),
    ],
)
def test_the_choices_are_the_methods_that_exist(name, key, implemented):
    assert set(declared(table.command(name).options)[key].option.choices) == set(implemented)


def test_a_wrong_call_names_the_function():
    with pytest.raises(TypeError, match=r"fit\(\) missing 1 required keyword-only argument"):
        bedside.fit("absent.csv")


def test_options_are_recorded_in_order_without_how_the_work_was_spread():
    result = bedside.profile(pl.DataFrame({"age": [61, 70]}), missing=["UNK"], jobs=2)
    follow_up = ["positive", "time", "horizon", "censored", "date_order", "kind", "order"]
    assert list(result.options) == [
        "outcome",
        *follow_up,
        "by",
        "features",
        "exclude",
        "categorical",
        "labels",
        "seed",
        "missing",
    ]


@pytest.mark.parametrize("name", table.NAMES)
def test_the_web_app_never_takes_a_file_as_a_path(name):
    options = table.command(name).options
    types = {key: str(kind) for key, kind in types_of(options).items()}
    for key, each in declared(options).items():
        if each.option.label and ("Source" in types[key] or "Path" in types[key]):
            assert each.option.holds in ("table", "model", "numbers"), key
        if each.option.holds == "numbers":
            with pytest.raises(bedside.InputError, match="is not a number"):
                options_of(fields_of([each]), {key: ["patients.csv"]})


def test_no_two_classes_share_a_name():
    sources = (path.read_text("utf-8") for path in Path(bedside.__file__).parent.rglob("*.py"))
    names = Counter(name for text in sources for name in re.findall(r"(?m)^class (\w+)", text))
    assert [name for name, count in names.items() if count > 1] == []
