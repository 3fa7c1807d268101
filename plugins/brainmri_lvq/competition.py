"""How vectors compete for a sample: the inner steps of the LVQ and SOM kernels."""

from __future__ import annotations

import numpy as np
from numba import njit
from numpy.typing import NDArray

from brainmri_lvq.lanes import FEATURES_AT_ONCE, LANES, MOST_VECTORS, least_key, measure_lanes

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]

BATCH = 64
"""Rows are fetched this many at a time, so that the waits for memory overlap."""
CACHE_LINE = 64


def read_only(rows: Floats) -> Floats:
    """Rows of the one array type that the kernels are compiled for."""
    view = np.ascontiguousarray(rows, dtype=np.float64).view()
    view.flags.writeable = False
    return view


@njit(inline="always")
def aligned_zeros(size: int) -> Floats:
    """Zeros that start on a cache line, so that no block of lanes lies across two."""
    room = np.zeros(size + LANES)
    start = -np.int64(room.ctypes.data) % CACHE_LINE // room.itemsize
    return room[start : start + size]


@njit(inline="always")
def transposed(vectors: Floats) -> Floats:
    """The codebook as (features, vectors), in which several are measured with each instruction.

    Features of zero, and vectors infinitely far away, fill it up to whole blocks.
    """
    count, features = vectors.shape
    height, width = features + -features % FEATURES_AT_ONCE, count + -count % LANES
    codebook = aligned_zeros(height * width).reshape(height, width)
    codebook[0, count:] = np.inf
    for vector in range(count):
        for feature in range(features):
            codebook[feature, vector] = vectors[vector, feature]
    return codebook


@njit(inline="always")
def fetch(rows: Floats, order: Integers, step: int, batch: Floats) -> None:
    """Fill the batch with the rows that are shown from this step on."""
    for place in range(min(BATCH, len(order) - step)):
        row = order[step + place]
        for feature in range(rows.shape[1]):
            batch[place, feature] = rows[row, feature]


@njit(inline="always")
def measure(codebook: Floats, batch: Floats, place: int, squares: Floats) -> None:
    """Write the squared distance from one row of the batch to each vector."""
    for first in range(0, len(squares), LANES):
        measure_lanes(codebook, batch, place, first, squares)


@njit(inline="always")
def nearest(squares: Floats, vectors: int, skipped: int = -1) -> int:
    """The index of the least square but for the skipped one.

    Positive floats sort as their bits do. With the index in the last bits, one minimum without
    branches finds it; squares that agree to 11 digits tie, and the first of them wins.
    """
    # Once distances overflow, a vector that only fills up the codebook could win.
    return min(least_key(squares, skipped) & (MOST_VECTORS - 1), vectors - 1)


@njit(inline="always")
def rounded_winner(
    squares: Floats, vectors: int, rounding: float, draw: float, skipped: int
) -> int:
    """The vector that minimises `round(||x - w|| / rounding)`; the nearest one, if that is 0.

    `draw`, in [0, 1), picks among those that tie.
    """
    winner = nearest(squares, vectors, skipped)
    if rounding == 0:
        return winner
    # Rounding keeps the order, so all that lie below the next half tie with the nearest.
    limit = ((np.floor(np.sqrt(squares[winner]) / rounding + 0.5) + 0.5) * rounding) ** 2
    tied = 0
    for vector in range(len(squares)):
        tied += (squares[vector] < limit) & (vector != skipped)
    if tied > 1:
        passed = int(draw * tied)
        for vector in range(len(squares)):
            passed -= (squares[vector] < limit) & (vector != skipped)
            if passed < 0:
                return vector
    return winner


def winners(rows: Floats, vectors: Floats) -> Integers:
    """The nearest vector to each row."""
    return _winners(read_only(rows), read_only(vectors), np.arange(len(rows)))


@njit(cache=True, nogil=True, fastmath={"contract"}, error_model="numpy")
def _winners(rows: Floats, vectors: Floats, order: Integers) -> Integers:
    codebook = transposed(vectors)
    batch = np.zeros((BATCH, len(codebook)))
    squares = aligned_zeros(codebook.shape[1])
    found = np.empty(len(rows), np.intp)
    for row in range(len(rows)):
        if row % BATCH == 0:
            fetch(rows, order, row, batch)
        measure(codebook, batch, row % BATCH, squares)
        found[row] = nearest(squares, len(vectors))
    return found
