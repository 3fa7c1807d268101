"""The paper's recogniser: a new image is the training image whose vector is nearest."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from brainmri_pnn.memory import Numbers, VectorMemory


class NearestVector(VectorMemory):
    """Gives the label of the nearest training vector, by Euclidean distance.

    A class's score is minus the distance to its nearest vector. `nearest` says which training
    row that was.
    """

    def __init__(self) -> None:
        pass

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self._remember(X, y)
        return self

    def nearest(self, X: ArrayLike) -> tuple[NDArray[np.intp], Numbers]:
        """For each row, the number of the nearest training row and the distance to it."""
        matches, distances = self._nearest_of_each_class(X)
        best = np.arange(len(matches)), distances.argmin(axis=1)
        return matches[best], distances[best]

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        matches, _ = self.nearest(X)
        return self.classes_[self.labels_[matches]]

    def decision_function(self, X: ArrayLike) -> Numbers:
        _, distances = self._nearest_of_each_class(X)
        return distances[:, 0] - distances[:, 1] if len(self.classes_) == 2 else -distances

    def _nearest_of_each_class(self, X: ArrayLike) -> tuple[NDArray[np.intp], Numbers]:
        centred = self._centred(X)
        matches = np.empty((len(centred), len(self.classes_)), dtype=np.intp)
        for label, members, rows, closeness in self._closeness(centred):
            matches[rows, label] = members[closeness.argmax(axis=1)]
        distances = [np.linalg.norm(centred - self.vectors_[rows], axis=1) for rows in matches.T]
        return matches, np.column_stack(distances)
