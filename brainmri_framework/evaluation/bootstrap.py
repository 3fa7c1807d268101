"""Intervals that resample groups, so that a patient's slices count as one draw."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

RESAMPLES = 2_000
CONFIDENCE = 0.95
FEW_GROUPS = 10
PROPORTION = (0.0, 1.0)
_WEIGHTS_AT_ONCE = 4_000_000

Limits = tuple[float, float]
Weights = NDArray[np.float32]
"""(groups, resamples): how often each group was drawn."""
Estimates = dict[Any, NDArray[np.floating[Any]]]
"""For each metric: its value on the data, followed by its value on each resample."""


def resampled(
    estimate: Callable[[Weights], Estimates], groups: NDArray[np.intp], seed: int, resamples: int
) -> Estimates:
    """Estimate on the data and on resamples of these groups.

    The draws depend only on the groups and the seed, so two methods' resamples are paired.
    """
    blocks = [estimate(weights) for weights in _weights(groups, seed, resamples)]
    return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}


def _weights(groups: NDArray[np.intp], seed: int, resamples: int) -> Iterator[Weights]:
    generator = np.random.default_rng(seed)
    size = int(groups.max()) + 1
    at_once = max(1, _WEIGHTS_AT_ONCE // size)
    for start in range(0, resamples + 1, at_once):
        weights = np.empty((min(at_once, resamples + 1 - start), size), dtype=np.float32)
        for number, row in enumerate(weights, start):
            drawn = groups[generator.integers(len(groups), size=len(groups))] if number else groups
            row[:] = np.bincount(drawn, minlength=size)
        yield np.ascontiguousarray(weights.T)


def interval(
    estimates: NDArray[np.floating[Any]], groups: int, limits: Limits = PROPORTION
) -> dict[str, Any]:
    """The value with its expanded percentile interval.

    Plain percentiles are too narrow for few groups. Following Hesterberg (2015), the tails are
    widened as a t interval widens a normal one. Resamples of very few groups cannot reach that
    far, so there the t interval itself counts too, within the metric's `limits`.
    """
    value, draws = float(estimates[0]), estimates[1:][np.isfinite(estimates[1:])]
    if groups < 2 or len(draws) == 0:
        return {"value": value, "low": None, "high": None}
    tail = (1 - CONFIDENCE) / 2
    deviations = -np.sqrt(groups / (groups - 1)) * special.stdtrit(groups - 1, tail)
    low, high = np.quantile(draws, special.ndtr([-deviations, deviations])).tolist()
    if groups < FEW_GROUPS:
        reach = float(deviations * draws.std())
        low = max(min(low, value - reach), limits[0])
        high = min(max(high, value + reach), limits[1])
    if limits == PROPORTION and low == high and value in (0, 1):
        # No resample of a flawless score has a mistake; the exact binomial bound allows for some.
        bound = tail ** (1 / groups)
        low, high = (bound, 1.0) if value else (0.0, 1 - bound)
    return {"value": value, "low": min(low, value), "high": max(high, value)}


def mean_of_defined(values: Any) -> Any:
    """The mean over the first axis that passes over NaN, and is NaN if all are."""
    defined = np.isfinite(values)
    with np.errstate(invalid="ignore"):
        return np.where(defined, values, 0).sum(axis=0) / defined.sum(axis=0)
