"""The 25 IBSI features of a co-occurrence matrix, from its marginal distributions."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import Literal, get_args

import numpy as np
from numba import njit
from numpy.typing import NDArray

from brainmri_texture.cooccurrence import Counts

Feature = Literal[
    "joint_maximum",
    "joint_average",
    "joint_variance",
    "joint_entropy",
    "difference_average",
    "difference_variance",
    "difference_entropy",
    "sum_average",
    "sum_variance",
    "sum_entropy",
    "asm",
    "contrast",
    "dissimilarity",
    "inverse_difference",
    "inverse_difference_normalized",
    "inverse_difference_moment",
    "inverse_difference_moment_normalized",
    "inverse_variance",
    "correlation",
    "autocorrelation",
    "cluster_tendency",
    "cluster_shade",
    "cluster_prominence",
    "information_correlation_1",
    "information_correlation_2",
]
FEATURES: tuple[Feature, ...] = get_args(Feature)
_NEED_SUMS = frozenset({"sum_entropy", "cluster_shade", "cluster_prominence"})
_NEED_ENTROPIES = frozenset(name for name in FEATURES if "entropy" in name or "information" in name)

_N_LOG_N = np.arange(4096) * np.log2(np.arange(4096).clip(1))


def matrix_features(
    matrices: Counts, level_count: int, wanted: Collection[str]
) -> list[NDArray[np.float64]]:
    """A row in the order of `FEATURES` for each matrix of one-way counts that holds a pair.

    Only the `wanted` features are sure to be filled in.
    """
    with_sums = not _NEED_SUMS.isdisjoint(wanted)
    with_entropies = not _NEED_ENTROPIES.isdisjoint(wanted)
    rows = (_features(counts, level_count, with_sums, with_entropies) for counts in matrices)
    return [row for row in rows if len(row)]


@njit(cache=True, nogil=True)
def _n_log_n(count: np.uint32) -> float:
    return _N_LOG_N[count] if count < len(_N_LOG_N) else count * math.log2(count)


@njit(cache=True, nogil=True, fastmath={"reassoc"})
def _entropy(counts: Counts) -> float:
    total = weighted_logs = 0.0
    for count in counts:
        total += count
        weighted_logs += _n_log_n(count)
    return max(math.log2(total) - weighted_logs / total, 0.0) if total else 0.0


@njit(cache=True, nogil=True)
def _brightest_partners(counts: Counts) -> NDArray[np.int32]:
    """The highest level that each level is paired with. Most cells lie beyond it, and are empty."""
    brightest = np.zeros(len(counts), np.int32)
    for row in range(len(counts)):
        last = np.int32(row)
        # Written without `max`, which the compiler does not turn into vector instructions.
        for column in range(len(counts)):
            across = np.int32(column) if counts[row, column] else np.int32(0)
            down = np.int32(row) if counts[row, column] else np.int32(0)
            known = brightest[column]
            last = across if across > last else last
            brightest[column] = down if down > known else known
        brightest[row] = last
    return brightest


@njit(cache=True, nogil=True, fastmath={"reassoc"}, error_model="numpy")
def _features(
    counts: Counts, level_count: int, with_sums: bool, with_entropies: bool
) -> NDArray[np.float64]:
    """The features of one matrix, or nothing if it holds no pair."""
    size = len(counts)
    by_level = np.zeros(size, np.uint32)
    by_difference = np.zeros(size, np.uint32)
    by_sum = np.zeros(2 * size, np.uint32)
    folded, brightest = np.empty(size, np.uint32), _brightest_partners(counts)
    pairs, largest, squares, weighted_logs = 0.0, 0.0, 0.0, 0.0
    # Unsigned indices spare a test for negative ones, which would rule out vector instructions.
    for level in range(np.uint64(1), np.uint64(size)):
        # The pairs whose darker pixel has this level, by their difference.
        steps = np.uint64(brightest[level] + 1) - level
        for step in range(steps):
            folded[step] = counts[level, level + step] + counts[level + step, level]
        alike = folded[0] = counts[level, level]
        row_total, row_largest, row_squares = np.uint32(0), np.uint32(0), np.uint64(0)
        for step in range(steps):
            count = folded[step]
            row_total = np.uint32(row_total + count)
            row_largest = count if count > row_largest else row_largest
            row_squares += np.uint64(count) * np.uint64(count)
            by_difference[step] += count
            by_level[level + step] += count
            if with_sums:
                by_sum[level + level + step] += count
        by_level[level] += row_total
        pairs += float(row_total)
        # In the symmetric matrix a count stands in two cells, or twice in one on the diagonal.
        largest = max(largest, float(row_largest), 2.0 * alike)
        squares += 2 * (float(row_squares) + float(alike) ** 2)
        if with_entropies and row_largest > 1:
            for step in range(steps):
                weighted_logs += _n_log_n(folded[step])
    if not pairs:
        return np.zeros(0)

    mean = variance = 0.0
    for level in range(size):
        mean += level * by_level[level]
    mean /= 2 * pairs
    for level in range(size):
        variance += (level - mean) ** 2 * by_level[level]
    variance /= 2 * pairs

    dissimilarity = contrast = inverse = inverse_normalized = 0.0
    moment = moment_normalized = inverse_variance = 0.0
    for difference in range(size):
        if by_difference[difference]:
            share, relative = by_difference[difference] / pairs, difference / level_count
            dissimilarity += share * difference
            contrast += share * difference**2
            inverse += share / (1 + difference)
            inverse_normalized += share / (1 + relative)
            moment += share / (1 + difference**2)
            moment_normalized += share / (1 + relative**2)
            inverse_variance += share / difference**2 if difference else 0.0

    shade = prominence = 0.0
    for total in range(2 * size if with_sums else 0):
        shade += (total - 2 * mean) ** 3 * by_sum[total]
        prominence += (total - 2 * mean) ** 4 * by_sum[total]

    joint_entropy = level_entropy = difference_entropy = sum_entropy = information = 0.0
    if with_entropies and variance:
        # Each count off the diagonal is split over two cells, which adds one bit for it.
        joint_entropy = math.log2(pairs) + (pairs - by_difference[0] - weighted_logs) / pairs
        level_entropy = _entropy(by_level)
        difference_entropy = _entropy(by_difference)
        sum_entropy = _entropy(by_sum)
        information = max(2 * level_entropy - joint_entropy, 0.0)

    sum_variance = max(4 * variance - contrast, 0.0)
    return np.array(
        (
            largest / (2 * pairs),
            mean,
            variance,
            joint_entropy,
            dissimilarity,
            max(contrast - dissimilarity**2, 0.0),
            difference_entropy,
            2 * mean,
            sum_variance,
            sum_entropy,
            squares / (2.0 * pairs) ** 2,
            contrast,
            dissimilarity,
            inverse,
            inverse_normalized,
            moment,
            moment_normalized,
            inverse_variance,
            1 - contrast / (2 * variance) if variance else 1.0,
            mean**2 + variance - contrast / 2,
            sum_variance,
            shade / pairs,
            prominence / pairs,
            -information / level_entropy if level_entropy else 0.0,
            math.sqrt(1 - math.exp(-2 * information)),
        )
    )
