"""One variable's neighbours and Markov blanket, by tests of conditional independence."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, compress

import numpy as np

from bedside import progress
from bedside.arrays import Flags, Floats, Integers
from bedside.networks.graphs import Arc
from bedside.networks.knowledge import Knowledge
from bedside.networks.observations import Observations

# Only this many of the strongest members are conditioned on, which bounds the subsets to try.
MOST_CONDITIONERS = 20


@dataclass(frozen=True)
class Testing:
    alpha: float = 0.01
    max_conditioning: int = 3
    screen: float | None = None
    """The false discovery rate at which associations are screened first."""


@dataclass(frozen=True)
class Neighbourhood:
    parents_children: tuple[int, ...]
    markov_blanket: tuple[int, ...]
    links: tuple[Arc, ...] = ()
    """Each spouse with the child through which it was found."""


@dataclass
class _Found:
    marginal: Floats
    members: list[int] = field(default_factory=list)
    separators: dict[int, tuple[int, ...]] = field(default_factory=dict)


def subsets(pool: Sequence[int], largest: int, smallest: int = 0) -> Iterator[tuple[int, ...]]:
    for size in range(smallest, largest + 1):
        yield from combinations(pool[:MOST_CONDITIONERS], size)


def discoveries(log_p: Floats, rate: float) -> Flags:
    """Benjamini and Hochberg's step-up rule."""
    ordered = np.sort(log_p[log_p <= math.log(rate)])
    passing = ordered <= np.log(rate * np.arange(1, ordered.size + 1) / max(1, log_p.size))
    return log_p <= ordered[passing].max(initial=-np.inf)


class LocalSearch:
    """A test for which the rows are too few neither removes a variable nor admits one."""

    def __init__(
        self, data: Observations, testing: Testing, knowledge: Knowledge, max_min: bool = False
    ) -> None:
        self.data, self.testing, self.knowledge, self.max_min = data, testing, knowledge, max_min
        self._threshold = math.log(testing.alpha)
        self._found: dict[int, _Found] = {}

    def marginal(self, target: int) -> Floats:
        """The log p of every variable's association with the target, and 0 for the target."""
        others = np.delete(np.arange(len(self.data)), target)
        return np.insert(np.nan_to_num(self.data.log_p(target, others)), target, 0)

    def admitted(self, log_p: Floats) -> Flags:
        significant = log_p <= self._threshold
        rate = self.testing.screen
        return significant if rate is None else significant & discoveries(log_p, rate)

    def parents_children(self, target: int) -> list[int]:
        """By HITON-PC or, with `max_min`, by MMPC."""
        return self._search(target).members

    def blanket(self, target: int) -> Neighbourhood:
        found = self._search(target)
        close = found.members
        spouses: dict[int, int] = {}
        children = [member for member in close if self.knowledge.allows(target, member)]
        ceiling = max(self.testing.alpha, self.testing.screen or 0)
        marginals = zip(children, self.data.associations(children, ceiling), strict=True)
        for child, marginal in progress.steps(marginals, "Seeking spouses", len(children)):
            marginal[child] = 0
            for spouse in self._spouses(target, close, child, np.nan_to_num(marginal)):
                spouses.setdefault(spouse, child)
        return Neighbourhood(tuple(close), (*close, *spouses), tuple(spouses.items()))

    def _spouses(self, target: int, close: list[int], child: int, marginal: Floats) -> list[int]:
        """The child's neighbours that it joins to the target.

        Only those that it joins are searched, with the target and its neighbours. They hold all
        the child's parents, and its many children can then neither slow the search nor crowd a
        parent out of the sets that are conditioned on.
        """
        open_ = self._open(child, marginal)
        family = [variable for variable in (target, *close) if open_[variable]]
        open_[[target, *close]] = False
        others = [v for v in np.flatnonzero(open_).tolist() if self.knowledge.allows(v, child)]
        joined = self._joined(child, target, others)
        if not joined:
            return []
        members = self._neighbours(child, marginal, np.sort([*family, *joined])).members
        return [member for member in members if member in joined]

    def _joined(self, child: int, target: int, others: list[int]) -> list[int]:
        """Those that some set parts from the target, but no longer with the child in it."""
        parted: dict[tuple[int, ...], list[int]] = {}
        for other in others:
            separator = self._separator_of(target, other)
            if separator is not None and child not in separator:
                parted.setdefault(separator, []).append(other)
        joined: list[int] = []
        for separator, own in parted.items():
            log_p = self.data.log_p(target, np.array(own), (*separator, child))
            joined += compress(own, log_p <= self._threshold)
        return joined

    def iamb(self, target: int) -> Neighbourhood:
        known = self.knowledge.joined_to(target)
        members = sorted(known)
        while (others := np.setdiff1d(np.arange(len(self.data)), [target, *members])).size:
            log_p = np.nan_to_num(self.data.log_p(target, others, members))
            if not self.admitted(log_p).any():
                break
            members.append(int(others[log_p.argmin()]))
        for member in [member for member in reversed(members) if member not in known]:
            rest = [other for other in members if other != member]
            if self._log_p(target, member, rest) > self._threshold:
                members = rest
        close = [
            member
            for member in members
            if member not in self.knowledge.parted_from(target)
            and (member in known or self._separator(target, member, members) is None)
        ]
        return Neighbourhood(tuple(close), tuple(members))

    def _search(self, target: int) -> _Found:
        if target not in self._found:
            marginal = self.marginal(target)
            candidates = np.flatnonzero(self._open(target, marginal))
            self._found[target] = self._neighbours(target, marginal, candidates)
        return self._found[target]

    def _open(self, target: int, marginal: Floats) -> Flags:
        open_ = self.admitted(marginal)
        open_[list(self.knowledge.parted_from(target))] = False
        open_[list(self.knowledge.joined_to(target))] = True
        return open_

    def _neighbours(self, target: int, marginal: Floats, candidates: Integers) -> _Found:
        found, known = _Found(marginal), self.knowledge.joined_to(target)
        self._grow(target, candidates, known, found)
        self._shrink(target, known, found)
        return found

    def _grow(self, target: int, waiting: Integers, known: set[int], found: _Found) -> None:
        """Admit the strongest candidate, then drop all that some set which holds it separates."""
        weakest = found.marginal.copy()
        ranking = weakest if self.max_min else found.marginal
        found.members += sorted(known)
        waiting = waiting[~np.isin(waiting, found.members)] if known else waiting
        done = 0
        while waiting.size:
            if done == len(found.members):
                best = ranking[waiting].argmin()
                found.members.append(int(waiting[best]))
                waiting = np.concatenate([waiting[:best], waiting[best + 1 :]])
            newest, earlier = found.members[done], found.members[:done]
            done += 1
            if done > MOST_CONDITIONERS:
                continue
            for subset in subsets(earlier, self.testing.max_conditioning - 1):
                if not waiting.size:
                    break
                log_p = self.data.log_p(target, waiting, (*subset, newest))
                if self.max_min:
                    weakest[waiting] = np.fmax(weakest[waiting], log_p)
                parted = log_p > self._threshold
                found.separators |= dict.fromkeys(waiting[parted].tolist(), (*subset, newest))
                waiting = waiting[~parted]

    def _shrink(self, target: int, known: set[int], found: _Found) -> None:
        """Each member has yet to face the sets that hold a member admitted after it."""
        for member in [member for member in reversed(found.members) if member not in known]:
            later = found.members[found.members.index(member) + 1 :]
            separator = self._separator(target, member, found.members, set(later))
            if separator is not None:
                found.members.remove(member)
                found.separators[member] = separator

    def _separator(
        self, target: int, other: int, pool: Sequence[int], one_of: set[int] | None = None
    ) -> tuple[int, ...] | None:
        pool = [variable for variable in pool if variable != other]
        for subset in subsets(pool, self.testing.max_conditioning):
            wanted = one_of is None or not one_of.isdisjoint(subset)
            if wanted and self._log_p(target, other, subset) > self._threshold:
                return subset
        return None

    def _separator_of(self, target: int, other: int) -> tuple[int, ...] | None:
        found = self._search(target)
        if other in found.separators:
            return found.separators[other]
        # One that the screen or a forbidden arc kept out has not been shown to be independent.
        return self._separator(target, other, found.members)

    def _log_p(self, target: int, other: int, given: Sequence[int]) -> float:
        return self.data.log_p(target, np.array([other]), given)[0]
