"""Class balancing. A sampler changes the training side and leaves the test side alone."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.under_sampling import RandomUnderSampler
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator

from brainmri_framework import Count

Resampled = tuple[NDArray[Any], NDArray[Any]]


class _Sampler(BaseEstimator):
    def fit_resample(self, X: ArrayLike, y: ArrayLike) -> Resampled:
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self.fit_resample(X, y)
        return self


class _RandomSampler(_Sampler):
    _method: Any

    def __init__(self, seed: int | None = None) -> None:
        self.seed = seed

    def fit_resample(self, X: ArrayLike, y: ArrayLike) -> Resampled:
        rows, labels = np.asarray(X), np.asarray(y)
        self.sample_indices_ = np.arange(len(labels))
        if len(np.unique(labels)) > 1:
            sampler = self._method(random_state=self.seed or 0)
            self.sample_indices_ = sampler.fit_resample(self.sample_indices_[:, None], labels)[0][
                :, 0
            ]
        return rows[self.sample_indices_], labels[self.sample_indices_]


class Oversample(_RandomSampler):
    """Repeats random training samples until every class is as large as the largest.

    Parameters
    ----------
    seed
        Decides which samples are repeated.
    """

    _method = RandomOverSampler


class Undersample(_RandomSampler):
    """Drops random training samples until every class is as small as the smallest.

    Parameters
    ----------
    seed
        Decides which samples are dropped.
    """

    _method = RandomUnderSampler


class Smote(_Sampler):
    """Fills up the smaller classes with points between neighbouring samples of the class.

    A class with a single sample is filled up with copies of it. Scale the features first.

    Parameters
    ----------
    neighbors
        How many nearest samples a new point may lie towards; fewer in a class that has fewer.
    seed
        Decides the new points.

    References
    ----------
    Chawla et al., "SMOTE: Synthetic Minority Over-sampling Technique", JAIR 16, 2002.
    """

    def __init__(self, neighbors: Count = 5, seed: int | None = None) -> None:
        self.neighbors = neighbors
        self.seed = seed

    def fit_resample(self, X: ArrayLike, y: ArrayLike) -> Resampled:
        rows, labels = np.asarray(X, dtype=float), np.asarray(y)
        classes, label, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        largest, parts = int(sizes.max()), [rows]
        for number, size in enumerate(sizes.tolist()):
            if size == 1:
                parts.append(rows[label == number].repeat(largest - 1, axis=0))
            elif size < largest:
                smote = SMOTE(
                    sampling_strategy={number: largest},
                    k_neighbors=min(self.neighbors, size - 1),
                    random_state=self.seed or 0,
                )
                parts.append(smote.fit_resample(rows, label)[0][len(rows) :])
        self.added_ = largest - sizes
        return np.concatenate(parts), np.concatenate([labels, classes.repeat(self.added_)])
