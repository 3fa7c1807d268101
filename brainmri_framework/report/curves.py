"""ROC, precision-recall and calibration curves of a run's predictions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from brainmri_framework.evaluation.classification import Answers, Numbers, are_probabilities

GRID = np.linspace(0, 1, 201)
MOST_BINS = 10
SAMPLES_A_BIN = 10


@dataclass(frozen=True, eq=False)
class Curves:
    """Two curves over `GRID`."""

    sensitivity: Numbers
    """At each false positive rate."""
    precision: Numbers
    """At each recall."""
    prevalence: float
    """The precision of guessing."""


def mean_curves(splits: Sequence[Answers], classes: Sequence[int]) -> Curves | None:
    """Each class against the rest, averaged over splits and then classes, as the AUC is.

    A split counts for a class only if it tests that class and another.
    """
    by_class = []
    for index in classes:
        sides = [(split.truth == index, split.scores[:, index]) for split in splits]
        if curves := [_of_split(*side) for side in sides if 0 < side[0].sum() < len(side[0])]:
            by_class.append(_mean(curves))
    return _mean(by_class) if by_class else None


def _of_split(is_positive: np.ndarray, scores: Numbers) -> Curves:
    order = np.argsort(-scores)
    # A threshold cannot part equal scores.
    called = np.append(np.flatnonzero(np.diff(scores[order])) + 1, len(scores))
    hits = np.cumsum(is_positive[order])[called - 1]
    recall, false_rate = hits / hits[-1], (called - hits) / (len(scores) - hits[-1])
    return Curves(
        np.interp(GRID, np.append(0, false_rate), np.append(0, recall)),
        (hits / called)[np.searchsorted(recall, np.maximum(GRID - 1e-12, 1e-12))],
        hits[-1] / len(scores),
    )


def _mean(curves: list[Curves]) -> Curves:
    return Curves(
        np.mean([one.sensitivity for one in curves], axis=0),
        np.mean([one.precision for one in curves], axis=0),
        float(np.mean([one.prevalence for one in curves])),
    )


def calibration(splits: Sequence[Answers], positive: int | None) -> tuple[Numbers, Numbers] | None:
    """The stated probability and the observed share, in bins of equal count.

    It is that of the positive class or, with none, of the predicted class. None where the scores
    are no probabilities.
    """
    scores = np.concatenate([split.scores for split in splits])
    if not are_probabilities(scores):
        return None
    truth = np.concatenate([split.truth for split in splits])
    asked = np.concatenate([split.predicted for split in splits]) if positive is None else positive
    stated = scores[np.arange(len(truth)), asked]
    count = int(np.clip(len(truth) // SAMPLES_A_BIN, 2, MOST_BINS))
    bins = np.searchsorted(np.quantile(stated, np.arange(1, count) / count), stated)
    sizes = np.bincount(bins)
    filled = sizes > 0
    return (
        np.bincount(bins, stated)[filled] / sizes[filled],
        np.bincount(bins, truth == asked)[filled] / sizes[filled],
    )
