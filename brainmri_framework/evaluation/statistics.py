"""Tests of whether two or more methods really differ."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import special

from brainmri_framework.evaluation.bootstrap import interval
from brainmri_framework.evaluation.scoring import Scores

SIGNIFICANCE = 0.05


def paired_difference(first: Scores, second: Scores, metric: str) -> dict[str, Any]:
    """`first - second` on the same splits, with its interval and p-values.

    `p_patients` allows for the draw of test patients, and `p_splits` for that of training
    patients. A difference has to pass both, so `p` is the larger.
    """
    differences = first.estimates[metric] - second.estimates[metric]
    groups = len(first.groups)
    bounds = interval(differences, groups, limits=(-1, 1))
    draws = differences[1:][np.isfinite(differences[1:])]
    variance = draws.var() * groups / (groups - 1) if groups > 1 else np.inf
    # However alike they are, a few patients can show no more than a sign test of them would.
    p_patients = max(_two_sided(differences[0], variance, groups - 1), 0.5 ** (groups - 1))
    p_splits = None
    if metric in first.by_split and metric in second.by_split:
        by_split = (first.by_split[metric] - second.by_split[metric]).dropna()
        tested = np.mean([len(rows) for rows in first.tested])
        trained = len(first.scorer.truth) - tested
        if len(by_split) > 1 and trained:
            p_splits = corrected_t_test(by_split, tested / trained)
    return {
        "difference": bounds["value"],
        "low": bounds["low"],
        "high": bounds["high"],
        "p_patients": p_patients,
        "p_splits": p_splits,
        "p": max(p_patients, p_splits or 0),
    }


def corrected_t_test(differences: ArrayLike, test_to_train: float) -> float:
    """The resampled t-test of Nadeau and Bengio (2003): variance s^2 (1/n + n_test/n_train)."""
    values = np.asarray(differences, dtype=float)
    variance = values.var(ddof=1) * (1 / len(values) + test_to_train)
    return _two_sided(values.mean(), variance, len(values) - 1)


def _two_sided(difference: float, variance: float, freedom: int) -> float:
    if abs(difference) < 1e-12 or freedom < 1:
        return 1.0
    return float(2 * special.stdtr(freedom, -abs(difference) / np.sqrt(variance + 1e-300)))


def holm(p_values: Sequence[float]) -> NDArray[np.float64]:
    """Holm's step-down adjustment for a family of tests."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def friedman(scores: pd.DataFrame) -> dict[str, Any] | None:
    """Friedman's test with Nemenyi's critical difference, for datasets (rows) x methods."""
    scores = scores.dropna(axis="columns")
    datasets, methods = scores.shape
    if datasets < 2 or methods < 3:
        return None
    from scipy import stats

    all_tied = (scores.nunique(axis="columns") == 1).all()
    quantile = stats.studentized_range.ppf(1 - SIGNIFICANCE, methods, np.inf) / np.sqrt(2)
    return {
        "datasets": datasets,
        "ranks": scores.rank(axis="columns", ascending=False).mean().sort_values().to_dict(),
        "p": 1.0 if all_tied else float(stats.friedmanchisquare(*scores.to_numpy().T).pvalue),
        "critical_difference": float(quantile * np.sqrt(methods * (methods + 1) / (6 * datasets))),
    }
