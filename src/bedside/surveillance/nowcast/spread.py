"""Nowcasts from any origin, as wide as the model's errors before that origin call for."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from bedside.arrays import Floats, Integers
from bedside.parallel import seeded_map
from bedside.surveillance.nowcast.models import MODELS, Projection, gross
from bedside.tables.reports import known_at

_DRIFT, _BATCHES, _WIDEST = 0.01, 0.2, 0.6
_SCALE_PRIOR, _HALF_LIFE, _LAG_REACH = 1.1, 25, 0.4
# Successive nowcasts judge the same days, so each counts as less than one.
_TEMPERING = 0.6
TESTED_LAGS = 14
PAST_ORIGINS = 42
_HISTORY = 130
_SCALES = np.geomspace(1 / 16, 128, 12)
# Neighbouring periods share their delays and their trend, and so their errors.
_SHARED_IN_TIME, _SHARED_FOR, _SHARED_BY_SERIES = 0.7, 8, 0.3

_Kept = tuple[NDArray[np.float32], Floats, Floats]


@dataclass(frozen=True)
class Pending:
    """What is still to be added and withdrawn: negative binomials, 2 by lags by series."""

    mean: Floats
    relative_variance: Floats

    def draw(self, count: int, rng: np.random.Generator, together: bool = False) -> Floats:
        """Draws by lags by series of the net change; `together` where sums of them matter."""
        net = np.zeros((count, *self.mean.shape[1:]))
        for sign, mean, variance in zip((1, -1), self.mean, self.relative_variance, strict=True):
            if mean.any():
                luck = rng.gamma(1 / variance, variance, net.shape)
                if together:
                    luck = np.take_along_axis(np.sort(luck, axis=0), _ranks(net.shape, rng), axis=0)
                net += sign * rng.poisson(np.minimum(mean * luck, 1e15))
        return net


def _ranks(shape: tuple[int, ...], rng: np.random.Generator) -> Integers:
    apart = np.abs(np.arange(shape[1])[:, None] - np.arange(shape[1]))
    linked = _SHARED_IN_TIME * np.exp(-apart / _SHARED_FOR) + (1 - _SHARED_IN_TIME) * (apart == 0)
    noise = np.sqrt(1 - _SHARED_BY_SERIES) * rng.standard_normal(shape)
    noise += np.sqrt(_SHARED_BY_SERIES) * rng.standard_normal((*shape[:2], 1))
    return (np.linalg.cholesky(linked) @ noise).argsort(axis=0).argsort(axis=0)


@dataclass
class Nowcaster:
    """One model on one triangle. Nothing that it says of an origin depends on a later report."""

    known: Floats
    cycle: int
    model: str = "adaptive"
    window: int | None = None
    _past: dict[int, _Kept] = field(default_factory=dict)

    def __post_init__(self) -> None:
        most = self.known.shape[1] - 1
        longer = np.geomspace(TESTED_LAGS, 120, 7).astype(int)
        self._lags = np.concatenate([np.arange(min(most, TESTED_LAGS)), longer[longer < most]])
        self._gross = gross(self.known)
        period, delay = np.nonzero(np.any(self.known > 0, axis=2)[:, :-1])
        self.origins = np.unique(period + delay)
        """The periods at whose end something stood reported for the periods still open."""

    def project(self, origin: int) -> Projection:
        usual = len(self.known) if self.model == "chain-ladder" else _HISTORY + self.known.shape[1]
        return MODELS[self.model](known_at(self.known, origin, self.window or usual), self.cycle)

    def pending(self, origin: int) -> tuple[Projection, Pending]:
        """For every period that is still open."""
        projection = self.project(origin)
        mean, lags = projection.changes[:, :, -1], np.arange(len(projection.doubt))
        nearest = np.abs(lags[:, None] - self._lags).argmin(axis=1)
        scale = self._scale(origin)[:, nearest]
        return projection, _stretched(mean, projection.doubt, scale)

    def tested(self, origin: int, until: int) -> Pending:
        """For the first `TESTED_LAGS`, and only what was to be reported by period `until`."""
        changes, doubt, _ = self._kept(origin)
        mean = changes[:, np.arange(len(self._lags)), self._reach(origin, until)].astype(float)
        tested = slice(TESTED_LAGS)
        return _stretched(mean[:, tested], doubt[tested], self._scale(origin)[:, tested])

    def learn_past(self, origins: Sequence[int], jobs: int) -> None:
        """Make the fits that these origins share, so that each worker need not make them again."""
        past = sorted({at for origin in origins for at in self._earlier(origin).tolist()})
        kept = seeded_map(
            Nowcaster._to_keep, self, past, seed=0, jobs=jobs, label="Fitting delays", threads=True
        )
        self._past.update(zip(past, kept, strict=True))

    def _reach(self, origin: int, until: int) -> Integers:
        return np.minimum(self._lags + until - origin, self.known.shape[1] - 1)

    def _kept(self, origin: int) -> _Kept:
        """At some lags: the changes expected, their doubt, and the gross counts at the time."""
        if origin not in self._past:
            self._past[origin] = self._to_keep(origin)
        return self._past[origin]

    def _to_keep(self, origin: int, _: np.random.Generator | None = None) -> _Kept:
        projection = self.project(origin)
        lags = np.minimum(self._lags, len(projection.doubt) - 1)
        counts = self._gross[:, origin - lags, lags]
        counts[:, lags < self._lags] = np.nan
        return projection.changes[:, lags].astype(np.float32), projection.doubt[lags], counts

    def _earlier(self, origin: int) -> Integers:
        return self.origins[self.origins < origin][-PAST_ORIGINS:]

    def _scale(self, origin: int) -> Floats:
        """2 by lags by series: how far the variance must be stretched to fit the past errors.

        An earlier nowcast is judged on the part of it that has been reported since. Neighbouring
        lags and the other series lend their evidence.
        """
        lags, rows = self._lags, np.arange(len(self._lags))
        fit = np.zeros((len(_SCALES), 2, len(lags), self.known.shape[2]))
        for age, past in enumerate(self._earlier(origin)[::-1].tolist()):
            changes, doubt, counts = self._kept(past)
            reach = self._reach(past, origin)
            mean = changes[:, rows, reach].astype(float)
            came = self._gross[:, (past - lags).clip(0), reach] - counts
            used = (came >= 0) & (mean > 0)
            weight = (
                0.5 ** (age / _HALF_LIFE) * mean[used] / changes[:, :, -1][used].clip(mean[used])
            )
            size = 1 / (_SCALES[:, None] * _variance(mean, doubt)[used])
            fit[:, used] += weight * _log_likelihood(came[used], mean[used], size)
        near = np.exp(-np.abs(np.log((lags[:, None] + 1) / (lags + 1))) / _LAG_REACH)
        fit = near / near.sum(axis=1, keepdims=True) @ fit
        fit = _TEMPERING * (fit + fit.mean(axis=3, keepdims=True))
        fit = np.moveaxis(fit, 0, -1) - (np.log(_SCALES) / _SCALE_PRIOR) ** 2 / 2
        weights = np.exp(fit - fit.max(axis=-1, keepdims=True))
        return weights @ _SCALES / weights.sum(axis=-1)


def _stretched(mean: Floats, doubt: Floats, scale: Floats) -> Pending:
    # Past this limit a negative binomial widens by piling up at 0, and says that nothing will come.
    return Pending(mean, np.minimum(scale * _variance(mean, doubt), _WIDEST + 2 / (mean + 0.5)))


def _variance(mean: Floats, doubt: Floats) -> Floats:
    """Relative, and beyond Poisson's: the model's doubt, drift, and reports in batches."""
    return doubt + _DRIFT + _BATCHES / (mean + 1)


def _log_likelihood(count: Floats, mean: Floats, size: Floats) -> Floats:
    """The negative binomial's, as far as it depends on `size`."""
    spread = size * np.log(size) - (size + count) * np.log(size + mean)
    return gammaln(count + size) - gammaln(size) + spread
