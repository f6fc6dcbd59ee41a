"""Patients as points, so that numbers and categories weigh alike in a distance."""

from dataclasses import dataclass

import numpy as np
from sklearn.decomposition import PCA

from bedside.arrays import Floats, Integers
from bedside.fitted.encoding import NUMBER, WAS_MISSING
from bedside.fitted.features import Features
from bedside.preparation.encode import learn_encoding

MOST_DEVIATIONS = 4
MOST_TERMS = 100
COMPONENTS = 20


@dataclass(frozen=True)
class Space:
    terms: Floats
    """Centred: a standard score for each number, and a flag for each level of a category."""
    term_names: list[str]
    points: Floats
    """What is clustered: the terms, or their leading principal components if they are many."""
    categories: list[Integers]
    """For each category, its columns of `points`."""

    @property
    def reduced(self) -> bool:
        return self.points is not self.terms


def space_of(features: Features) -> Space:
    """Two patients differ by √2 in a number on average, and by √2 in a category if at all."""
    encoding = learn_encoding(features)
    # Being missing says more of the clinic's habits than of the patient.
    kept = np.flatnonzero(encoding.level != WAS_MISSING)
    source, is_number = encoding.source[kept], encoding.level[kept] == NUMBER
    terms = encoding.with_gaps(features)[:, kept]
    gaps = np.isnan(terms)
    np.copyto(terms, encoding.fill[kept], where=gaps)
    terms -= terms.mean(axis=0)
    # The spread of the values present, so that filling gaps does not inflate a column.
    spread = np.sqrt(np.einsum("ij,ij->j", terms, terms) / np.maximum(1, (~gaps).sum(axis=0)))
    lone_flag = np.bincount(source)[source] == 1
    terms /= np.where(is_number, np.where(spread, spread, 1), np.where(lone_flag, 0.5**0.5, 1))
    # One wild value would otherwise get a cluster to itself.
    np.clip(terms, -MOST_DEVIATIONS, MOST_DEVIATIONS, out=terms)
    terms -= terms.mean(axis=0)
    names = encoding.term_names()
    names = [names[term] for term in kept]
    if len(kept) > MOST_TERMS:
        return Space(terms, names, principal_components(terms, COMPONENTS), [])
    categories = [np.flatnonzero(source == column) for column in np.unique(source[~is_number])]
    return Space(terms, names, terms, categories)


def principal_components(values: Floats, most: int) -> Floats:
    count = min(most, values.shape[1], len(values) - 1)
    return PCA(count, random_state=0).fit_transform(values)
