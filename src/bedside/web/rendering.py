"""Templates to responses, and the small drawings that pages share."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from bedside.errors import counted, listing, printable
from bedside.report import format
from bedside.version import __version__
from bedside.web import tiers
from bedside.web.commands import COMMANDS, GROUPS
from bedside.web.guard import set_cookie, too_large
from bedside.web.job_service import service_of
from bedside.web.naming import when
from bedside.web.shelf import Shelf
from bedside.web.store import IDENTIFIER, LONGEST_TITLE, identifier
from bedside.web.wording import reworded

_VISITOR_COOKIE = "bedside_visitor"
# The longest that browsers allow. Each upload or study starts it afresh.
_VISITOR_SECONDS = 400 * 24 * 3600


def visitor_of(request: Request) -> str:
    """A random name for a browser, which lists its own files and lets it delete them."""
    if not hasattr(request.state, "visitor"):
        sent = request.cookies.get(_VISITOR_COOKIE, "")
        request.state.visitor = sent if IDENTIFIER.fullmatch(sent) else identifier()
    return request.state.visitor


def page(request: Request, template: str, status: int = 200, **values: Any) -> Response:
    service = service_of(request)
    shared = {
        "settings": service.settings,
        "shelf": Shelf(service.store, visitor_of(request)),
        "too_large": too_large(service.settings),
    }
    text = _templates().get_template(template).render(shared | values)
    return HTMLResponse(text.encode(errors="replace"), status)


def go_to(request: Request, address: str) -> Response:
    response = RedirectResponse(address, 303)
    set_cookie(response, request, _VISITOR_COOKIE, visitor_of(request), _VISITOR_SECONDS)
    return response


def wants_part(request: Request) -> bool:
    """Whether a script asks for the answer alone, to put into the page that it has."""
    return "x-bedside-part" in request.headers


def dots(counts: Sequence[int], across: int) -> list[str]:
    """For each count an SVG path with a dot for each person, filling rows in turn."""
    paths, start = [], 0
    for count in counts:
        places = range(start, start + count)
        paths.append("".join(f"M{at % across} {at // across}h0" for at in places))
        start += count
    return paths


def file_size(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{math.ceil(size / 1e3):,} kB"


def number(value: float) -> str:
    return f"{value:,.6g}".replace("-", "−")


def span(low: float, high: float) -> str:
    return format.unmarked_if_years(f"{number(low)} to {number(high)}", low, high)


def duration(minutes: float) -> str:
    whole_hours = minutes >= 60 and minutes % 60 == 0
    count, unit = (minutes / 60, "hour") if whole_hours else (minutes, "minute")
    return f"{count:,g} {unit}{'s' * (count != 1)}"


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("bedside.web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {
        "version": __version__,
        "commands": COMMANDS,
        "groups": GROUPS,
        "dots": dots,
        "span": span,
        "zip": zip,
        "periods_of": tiers.periods_of,
        "longest_title": LONGEST_TITLE,
    }
    environment.filters |= {
        "counted": counted,
        "decimal": format.decimal,
        "duration": duration,
        "exp": lambda value: math.exp(min(value, 700)),
        "file_size": file_size,
        "listing": listing,
        "number": number,
        "percent": format.percent,
        "printable": printable,
        "reworded": reworded,
        "significant": format.significant,
        "threshold": lambda value: f"{100 * value:.4g}%",
        "when": when,
    }
    return environment
