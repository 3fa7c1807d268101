"""What the recogniser and the network share: they remember every training vector."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from brainmri_sklearn.validation import training_set

Numbers = NDArray[np.float64]

BLOCK_PAIRS = 2**16
"""A block of this many distances stays in the processor's cache."""
FEWEST_BLOCK_ROWS = 32


class VectorMemory(ClassifierMixin, BaseEstimator):
    """Keeps the training vectors, and compares new ones with them in blocks.

    Since |x - w|^2 = |x|^2 - (2 x.w - |w|^2), one matrix product gives the bracket, called
    closeness here, for a whole block. The first term is the same for every w.
    """

    def _remember(self, X: ArrayLike, y: ArrayLike) -> None:
        vectors, self.labels_ = training_set(self, X, y)
        # Centring keeps the products small where a feature has a large offset.
        self.mean_ = vectors.mean(axis=0)
        self.vectors_ = vectors - self.mean_

    def _centred(self, X: ArrayLike) -> Numbers:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, dtype=np.float64) - self.mean_

    def _closeness(
        self, centred: Numbers, scale: float = 1.0
    ) -> Iterator[tuple[int, NDArray[np.intp], slice, Numbers]]:
        """Yield a class, its training rows, some rows of `centred`, and the closeness of each pair.

        The closeness is multiplied by `scale`. The caller may overwrite the block.
        """
        extended = np.column_stack([centred, np.ones(len(centred))])
        for label in range(len(self.classes_)):
            members = np.flatnonzero(self.labels_ == label)
            vectors = self.vectors_[members]
            weights = scale * np.vstack([2 * vectors.T, -np.square(vectors).sum(axis=1)])
            step = max(BLOCK_PAIRS // len(members), FEWEST_BLOCK_ROWS)
            for start in range(0, len(centred), step):
                rows = slice(start, start + step)
                yield label, members, rows, extended[rows] @ weights
