"""The app: its routes behind the guard, and one way to show every refusal."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import resources
from typing import Any

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

from bedside.errors import InputError, printable
from bedside.version import __version__
from bedside.web import calculators, fileless, kept, pages, routes, sign_in, steps
from bedside.web.guard import Guard
from bedside.web.job_service import JobService
from bedside.web.refusals import UNUSABLE, Refusal, gone
from bedside.web.rendering import page, wants_part
from bedside.web.settings import Settings

_STATIC = {
    "report.css": ("bedside.report", "templates", "text/css"),
    "app.css": ("bedside.web", "static", "text/css"),
    "app.js": ("bedside.web", "static", "text/javascript"),
    "kept.css": ("bedside.web", "static", "text/css"),
    "kept.js": ("bedside.web", "static", "text/javascript"),
    "result.css": ("bedside.web", "static", "text/css"),
    "result.js": ("bedside.web", "static", "text/javascript"),
    "icon.svg": ("bedside.web", "static", "image/svg+xml"),
}


def create_app(settings: Settings) -> FastAPI:
    service = JobService(settings)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with service.open():
            yield

    # FastAPI's own documentation pages load their scripts from another site.
    app = FastAPI(
        title="bedside",
        summary="Calibrated risks, honest validation and reports.",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = service
    for module in (routes, sign_in, kept, pages, steps, calculators, fileless):
        app.include_router(module.router)
    app.get("/static/{name}", include_in_schema=False)(_static)
    for kind in (HTTPException, InputError):
        app.add_exception_handler(kind, _handle)
    app.add_middleware(Guard, settings=settings, refuse=_refuse)
    if settings.token:
        description = app.openapi()
        description["components"]["securitySchemes"] = {
            "token": {"type": "http", "scheme": "bearer"}
        }
        description["security"] = [{"token": []}]
    return app


async def _static(name: str) -> Response:
    if name not in _STATIC:
        raise gone()
    package, folder, kind = _STATIC[name]
    return Response(resources.files(package).joinpath(folder, name).read_bytes(), media_type=kind)


async def _handle(request: Request, error: Any) -> Response:
    refusal = Refusal(UNUSABLE, str(error)) if isinstance(error, InputError) else error
    return _refuse(request, refusal)


def _refuse(request: Request, refusal: HTTPException) -> Response:
    status, message = refusal.status_code, printable(refusal.detail)
    if wants_part(request):
        response = page(request, "problem.html", status, message=message)
    elif "text/html" in request.headers.get("accept", "") and not _is_api(request):
        if status == 401:
            response = sign_in.ask_for_token(request, message)
        else:
            response = page(request, "refusal.html", status, message=message)
    else:
        response = JSONResponse({"detail": message}, status)
    response.headers.update(refusal.headers or {})
    return response


def _is_api(request: Request) -> bool:
    return request.scope["path"].startswith("/api/") and "/files/" not in request.scope["path"]
