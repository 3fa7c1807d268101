"""Lloyd's algorithm, for pixels with several channels.

Repeat until no point moves: give each point to its nearest centre, then put each centre at the
mean of its points. The result depends on the start, so several k-means++ starts compete on a
sample, and the best goes on with every point.
"""

from __future__ import annotations

import numpy as np
from numba import njit
from numpy.typing import NDArray

from brainmri_framework import Pixels

STARTS = 8
SAMPLE_PER_CLUSTER = 512
MOST_ROUNDS = 300
BLOCK = 1024

Centres = NDArray[np.float64]


def lloyd(points: Pixels, clusters: int, seed: int | None) -> tuple[NDArray[np.uint8], Centres]:
    """Each point's cluster, and the centres, for points stored as (channels, points)."""
    random = np.random.default_rng(seed)
    sample, size = points, SAMPLE_PER_CLUSTER * clusters
    if points.shape[1] > size:
        sample = points.take(random.integers(points.shape[1], size=size), axis=1)
    starts = [_spread_centres(sample, random.random(clusters)) for _ in range(STARTS)]
    centres = min(starts, key=lambda start: _settle(sample, start)[1])
    if len(centres) < clusters:  # The sample may have missed a rare value.
        centres = _spread_centres(points, random.random(clusters))
    return _settle(points, centres)[0], centres


def _spread_centres(points: Pixels, draws: NDArray[np.float64]) -> Centres:
    """k-means++: draw each centre in proportion to the squared distance from those before."""
    chosen: list[int] = []
    nearest = np.ones(points.shape[1])
    for draw in draws:
        running = nearest.cumsum()
        if running[-1] == 0:
            break
        index = int(running.searchsorted(draw * running[-1], side="right"))
        distances = np.square(points - points[:, index, None]).sum(axis=0, dtype=float)
        nearest = np.minimum(nearest, distances) if chosen else distances
        chosen.append(index)
    return np.ascontiguousarray(points[:, chosen].T, dtype=float)


@njit(cache=True, nogil=True)
def _settle(points: Pixels, centres: Centres) -> tuple[NDArray[np.uint8], float]:
    """Move `centres` in place until they rest. Return the labels and the squared error."""
    (clusters, channels), size = centres.shape, points.shape[1]
    # The extra row takes what leaves the label that every point starts with.
    labels = np.full(size, clusters, dtype=np.uint8)
    sums, counts = np.zeros((clusters + 1, channels)), np.zeros(clusters + 1)
    distance, least = np.empty(BLOCK, dtype=np.float32), np.empty(BLOCK, dtype=np.float32)
    nearest = np.zeros(BLOCK, dtype=np.int32)
    for _ in range(MOST_ROUNDS):
        moved, error = 0, 0.0
        for first in range(0, size, BLOCK):
            width = min(BLOCK, size - first)
            least[:] = np.inf
            for cluster in range(clusters):
                distance[:] = 0
                for channel in range(channels):
                    row, centre = points[channel, first:], np.float32(centres[cluster, channel])
                    for point in range(width):
                        distance[point] += (row[point] - centre) * (row[point] - centre)
                for point in range(width):
                    closer = distance[point] < least[point]
                    nearest[point] = cluster if closer else nearest[point]
                    least[point] = distance[point] if closer else least[point]
            for point in range(width):
                error += least[point]
                old, new = labels[first + point], nearest[point]
                if old != new:
                    labels[first + point] = new
                    moved += 1
                    counts[old] -= 1
                    counts[new] += 1
                    for channel in range(channels):
                        sums[old, channel] -= points[channel, first + point]
                        sums[new, channel] += points[channel, first + point]
        if not moved:
            break
        for cluster in range(clusters):
            for channel in range(channels if counts[cluster] else 0):
                centres[cluster, channel] = sums[cluster, channel] / counts[cluster]
    return labels, error
