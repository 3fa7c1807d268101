"""The compiled loops of both kinds of fuzzy c-means.

Points are (channels, count) float32 from 0 to 1, and centres are (clusters, channels). Each loop
runs along a block that stays in the processor's cache, so that it compiles to vector instructions.
They share a file because Numba's cache notices no change in another file.
"""

from __future__ import annotations

import numpy as np
from numba import njit, uint64
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Sums = NDArray[np.float64]

BLOCK = 1024
ZERO, ONE = np.float32(0), np.float32(1)
TINY = np.float32(1e-14)
"""Added to squared distances: a point on a centre then belongs to it, with no division by 0."""

kernel = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})


@kernel
def fcm_step(points: Floats, weights: Floats, centres: Floats, fuzziness: float) -> float:
    """Move the centres once, in place, and return the largest move.

    A point that stands for n pixels has the weight n^(1/m), since it is raised to m along with u.
    """
    shares = np.empty((len(centres), BLOCK), np.float32)
    totals = np.empty(BLOCK, np.float32)
    sums = np.zeros((len(centres), len(points) + 1))
    for start in range(0, len(weights), BLOCK):
        block = weights[start : start + BLOCK]
        _closeness(points, start, block, centres, fuzziness, shares, totals)
        _add_to_sums(points, start, fuzziness, shares, totals[: len(block)], sums)
    return _move_centres(centres, sums)


@kernel
def fill_memberships(
    points: Floats, first: int, weights: Floats, centres: Floats, fuzziness: float, out: Floats
) -> None:
    """Write the memberships of the points from `first` on, times their weights, to `out`."""
    shares = np.empty((len(centres), BLOCK), np.float32)
    totals = np.empty(BLOCK, np.float32)
    for start in range(0, len(weights), BLOCK):
        block = weights[start : start + BLOCK]
        _closeness(points, first + start, block, centres, fuzziness, shares, totals)
        _store(shares, totals[: len(block)], out, start)


@kernel
def spatial_step(
    points: Floats,
    inside: Floats,
    centres: Floats,
    fuzziness: float,
    powers: tuple[float, float],
    window: tuple[int, ...],
    slice_offsets: NDArray[np.intp],
    smoothed: Floats,
) -> float:
    """Smooth the memberships and move the centres; return the largest move.

    If `smoothed` is not empty, the memberships go there instead, and the centres stay.
    The points are a flattened stack with a margin that holds every window. `window` holds the
    offsets of its rows: as a tuple, its length is known to the compiler, which unrolls the sums.
    """
    p, q = powers
    half = len(window) // 2
    margin = slice_offsets[-1] + window[-1] + half
    shares = np.empty((len(centres), BLOCK), np.float32)
    totals = np.empty(BLOCK, np.float32)
    columns = np.empty(BLOCK + 2 * half, np.float32)
    sums = np.zeros((len(centres), len(points) + 1))
    # The plain memberships are made a stretch at a time, to be read again while still in cache.
    stretch = BLOCK * (1 + 16 * margin // BLOCK)
    plain = np.empty((len(centres), min(stretch + 2 * margin, len(inside))), np.float32)
    for start in range(margin, len(inside) - margin, BLOCK):
        count = min(BLOCK, len(inside) - margin - start)
        here = margin + (start - margin) % stretch
        if here == margin:
            around = inside[start - margin : start + stretch + margin]
            fill_memberships(points, start - margin, around, centres, fuzziness, plain)
        for i in range(count):
            totals[i] = ZERO
        for cluster in range(len(centres)):
            source, share = plain[cluster], shares[cluster, :count]
            first = here + slice_offsets[0] - half
            for i in range(count + 2 * half):
                columns[i] = _sum_at(source, first + i, window)
            for offset in slice_offsets[1:]:
                for i in range(count + 2 * half):
                    columns[i] += _sum_at(source, here + offset - half + i, window)
            own = source[here:]
            if p == 1 and q == 1:
                for i in range(count):
                    product = own[i] * _sum_from(columns, i, len(window))
                    share[i] = product
                    totals[i] += product
            else:
                for i in range(count):
                    share[i] = _power(own[i], p) * _power(_sum_from(columns, i, len(window)), q)
                    totals[i] += share[i]
        block = inside[start : start + count]
        for i in range(count):
            totals[i] = block[i] / (totals[i] + (ONE - block[i]))
        if smoothed.size:
            _store(shares, totals[:count], smoothed, start)
        else:
            _add_to_sums(points, start, fuzziness, shares, totals[:count], sums)
    return _move_centres(centres, sums)


@kernel
def histogram(values: Floats, bins: int) -> tuple[Sums, Sums]:
    """The count and the sum of the values in each of `bins` equal bins from 0 to 1."""
    counts, sums = np.zeros(bins + 1), np.zeros(bins + 1)
    for value in values:
        position = min(uint64(value * bins), uint64(bins))
        counts[position] += 1
        sums[position] += value
    return counts, sums


@kernel
def _closeness(
    points: Floats,
    start: int,
    weights: Floats,
    centres: Floats,
    fuzziness: float,
    shares: Floats,
    scales: Floats,
) -> None:
    """For one block, `shares` times `scales` become the memberships times the weights."""
    count = len(weights)
    for i in range(count):
        scales[i] = ZERO
    for cluster in range(len(centres)):
        share = shares[cluster]
        values, centre = points[0, start:], centres[cluster, 0]
        if len(points) == 1:
            for i in range(count):
                inverse = ONE / ((values[i] - centre) ** 2 + TINY)
                share[i] = inverse
                scales[i] += inverse
            continue
        for i in range(count):
            share[i] = (values[i] - centre) ** 2 + TINY
        for channel in range(1, len(points)):
            values, centre = points[channel, start:], centres[cluster, channel]
            for i in range(count):
                share[i] += (values[i] - centre) ** 2
        for i in range(count):
            share[i] = ONE / share[i]
            scales[i] += share[i]
    if fuzziness != 2:
        # Relative to the nearest centre, the power cannot overflow however near 1 the fuzziness is.
        for i in range(count):
            nearest = scales[i] = ZERO
            for cluster in range(len(centres)):
                nearest = max(nearest, shares[cluster, i])
            for cluster in range(len(centres)):
                shares[cluster, i] = _power(shares[cluster, i] / nearest, 1 / (fuzziness - 1))
                scales[i] += shares[cluster, i]
    for i in range(count):
        scales[i] = weights[i] / scales[i]


@kernel
def _store(shares: Floats, scales: Floats, memberships: Floats, start: int) -> None:
    for cluster in range(len(shares)):
        share, target = shares[cluster], memberships[cluster, start:]
        for i in range(len(scales)):
            target[i] = share[i] * scales[i]


@kernel
def _add_to_sums(
    points: Floats, start: int, fuzziness: float, shares: Floats, scales: Floats, sums: Sums
) -> None:
    """Add a block's sums of u^m x for each channel and, in the last column, of u^m."""
    for cluster in range(len(shares)):
        share = shares[cluster]
        for channel in range(len(points)):
            values = points[channel, start:]
            mass = moment = ZERO
            if fuzziness == 2:
                for i in range(len(scales)):
                    pull = (share[i] * scales[i]) ** 2
                    mass += pull
                    moment += pull * values[i]
            else:
                for i in range(len(scales)):
                    pull = _power(share[i] * scales[i], fuzziness)
                    mass += pull
                    moment += pull * values[i]
            sums[cluster, channel] += moment
        sums[cluster, -1] += mass


@kernel
def _power(base: np.float32, exponent: float) -> np.float32:
    return base ** np.float32(exponent)


@kernel
def _sum_at(values: Floats, first: int, offsets: tuple[int, ...]) -> np.float32:
    total = ZERO
    for offset in offsets:
        # An unsigned index spares the test for a negative one, which would stop vectorising.
        total += values[uint64(first + offset)]
    return total


@kernel
def _sum_from(values: Floats, first: int, count: int) -> np.float32:
    total = ZERO
    for offset in range(count):
        total += values[uint64(first + offset)]
    return total


@kernel
def _move_centres(centres: Floats, sums: Sums) -> float:
    largest = 0.0
    for cluster in range(len(centres)):
        if sums[cluster, -1] > 0:
            for channel in range(centres.shape[1]):
                new = np.float32(sums[cluster, channel] / sums[cluster, -1])
                largest = max(largest, abs(new - centres[cluster, channel]))
                centres[cluster, channel] = new
    return largest
