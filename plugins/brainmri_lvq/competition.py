"""How vectors compete for a sample: the inner steps of the LVQ and SOM kernels."""

from __future__ import annotations

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]

BATCH = 64
"""Rows are fetched this many at a time, so that the waits for memory overlap."""
MOST_VECTORS = 2**16
"""A vector's index must fit into the last 16 bits of its squared distance."""
LAST_KEY = 2**63 - 1


def read_only(rows: Floats) -> Floats:
    """Rows of the one array type that the kernels are compiled for."""
    view = np.ascontiguousarray(rows, dtype=np.float64).view()
    view.flags.writeable = False
    return view


@njit(inline="always")
def transposed(vectors: Floats) -> Floats:
    """The codebook as (features, vectors), with zero features added up to a multiple of four.

    In this layout the processor measures several vectors with each instruction.
    """
    count, features = vectors.shape
    codebook = np.zeros(((features + 3) // 4 * 4, count))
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
    features, vectors = codebook.shape
    for vector in range(vectors):
        squares[vector] = 0.0
    for block in range(features // 4):
        feature = 4 * block
        first, second = batch[place, feature], batch[place, feature + 1]
        third, fourth = batch[place, feature + 2], batch[place, feature + 3]
        for vector in range(vectors):
            squares[vector] += (
                (first - codebook[feature, vector]) ** 2
                + (second - codebook[feature + 1, vector]) ** 2
                + (third - codebook[feature + 2, vector]) ** 2
                + (fourth - codebook[feature + 3, vector]) ** 2
            )


@njit(inline="always")
def nearest(bits: NDArray[np.int64], skipped: int = -1) -> int:
    """The index of the least square but for the skipped one, given the squares' bit patterns.

    Positive floats sort as their bits do. With the index in the last bits, one minimum without
    branches finds it; squares that agree to 11 digits tie, and the first of them wins.
    """
    least = LAST_KEY
    for vector in range(len(bits)):
        key = bits[vector] & -MOST_VECTORS | vector
        least = min(least, LAST_KEY if vector == skipped else key)
    return least & (MOST_VECTORS - 1)


@njit(inline="always")
def rounded_winner(
    squares: Floats, bits: NDArray[np.int64], rounding: float, draw: float, skipped: int
) -> int:
    """The vector that minimises `round(||x - w|| / rounding)`, or `||x - w||` if that is 0.

    `draw`, in [0, 1), picks among those that tie.
    """
    winner = nearest(bits, skipped)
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
    squares = np.empty(len(vectors))
    bits = squares.view(np.int64)
    found = np.empty(len(rows), np.intp)
    for row in range(len(rows)):
        if row % BATCH == 0:
            fetch(rows, order, row, batch)
        measure(codebook, batch, row % BATCH, squares)
        found[row] = nearest(bits)
    return found
