"""What every request passes first: host, origin, token and size. It also sets the headers."""

import ipaddress
import logging
import re
import secrets
import socket
from collections.abc import Callable
from urllib.parse import quote, urlencode

from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bedside.web.refusals import Refusal, trace
from bedside.web.settings import MEGABYTE, Settings, is_loopback

PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'"
)
# A report has its style and figures inline. It keeps its origin only so that the page around it
# can measure its height: it can run no script.
REPORT_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'none'; "
    "base-uri 'none'; frame-ancestors 'self'; sandbox allow-same-origin allow-modals"
)
_HEADERS = {
    b"content-security-policy": PAGE_POLICY.encode(),
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"same-origin",
    b"cross-origin-resource-policy": b"same-origin",
    b"cache-control": b"no-store",
}
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::[0-9]{1,5})?")
_TOKEN_COOKIE = "bedside_token"
SIGN_IN = "/sign-in"
WRONG_TOKEN = "That access token is wrong. Check it with whoever started the server."
_OLD_TOKEN = "The access token has changed since you signed in. Ask whoever started the server."
_NO_TOKEN = "This server needs its access token. Ask whoever started it."
# Browsers take //name and /\name for another site, and skip tabs and line ends on the way.
_OWN_ADDRESS = re.compile(r"/(?![/\\])[^\x00-\x20]*")
# Room for the fields and boundaries around an uploaded file.
_FORM_BYTES = 64_000

logger = logging.getLogger("bedside.web")


class Guard:
    def __init__(
        self, app: ASGIApp, settings: Settings, refuse: Callable[[Request, Refusal], Response]
    ) -> None:
        self._app, self._settings, self._refuse = app, settings, refuse
        self._on_loopback = is_loopback(settings.host)
        own = [] if self._on_loopback else [settings.host, socket.gethostname()]
        self._names = {name.lower() for name in (*own, *settings.allowed_hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request, started = Request(scope), False

        async def with_headers(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started, own = True, dict(message["headers"])
                added = (header for header in _HEADERS.items() if header[0] not in own)
                message["headers"] = [*message["headers"], *added]
            await send(message)

        try:
            self._check_host_and_origin(request)
            app = self._sign_in(request) or self._app
            await app(scope, self._bounded(request, receive), with_headers)
        except ClientDisconnect:
            pass
        except Refusal as refusal:
            await self._refuse(request, refusal)(scope, receive, with_headers)
        except Exception as error:
            logger.error("A request failed: %s", trace(error))
            if not started:
                fault = Refusal(500, "bedside met a fault of its own. The server's log has more.")
                await self._refuse(request, fault)(scope, receive, with_headers)

    def _check_host_and_origin(self, request: Request) -> None:
        host = request.headers.get("host", "").lower()
        parts = _HOST.fullmatch(host)
        if not parts or not self._is_own(parts[1] or parts[2]):
            raise Refusal(
                400,
                "This server does not answer to that host name. Use the address that it printed, "
                "or start it with --allow-host NAME.",
            )
        origin = request.headers.get("origin")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            named = _HOST.fullmatch(origin.lower().partition("://")[2])
            advice = (
                " If a proxy stands before this server, it must pass on the browser's Host header, "
                "with its port."
            )
            is_proxy = named is not None and named[2] in self._names
            raise Refusal(403, "Requests from another site are refused." + advice * is_proxy)

    def _is_own(self, name: str) -> bool:
        if name in self._names or is_loopback(name):
            return True
        # Only a name can be pointed at this machine by another site; an address cannot.
        try:
            ipaddress.ip_address(name)
        except ValueError:
            return False
        return not self._on_loopback

    def _sign_in(self, request: Request) -> Response | None:
        """A token in the address moves to a cookie, so that it is not copied along with links."""
        path, settings = request.scope["path"], self._settings
        if settings.token is None or path in ("/healthz", SIGN_IN) or path.startswith("/static/"):
            return None
        in_address = request.query_params.get("token") if request.method == "GET" else None
        if in_address and is_token(settings, in_address):
            return signed_in(request, settings.token, address_of(request))
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        is_bearer = scheme.lower() == "bearer"
        offered = bearer if is_bearer else request.cookies.get(_TOKEN_COOKIE, "")
        if is_token(settings, offered):
            return None
        if in_address or is_bearer:
            raise Refusal(401, WRONG_TOKEN)
        raise Refusal(401, _OLD_TOKEN if offered else _NO_TOKEN)

    def _bounded(self, request: Request, receive: Receive) -> Receive:
        """Refuse by the declared length at once, and by the true one as it arrives."""
        kind = request.headers.get("content-type", "").lower()
        has_files = kind.startswith("multipart/") and request.scope["path"] != "/api/predict"
        settings, received = self._settings, 0
        most = settings.upload_bytes + _FORM_BYTES if has_files else settings.most_text_bytes

        def check(size: int) -> None:
            if size > most:
                raise Refusal(413, too_large(settings) if has_files else _too_long(most))

        async def counting() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            check(received)
            return message

        check(int(request.headers.get("content-length", 0)))
        return counting


def too_large(settings: Settings) -> str:
    return (
        f"The upload is over the limit of {settings.max_upload:,g} MB. Keep only the columns that "
        "you need, pack it with gzip, or start the server with a larger --max-upload."
    )


def _too_long(most: int) -> str:
    return f"The request is over the limit of {most / MEGABYTE:,g} MB. Send many rows as a file."


def is_token(settings: Settings, offered: str) -> bool:
    token = settings.token or ""
    return secrets.compare_digest(offered.strip().encode(errors="replace"), token.encode())


def address_of(request: Request) -> str:
    """Its path and query, without any token."""
    query = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
    return quote(request.scope["path"]) + (query and f"?{query}")


def signed_in(request: Request, token: str, wanted: str) -> Response:
    response = RedirectResponse(wanted if _OWN_ADDRESS.fullmatch(wanted) else "/", 303)
    set_cookie(response, request, _TOKEN_COOKIE, token)
    return response


def set_cookie(
    response: Response, request: Request, name: str, value: str, seconds: int | None = None
) -> None:
    """Without `seconds`, it goes when the browser is closed."""
    # uvicorn believes only a proxy on this computer. Believing any can only make this stricter.
    said = (request.headers.get(header, "") for header in ("x-forwarded-proto", "origin"))
    secure = request.scope["scheme"] == "https" or any(each.startswith("https") for each in said)
    response.set_cookie(name, value, seconds, httponly=True, samesite="lax", secure=secure)
