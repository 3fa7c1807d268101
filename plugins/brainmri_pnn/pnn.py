"""The probabilistic neural network.

The radial basis layer has a unit for each training vector w. For an input x it gives

    a = exp(-(0.8326 |x - w| / spread)^2),

which is one half at a distance of one spread. The competitive layer sums the units of each class,
and the largest sum wins. The sums are kept as logarithms, so far from every training vector,
where each `a` would round to 0, the nearest class still wins.
"""

from __future__ import annotations

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax

from brainmri_framework import Positive
from brainmri_pnn.exponentials import sum_exponentials
from brainmri_pnn.memory import Numbers, VectorMemory

HALF_RESPONSE = 0.8326
NARROWEST_SPREAD = 1e-100
MOST_PROBES = 1000


class ProbabilisticNetwork(VectorMemory):
    """Probabilistic neural network: a Gaussian unit for each training vector, summed by class.

    Parameters
    ----------
    spread
        The distance at which a unit's response halves. By default 0.7 times the median distance
        from a training vector to the nearest different one of another patient.
    priors
        `frequency` sums the units as they are, as in the paper, so a larger class weighs more.
        `equal` divides each sum by the size of its class.

    References
    ----------
    Specht, "Probabilistic Neural Networks", Neural Networks 3(1), 1990.
    """

    def __init__(
        self, spread: Positive | None = None, priors: Literal["frequency", "equal"] = "frequency"
    ) -> None:
        self.spread = spread
        self.priors = priors

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        if self.spread is not None and not self.spread > 0:
            raise ValueError(f"spread must be above 0, or None, not {self.spread!r}.")
        if self.priors not in ("frequency", "equal"):
            raise ValueError(f"priors must be 'frequency' or 'equal', not {self.priors!r}.")
        self._remember(X, y)
        self.spread_ = float(self.spread or 0.7 * self._typical_gap(groups))
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        winners = self._log_sums(X).argmax(axis=1)
        return self.classes_[winners]

    def predict_proba(self, X: ArrayLike) -> Numbers:
        return softmax(self._log_sums(X), axis=1)

    def _log_sums(self, X: ArrayLike) -> Numbers:
        """The logarithm of each class's sum, less a constant for each row."""
        centred = self._centred(X)
        sharpness = (HALF_RESPONSE / max(self.spread_, NARROWEST_SPREAD)) ** 2
        closest, sums = np.empty((2, len(centred), len(self.classes_)))
        for label, _, rows, closeness in self._closeness(centred, sharpness):
            closest[rows, label] = closeness.max(axis=1)
            sums[rows, label] = sum_exponentials(closeness, closest[rows, label].copy())
        if self.priors == "equal":
            sums /= np.bincount(self.labels_)
        return closest - closest.max(axis=1, keepdims=True) + np.log(sums)

    def _typical_gap(self, groups: ArrayLike | None) -> float:
        """The median distance to the nearest different vector of another group.

        A patient's own slices are much closer to each other than a new patient's will be.
        """
        count = len(self.vectors_)
        owners = np.unique([] if groups is None else groups, return_inverse=True)[1]
        if not owners.any():
            owners = np.arange(count)
        chosen = np.linspace(0, count - 1, min(count, MOST_PROBES)).astype(np.intp)
        probes = self.vectors_[chosen]
        lengths = np.square(probes).sum(axis=1, keepdims=True)
        gaps = np.full(len(probes), np.inf)
        for _, members, rows, closeness in self._closeness(probes):
            squared = lengths[rows] - closeness
            is_copy = squared <= 1e-12 * lengths[rows]
            squared[is_copy | (owners[chosen[rows], None] == owners[members])] = np.inf
            gaps[rows] = np.minimum(gaps[rows], squared.min(axis=1))
        gaps = gaps[np.isfinite(gaps)]
        return float(np.median(np.sqrt(gaps))) if len(gaps) else 1.0
