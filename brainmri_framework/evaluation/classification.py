"""Classification metrics, for many weightings of the groups at once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from brainmri_framework.evaluation.bootstrap import Estimates, Weights, mean_of_defined

Numbers = NDArray[np.floating[Any]]
Codes = NDArray[np.intp]

BY_CLASS = ("sensitivity", "specificity", "f1", "auc")


@dataclass(frozen=True, eq=False)
class Answers:
    """The test side of one split. Labels are positions in the list of classes."""

    repeat: int
    groups: Codes
    truth: Codes
    predicted: Codes
    scores: Numbers


def are_probabilities(scores: Numbers) -> bool:
    return bool((scores >= 0).all() and np.allclose(scores.sum(axis=1), 1, atol=1e-3))


def classification_estimates(
    splits: Sequence[Answers], positive: int | None, weights: Weights
) -> Estimates:
    """Each metric by name, and by (name, class) for those in `BY_CLASS`.

    Counts are pooled within a repeat and the metrics averaged over repeats. AUC is taken within
    each split, since different models' scores share no scale. Without a positive class, the
    metrics in `BY_CLASS` are macro-averaged.
    """
    classes = splits[0].scores.shape[1]
    repeats = [_pooled(list(same), weights) for _, same in groupby(splits, lambda s: s.repeat)]
    found: Estimates = {name: mean_of_defined([r[name] for r in repeats]) for name in repeats[0]}
    found["auc"] = mean_of_defined([_areas_under_curve(split, weights) for split in splits])
    for name in BY_CLASS:
        each = found[name]
        found[name] = mean_of_defined(each) if positive is None else each[positive]
        found |= {(name, index): each[index] for index in range(classes)}
    return found


def _pooled(splits: list[Answers], weights: Weights) -> Estimates:
    classes = splits[0].scores.shape[1]
    groups, truth, predicted, scores = (
        np.concatenate([getattr(split, name) for split in splits])
        for name in ("groups", "truth", "predicted", "scores")
    )
    cells = truth * classes + predicted
    counts = _weighted_sums(cells, np.ones(len(cells)), groups, weights, classes**2)
    found = _from_confusion(counts.reshape(classes, classes, -1))
    beliefs = scores if are_probabilities(scores) else np.eye(classes)[predicted]
    errors = ((beliefs - np.eye(classes)[truth]) ** 2).mean(axis=1)
    with np.errstate(invalid="ignore"):
        squared = _weighted_sums(np.zeros_like(cells), errors, groups, weights, 1)[0]
        found["rmse"] = np.sqrt(squared / counts.sum(axis=0))
    return found


@np.errstate(invalid="ignore", divide="ignore")
def _from_confusion(counts: Numbers) -> Estimates:
    """`counts` is (true class, predicted class, weighting)."""
    hits = np.einsum("ccw->cw", counts)
    actual, called, total = counts.sum(axis=1), counts.sum(axis=0), counts.sum(axis=(0, 1))
    covariance = hits.sum(axis=0) * total - (actual * called).sum(axis=0)
    spread = (total**2 - (actual**2).sum(axis=0)) * (total**2 - (called**2).sum(axis=0))
    return {
        "accuracy": hits.sum(axis=0) / total,
        "balanced_accuracy": mean_of_defined(hits / actual),
        "sensitivity": hits / actual,
        "specificity": 1 - (called - hits) / (total - actual),
        "f1": 2 * hits / (actual + called),
        "mcc": np.where(spread > 0, covariance / np.sqrt(spread), 0 / total),
    }


def _areas_under_curve(split: Answers, weights: Weights) -> Numbers:
    areas = []
    for index, scores in enumerate(split.scores.T):
        order = np.argsort(scores)
        is_positive = split.truth[order] == index
        areas.append(_area_under_curve(scores[order], is_positive, split.groups[order], weights))
    return np.array(areas)


@njit(cache=True, nogil=True)
def _weighted_sums(
    cells: Codes, values: Numbers, groups: Codes, weights: Weights, size: int
) -> Numbers:
    sums = np.zeros((size, weights.shape[1]))
    for row in range(len(cells)):
        cell, value, weight = sums[cells[row]], values[row], weights[groups[row]]
        for draw in range(len(weight)):
            cell[draw] += value * weight[draw]
    return sums


@njit(cache=True, nogil=True, error_model="numpy")
def _area_under_curve(
    rising_scores: Numbers, is_positive: NDArray[np.bool_], groups: Codes, weights: Weights
) -> Numbers:
    """The weighted share of (positive, negative) pairs in the right order; ties count half."""
    draws = weights.shape[1]
    tied, below, area = np.zeros((2, draws)), np.zeros((2, draws)), np.zeros(draws)
    for row in range(len(groups)):
        side, weight = tied[1 if is_positive[row] else 0], weights[groups[row]]
        for draw in range(draws):
            side[draw] += weight[draw]
        if row + 1 == len(groups) or rising_scores[row + 1] != rising_scores[row]:
            for draw in range(draws):
                area[draw] += tied[1, draw] * (below[0, draw] + tied[0, draw] / 2)
                below[0, draw] += tied[0, draw]
                below[1, draw] += tied[1, draw]
                tied[0, draw] = tied[1, draw] = 0
    for draw in range(draws):
        area[draw] /= below[0, draw] * below[1, draw]
    return area
