"""Messages are written for the command line. Here they come to speak of a form's fields."""

import html
import re

from bedside.web.commands import FORMS, WebCommand
from bedside.web.fields import Field
from bedside.web.store import Choices

_QUOTED = r'"[^"]*"'
_NAMES = "|".join(FORMS)
_FLAG = r"(?<![\w-])--[a-z](?:[a-z\d-]*[a-z\d])?"
_PIECE = re.compile(
    # What is quoted is the user's own text, and the server's flags are for whoever starts it.
    rf"{_QUOTED}|server with (?:a larger )?{_FLAG}"
    rf"|(?P<aside> \({_FLAG}\))"
    rf"|(?:`?\bbedside |\b(?=(?:{_NAMES}) --)(?:(?<=use )|(?<=with )|(?<=: )))"
    rf"(?P<command>{_NAMES})\b`?(?P<has_flags>(?= --))?"
    r"|(?:\b(?P<verb>(?i:pass|add|use|try|choose|with|leave out)) )?"
    rf"(?P<flag>{_FLAG})(?: (?P<value>{_QUOTED}|-?\w[\w+%-]*(?:[.,=][\w%]+)*))?"
)
_PLACEHOLDER = re.compile(r"FILE|NAME|LIST|N|COL\w*|[A-Z]+(?:,[A-Z]+)+")
_NAMING = re.compile(r"\b(?:name|declare|choose)\b[^.]*$", re.IGNORECASE)
_NO_VALUES = ("to", "if", "and", "or", "with", "for", "too", "as", "in", "instead", "on", "when")
_AS_A_NOUN = re.compile(r"\b(?:simpler|that of) $")
_PROSE = re.compile(r"<(?:p|li)(?: [^>]*)?>.*?</(?:p|li)>")
_MARKED_FLAG = re.compile(rf'<code class="unbroken">({_FLAG})</code>')
_TEXT = re.compile(r"(?<=>)[^<]+")


def reworded(message: str, command: WebCommand) -> str:
    """`Pass --gaps zero` becomes `Set “An empty cell or absent row is” to “Zero”`."""
    speaking_of = command

    def piece(found: re.Match[str]) -> str:
        nonlocal speaking_of
        if found["aside"]:
            return ""
        if found["command"]:
            title, has_flags = FORMS[found["command"]].form.title, found["has_flags"] is not None
            speaking_of = FORMS[found["command"]] if has_flags else speaking_of
            return f"“{title}”{' with' * has_flags}"
        if not found["flag"]:
            return found[0]
        field = _field(found["flag"], speaking_of, *FORMS.values())
        if field is None:
            return found[0].replace(found["flag"], f"the command line's “{found['flag'][2:]}”")
        verb, following = found["verb"] or "", found["value"] or ""
        if _AS_A_NOUN.search(message, 0, found.start()) and following in field.choices:
            return f"“{following}” (under {_phrase('', field, '')})"
        if verb.lower() != "with":
            return _phrase(verb, field, following)
        is_where = field.kind != "flag" and _NAMING.search(message, 0, found.start())
        return f"{'under' if is_where else verb} {_phrase('', field, following)}"

    return _PIECE.sub(piece, message)


def reworded_report(report: str, command: WebCommand) -> str:
    """Only sentences that mark a flag or name a command: tables, code and options stay as typed."""

    def text(found: re.Match[str]) -> str:
        return html.escape(reworded(html.unescape(found[0]), command), quote=False)

    def prose(found: re.Match[str]) -> str:
        plain, flags = _MARKED_FLAG.subn(r"\1", found[0])
        speaks = (flags or "bedside " in plain) and "<code" not in plain
        return _TEXT.sub(text, plain) if speaks else found[0]

    return _PROSE.sub(prose, report)


def blamed(message: str, command: WebCommand, choices: Choices) -> list[str]:
    """The fields that a message names, in its order; or else those that hold what it quotes."""
    pieces = list(_PIECE.finditer(message))
    flags = (found["flag"] or (found["aside"] or "").strip(" ()") for found in pieces)
    named = [field.name for flag in flags if (field := _field(flag, command))]
    quoted = [found[0][1:-1] for found in pieces if found[0].startswith('"')]
    holding = [name for text in quoted for name, values in choices.items() if text in values]
    return list(dict.fromkeys(named or holding[:1]))


def _field(flag: str, *commands: WebCommand) -> Field | None:
    return next((field for each in commands for field in each.fields if field.flag == flag), None)


def _phrase(verb: str, field: Field, following: str) -> str:
    label = field.label.removeprefix("Or ")
    name = f"“{label[0].upper()}{label[1:]}”"
    value = _value(field, following, expected=verb.lower() in ("pass", "use", "try"))
    rest = "" if value or not following or _PLACEHOLDER.fullmatch(following) else f" {following}"
    if not verb:
        return f"{name} set to {value}" if value else name + rest
    if verb.lower() == "leave out":
        words = f"clear {name}"
    elif value:
        words = f"set {name} to {value}"
    else:
        words = f"{'tick' if field.kind == 'flag' else 'fill in'} {name}"
    return (words[0].upper() if verb[0].isupper() else words[0]) + words[1:] + rest


def _value(field: Field, word: str, expected: bool) -> str:
    """The word after a flag as the form would show it, unless it only continues the sentence."""
    if field.kind == "flag" or not word or _PLACEHOLDER.fullmatch(word):
        return ""
    if (bare := word.strip('"')) in field.choices:
        meaning = field.choices[bare]
        return f"“{bare if field.is_list or meaning.startswith(f'{bare}:') else meaning}”"
    is_literal = bare != word or re.search(r"[\d,=]|^[A-Z]+$", word)
    return word if is_literal or (expected and word not in _NO_VALUES) else ""
