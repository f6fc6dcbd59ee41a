"""From the text of a formula to a tree of its symbols, each with its place."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from bedside.errors import InputError, printable

MOST_CHARACTERS = 10_000
DEEPEST = 12

_NUMBER = re.compile(r"(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?(?![\w.])", re.ASCII)
_NAME = re.compile(r"[\w.]+( +[\w.]+)*")
_QUOTES = {"`": "`", '"': '"', "'": "'", "[": "]", "“": "”", "‘": "’"}
_OPERATOR = re.compile(r"\*\*|<=|>=|==|!=|[-+*/:^<>=−–×≤≥]")
_SPELLINGS = {"**": "^", "−": "-", "–": "-", "×": "*", "≤": "<=", "≥": ">=", "==": "="}
_SUPERSCRIPTS = {"²": "2", "³": "3"}
_COMPARING = ("<", "<=", ">", ">=", "=", "!=")
# A level such as 65-74 or 80+ needs no quotes. A sign ends it only if something follows the sign.
_LEVEL = re.compile(r"(\([^()]*\)|(?!\s+[-−]\s|\+\s*[^\s:*),+])[^:*×(),])+")
# In a formula a > 1 + b is two terms. In arithmetic it compares a with a sum.
_FORMULA_BINDING = {"+": 1, "-": 1, "*": 2, ":": 3, **dict.fromkeys(_COMPARING, 4), "/": 5, "^": 7}
_SUM_BINDING = {":": 1, **dict.fromkeys(_COMPARING, 2), "+": 3, "-": 3, "*": 4, "/": 4, "^": 7}
_SIGN_BINDING = 6
_SHOWN = 24


@dataclass(frozen=True)
class Symbol:
    """`kind` is "number", "name", "call", "negative", "primes" or an operator."""

    kind: str
    text: str
    start: int
    parts: tuple["Symbol", ...] = ()

    @property
    def depth(self) -> int:
        return 1 + max((part.depth for part in self.parts), default=0)


@dataclass(frozen=True)
class Typed:
    """A formula or a term, and where it was typed: an option, or a file's line."""

    text: str
    where: str

    def mistake(self, place: int, fault: str) -> InputError:
        before, after = self.text[:place], self.text[place:]
        before = before if len(before) <= _SHOWN else "…" + before[-_SHOWN:]
        after = after if len(after) <= _SHOWN else after[:_SHOWN] + "…"
        shown = printable(f"{before}▶{after}")
        return InputError(f'{self.where}, character {place + 1}, "{shown}": {fault}')


def parse(typed: Typed, *, arithmetic: bool, names: Iterable[str] = (), start: int = 0) -> Symbol:
    """`names` are columns that need no quotes, whatever characters they hold."""
    if len(typed.text) > MOST_CHARACTERS:
        raise InputError(
            f"{typed.where} has {len(typed.text):,} characters, and the most is "
            f"{MOST_CHARACTERS:,}. A dot stands for all the other columns."
        )
    odd = [name for name in names if name in typed.text and not _NUMBER.fullmatch(name)]
    odd = [name for name in odd if re.search(r"\w", name) and not _NAME.fullmatch(name)]
    parser = _Parser(typed, sorted(odd, key=len, reverse=True), start)
    tree = parser.joined(_SUM_BINDING if arithmetic else _FORMULA_BINDING, 0)
    if stray := parser.peek():
        advice = "This bracket was never opened." if stray == ")" else _unexpected(stray)
        raise typed.mistake(parser.place, advice)
    return tree


def _unexpected(character: str) -> str:
    return (
        f'"{printable(character)}" cannot stand here. Join terms with +, and put a name that has '
        "such characters in `backticks`."
    )


@dataclass
class _Parser:
    typed: Typed
    odd_names: list[str]
    place: int
    nesting: int = 0

    def peek(self) -> str:
        """Pass over spaces, to the next character. It is "" at the end."""
        text = self.typed.text
        while text[self.place : self.place + 1].isspace():
            self.place += 1
        return text[self.place : self.place + 1]

    def joined(self, binding: dict[str, int], loosest: int) -> Symbol:
        """Operands, and the operators between them that bind more tightly than `loosest`."""
        self.nesting += 1
        self._refuse_deep(self.nesting // 3)
        left = self._operand(binding)
        while self.peek() and (found := _OPERATOR.match(self.typed.text, self.place)):
            operator = _SPELLINGS.get(found[0], found[0])
            if binding[operator] <= loosest:
                break
            self.place = found.end()
            if operator in ("=", "!="):
                right = self._level()
            else:
                right = self.joined(binding, binding[operator] - (operator == "^"))
            if operator == left.kind and operator in "+-*/:":
                left = Symbol(operator, operator, left.start, (*left.parts, right))
            else:
                left = Symbol(operator, operator, found.start(), (left, right))
                self._refuse_deep(left.depth)
        self.nesting -= 1
        return left

    def _refuse_deep(self, depth: int) -> None:
        if depth > DEEPEST:
            fault = f"Brackets and operations may be nested {DEEPEST} deep at most."
            raise self.typed.mistake(self.place, fault)

    def _operand(self, binding: dict[str, int]) -> Symbol:
        first, start = self.peek(), self.place
        if first in ("-", "−", "–"):
            self.place += 1
            operand = Symbol("negative", "-", start, (self.joined(binding, _SIGN_BINDING),))
        else:
            operand = self._atom(binding)
        if primes := re.compile("['′’]+").match(self.typed.text, self.place):
            self.place = primes.end()
            operand = Symbol("primes", primes[0], start, (operand,))
        if power := _SUPERSCRIPTS.get(self.peek()):
            operand = Symbol("^", "^", self.place, (operand, Symbol("number", power, self.place)))
            self.place += 1
        self._refuse_deep(operand.depth)
        return operand

    def _atom(self, binding: dict[str, int]) -> Symbol:
        text, first, start = self.typed.text, self.peek(), self.place
        for name in self.odd_names:
            if text.startswith(name, start) and not text[start + len(name) :][:1].isalnum():
                self.place += len(name)
                return Symbol("name", name, start)
        if first == "(":
            self.place += 1
            inner = self.joined(binding, 0)
            self._close(start)
            return inner
        if first in _QUOTES:
            return self._quoted()
        if found := _NUMBER.match(text, start):
            self.place = found.end()
            return Symbol("number", found[0], start)
        if not (found := _NAME.match(text, start)):
            wanted = first in ("", ")", ",") or _OPERATOR.match(first)
            fault = "A column or a number is needed here." if wanted else _unexpected(first)
            raise self.typed.mistake(start, fault)
        name = found[0].rstrip("".join(_SUPERSCRIPTS)) or found[0]
        self.place += len(name)
        return self._call(name, start) if self.peek() == "(" else Symbol("name", name, start)

    def _call(self, name: str, start: int) -> Symbol:
        opened, arguments = self.place, list[Symbol]()
        while not arguments or self.peek() == ",":
            self.place += 1
            arguments.append(self.joined(_SUM_BINDING, 0))
        self._close(opened)
        return Symbol("call", name, start, tuple(arguments))

    def _close(self, opened: int) -> None:
        if not (found := self.peek()):
            raise self.typed.mistake(opened, "This bracket is never closed.")
        if found != ")":
            raise self.typed.mistake(self.place, _unexpected(found))
        self.place += 1

    def _quoted(self) -> Symbol:
        text, start = self.typed.text, self.place
        if (end := text.find(_QUOTES[text[start]], start + 1)) < 0:
            raise self.typed.mistake(start, "This quotation is never closed.")
        self.place = end + 1
        return Symbol("name", text[start + 1 : end], start)

    def _level(self) -> Symbol:
        first, start = self.peek(), self.place
        if (first in _QUOTES and first != "[") or self.typed.text.startswith("c(", start):
            return self._atom(_SUM_BINDING)
        if not (found := _LEVEL.match(self.typed.text, start)):
            raise self.typed.mistake(start, "A level is needed here, as in sex=male.")
        self.place = found.end()
        level = found[0].strip()
        return Symbol("number" if _NUMBER.fullmatch(level) else "name", level, start)
