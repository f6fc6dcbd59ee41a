"""Who may reach the app, and how much they may ask of it."""

import ipaddress
from dataclasses import dataclass
from pathlib import Path

from bedside.errors import InputError
from bedside.tables import Limits

MEGABYTE = 1_000_000
SHORTEST_TOKEN = 16


@dataclass(frozen=True, kw_only=True)
class Settings:
    host: str = "127.0.0.1"
    allowed_hosts: tuple[str, ...] = ()
    token: str | None = None
    model_file: Path | None = None
    workspace: Path | None = None
    jobs: int = 2
    max_upload: float = 200
    """In megabytes, as is `max_memory`."""
    max_memory: float = 4000
    max_minutes: float = 30
    keep_minutes: float = 120
    quick_seconds: float = 120
    """For work that a request waits for."""
    queue: int = 100
    most_items: int = 2000
    """Uploads and jobs, of all users together."""
    most_text_bytes: int = 5 * MEGABYTE
    """Of a request that holds no file."""

    def __post_init__(self) -> None:
        for name in ("max_upload", "max_memory", "max_minutes", "keep_minutes"):
            if not 0 < (value := getattr(self, name)) <= 1e7:
                flag = name.replace("_", "-")
                raise InputError(f"--{flag} must be above 0 and at most 10,000,000, not {value:g}.")
        if self.token is None:
            if self.is_shared:
                raise InputError("A server that other computers can reach needs an access token.")
        elif len(self.token) < SHORTEST_TOKEN or not _is_plain(self.token):
            raise InputError(
                f"BEDSIDE_TOKEN must be at least {SHORTEST_TOKEN} letters, digits, dashes or "
                "underscores. Unset it to have one made."
            )

    @property
    def is_shared(self) -> bool:
        return is_shared(self.host, self.allowed_hosts)

    @property
    def is_one_list(self) -> bool:
        """A workspace without a token is one person's, whichever browser they use."""
        return self.workspace is not None and self.token is None

    @property
    def upload_bytes(self) -> int:
        return int(self.max_upload * MEGABYTE)

    @property
    def stored_bytes(self) -> int:
        return 25 * self.upload_bytes

    @property
    def table_limits(self) -> Limits:
        return Limits(unpacked_bytes=5 * self.upload_bytes)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def is_shared(host: str, allowed_hosts: tuple[str, ...]) -> bool:
    """Whether other computers reach the server, directly or through a proxy."""
    return bool(allowed_hosts) or not is_loopback(host)


def _is_plain(token: str) -> bool:
    return token.isascii() and token.replace("-", "a").replace("_", "a").isalnum()
