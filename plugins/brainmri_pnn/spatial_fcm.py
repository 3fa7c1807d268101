"""Spatial fuzzy c-means. In each round, the memberships u of fuzzy c-means become

    h_ij  = the sum of u_ik over the pixels k in a window around pixel j, itself included
    u'_ij = u_ij^p h_ij^q / sum_k u_kj^p h_kj^q

and the centres follow from u'. A noisy pixel is thus outvoted by its neighbours. With p = 1 and
q = 0 this is fuzzy c-means.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from annotated_types import Interval
from numpy.typing import ArrayLike

from brainmri_framework import Mask, Pixels
from brainmri_pnn import kernels
from brainmri_pnn.fcm import Clustering, FuzzyCMeans, UnitScale, region_points, settle
from brainmri_pnn.kernels import Floats

Power = Annotated[float, Interval(ge=0, le=5)]
"""Bounded so that u^p h^q stays within single precision."""


def spatial_fuzzy_c_means(
    pixels: Pixels,
    region: Mask,
    centres: ArrayLike,
    fuzziness: float = 2.0,
    powers: tuple[float, float] = (1.0, 1.0),
    window: tuple[int, int] = (1, 5),
    tolerance: float = 1e-5,
    max_iterations: int = 300,
) -> Clustering:
    """Cluster the region of (channels, slices, rows, columns) pixels, from starting centres.

    `powers` is (p, q), and `window` is its odd (depth, width). Pixels outside the region have no
    vote. The memberships are (clusters, count), for the region's pixels.
    """
    values = region_points(pixels, region)
    scale = UnitScale(values)
    moving = scale.unit_centres(centres)

    box = region[_bounds(region)]
    deep, wide = min(window[0] // 2, len(box) - 1), window[1] // 2
    # One more row at each end holds the corners of the first and last windows.
    frame = np.pad(box, [(deep, deep), (wide + 1, wide + 1), (wide, 0)])
    inside, weights = frame.ravel(), frame.ravel().astype(np.float32)
    points = np.zeros((len(values), frame.size), dtype=np.float32)
    for channel, scaled in zip(points, scale.to_unit(values), strict=True):
        channel[inside] = scaled
    rows = tuple(frame.shape[2] * row for row in range(-wide, wide + 1))
    slices = frame[0].size * np.arange(-deep, deep + 1)
    m, p, q = map(float, (fuzziness, *powers))

    def step(smoothed: Floats) -> float:
        return kernels.spatial_step(points, weights, moving, m, (p, q), rows, slices, smoothed)

    settle(lambda: step(np.empty((0, 0), dtype=np.float32)), moving, tolerance, max_iterations)
    memberships = np.empty((len(moving), frame.size), dtype=np.float32)
    step(memberships)
    return Clustering(scale.real_centres(moving), region_points(memberships, inside))


def _bounds(region: Mask) -> tuple[slice, ...]:
    used = (np.flatnonzero(region.any(axis=others)) for others in ((1, 2), (0, 2), (0, 1)))
    return tuple(slice(positions[0], positions[-1] + 1) for positions in used)


@dataclass
class SpatialFuzzyCMeans(FuzzyCMeans):
    """Cluster the region's pixels by fuzzy c-means in which neighbours vote.

    It leaves fewer stray blobs than `fcm` on noisy scans. It starts from the centres of `fcm`.

    Parameters
    ----------
    p
        The power of a pixel's own membership.
    q
        The power of its window's summed membership. At 0, with `p` at 1, this is `fcm`.
    window
        The window's width and height, in pixels.
    window_slices
        How many slices the window spans when `dimensions` is 3.

    References
    ----------
    Chuang, Tzeng, Chen, Wu and Chen, "Fuzzy c-means clustering with spatial information for image segmentation", Computerized Medical Imaging and Graphics 30(1), 2006.
    """  # noqa: E501

    p: Power = 1.0
    q: Power = 1.0
    window: Literal[1, 3, 5, 7, 9, 11, 13, 15] = 5
    window_slices: Literal[1, 3, 5, 7, 9, 11, 13, 15] = 3

    def __post_init__(self) -> None:
        if self.p == self.q == 0:
            raise ValueError("p and q cannot both be 0, since no pixel would favour any cluster.")

    def cluster(self, pixels: Pixels, region: Mask) -> Clustering:
        return spatial_fuzzy_c_means(
            pixels,
            region,
            super().cluster(pixels, region).centres,
            self.fuzziness,
            (self.p, self.q),
            (self.window_slices, self.window),
            self.tolerance,
            self.max_iterations,
        )
