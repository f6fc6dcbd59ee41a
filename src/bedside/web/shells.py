"""A command as it must be typed in this computer's terminal."""

import os
import re
import shlex
from collections.abc import Sequence

_BARE = re.compile(r"--?[a-z][a-z-]*|\w[\w./-]*")
# What PowerShell or the Command Prompt would act on even between double quotes.
_ACTIVE = re.compile(r'[$`"“”„\r\n]|%[A-Za-z_][\w()]*[%:]|\\$')


def joined(words: Sequence[str], windows: bool = os.name == "nt") -> str:
    if not windows:
        return shlex.join(words)
    if not any(map(_ACTIVE.search, words)):
        return " ".join(word if _BARE.fullmatch(word) else f'"{word}"' for word in words)
    # No quoting suits both. The Command Prompt refuses a line that starts with PowerShell's &.
    return " ".join(["&", *(word if _BARE.fullmatch(word) else _literal(word) for word in words)])


def _literal(word: str) -> str:
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"
