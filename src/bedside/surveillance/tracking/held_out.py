"""Estimates for stretches of time whose states the model was not shown, and their scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bedside.arrays import Floats, Integers
from bedside.metrics.estimate import Estimate, percentile_interval
from bedside.parallel import generator, seeded_map
from bedside.surveillance.blocks import block_length, resampled_totals
from bedside.surveillance.tracking.recording import Recording
from bedside.surveillance.tracking.trackers import TRACKERS

STRETCHES = 5
# States last for many periods, so the bootstrap's blocks are few and long.
_MOST_BLOCKS = 20


@dataclass(frozen=True)
class Agreement:
    accuracy: Estimate
    balanced_accuracy: Estimate
    """The mean of the states' recalls."""
    recall: tuple[Estimate, ...]
    confusion: Integers
    """Known states by estimated states."""


def stretches_of(labels: Integers) -> list[Integers]:
    """The periods with a known state, in consecutive parts."""
    return np.array_split(np.flatnonzero((labels >= 0).any(axis=1)), STRETCHES)


def estimate_all(
    recording: Recording, models: Sequence[str], smooth: bool, seed: int, jobs: int
) -> dict[str, Floats]:
    """Each model's probabilities where the state is known, from the other stretches.

    The first model also estimates the unknown states, from all the known ones.
    """
    labels = recording.labels
    tasks = [(model, stretch) for model in models for stretch in stretches_of(labels)]
    if (labels < 0).any():
        tasks.append((models[0], np.empty(0, np.int64)))
    return _estimates(_Job(recording, smooth, seed, forward=False), tasks, jobs, "Tracking")


def estimate_forward(
    recording: Recording, models: Sequence[str], smooth: bool, seed: int, jobs: int
) -> tuple[Integers, dict[str, Floats]]:
    """The states after the first stretch, and their probabilities from the earlier stretches."""
    # Periods without a signal could make up the whole first stretch, and leave nothing to learn.
    labels = np.where(np.isnan(recording.signals).all(axis=2), -1, recording.labels)
    first, *later = stretches_of(labels)
    labels[first] = -1
    tasks = [(model, stretch) for model in models for stretch in later]
    job = _Job(recording, smooth, seed, forward=True)
    return labels, _estimates(job, tasks, jobs, "Choosing a model")


@dataclass(frozen=True)
class _Job:
    recording: Recording
    smooth: bool
    seed: int
    forward: bool
    """Whether the states after a stretch are hidden with it."""


def _estimates(
    job: _Job, tasks: list[tuple[str, Integers]], jobs: int, label: str
) -> dict[str, Floats]:
    labels, states = job.recording.labels, job.recording.n_states
    answers = seeded_map(_estimate, job, tasks, seed=job.seed, jobs=jobs, label=label, threads=True)
    estimates = {model: np.zeros((*labels.shape, states)) for model, _ in tasks}
    for (model, stretch), answer in zip(tasks, answers, strict=True):
        estimates[model][stretch if stretch.size else labels < 0] = answer
    return estimates


def _estimate(job: _Job, task: tuple[str, Integers], _: np.random.Generator) -> Floats:
    model, stretch = task
    labels = job.recording.labels.copy()
    labels[slice(stretch[0], None) if job.forward else stretch] = -1
    estimator = TRACKERS[model].train(job.recording, labels, job.smooth, generator(job.seed))
    return estimator(None)[stretch] if stretch.size else estimator(labels)[labels < 0]


def agreement(labels: Integers, probabilities: Floats, seed: int) -> Agreement:
    states, known = probabilities.shape[2], labels >= 0
    accuracy, balanced, *recalls = _replicated(labels, probabilities, seed).T
    cells = labels[known] * states + probabilities.argmax(axis=2)[known]
    return Agreement(
        _estimate_of(accuracy),
        _estimate_of(balanced),
        tuple(map(_estimate_of, recalls)),
        np.bincount(cells, minlength=states**2).reshape(states, states),
    )


def balanced_gain(labels: Integers, first: Floats, second: Floats, seed: int) -> Estimate:
    """The first's balanced accuracy less the second's, resampled in pairs."""
    return _estimate_of(
        (_replicated(labels, first, seed) - _replicated(labels, second, seed))[:, 1]
    )


def _replicated(labels: Integers, probabilities: Floats, seed: int) -> Floats:
    """Accuracy, balanced accuracy and each recall: first as observed, then for each replicate."""
    kept = (labels >= 0).any(axis=1)
    members = labels[kept, :, None] == np.arange(probabilities.shape[2])
    right = (probabilities[kept].argmax(axis=2) == labels[kept])[..., None]
    sums = np.hstack([(members & right).sum(axis=1), members.sum(axis=1)])
    length = max(block_length(len(sums), 0), len(sums) // _MOST_BLOCKS)
    hits, counts = np.hsplit(np.vstack([sums.sum(axis=0), resampled_totals(sums, length, seed)]), 2)
    with np.errstate(invalid="ignore"):
        recalls = hits / counts
        balanced = np.nansum(recalls, axis=1) / (counts > 0).sum(axis=1)
    return np.column_stack([hits.sum(axis=1) / counts.sum(axis=1), balanced, recalls])


def _estimate_of(values: Floats) -> Estimate:
    return percentile_interval(values[0], values[1:])
