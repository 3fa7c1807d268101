"""Checks a classifier's training set."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data


def training_set(classifier: BaseEstimator, X: Any, y: Any) -> tuple[NDArray[np.float64], Any]:
    """The rows, and each label's place in `classes_`, which it sets with `n_features_in_`.

    scikit-learn's checks take as long as a small fit, so plain arrays that would pass skip them.
    """
    is_plain = (
        type(X) is type(y) is np.ndarray
        and (X.ndim, X.dtype, y.shape) == (2, np.float64, X.shape[:1])
        and y.dtype.kind in "biuU"
        and X.size > 0
        and bool(np.isfinite(X).all())
    )
    rows, labels = validate_data(classifier, X, y, skip_check_array=is_plain, dtype=np.float64)
    if labels.dtype.kind not in "biuU":
        check_classification_targets(labels)
    classifier.classes_, places = np.unique(labels, return_inverse=True)
    return np.ascontiguousarray(rows), places
