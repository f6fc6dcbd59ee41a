"""Long work says how far it has come and how long it will take; its caller shows that."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from time import monotonic
from typing import TypeVar

from bedside.errors import in_words

T = TypeVar("T")

Listener = Callable[[str, int, int], None]
"""Called with a label, the steps done and the steps in all."""

_LONG = 60
_SECONDS_TIMED = 3
# A first step may load or compile for some seconds, so only a longer one is taken as typical.
TYPICAL_SECONDS = 8


@dataclass(frozen=True)
class Outlook:
    """The time that long work still needs, and what would shorten it."""

    seconds: float
    remedies: Sequence[str] = ()

    @property
    def duration(self) -> str:
        """
        >>> [Outlook(seconds).duration for seconds in (50, 200, 1400, 9000)]
        ['about a minute', 'about 3 minutes', 'about 25 minutes', 'about 2.5 hours']
        """
        minutes = self.seconds / 60
        if minutes < 1.5:
            return "about a minute"
        if minutes < 90:
            return f"about {round(minutes) if minutes < 15 else 5 * round(minutes / 5)} minutes"
        return f"about {round(minutes / 30) / 2:g} hours"

    def __str__(self) -> str:
        ways = in_words(self.remedies or ["a smaller input"], "or")
        return f"This will take {self.duration} from now. To shorten it, use {ways}."


@dataclass
class _Audience:
    listener: Listener
    tell: Callable[[Outlook], None] | None
    timed_from: dict[str, tuple[float, int]] = field(default_factory=dict)
    """By label: the time, and the steps that were done by then."""
    covered_until: float = 0


_audience: ContextVar[_Audience | None] = ContextVar("progress_audience", default=None)


@contextmanager
def listening(
    listener: Listener | None, tell: Callable[[Outlook], None] | None = None
) -> Iterator[None]:
    """Send the progress of the work inside this block to `listener`, or nowhere.

    `tell` hears of work that will take over a minute, as soon as its first steps have been timed.
    """
    token = _audience.set(_Audience(listener, tell) if listener else None)
    try:
        yield
    finally:
        _audience.reset(token)


def announce(
    label: str, done: int, total: int, remedies: Sequence[str] = (), at_once: int = 1
) -> None:
    """`remedies` follow "To shorten it, use". `at_once` steps run side by side."""
    if not (label and (audience := _audience.get())):
        return
    audience.listener(label, done, total)
    now = monotonic()
    since, before = audience.timed_from.setdefault(label, (now, done))
    if done <= before or (not before and now - since < TYPICAL_SECONDS):
        audience.timed_from[label] = now, done
    elif now - since >= _SECONDS_TIMED and done < total:
        each = (now - since) / max(done - before, at_once)
        foresee(each * (total - done), remedies, spent=each * done)


def is_foreseeing() -> bool:
    audience = _audience.get()
    return bool(audience and audience.tell)


def foresee(seconds: float, remedies: Sequence[str] = (), spent: float = 0) -> None:
    """Say that the work needs `seconds` more, unless it is short or much the same was said."""
    audience, now = _audience.get(), monotonic()
    is_long = seconds + spent > _LONG and seconds > _LONG / 2
    if audience and audience.tell and is_long and now + seconds > audience.covered_until:
        audience.covered_until = now + 2 * seconds
        audience.tell(Outlook(seconds, remedies))


def steps(items: Iterable[T], label: str, total: int, remedies: Sequence[str] = ()) -> Iterator[T]:
    """Iterate over `items`, announcing each one that is finished."""
    announce(label, 0, total)
    for done, item in enumerate(items, 1):
        yield item
        announce(label, done, total, remedies)
