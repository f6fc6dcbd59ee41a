"""Tells apart two installs that carry one version number, such as two commits."""

import hashlib
from pathlib import Path


def _digest(package: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(package.rglob("*.py"), key=lambda path: path.parts):
        # Git may check the same code out with other line ends on Windows.
        digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:12]


DIGEST = _digest(Path(__file__).parent)
"""Taken at import, so a worker that was upgraded but not restarted keeps its old one."""
