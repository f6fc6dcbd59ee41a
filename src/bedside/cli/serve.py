"""`bedside serve`."""

import os
import secrets
from dataclasses import dataclass
from pathlib import Path

from cyclopts import Group, Parameter


@Parameter(name="*", group=Group("Limits", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class Allowance:
    jobs: int = 2
    """How many studies run at once; -1 for one on each core."""
    max_upload: float = 200
    """The largest upload, in megabytes."""
    max_memory: float = 4000
    """The memory that one study may use, in megabytes."""
    max_minutes: float = 30
    """The time that one study may take."""
    keep_minutes: float = 120
    """How long files and results are kept after their last use, if there is no workspace."""


DEFAULT_ALLOWANCE = Allowance()


def serve(
    *,
    workspace: Path | None = None,
    model_file: Path | None = None,
    host: str = "127.0.0.1",
    port: int | None = None,
    allow_host: str = "",
    no_browser: bool = False,
    allowance: Allowance = DEFAULT_ALLOWANCE,
) -> None:
    """Open the web app: drop in a file, choose from lists, and read the report.

    Files stay on this computer, and are deleted when the app stops. To keep them, with their
    models and studies:

        bedside serve --workspace my-studies

    To offer a model as a risk calculator and at /api/predict:

        bedside serve --model-file model/model.bedside

    Parameters
    ----------
    workspace
        A folder in which files, models and studies are kept until you delete them.
    model_file
        A model.bedside, or the file of a Bayesian network.
    host
        The address to listen on. Unless it is this computer's loopback, every user needs an access
        token: the one in BEDSIDE_TOKEN, or else a new one, which is printed.
    port
        By default 8765, or a free one if that is taken. 0 is any free one.
    allow_host
        Other names by which users reach the server, such as a proxy's. This also needs the token.
    no_browser
        Only print the address.
    """
    from bedside.parallel import worker_count
    from bedside.studies.lists import listed
    from bedside.web import server
    from bedside.web.settings import Settings, is_shared

    names = tuple(listed(allow_host))
    token = os.environ.get("BEDSIDE_TOKEN") or None
    if token is None and is_shared(host, names):
        token = secrets.token_urlsafe(24)
    settings = Settings(
        host=host,
        allowed_hosts=names,
        token=token,
        model_file=model_file,
        workspace=workspace,
        **vars(allowance) | {"jobs": worker_count(allowance.jobs)},
    )
    server.run(settings, port, browser=not no_browser)
