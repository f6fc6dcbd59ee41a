"""The pages for one patient: a model's risk, and a network's diagnoses.

A calculator's values arrive by POST, so that they reach neither the address bar nor the browser's
history. A network's findings are also read from the address, where they are only numbered.
Fields are numbered, because a feature's name may be any text.
"""

import re
from collections.abc import Sequence
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response

from bedside.errors import InputError
from bedside.web import work
from bedside.web.commands import COMMANDS
from bedside.web.examples import EXAMPLES
from bedside.web.job_service import form_of, service_of
from bedside.web.refusals import UNUSABLE, gone
from bedside.web.rendering import go_to, page, wants_part
from bedside.web.settings import is_loopback
from bedside.web.store import Choices, Held, Job, Upload
from bedside.web.wording import reworded

MOST_FEATURES = 200
MOST_VARIABLES = 1000
_DIAGNOSIS = re.compile(r"diagnos|disease|fault|disorder|outcome", re.IGNORECASE)
_EXAMPLES = {example.file for _, example in EXAMPLES.values()}

router = APIRouter(include_in_schema=False)


@router.get("/calculator")
async def served_calculator(request: Request) -> Response:
    if (served := service_of(request).served) is None:
        raise gone()
    return go_to(request, f"/calculator/{served.calculator_key}")


@router.api_route("/calculator/{id}", methods=["GET", "POST"])
async def calculator(request: Request, id: str) -> Response:
    held = service_of(request).store.calculator(id)
    if held.kind == "table":
        raise gone()
    if id == held.item.id and request.method == "GET":
        # What stands in the address bar gets passed on, so it must open the calculator alone.
        return go_to(request, held.address + (request.url.query and f"?{request.url.query}"))
    async with form_of(request) as form:
        entered = {name: value.strip() for name, value in form.items() if isinstance(value, str)}
    if held.kind == "model":
        return await _risk(request, held, entered)
    return await _diagnosis(request, held, entered or dict(request.query_params))


async def _risk(request: Request, held: Held, entered: dict[str, str]) -> Response:
    pool = service_of(request).quick
    model = await pool.run(work.model_form, held.path)
    if len(model.features) > MOST_FEATURES:
        raise InputError(
            f"This model takes {len(model.features):,} features, and a form holds at most "
            f'{MOST_FEATURES}. Upload a file of patients, and choose "Apply a model".'
        )
    patient = {
        feature.name: entered.get(f"f{place}") or None
        for place, feature in enumerate(model.features)
    }
    found, message, horizon = None, "", entered.get("horizon", "")
    if any(patient.values()):
        try:
            found = await pool.run(work.one_risk, held.path, patient, horizon)
        except InputError as error:
            message = reworded(str(error), COMMANDS["predict"])
    return page(
        request,
        "risk.html" if wants_part(request) else "calculator.html",
        UNUSABLE if message else 200,
        held=held,
        is_local=_is_local(request),
        model=model,
        patient=patient,
        horizon=horizon,
        found=found,
        message=message,
    )


async def _diagnosis(request: Request, held: Held, entered: dict[str, str]) -> Response:
    pool = service_of(request).quick
    states = await pool.run(work.network_states, held.path)
    if len(states) > MOST_VARIABLES:
        raise InputError(
            f"This network has {len(states):,} variables, and a page holds at most "
            f"{MOST_VARIABLES:,}. Ask it with `bedside query`."
        )
    names, outline = list(states), await pool.run(work.network_outline, held.path)
    if len(outline.decisions) == len(names):
        raise InputError("This network has decisions and no findings. Ask it with `bedside query`.")
    if (target := _numbered(names, entered.get("target"))) and target not in outline.decisions:
        tests = [name for place, name in enumerate(names) if f"t{place}" in entered]
    else:
        target, tests = _opening(held, names, outline)
    found = {
        name: _numbered(states[name], entered.get(f"f{place}")) for place, name in enumerate(names)
    }
    typed = {name: entered.get(f"n{names.index(name)}", "") for name in outline.amounts}
    found |= {name: number for name, number in typed.items() if number}
    given = {name: state for name, state in found.items() if state and name != target}
    answer, message = None, ""
    try:
        answer = await pool.run(work.diagnose, held.path, target, given, tests)
    except InputError as error:
        message = reworded(str(error).removeprefix("--given: "), COMMANDS["query"])
    findings = ",".join(f"{name}={state}" for name, state in given.items())
    query = {"command": "query", "given": findings, "target": target, "tests": tests}
    return page(
        request,
        "diagnosis.html" if wants_part(request) else "network.html",
        UNUSABLE if message else 200,
        held=held,
        is_local=_is_local(request),
        states=states,
        outline=outline,
        target=target,
        given=given,
        typed=typed,
        tests=tests,
        is_example=held.path.name in _EXAMPLES and bool(_earlier(held)),
        command=COMMANDS["query"],
        report_query=urlencode(query, doseq=True),
        answer=answer,
        message=message,
    )


def _is_local(request: Request) -> bool:
    """Whether the page's address names this computer in a way that no other can follow."""
    return is_loopback(request.url.hostname or "")


def _numbered(items: Sequence[str], number: str | None) -> str | None:
    return next((item for place, item in enumerate(items) if str(place) == number), None)


def _opening(
    held: Held, names: Sequence[str], outline: work.NetworkOutline
) -> tuple[str, list[str]]:
    """The target and tests chosen before; else a variable named like a diagnosis, or one that
    the utilities depend on, and any test."""
    chances, earlier = [name for name in names if name not in outline.decisions], _earlier(held)
    if targets := [name for name in earlier.get("target", []) if name in chances]:
        return targets[0], [name for name in earlier.get("tests", []) if name in chances]
    target = max(chances, key=lambda name: (bool(_DIAGNOSIS.search(name)), name in outline.valued))
    return target, []


def _earlier(held: Held) -> Choices:
    if isinstance(held.item, Upload):
        return next(iter(held.item.choices.values()), {})
    return held.item.choices if isinstance(held.item, Job) else {}
