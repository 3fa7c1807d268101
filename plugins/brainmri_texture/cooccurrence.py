"""Counts pairs of grey levels.

Each pair is counted one way only; the symmetric matrix is the counts plus their transpose. Level 0
stands for "outside the region", so counting needs no test: row and column 0 are never read.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np
from numba import njit
from numpy.typing import NDArray

from brainmri_texture.grey_levels import Levels

Offset = tuple[int, ...]
Counts = NDArray[np.uint32]

# One of each two opposite directions, as (slices, rows, columns).
DIRECTIONS_3D = [step for step in itertools.product((-1, 0, 1), repeat=3) if step > (0, 0, 0)]
DIRECTIONS_2D = [step for step in DIRECTIONS_3D if step[0] == 0]


def cooccurrence_matrix(
    levels: NDArray[np.integer], count: int, offset: Offset
) -> NDArray[np.int64]:
    """The symmetric (count, count) matrix of pairs at one offset, in 2-D or 3-D.

    `levels` runs from 1 to `count`, and is 0 outside the region.
    """
    if levels.min() < 0 or levels.max() > count:
        raise ValueError(f"levels must lie between 0 and {count}")
    padded = np.pad(levels.astype(np.uint16), [(0, abs(step)) for step in offset])
    counts = np.zeros((1, count + 1, count + 1), np.uint32)
    _count_pairs(padded.ravel(), _shifts(padded, [offset]), counts)
    one_way = counts[0, 1:, 1:].astype(np.int64)
    return one_way + one_way.T


def pair_counts(levels: Levels, offsets: Sequence[Offset], merged: bool) -> Counts:
    """One-way counts, up to the highest level present: for each offset, or once for all `merged`.

    Rows and columns of `levels` must end in a margin of zeros as wide as the offsets, so that no
    pair wraps around.
    """
    size = int(levels.max()) + 1
    counts = np.zeros((1 if merged else len(offsets), size, size), np.uint32)
    _count_pairs(levels.ravel(), _shifts(levels, offsets), counts)
    return counts


def _shifts(levels: Levels, offsets: Sequence[Offset]) -> NDArray[np.int64]:
    """How far apart in memory the two pixels of a pair are."""
    return np.abs(np.dot(offsets, levels.strides)) // levels.itemsize


@njit(cache=True, nogil=True)
def _count_pairs(levels: Levels, shifts: NDArray[np.int64], counts: Counts) -> None:
    """Add each shift's pairs to its own matrix, or all to one if there is only one."""
    counted = np.zeros(len(shifts), np.int64)
    # Four directions in turn, since one alone would wait on one cell where the picture is flat.
    for n in range(0, len(shifts) - 3, 4):
        first, second = counts[n % len(counts)], counts[(n + 1) % len(counts)]
        third, fourth = counts[(n + 2) % len(counts)], counts[(n + 3) % len(counts)]
        to_first, to_second = levels[shifts[n] :], levels[shifts[n + 1] :]
        to_third, to_fourth = levels[shifts[n + 2] :], levels[shifts[n + 3] :]
        counted[n : n + 4] = max(len(levels) - shifts[n : n + 4].max(), 0)
        for pixel in range(counted[n]):
            level = levels[pixel]
            first[level, to_first[pixel]] += 1
            second[level, to_second[pixel]] += 1
            third[level, to_third[pixel]] += 1
            fourth[level, to_fourth[pixel]] += 1
    for n, shift in enumerate(shifts):
        matrix, here, there = (
            counts[n % len(counts)],
            levels[counted[n] :],
            levels[counted[n] + shift :],
        )
        for pixel in range(len(there)):
            matrix[here[pixel], there[pixel]] += 1
