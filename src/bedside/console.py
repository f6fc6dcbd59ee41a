"""Text for a console or pipe whose encoding, such as Windows' cp1252, lacks some characters."""

import codecs
import io
import sys
import unicodedata

_HANDLER = "bedside-spelled"
_SPELLINGS = """
    −- –- —- ‑- ‐- ‘' ’' ′' “" ”" ≤<= ≥>= ≠!= ≈~ ±+/- ×x ·. •* →-> ←<- ↔<-> ∞inf ²^2 ³^3 √sqrt
    αalpha βbeta γgamma Δdelta εepsilon κkappa λlambda μu µu ρrho σsigma τtau χchi
"""
_PLAIN = {each[0]: each[1:] for each in _SPELLINGS.split()}


def spell_what_streams_lack() -> None:
    codecs.register_error(_HANDLER, _spell)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=_HANDLER)


def as_shown(text: str) -> str:
    """Text that standard output can take, so that it can be measured and printed."""
    codecs.register_error(_HANDLER, _spell)
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, _HANDLER).decode(encoding)


def width(text: str) -> int:
    """The cells that text takes: two for a Chinese or Japanese character, none for an accent."""
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return len(text) + wide - sum(unicodedata.combining(character) > 0 for character in text)


def _spell(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return "".join(map(_in_ascii, error.object[error.start : error.end])), error.end


def _in_ascii(character: str) -> str:
    """At worst its number, since as question marks two names would look the same."""
    if character in _PLAIN:
        return _PLAIN[character]
    parts = unicodedata.normalize("NFKD", character)
    bare = "".join(part for part in parts if not unicodedata.combining(part))
    return bare if bare.isascii() else character.encode("ascii", "backslashreplace").decode()
