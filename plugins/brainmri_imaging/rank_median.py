"""A median filter for large windows on any intensity scale.

Each pixel is replaced by the rank of its value. A histogram of the window's ranks then slides
along the rows, and the median moves from where it was (Huang, Yang and Tang, 1979).
"""

from __future__ import annotations

import numpy as np
from numba import njit
from numpy.typing import NDArray

from brainmri_framework import Pixels

BLOCK = 32


def rank_median(image: Pixels, size: int) -> Pixels:
    """The median of each `size` x `size` window. Edge pixels repeat beyond the border."""
    values, ranks = np.unique(image, return_inverse=True)
    padded = np.pad(ranks.astype(np.uint32), size // 2, mode="edge")
    return values[_sliding_median(np.ascontiguousarray(padded), size, len(values))]


@njit(cache=True, nogil=True)
def _sliding_median(ranks: NDArray[np.uint32], size: int, levels: int) -> NDArray[np.intp]:
    rows, columns = ranks.shape[0] - size + 1, ranks.shape[1] - size + 1
    medians = np.empty((rows, columns), dtype=np.intp)
    # The counts of whole blocks of ranks let the median cross empty stretches quickly.
    counts = np.zeros(levels, dtype=np.int32)
    block_counts = np.zeros(levels // BLOCK + 1, dtype=np.int32)
    half = size * size // 2
    block = below = 0
    for row in range(rows):
        for column in range(ranks.shape[1] + size):
            for edge, change in ((column, 1), (column - size, -1)):
                if 0 <= edge < ranks.shape[1]:
                    for offset in range(size):
                        rank = ranks[row + offset, edge]
                        counts[rank] += change
                        block_counts[rank // BLOCK] += change
                        below += change * (rank // BLOCK < block)
            if size - 1 <= column < ranks.shape[1]:
                while below > half:
                    block -= 1
                    below -= block_counts[block]
                while below + block_counts[block] <= half:
                    below += block_counts[block]
                    block += 1
                middle, seen = block * BLOCK, below
                while seen + counts[middle] <= half:
                    seen += counts[middle]
                    middle += 1
                medians[row, column - size + 1] = middle
    return medians
