"""Scaling, imputation and feature selection."""

from __future__ import annotations

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from brainmri_framework import Count, Fraction


class Standardize(StandardScaler):
    """Gives each feature zero mean and unit variance on the training side."""

    def __init__(self) -> None:
        super().__init__()


class MinMax(MinMaxScaler):
    """Scales each feature to run from 0 to 1 on the training side.

    Parameters
    ----------
    clip
        Whether new values outside the training range are cut to 0 or 1.
    """

    def __init__(self, clip: bool = False) -> None:
        super().__init__(clip=clip)


class Impute(TransformerMixin, BaseEstimator):
    """Fills a table's missing values from the training side; with 0 where it has none.

    Parameters
    ----------
    strategy
        What a missing value becomes: its column's median, mean or commonest value.
    """

    def __init__(self, strategy: Literal["median", "mean", "most_frequent"] = "median") -> None:
        self.strategy = strategy

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        from sklearn.impute import SimpleImputer

        imputer = SimpleImputer(strategy=self.strategy, keep_empty_features=True)
        self.values_ = imputer.fit(self._rows(X, reset=True)).statistics_
        return self

    def transform(self, X: ArrayLike) -> NDArray[np.float64]:
        check_is_fitted(self)
        rows = self._rows(X, reset=False)
        return np.where(np.isnan(rows), self.values_, rows)

    def _rows(self, X: ArrayLike, reset: bool) -> NDArray[np.float64]:
        return validate_data(self, X, reset=reset, dtype=float, ensure_all_finite="allow-nan")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class SelectFeatures(TransformerMixin, BaseEstimator):
    """Keeps the features that best tell the classes apart on the training side.

    Features are taken in the order of their scores, passing over those that are constant or
    that repeat one already taken.

    Parameters
    ----------
    count
        The most features to keep.
    by
        The score: the F ratio of an analysis of variance, or mutual information with the label.
    max_correlation
        A feature repeats another if their correlation, of either sign, is above this.
    """

    def __init__(
        self,
        count: Count = 10,
        by: Literal["anova", "mutual_information"] = "anova",
        max_correlation: Fraction = 0.95,
    ) -> None:
        self.count = count
        self.by = by
        self.max_correlation = max_correlation

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = validate_data(self, X, y, dtype=float)
        varied = np.flatnonzero(np.ptp(rows, axis=0) > 0)
        self.selected_ = np.array([0])
        if len(varied):
            scaled = StandardScaler(copy=False).fit_transform(rows[:, varied])
            self.selected_ = np.sort(varied[self._choose(scaled, self._scores(scaled, labels))])
        return self

    def _scores(self, scaled: NDArray[np.float64], labels: NDArray[Any]) -> NDArray[np.float64]:
        label = np.unique(labels, return_inverse=True)[1]
        if self.by == "mutual_information":
            from sklearn.feature_selection import mutual_info_classif

            return mutual_info_classif(scaled, label, random_state=0)
        # At unit variance the sum of squares between classes ranks as F does, and is never 0/0.
        classes = (scaled[label == number] for number in range(label.max() + 1))
        return np.sum([len(rows) * rows.mean(axis=0) ** 2 for rows in classes], axis=0)

    def _choose(self, scaled: NDArray[np.float64], scores: NDArray[np.float64]) -> list[int]:
        chosen: list[int] = []
        candidates = np.argsort(-scores, kind="stable")
        while len(candidates) and len(chosen) < self.count:
            chosen.append(candidates[0])
            correlation = np.abs(scaled[:, chosen[-1]] @ scaled / len(scaled)).clip(max=1)
            candidates = candidates[1:][correlation[candidates[1:]] <= self.max_correlation]
        return chosen

    def transform(self, X: ArrayLike) -> NDArray[np.float64]:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, dtype=float)[:, self.selected_]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
