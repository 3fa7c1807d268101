"""Fuzzy c-means. With d_ij the distance from pixel j to centre i and m the fuzziness, repeat

    u_ij = d_ij^(-2/(m-1)) / sum_k d_kj^(-2/(m-1))
    v_i  = sum_j u_ij^m x_j / sum_j u_ij^m

until the centres v stay still. Each round lowers the cost, sum_ij u_ij^m d_ij^2.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import numpy as np
from annotated_types import Interval
from numpy.typing import ArrayLike

from brainmri_framework import Count, Mask, NonNegative, Pixels, Scan, Segmenter
from brainmri_imaging.tissues import Channels, Keep, TissueCount, Tissues, chosen_pixels, label_scan
from brainmri_pnn import kernels
from brainmri_pnn.kernels import Floats, Sums

HISTOGRAM_BINS = 1024
MOST_STEPS_LEAPT, LONGEST_LEAP = 30, 0.01


class Clustering(NamedTuple):
    """The result of either kind of fuzzy c-means."""

    centres: Sums
    """(clusters, channels), in the pixels' units."""
    memberships: Floats
    """(clusters, ...): for each pixel they sum to 1."""


class UnitScale:
    """Brings points into 0 to 1, where single precision is safe. Distances keep their ratios."""

    def __init__(self, points: Floats) -> None:
        self.low = points.min(axis=1).astype(np.float64)
        self.width = float((points.max(axis=1) - self.low).max()) or 1.0

    def to_unit(self, points: ArrayLike) -> Floats:
        """Scale (channels, count) points."""
        shifted = np.subtract(points, self.low[:, None], dtype=np.float32, order="C")
        return np.divide(shifted, np.float32(self.width), out=shifted)

    def unit_centres(self, centres: ArrayLike) -> Floats:
        return self.to_unit(np.transpose(centres)).T.copy()

    def real_centres(self, centres: Floats) -> Sums:
        return centres.astype(np.float64) * self.width + self.low


def fuzzy_c_means(
    points: ArrayLike,
    clusters: int | ArrayLike,
    fuzziness: float = 2.0,
    tolerance: float = 1e-5,
    max_iterations: int = 300,
) -> Clustering:
    """Cluster (channels, count) points. `clusters` is a number, or the starting centres.

    There are never more clusters than distinct points.
    """
    points = np.asarray(points, dtype=np.float32)
    scale = UnitScale(points)
    unit, ones = scale.to_unit(points), np.ones(points.shape[1], dtype=np.float32)
    if isinstance(clusters, int | np.integer):
        centres = _spread_centres(unit, int(clusters))
    else:
        centres = scale.unit_centres(clusters)

    def settle_on(values: Floats, weights: Floats) -> None:
        settle(
            lambda: kernels.fcm_step(values, weights, centres, float(fuzziness)),
            centres,
            tolerance,
            max_iterations,
        )

    if len(unit) == 1 and len(ones) > HISTOGRAM_BINS:
        # The histogram does nearly all the work; the pixels then take a round or two to agree.
        counts, sums = kernels.histogram(unit[0], HISTOGRAM_BINS)
        used = counts > 0
        means, weights = sums[used] / counts[used], counts[used] ** (1 / fuzziness)
        settle_on(means[None].astype(np.float32), weights.astype(np.float32))
    settle_on(unit, ones)
    memberships = np.empty((len(centres), len(ones)), dtype=np.float32)
    kernels.fill_memberships(unit, 0, ones, centres, float(fuzziness), memberships)
    return Clustering(scale.real_centres(centres), memberships)


def settle(
    step: Callable[[], float], centres: Floats, tolerance: float, max_iterations: int
) -> None:
    """Repeat a step, which moves `centres` in place, until its move is less than the tolerance.

    The centres creep, so after every two steps they leap ahead along their path. This is SQUAREM
    (Varadhan and Roland, 2008), which has the same fixed points as the plain steps.
    """
    trail: list[Floats] = []
    for _ in range(max_iterations):
        if len(trail) == 2:
            move = trail[1] - trail[0]
            bend = centres - trail[1] - move
            # A long leap might land in the pull of another local optimum.
            longest = min(MOST_STEPS_LEAPT, LONGEST_LEAP / (np.abs(move).max() + kernels.TINY))
            leap = min(np.linalg.norm(move) / (np.linalg.norm(bend) + kernels.TINY), longest)
            if leap > 1:
                np.clip(trail[0] + 2 * leap * move + leap**2 * bend, 0, 1, out=centres)
            trail = []
        trail.append(centres.copy())
        if step() < tolerance:
            return


def _spread_centres(points: Floats, clusters: int) -> Floats:
    """Start at the darkest point, then take each point that is farthest from those taken."""
    chosen = [points.sum(axis=0).argmin()]
    distances = np.full(points.shape[1], np.inf, dtype=np.float32)
    while len(chosen) < clusters:
        offsets = points - points[:, chosen[-1:]]
        np.minimum(distances, np.einsum("ij,ij->j", offsets, offsets), out=distances)
        farthest = distances.argmax()
        if distances[farthest] <= kernels.TINY:
            break
        chosen.append(farthest)
    return points[:, chosen].T.copy()


@dataclass
class FuzzyCMeans(Segmenter):
    """Cluster the region's pixels by fuzzy c-means, and keep some of the clusters.

    Each pixel goes to the cluster in which its membership is largest. The start is not random.

    Parameters
    ----------
    clusters
        How many clusters to make; fewer if the region has fewer distinct values.
    keep
        The clusters that become the region: `brightest`, `foreground` (all but the darkest),
        `darkest`, `all`, or a list of numbers from 1, the darkest.
    fuzziness
        The exponent m. Near 1 the clusters are as hard as k-means'.
    dimensions
        2 clusters each slice on its own; 3 finds one set of centres for the whole stack.
    channels
        The channels to cluster together, or `all`. Each counts in shares of its intensity range,
        and the first says which cluster is brighter. By default `flair`, or else the first.
    tolerance
        Stop when no centre moves by this share of the span of the region's values.
    max_iterations
        Stop after this many rounds in any case.

    References
    ----------
    Bezdek, "Pattern Recognition with Fuzzy Objective Function Algorithms", Plenum Press, 1981.
    """

    clusters: TissueCount = 4
    keep: Keep = "brightest"
    fuzziness: Annotated[float, Interval(gt=1, le=10)] = 2.0
    dimensions: Literal[2, 3] = 2
    channels: Channels = None
    tolerance: NonNegative = 1e-5
    max_iterations: Count = 300

    @property
    def needs_stack(self) -> bool:
        return self.dimensions == 3

    def apply(self, scan: Scan) -> Scan:
        pixels = chosen_pixels(scan, self.channels)
        return label_scan(
            scan,
            lambda part: self._label(pixels[:, part], scan.region[part]),
            self.keep,
            by_slice=self.dimensions == 2,
        )

    def cluster(self, pixels: Pixels, region: Mask) -> Clustering:
        """The centres, and the memberships (clusters, count) of the region's pixels."""
        return fuzzy_c_means(
            region_points(pixels, region),
            self.clusters,
            self.fuzziness,
            self.tolerance,
            self.max_iterations,
        )

    def _label(self, pixels: Pixels, region: Mask) -> Tissues:
        tissues = np.zeros(region.shape, dtype=np.uint8)
        if region.any():
            centres, memberships = self.cluster(pixels, region)
            winners = memberships.argmax(axis=0)
            # A cluster that wins no pixel gets no number, so that the numbers have no gaps.
            used = np.flatnonzero(np.bincount(winners))
            numbers = np.zeros(len(centres), dtype=np.uint8)
            numbers[used[np.argsort(centres[used, 0], kind="stable")]] = range(1, len(used) + 1)
            tissues[region] = numbers[winners]
        return tissues


def region_points(stack: Floats, region: Mask) -> Floats:
    """The region's values, (channels, count), from a stack of (channels, *region.shape)."""
    points = np.empty((len(stack), np.count_nonzero(region)), dtype=np.float32)
    for row, channel in zip(points, stack, strict=True):
        row[:] = channel[region]  # Several times as fast as stack[:, region].
    return points
