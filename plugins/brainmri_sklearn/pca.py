"""Principal component analysis that fits whatever size of training side it is given."""

from __future__ import annotations

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import decomposition
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from brainmri_framework import Count
from brainmri_sklearn.resamplers import Share

LARGEST_EXACT = 500


class PCA(TransformerMixin, BaseEstimator):
    """Projects the features onto the directions in which the training side varies most.

    With over 500 samples and over 500 features, the directions come from a randomized
    decomposition in single precision. Its seed is fixed.

    Parameters
    ----------
    components
        How many directions to keep; fewer if the data has fewer. A number between 0 and 1 keeps
        as many as explain that share of the variance.

    References
    ----------
    Halko, Martinsson and Tropp, "Finding Structure with Randomness", SIAM Review 53(2), 2011.
    """

    def __init__(self, components: Count | Share = 10) -> None:
        self.components = components

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        rows = validate_data(self, X, dtype=[np.float64, np.float32])
        samples, features = rows.shape
        wanted = min(self.components, max(samples - 1, 1), features)
        large = min(rows.shape) > LARGEST_EXACT
        self.mean_ = rows.mean(axis=0, dtype=np.float64)
        centred = np.empty(rows.shape, np.float32 if large else np.float64)
        np.subtract(rows, self.mean_, out=centred)
        if large and 1 <= wanted < min(rows.shape) / 4:
            solver = "randomized"
        else:
            solver = "covariance_eigh" if large and samples >= features else "full"
        model = decomposition.PCA(wanted, copy=False, svd_solver=solver, random_state=0)
        with np.errstate(invalid="ignore", divide="ignore"):  # Constant data has no variance.
            model.fit(centred)
        self.components_ = model.components_.astype(np.float64)
        self.explained_variance_ratio_ = np.nan_to_num(model.explained_variance_ratio_)
        return self

    def transform(self, X: ArrayLike) -> NDArray[np.float64]:
        check_is_fitted(self)
        rows = validate_data(self, X, reset=False, dtype=[np.float64, np.float32])
        blocks = np.split(rows, range(1024, len(rows), 1024))
        return np.concatenate([(block - self.mean_) @ self.components_.T for block in blocks])
