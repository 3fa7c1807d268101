"""Codebooks: how they start, and how labelled vectors classify."""

from __future__ import annotations

from typing import Annotated, Any, Literal, Self

import numpy as np
from annotated_types import Interval
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from brainmri_framework import InputError
from brainmri_lvq.competition import Floats, Integers
from brainmri_lvq.lanes import MOST_VECTORS
from brainmri_sklearn.validation import training_set

Start = Literal["proportional", "even", "kmeans", "random"]
VectorCount = Annotated[int, Interval(ge=1, le=MOST_VECTORS // 2)]
Iterations = Annotated[int, Interval(ge=1, le=20_000_000)]
Rate = Annotated[float, Interval(gt=0, lt=1)]

SMALL_VALUE = 0.1
"""The `random` start draws every value between 0 and this."""
NUDGE = 0.01
DISTANCES_AT_ONCE = 2**20


def vectors_per_class(class_sizes: Integers, total: int, even: bool = False) -> Integers:
    """Share out the vectors. A class that has samples gets at least one, and at most one each."""
    shares = np.minimum(class_sizes, 1)
    spare = min(total, class_sizes.sum()) - shares.sum()
    if spare <= 0:
        return shares
    # Each class bids for its second vector, its third, and so on; the lowest bids win.
    further = np.minimum(class_sizes - shares, spare)
    bidders = np.repeat(np.arange(len(shares)), further)
    held = np.arange(1, len(bidders) + 1) - (np.cumsum(further) - further)[bidders]
    bids = held if even else (held + 0.5) / class_sizes[bidders]
    winners = bidders[np.argsort(bids, kind="stable")[:spare]]
    return shares + np.bincount(winners, minlength=len(shares))


def starting_codebook(
    rows: Floats, labels: Integers, total: int, start: Start, random: np.random.Generator
) -> tuple[Floats, Integers]:
    """The first vectors and their labels, in random order so that ties favour no class."""
    sizes = np.bincount(labels)
    shares = vectors_per_class(sizes, total, even=start == "even")
    vector_labels = np.repeat(np.arange(len(sizes)), shares)
    if len(vector_labels) > MOST_VECTORS:
        raise InputError(f"a codebook holds at most {MOST_VECTORS:,} classes. Check the labels.")
    if start == "random":
        vectors = random.uniform(0, SMALL_VALUE, (len(vector_labels), rows.shape[1]))
    elif start == "kmeans":
        present = np.flatnonzero(sizes)
        centres = [_centres(rows[labels == label], shares[label], random) for label in present]
        vectors = np.concatenate(centres)
        vector_labels = np.repeat(present, [len(each) for each in centres])
    else:
        vectors = _near_samples(rows, labels, shares, random)
    shuffled = random.permutation(len(vectors))
    return vectors[shuffled], vector_labels[shuffled]


def _near_samples(
    rows: Floats, labels: Integers, shares: Integers, random: np.random.Generator
) -> Floats:
    """Distinct samples of each class, nudged towards the mean of a few others of that class.

    Without the nudge, a vector that starts on a row which other classes repeat, such as the
    features of an empty region, could never be pushed off it: `x - w` would be 0.
    """
    by_class = np.argsort(labels.astype(np.uint16), kind="stable")
    sizes = np.bincount(labels)
    size, share, class_start, first_vector = np.repeat(
        [sizes, shares, sizes.cumsum() - sizes, shares.cumsum() - shares], shares, axis=1
    )
    # One draw from each of a class's equal stretches never takes a sample twice.
    stretch = np.arange(len(size)) - first_vector
    places = random.integers(stretch * size // share, (stretch + 1) * size // share)
    chosen = rows[by_class[class_start + places]]
    others = rows[by_class[class_start + random.integers(size)]]
    sums = np.add.reduceat(others, first_vector[stretch == 0])
    means = np.repeat(sums, shares[shares > 0], axis=0) / share[:, None]
    return chosen + NUDGE * (means - chosen)


def _centres(rows: Floats, count: int, random: np.random.Generator) -> Floats:
    from sklearn.cluster import KMeans

    distinct = len(np.unique(rows, axis=0))
    kmeans = KMeans(min(count, distinct), n_init=1, random_state=int(random.integers(2**31)))
    return kmeans.fit(rows).cluster_centers_


def squared_distances(rows: Floats, vectors: Floats) -> Floats:
    """(rows, vectors). Taken from differences, which stay exact far from the origin."""
    return cdist(rows, vectors, "sqeuclidean")


def row_blocks(rows: Floats, vectors: Floats) -> list[slice]:
    """Blocks of rows whose distances to the vectors take little memory."""
    return list(gen_batches(len(rows), max(1, DISTANCES_AT_ONCE // len(vectors))))


def memberships(rows: Floats, vectors: Floats, vector_labels: Integers, classes: int) -> Floats:
    """Class scores that sum to 1: `p_c ~ 1 / d_c^2`, with d_c the distance to c's nearest vector.

    The nearest vector's class scores highest. A class without a vector scores 0.
    """
    squares = np.full((len(rows), classes), np.inf)
    present = np.unique(vector_labels)
    for label in present:
        own = vectors[vector_labels == label]
        for block in row_blocks(rows, own):
            squares[block, label] = squared_distances(rows[block], own).min(axis=1)
    limits = np.finfo(np.float64)
    squares[:, present] = squares[:, present].clip(limits.tiny, limits.max)
    weights = squares.min(axis=1, keepdims=True) / squares
    return weights / weights.sum(axis=1, keepdims=True)


class CodebookClassifier(ClassifierMixin, BaseEstimator):
    """Gives a sample the label of its nearest vector. A subclass writes `_learn`."""

    random_state: int | None
    vectors_: Floats
    vector_labels_: Integers
    """Each vector's class, as an index into `classes_`."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = training_set(self, X, y)
        self._learn(rows, labels, np.random.default_rng(self.random_state))
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return self._scores(validate_data(self, X, dtype=np.float64, order="C", reset=False))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _learn(self, rows: Floats, labels: Integers, random: np.random.Generator) -> None:
        raise NotImplementedError

    def _scores(self, rows: Floats) -> Floats:
        return memberships(rows, self.vectors_, self.vector_labels_, len(self.classes_))
