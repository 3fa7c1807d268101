"""Splits intensities into the classes with the least squared error, exactly.

This is both k-means on one channel and Otsu's method. The best classes are runs of the sorted
values, so with `S(i, j)` the sum and `N(i, j)` the number of values in a run,

    best[k][j] = max over i < j of  best[k - 1][i] + S(i, j)^2 / N(i, j).

The best `i` never falls as `j` grows, so halving the range of `j` solves a row in n log n steps.
"""

from __future__ import annotations

import numpy as np
from numba import njit
from numpy.typing import NDArray

from brainmri_framework import Mask, Pixels
from brainmri_imaging.tissues import Tissues

MOST_CUTS = 2**18
"""With more distinct values than this, every second (third, ...) gap is tried as a threshold."""
WIDEST_HISTOGRAM = 2**16

Numbers = NDArray[np.float64]


def intensity_classes(pixels: Pixels, region: Mask, classes: int) -> Tissues:
    """Label the region from 1 (darkest) up. With few distinct values, each is a class."""
    flat, inside = pixels.ravel(), region.ravel()
    values, counts = _count_whole_numbers(flat, inside)
    if not len(values):
        distinct, repeats = np.unique(flat[inside], return_counts=True)
        values, counts = distinct.astype(np.float64), repeats.astype(np.float64)
    if not len(values):
        return np.zeros(pixels.shape, dtype=np.uint8)
    return _label(flat, inside, best_thresholds(values, counts, classes)).reshape(pixels.shape)


@njit(cache=True, nogil=True)
def best_thresholds(values: Numbers, counts: Numbers, classes: int) -> Pixels:
    """The least value of each class but the first, from distinct sorted values and counts."""
    stride = -(-len(values) // MOST_CUTS)
    cuts = -(-len(values) // stride)
    classes = min(classes, cuts)
    number, total = np.zeros(cuts + 1), np.zeros(cuts + 1)
    # Sums about a central value keep their precision when the scale has a large offset.
    centre, running_number, running_total = values[len(values) // 2], 0.0, 0.0
    for index in range(len(values)):
        running_number += counts[index]
        running_total += counts[index] * (values[index] - centre)
        cut = index + 1 if stride == 1 else index // stride + 1
        number[cut], total[cut] = running_number, running_total

    best, previous = np.zeros(cuts + 1), np.zeros(cuts + 1)
    for end in range(1, cuts + 1):
        best[end] = total[end] ** 2 / number[end]
    starts = np.zeros((classes, cuts + 1), dtype=np.int32)
    for level in range(1, classes):
        best, previous = previous, best
        first_end = cuts if level == classes - 1 else level + 1
        _solve_row(number, total, previous, best, starts[level], level, first_end)

    thresholds = np.empty(classes - 1, dtype=np.float32)
    end = cuts
    for level in range(classes - 1, 0, -1):
        end = starts[level, end]
        thresholds[level - 1] = values[end * stride]
    return thresholds


@njit(cache=True, nogil=True, error_model="numpy")
def _solve_row(
    number: Numbers,
    total: Numbers,
    previous: Numbers,
    best: Numbers,
    starts: NDArray[np.int32],
    first_start: int,
    first_end: int,
) -> None:
    """Fill `best` and `starts` from `first_end` on; each end lies between two solved before."""
    ends = len(best) - first_end
    gap = 1
    while gap * 2 <= ends:
        gap *= 2
    while gap:
        for end in range(first_end + gap - 1, len(best), 2 * gap):
            low = starts[end - gap] if end - gap >= first_end else first_start
            high = min(starts[end + gap], end - 1) if end + gap < len(best) else end - 1
            top, top_start = -1.0, low
            for start in range(low, high + 1):
                run = total[end] - total[start]
                score = previous[start] + run * run / (number[end] - number[start])
                if score > top:
                    top, top_start = score, start
            best[end], starts[end] = top, top_start
        gap //= 2


@njit(cache=True, nogil=True)
def _count_whole_numbers(pixels: Pixels, region: Mask) -> tuple[Numbers, Numbers]:
    """The region's distinct values and their counts; nothing, unless all pixels are 16-bit."""
    bound = np.float32(WIDEST_HISTOGRAM)
    low, high, whole = np.int32(WIDEST_HISTOGRAM), np.int32(-WIDEST_HISTOGRAM), True
    for index in range(len(pixels)):
        rounded = np.int32(pixels[index] if abs(pixels[index]) < bound else np.float32(0))
        whole &= np.float32(rounded) == pixels[index]
        low, high = min(low, rounded), max(high, rounded)
    levels = high - low + 1 if whole and len(pixels) else 0
    # Neighbours often share a value; four histograms keep them from waiting on one counter.
    histograms = np.zeros((levels, 4), dtype=np.uint32)
    if levels:
        for index in range(len(pixels)):
            histograms[np.uint32(np.int32(pixels[index]) - low), index & 3] += region[index]
    values, counts, found = np.empty(levels), np.empty(levels), 0
    for level in range(levels):
        values[found], counts[found] = low + level, 0
        for part in range(4):
            counts[found] += histograms[level, part]
        found += counts[found] > 0
    return values[:found], counts[:found]


@njit(cache=True, nogil=True)
def _label(pixels: Pixels, region: Mask, thresholds: Pixels) -> Tissues:
    labels = np.empty(len(pixels), dtype=np.uint8)
    for index in range(len(pixels)):
        labels[index] = region[index]
    for threshold in thresholds:
        for index in range(len(pixels)):
            labels[index] += region[index] & (pixels[index] >= threshold)
    return labels
