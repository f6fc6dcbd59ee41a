"""Listening on a port, opening the browser, and stopping cleanly."""

import asyncio
import logging
import os
import signal
import socket
import sys
import threading
import webbrowser
from contextlib import suppress

import uvicorn

from bedside.errors import InputError
from bedside.web.app import create_app
from bedside.web.settings import Settings

USUAL_PORT = 8765
_SECONDS_TO_FINISH = 2


def run(settings: Settings, port: int | None, *, browser: bool) -> None:
    """Serve until Ctrl-C or a signal to stop."""
    app = create_app(settings)
    # An address is the key to a result, and the form parser's complaints quote the upload.
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)
    server = uvicorn.Server(
        uvicorn.Config(
            app,
            log_level="critical",
            access_log=False,
            server_header=False,
            ws="none",
            lifespan="on",
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )
    )
    # uvicorn passes each of these on, once it has shut down. The last is a closed terminal.
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda *_: setattr(server, "should_exit", True))
    with _listen(settings.host, port) as listener:
        address = _address(settings, listener)
        lines = [f"bedside is at {address}", "Press Ctrl-C to stop."]
        if folder := app.state.service.workspace:
            folder.announce(address.partition("?")[0])
            lines.insert(1, f"Files and studies are kept in {folder.path} until they are deleted.")
        print(*lines, sep="\n", flush=True)
        if browser and _has_a_screen():
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        asyncio.run(server.serve([listener]))


def _listen(host: str, port: int | None) -> socket.socket:
    if port is None:
        with suppress(InputError):
            return _listen(host, USUAL_PORT)
        return _listen(host, 0)
    if not 0 <= port <= 65_535:
        raise InputError(f"--port must be from 0 to 65535, not {port}.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, TypeError, UnicodeError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (")[0]
        raise InputError(
            f'Cannot listen on port {port} of "{host}": {reason}. Choose another --port or --host.'
        ) from error
    # Connections inherit this. Without it, a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _address(settings: Settings, listener: socket.socket) -> str:
    host = socket.gethostname() if settings.host in ("0.0.0.0", "::", "") else settings.host
    host = f"[{host}]" if ":" in host else host
    token = f"?token={settings.token}" if settings.token else ""
    return f"http://{host}:{listener.getsockname()[1]}/{token}"


def _has_a_screen() -> bool:
    """Without one, Python would start a text browser over the server's own terminal."""
    shown = any(name in os.environ for name in ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))
    return shown or sys.platform in ("darwin", "win32")
