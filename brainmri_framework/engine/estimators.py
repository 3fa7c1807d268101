"""Fits and applies the steps of `model`: transformers, samplers and the classifier."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brainmri_framework.engine.steps import FeatureBlock, LiveStep
from brainmri_framework.errors import InputError, some

Matrix = NDArray[np.floating[Any]]
Labels = NDArray[np.str_]


@dataclass(frozen=True, eq=False)
class TrainingSide:
    """The rows that a model may learn from."""

    values: Matrix
    labels: Labels
    groups: NDArray[np.intp]


def refuse_missing_values(features: FeatureBlock, steps: Sequence[LiveStep]) -> None:
    """Only tables can have gaps, and only an imputer may fill them."""
    gaps = np.isnan(features.values).any(axis=0)
    if gaps.any() and not any("impute" in step.name for step in steps):
        names = np.array(features.names)[gaps].tolist()
        raise InputError(
            f"values are missing in the columns {some(names)}. Fill them in, or put `impute` "
            "first in the recipe's `model`, which fills them from the training side."
        )


def fit_estimator(step: LiveStep, side: TrainingSide) -> LiveStep:
    """A fitted copy of a classifier."""
    component = copy.deepcopy(step.component)
    with step.blamed(f"{len(side.labels)} training samples"):
        _call(component.fit, side)
    return replace(step, component=component, fitted=True)


def fit_transformers(
    steps: Sequence[LiveStep], side: TrainingSide
) -> tuple[tuple[LiveStep, ...], TrainingSide]:
    """The fitted transformers and what they made of the side. Samplers have no later use."""
    fitted = []
    for step in steps:
        component = copy.deepcopy(step.component)
        with step.blamed(f"{len(side.labels)} training samples"):
            if hasattr(component, "fit_resample"):
                side = _resampled(component, side)
                continue
            if hasattr(component, "fit_transform") and not _asks_for_groups(component.fit):
                values = _call(component.fit_transform, side)
            else:
                _call(component.fit, side)
                values = component.transform(side.values)
            side = replace(side, values=_dense(values))
        fitted.append(replace(step, component=component, fitted=True))
    return tuple(fitted), side


def transform(steps: Sequence[LiveStep], values: Matrix) -> Matrix:
    for step in steps:
        with step.blamed(f"{len(values)} samples"):
            values = _dense(step.component.transform(values))
    return values


def classify(step: LiveStep, values: Matrix, classes: Sequence[str]) -> tuple[Labels, Matrix]:
    """The predicted labels, and a score for each of `classes`."""
    classifier = step.component
    with step.blamed(f"{len(values)} samples"):
        labels = np.asarray(classifier.predict(values), dtype=str)
        if labels.shape != (len(values),) or not np.isin(labels, classes).all():
            raise ValueError("predict must return one of the training labels for each row")
        known = np.asarray(getattr(classifier, "classes_", classes), dtype=str)
        if hasattr(classifier, "predict_proba"):
            given = np.asarray(classifier.predict_proba(values), dtype=float)
        elif hasattr(classifier, "decision_function"):
            given = np.asarray(classifier.decision_function(values), dtype=float)
            given = np.column_stack([-given, given]) if given.ndim == 1 else given
        else:
            given = (labels[:, None] == known).astype(float)
        if not np.isfinite(given).all():
            raise ValueError("it gave NaN or infinite class scores")
        # A class that the training side lacked gets the lowest score.
        scores = np.full((len(values), len(classes)), min(0.0, given.min()))
        scores[:, [list(classes).index(name) for name in known]] = given
    return labels, scores


def _asks_for_groups(method: Any) -> bool:
    return "groups" in inspect.signature(method).parameters


def _call(method: Any, side: TrainingSide) -> Any:
    groups = {"groups": side.groups} if _asks_for_groups(method) else {}
    return method(side.values, side.labels, **groups)


def _dense(values: Any) -> Matrix:
    return np.asarray(values.toarray() if hasattr(values, "toarray") else values)


def _resampled(sampler: Any, side: TrainingSide) -> TrainingSide:
    values, labels = _call(sampler.fit_resample, side)
    origins = getattr(sampler, "sample_indices_", None)
    if origins is None or len(origins) != len(labels):
        from sklearn.metrics import pairwise_distances_argmin

        # A made-up row joins the patient of the nearest real one.
        origins = pairwise_distances_argmin(values, side.values)
    return TrainingSide(np.asarray(values), np.asarray(labels, dtype=str), side.groups[origins])
