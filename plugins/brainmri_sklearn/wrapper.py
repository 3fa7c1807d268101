"""The base of classifiers that answer through another one."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from brainmri_framework import InputError


def _offers(method: str) -> Any:
    return available_if(lambda self: hasattr(self._wrapped(), method))


class Wrapper(ClassifierMixin, BaseEstimator):
    """A classifier that answers through another, which `fit` leaves in `estimator_`."""

    estimator_: Any

    def _unfitted(self) -> Any:
        raise NotImplementedError

    def _wrapped(self) -> Any:
        return self.estimator_ if hasattr(self, "estimator_") else self._unfitted()

    def _training_data(self, X: ArrayLike, y: ArrayLike) -> tuple[NDArray[Any], NDArray[Any]]:
        rows, labels = validate_data(self, X, y)
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        if len(self.classes_) < 2:
            raise InputError(
                f"the training side has only one class, '{self.classes_[0]}'. Every class needs "
                "at least 2 patients, so that one is left to train on when the other is tested."
            )
        return rows, labels

    def _ask(self, method: str, X: ArrayLike) -> NDArray[Any]:
        check_is_fitted(self)
        return getattr(self.estimator_, method)(validate_data(self, X, reset=False))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        return self._ask("predict", X)

    @_offers("predict_proba")
    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        return self._ask("predict_proba", X)

    @_offers("decision_function")
    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        return self._ask("decision_function", X)


class Stock(Wrapper):
    """Wraps the scikit-learn classifier that `_unfitted` imports and builds."""

    def _for_rows(self, count: int) -> dict[str, Any]:
        """The parameters that depend on the size of the training side."""
        return {}

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = self._training_data(X, y)
        # Numbered classes, since class weights mistake a label such as "1" for a number.
        codes = np.searchsorted(self.classes_, labels)
        self.estimator_ = self._unfitted().set_params(**self._for_rows(len(rows))).fit(rows, codes)
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        codes = super().predict(X)
        return self.classes_[codes]


def class_weight(balanced: bool) -> str | None:
    return "balanced" if balanced else None
