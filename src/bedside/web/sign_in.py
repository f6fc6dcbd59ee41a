"""Asking for the access token, and going on to the address that was wanted."""

import re

from fastapi import APIRouter, Request, Response

from bedside.web.guard import SIGN_IN, WRONG_TOKEN, address_of, is_token, signed_in
from bedside.web.job_service import form_of, service_of
from bedside.web.rendering import go_to, page

router = APIRouter(include_in_schema=False)


def ask_for_token(request: Request, message: str, wanted: str | None = None) -> Response:
    if wanted is None and request.method == "GET":
        wanted = address_of(request)
    elif wanted is None:
        # A form cannot be sent again for the user, so they go back to the page that held it.
        wanted = re.sub(r"^https?://[^/]*", "", request.headers.get("referer", ""))
    is_wrong = message == WRONG_TOKEN
    return page(request, "sign_in.html", 401, message=message, is_wrong=is_wrong, wanted=wanted)


@router.api_route(SIGN_IN, methods=["GET", "POST"])
async def sign_in(request: Request) -> Response:
    settings = service_of(request).settings
    if settings.token is None or request.method == "GET":
        return go_to(request, "/")
    async with form_of(request) as form:
        offered, wanted = str(form.get("token", "")), str(form.get("next", "/"))
    if not is_token(settings, offered):
        return ask_for_token(request, WRONG_TOKEN, wanted)
    return signed_in(request, settings.token, wanted)
