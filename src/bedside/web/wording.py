"""Messages are written for the command line. Here they come to speak of a form's fields."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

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
    rf"|(?:`?\bbedside |`(?=\w+`)|\b(?=(?:{_NAMES}) --))"
    rf"(?P<command>{_NAMES})\b`?(?P<has_flags>(?= --))?"
    r"|(?:\b(?P<verb>(?i:pass|add|use|try|choose|with|leave out)) )?"
    rf"(?P<flag>{_FLAG})(?: (?P<value>{_QUOTED}|-?\w[\w+%-]*(?:[.,=][\w%]+)*))?"
    r"(?P<others>(?:(?:,? or |, )(?!leave out|bedside |or )[a-z\d][\w+-]*+(?! --))*)"
)
_OTHER = re.compile(r"(?<= )[\w+-]+")
_JOINS = ("or", "and", ", or", ", and", ",", "")
# Turns of phrase that suit a terminal alone, put as one would say them of a form.
_IDIOMS = {
    re.compile(rf"\b(?:[Pp]ass|[Gg]ive) (it|them|th\w+ [\w' ]+?) (?:to|as) (?={_FLAG})"): (
        lambda found: f"{'Put' if found[0][0].isupper() else 'put'} {found[1]} under "
    ),
    re.compile(rf"\bout with (?={_FLAG})"): lambda _: "out under ",
    re.compile(r"\bPass (?=fewer)"): lambda _: "Choose ",
    re.compile(r", as in --tier [^.]*"): lambda _: "",
}
_PLACEHOLDER = re.compile(r"FILE|NAME|LIST|N|COL\w*|[A-Z]+(?:,[A-Z]+)+")
_NAMING = re.compile(r"\b(?:name|declare|choose)\b[^.]*$", re.IGNORECASE)
_NO_VALUES = ("to", "if", "and", "or", "with", "for", "too", "as", "in", "instead", "on", "when")
_AS_A_NOUN = re.compile(r"\b(?:simpler|that of) $")
_AFTER_A_VERB = re.compile(r"(?i:\b(?:without|and|or)|,) $")
_SETTING = ("pass", "use", "try")


def reworded(message: str, command: WebCommand) -> str:
    """`Pass --gaps zero` becomes `Set “An empty cell or absent row is” to “Zero”`."""
    for idiom, plainer in _IDIOMS.items():
        message = idiom.sub(partial(_unless_quoted, plainer), message)
    speaking_of, last = command, _Said(None, "", 0)

    def piece(found: re.Match[str]) -> str:
        nonlocal speaking_of, last
        if found["aside"]:
            return ""
        if found["command"]:
            title, has_flags = FORMS[found["command"]].form.title, found["has_flags"] is not None
            speaking_of = FORMS[found["command"]] if has_flags else speaking_of
            link = ", using" if message.endswith("with ", 0, found.start()) else " with"
            return f"“{title}”{link * has_flags}"
        if not found["flag"]:
            return found[0]
        field = _field(found["flag"], speaking_of, *FORMS.values())
        if field is None:
            return found[0].replace(found["flag"], f"the command line's “{found['flag'][2:]}”")
        words, last = _of_flag(found, field, last)
        others = _OTHER.sub(lambda word: _choice(field, word[0]) or word[0], found["others"])
        return words + others

    return _PIECE.sub(piece, message)


class _Said(NamedTuple):
    """The last field that a message named, what was to be done with it, and where that ended."""

    field: Field | None
    verb: str
    end: int


def _of_flag(found: re.Match[str], field: Field, last: _Said) -> tuple[str, _Said]:
    message, start = found.string, found.start()
    verb, following = found["verb"] or "", found["value"] or ""
    between = message[last.end : start].strip() if last.field and not verb else None
    joined = "and " if between == "" else ""
    if between in _JOINS and last.verb and (value := _value(field, following, expected=True)):
        words = value if field is last.field else _phrase(last.verb.lower(), field, following)
        return joined + words, _Said(field, last.verb, found.end("value"))
    if _AS_A_NOUN.search(message, 0, start) and following in field.choices:
        words = f"“{following}” (under {_phrase('', field, '')})"
    elif verb.lower() == "with":
        is_where = field.kind != "flag" and _NAMING.search(message, 0, start)
        words = f"{'under' if is_where else verb} {_phrase('', field, following)}"
    elif field.kind == "flag" and not verb and not _AFTER_A_VERB.search(message, 0, start):
        is_first = not message[:start].strip() or message[:start].endswith(". ")
        words = f"{'The' if is_first else 'the'} option {_phrase('', field, following)}"
    else:
        words = _phrase(verb, field, following)
    is_setting = verb.lower() in _SETTING
    has_value = _value(field, following, is_setting) or _PLACEHOLDER.fullmatch(following)
    end = found.end("value" if has_value else "flag")
    return joined + words, _Said(field, verb if is_setting else "", end)


def _unless_quoted(plainer: Callable[[re.Match[str]], str], found: re.Match[str]) -> str:
    return found[0] if found.string.count('"', 0, found.start()) % 2 else plainer(found)


def as_chosen(option: str, command: WebCommand) -> str:
    """`--folds 5` becomes `Folds: 5`, and an option that no form has becomes nothing."""
    flag, _, value = option.partition(" ")
    field = _field(flag, command)
    return f"{field.label.rstrip('?')}: {value or 'yes'}" if field else ""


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
    value = _value(field, following, expected=verb.lower() in _SETTING)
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
    if choice := _choice(field, bare := word.strip('"')):
        return choice
    is_literal = bare != word or re.search(r"[\d,=]|^[A-Z]+$", word)
    return word if is_literal or (expected and word not in _NO_VALUES) else ""


def _choice(field: Field, name: str) -> str:
    if (meaning := field.choices.get(name)) is None:
        return ""
    return f"“{name if field.is_list or meaning.startswith(f'{name}:') else meaning}”"
