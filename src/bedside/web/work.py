"""What the workers do: each function runs a command, and returns only what a page shows."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import bedside
from bedside.commands import table
from bedside.commands.evaluate.decisions import Decisions
from bedside.commands.out_folder import LIST
from bedside.commands.predict.calculator import (
    PatientRisk,
    at_horizon,
    patient_curve,
    patient_risks,
)
from bedside.commands.predict.model import Feature, RiskModel
from bedside.commands.query.advice import Influence, NextTest
from bedside.commands.query.decision_report import Wording
from bedside.commands.query.function import Query
from bedside.commands.query.loading import LoadedNetwork, labels_of, load_network
from bedside.errors import counted
from bedside.metrics.estimate import Estimate
from bedside.outcomes.findings import PatientCurve
from bedside.outcomes.kind import Words
from bedside.outcomes.names import kind_named
from bedside.report import naming
from bedside.report.document import Grid
from bedside.report.format import interval
from bedside.report.outline import outline
from bedside.studies.preview import Preview, preview
from bedside.tables import read_table, write_csv
from bedside.tables.codebook import Labels
from bedside.tables.content import content_of
from bedside.tables.workbook import sheet_names
from bedside.web.guesses import with_guesses


@dataclass(frozen=True)
class Product:
    files: dict[str, int]
    """The size of each."""
    title: str
    subtitle: str
    lead: tuple[str, ...]
    warnings: tuple[str, ...]
    decisions: Decisions | None = None
    learnt: dict[str, str] = field(default_factory=dict)
    """The attributes of the result that a next step takes."""
    findings: tuple[str, ...] = ()
    """What the report says after its verdict, which is the `lead`."""
    grave: tuple[str, ...] = ()
    """The warnings that stand above the verdict."""
    qualifiers: tuple[str, ...] = ()
    """What follows each statement of the `lead`, in smaller type."""


@dataclass(frozen=True)
class FormAnswer:
    """Of a command that takes no file."""

    lead: tuple[str, ...]
    warnings: tuple[str, ...]
    headline: Grid | None
    json: str


@dataclass(frozen=True)
class ModelForm:
    outcome: str
    labels: tuple[str, ...]
    features: tuple[Feature, ...]
    percent: bool
    """The one feature is a risk, typed from 0 to 100."""
    provenance: str
    words: Words
    when: str
    """As in " by 5 years", if the risk is by some time."""
    yes_or_no: list[str]
    """The features that were only ever 0 or 1."""
    perhaps_yes_or_no: list[str]
    """Those that ran from 0 to 1, in a model whose file does not say whether they lay between."""
    other_horizons: str
    """How to ask for the risk by another time, if the model can give it."""


@dataclass(frozen=True)
class OneRisk:
    answer: PatientRisk
    when: str
    curve: PatientCurve | None


@dataclass(frozen=True)
class NetworkOutline:
    """What the findings page needs to know of a network beside its states."""

    labels: Labels
    decisions: list[str]
    valued: list[str]
    """The variables on which the utilities depend."""
    amounts: list[str]
    """The variables for which a number may be typed."""


@dataclass(frozen=True)
class Advice:
    verdict: str
    reasons: list[str]
    actions: dict[str, str]
    """The expected utility of each, the best first."""
    tests: dict[str, str]
    """The worth of each that has any."""


@dataclass(frozen=True)
class Diagnosis:
    now: dict[str, float]
    before: dict[str, float]
    next_tests: tuple[NextTest, ...]
    influences: tuple[Influence, ...]
    warnings: tuple[str, ...]
    advice: Advice | None
    expected_utility: float | None
    given: dict[str, str]
    """The states, where numbers were typed."""


def look_at(path: Path, reading: dict[str, Any]) -> Preview:
    read = read_table(path, **reading)
    return with_guesses(read, preview(read))


@lru_cache(maxsize=8)
def sheets(path: Path) -> list[str]:
    return sheet_names(content_of(path).whole())


def study_json(name: str, path: Path, options: dict[str, Any]) -> str:
    return getattr(bedside, name)(path, **options).to_json() + "\n"


def answer(name: str, options: dict[str, Any]) -> FormAnswer:
    result = getattr(bedside, name)(**options)
    report, warnings = result._opening()
    return FormAnswer(tuple(report.lead), tuple(warnings), report.headline, result.to_json() + "\n")


def fileless_file(name: str, options: dict[str, Any], file: str) -> bytes:
    result = getattr(bedside, name)(**options)
    if file == "report.html":
        return result.to_html().encode()
    write_csv(result.tables[file.removesuffix(".csv")], content := io.BytesIO())
    return content.getvalue()


def run_study(name: str, path: Path, options: dict[str, Any], folder: Path) -> Product:
    command, figures = table.command(name), options.pop("figures", None)
    arguments = [options.pop(each.name) for each in command.arguments[:-1]]
    if command.writes:
        options["output"] = folder / f"{command.writes}.csv"
    result = getattr(bedside, name)(*arguments, path, **options)
    result.save(folder, figures=figures)
    explore = command.form.decisions
    explored = resolve_name(explore)(result) if explore else None
    report, warnings = result._opening()
    first = outline(report, warnings)
    taken = (key for step in command.form.steps for key in step.takes.values())
    return Product(
        files=_sizes(folder),
        title=report.title,
        subtitle=" ".join([report.subtitle, *first.setting]),
        lead=tuple(str(each.text) for each in first.verdict),
        warnings=tuple(warnings),
        decisions=explored,
        learnt={key: value for key in taken if (value := getattr(result, key)) is not None},
        findings=tuple(map(str, first.findings)),
        grave=tuple(map(str, first.grave)),
        qualifiers=tuple(str(each.qualifier) for each in first.verdict),
    )


def _sizes(folder: Path) -> dict[str, int]:
    paths = sorted(path for path in folder.rglob("*") if path.is_file() and path.name != LIST)
    return {path.relative_to(folder).as_posix(): path.stat().st_size for path in paths}


def model_form(path: Path) -> ModelForm:
    model = bedside.load(path)
    percent = bool(model.about.get("percent"))
    when, kind = _when(model), kind_named(model._saved.kind)
    provenance, words = _provenance(model.about, when), kind.words
    flags = model.about.get("zero_or_one", [])
    takes_a_risk = model.about.get("command") == "calibrate" and len(model.features) == 1
    from_0_to_1 = [each.name for each in model.features if (each.low, each.high) == (0, 1)]
    return ModelForm(
        model.outcome,
        model.labels,
        model.features,
        percent,
        provenance,
        words,
        when,
        yes_or_no=flags,
        perhaps_yes_or_no=[] if flags or takes_a_risk else from_0_to_1,
        other_horizons=kind.other_horizons(model._saved),
    )


def _when(model: RiskModel) -> str:
    kind = kind_named(model._saved.kind)
    return kind.horizon_phrase(kind.saved_record(model._saved))


def _provenance(about: Mapping[str, Any], when: str) -> str:
    sentences = []
    if {"description", "n"} <= about.keys():
        sentences.append(f"Learnt from {counted(about['n'], 'row')}, by {about['description']}.")
    elif source := about.get("source"):
        return f"Defined from {source}, and not validated here. Use the units of its paper."
    if auc := about.get("auc"):
        sentences.append(f"Its validated AUC{when} was {interval(Estimate(**auc), 2)}.")
    elif validated := about.get("validated"):
        sentences.append(f"Its validated {validated}.")
    return " ".join([*sentences, "It holds only for patients like those."])


def one_risk(path: Path, patient: dict[str, str | None], horizon: str | None) -> OneRisk:
    model = at_horizon(bedside.load(path), horizon)
    (answer,) = patient_risks(model, [patient], explain=True)
    return OneRisk(answer, _when(model), patient_curve(model, patient) if _when(model) else None)


def network_states(path: Path) -> dict[str, tuple[str, ...]]:
    return _network(path).states


def network_outline(path: Path) -> NetworkOutline:
    model = _network(path)._model
    valued = [model.names[parent] for utility in model.utilities for parent in utility.parents]
    amounts = [name for variable, name in enumerate(model.names) if model.spans(variable)]
    return NetworkOutline(
        labels_of(model), [model.names[v] for v in model.decisions], valued, amounts
    )


def diagnose(path: Path, target: str, given: dict[str, str], tests: list[str]) -> Diagnosis:
    result = bedside.query(_network(path), given=given, target=target, tests=tests)
    return Diagnosis(
        result.marginals[target],
        result.priors[target],
        result.next_tests,
        result.influences,
        result.warnings,
        _advice(result),
        result.maximum_expected_utility,
        result.given,
    )


def _advice(result: Query) -> Advice | None:
    if result.decision is None:
        return None
    with naming.using(result._labels):
        words = Wording(result, result.decision)
        return Advice(
            words.verdict(),
            list(words.reasons()),
            {words.action(action): words.number(words.expected[action]) for action in words.ranked},
            {test.variable: words.number(test.value) for test in result.next_tests if test.value},
        )


@lru_cache(maxsize=2)
def _network(path: Path) -> LoadedNetwork:
    """A large network takes longer to read than to ask. No path is ever used for two files."""
    return load_network(path)
