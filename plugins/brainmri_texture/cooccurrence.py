"""Counts pairs of grey levels, and derives the 25 IBSI features from the counts.

The matrix is symmetric, so a pair (i, j) is counted once, at [|i - j|, min(i, j)]. Neighbours are
mostly alike, which keeps the busy cells in the first few rows and so in the processor's cache.
Column 0 takes the pairs that leave the region.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Sequence
from typing import Literal, get_args

import numpy as np
from numba import njit
from numpy.typing import NDArray

from brainmri_texture.grey_levels import Levels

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

Offset = tuple[int, ...]
Counts = NDArray[np.uint32]

# One of each two opposite directions, as (slices, rows, columns).
DIRECTIONS_3D = [step for step in itertools.product((-1, 0, 1), repeat=3) if step > (0, 0, 0)]
DIRECTIONS_2D = [step for step in DIRECTIONS_3D if step[0] == 0]

_BATCH = 512
_N_LOG_N = np.arange(4096) * np.log2(np.arange(4096).clip(1))


def cooccurrence_matrix(
    levels: NDArray[np.integer], count: int, offset: Offset
) -> NDArray[np.int64]:
    """The symmetric (count, count) matrix of pairs at one offset, in 2-D or 3-D.

    `levels` runs from 1 to `count`, and is 0 outside the region.
    """
    if levels.min() < 0 or levels.max() > count:
        raise ValueError(f"levels must lie between 0 and {count}")
    padded = np.pad(levels.astype(np.uint16), [(0, abs(step)) for step in offset])
    counts = np.zeros((count + 1, count + 1), np.uint32)
    _count_pairs(padded.ravel(), _shift(padded, offset), counts)
    lower, upper = np.triu_indices(count)
    matrix = np.zeros((count, count), np.int64)
    matrix[lower, upper] = counts[upper - lower, lower + 1]
    return matrix + matrix.T


def matrix_features(
    levels: Levels, count: int, matrices: Sequence[Sequence[Offset]], wanted: Collection[str]
) -> list[NDArray[np.float64]]:
    """A row in the order of `FEATURES` for each matrix with a pair. Only `wanted` are filled in.

    Each matrix merges the offsets listed for it. Rows and columns of `levels` must end in a margin
    of zeros as wide as the offsets, so that no pair wraps around.
    """
    with_sums = not _NEED_SUMS.isdisjoint(wanted)
    with_entropies = not _NEED_ENTROPIES.isdisjoint(wanted)
    size = int(levels.max()) + 1
    counts = np.zeros((size, size), np.uint32)
    rows = []
    for offsets in matrices:
        for offset in offsets:
            _count_pairs(levels.ravel(), _shift(levels, offset), counts)
        row = _drain(counts, count, with_sums, with_entropies)
        if len(row):
            rows.append(row)
    return rows


def _shift(levels: Levels, offset: Offset) -> int:
    """How far apart in memory the two pixels of a pair are."""
    return abs(sum(map(int.__mul__, offset, levels.strides))) // levels.itemsize


@njit(cache=True, nogil=True)
def _count_pairs(levels: Levels, shift: int, counts: Counts) -> None:
    cells = counts.ravel()
    width = np.uint32(counts.shape[1])
    places = np.empty(_BATCH, np.uint32)
    for start in range(0, len(levels) - shift, _BATCH):
        first, second = levels[start:], levels[start + shift : start + shift + _BATCH]
        # Finding the cells apart from counting them lets the compiler use vector instructions.
        for pair in range(len(second)):
            low, high = min(first[pair], second[pair]), max(first[pair], second[pair])
            places[pair] = np.uint32(high - low) * width + low
        for pair in range(len(second)):
            cells[places[pair]] += 1


@njit(cache=True, nogil=True, inline="always")
def _n_log_n(count: int) -> float:
    return _N_LOG_N[count] if count < len(_N_LOG_N) else count * math.log2(count)


@njit(cache=True, nogil=True)
def _entropy(counts: Counts, total: int) -> float:
    weighted = 0.0
    for count in counts:
        weighted += _n_log_n(count)
    return max((_n_log_n(total) - weighted) / total, 0.0)


@njit(cache=True, nogil=True, fastmath={"reassoc"}, error_model="numpy")
def _drain(
    counts: Counts, level_count: int, with_sums: bool, with_entropies: bool
) -> NDArray[np.float64]:
    """Empty the counts and return their features, or nothing if they held no pair."""
    size = len(counts)
    by_level = np.zeros(size, np.uint32)
    by_difference = np.zeros(size, np.uint32)
    by_sum = np.zeros(2 * size, np.uint32)
    pairs, largest, squares, weighted_logs = 0, 0, 0.0, 0.0
    for difference in range(size):
        row = counts[difference, 1 : size - difference]
        row_total = np.uint32(0)
        for count in row:
            row_total |= count
        if not row_total:
            continue
        row_total, row_largest, row_squares = np.uint32(0), np.uint32(0), np.uint64(0)
        lower, upper = by_level[1:], by_level[1 + difference :]
        for low in range(len(row)):
            row_total = np.uint32(row_total + row[low])
            row_largest = max(row_largest, row[low])
            row_squares += np.uint64(row[low]) * np.uint64(row[low])
            lower[low] += row[low]
        for low in range(len(row)):
            upper[low] += row[low]
        if with_sums:
            sums = by_sum[2 + difference :]
            for low in range(len(row)):
                sums[np.uint64(2 * low)] += row[low]
        if with_entropies:
            for low in range(len(row)):
                weighted_logs += _n_log_n(row[low])
        for low in range(len(row)):
            row[low] = 0
        # In the full matrix a count stands in two cells, or twice in one cell of the diagonal.
        doubling = 1 if difference else 2
        largest = max(largest, doubling * np.int64(row_largest))
        squares += 2.0 * doubling * row_squares
        by_difference[difference] = row_total
        pairs += row_total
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
        joint_entropy = (_n_log_n(pairs) - weighted_logs + pairs - by_difference[0]) / pairs
        level_entropy = _entropy(by_level, 2 * pairs)
        difference_entropy = _entropy(by_difference, pairs)
        sum_entropy = _entropy(by_sum, pairs)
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
