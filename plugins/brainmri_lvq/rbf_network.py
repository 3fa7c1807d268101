"""The radial basis function network."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression

from brainmri_framework import Positive
from brainmri_lvq.codebook import (
    CodebookClassifier,
    VectorCount,
    row_blocks,
    squared_distances,
    starting_codebook,
)
from brainmri_lvq.competition import Floats, Integers


@dataclass(eq=False, repr=False, kw_only=True)
class RBFNetwork(CodebookClassifier):
    """Gaussian units, `exp(-||x - c||^2 / (2 width^2))`, under a logistic output layer.

    The centres c are k-means centres within each class, shared out in proportion.

    Parameters
    ----------
    centres
        How many units. Every class gets one, and no more than it has distinct samples.
    width
        The units' width. By default it is half the root mean square distance between the
        training samples and the centres.
    ridge
        The penalty on the squared output weights.
    random_state
        Decides the clustering.

    References
    ----------
    Moody and Darken (1989). Fast learning in networks of locally-tuned processing units.
    """

    centres: VectorCount = 40
    width: Positive | None = None
    ridge: Positive = 0.01
    random_state: int | None = None

    def _learn(self, rows: Floats, labels: Integers, random: np.random.Generator) -> None:
        self.vectors_, _ = starting_codebook(rows, labels, self.centres, "kmeans", random)
        squares = squared_distances(rows, self.vectors_)
        self.width_ = self.width or float(np.sqrt(squares.mean())) / 2 or 1.0
        output = LogisticRegression(C=1 / self.ridge, solver="newton-cg", max_iter=1000)
        self.output_ = output.fit(self._activations(squares), labels)

    def _scores(self, rows: Floats) -> Floats:
        blocks = (
            squared_distances(rows[b], self.vectors_) for b in row_blocks(rows, self.vectors_)
        )
        return np.concatenate([self.output_.predict_proba(self._activations(b)) for b in blocks])

    def _activations(self, squares: Floats) -> Floats:
        return np.exp(-squares / (2 * self.width_**2))
