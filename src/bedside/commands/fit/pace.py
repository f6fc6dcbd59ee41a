"""How long the whole study will take, from one fit: validation repeats that fit many times."""

import math
import time
import timeit
from contextlib import suppress
from dataclasses import dataclass, field

from bedside import progress, splits
from bedside.errors import InputError
from bedside.parallel import at_once, generator, more_workers
from bedside.validation import optimism, refits, scheme
from bedside.validation.candidates import Candidates
from bedside.validation.sample import Sample
from bedside.validation.scheme import Scheme

# With this many rows even the first fit is too long to wait for, so a part of them is timed.
_MANY_ROWS = 100_000
_PARTS = 20
_BORROWED_FOLDS = 5


@dataclass
class Pace:
    sample: Sample
    candidates: Candidates
    validation: Scheme
    jobs: int
    started: float = field(default_factory=time.perf_counter)

    def try_a_part(self, seed: int) -> None:
        whole = self.sample
        # The bootstrap's refits may take a shortcut, and are timed as they run.
        if len(whole) < _MANY_ROWS or self.validation.replicates or not progress.is_foreseeing():
            return
        drawn = splits.stratified_holdout(whole.strata, 1 / _PARTS, generator(seed), whole.groups)
        part = whole.take(drawn.test)

        def fit() -> None:
            self.candidates.choose(part, seed)
            for procedure in self.candidates.procedures.values():
                procedure.fit(part.features, part.target, part.groups, seed)

        # Twice, as the first may compile. What only a part cannot fit is no fault of the whole.
        with suppress(InputError):
            with progress.listening(None):
                seconds = min(timeit.repeat(fit, repeat=2, number=1)) * _PARTS
            self._foresee(seconds, final_fits=1)
        self.started = time.perf_counter()

    def first_fit_is_done(self) -> None:
        if (seconds := time.perf_counter() - self.started) >= progress.TYPICAL_SECONDS:
            self._foresee(seconds, final_fits=0)

    def _foresee(self, seconds: float, final_fits: int) -> None:
        chosen = self.validation
        count = chosen.replicates or chosen.folds * chosen.repeats
        count += _BORROWED_FOLDS * (chosen.folds == 1)
        rounds = math.ceil(count / at_once(self.jobs, count))
        fewer = refits.remedies(chosen.method, chosen.repeats)
        fewer = optimism.REMEDIES if chosen.method == scheme.BOOTSTRAP else fewer
        remedies = (*more_workers(self.jobs, count), *fewer)
        progress.foresee(seconds * (rounds + final_fits), remedies, seconds * (1 - final_fits))
