"""Local binary patterns: which of a pixel's neighbours on a circle are at least as bright."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Interval, MinLen
from numba import njit
from numpy.typing import NDArray

from brainmri_framework import Extractor, Features, Pixels, Slice
from brainmri_texture.regions import bounds

POINTS = 8
PATTERNS = POINTS + 2


def local_binary_patterns(pixels: Pixels, radius: int) -> NDArray[np.uint8]:
    """Each pixel's rotation-invariant pattern. Past the border, the edge's values continue.

    It is the number of bright neighbours if those form one arc, and otherwise `POINTS + 1`.
    """
    angles = np.arange(POINTS) * 2 * np.pi / POINTS
    circle = np.round(radius * np.stack([np.sin(angles), np.cos(angles)], axis=1), 9)
    bits = _bright_neighbours(np.pad(pixels, (radius, radius + 1), "edge"), circle + radius, radius)
    every = np.arange(2**POINTS, dtype=np.uint8)
    changes = np.bitwise_count(every ^ (every << 1 | every >> POINTS - 1))
    return np.where(changes <= 2, np.bitwise_count(every), POINTS + 1).take(bits)


@njit(cache=True, nogil=True)
def _bright_neighbours(
    padded: Pixels, circle: NDArray[np.float64], radius: int
) -> NDArray[np.uint8]:
    rows, columns = padded.shape[0] - 2 * radius - 1, padded.shape[1] - 2 * radius - 1
    bits = np.zeros((rows, columns), np.uint8)
    for point in range(POINTS):
        top, left = int(circle[point, 0]), int(circle[point, 1])
        down, across = np.float32(circle[point, 0] - top), np.float32(circle[point, 1] - left)
        for row in range(rows):
            upper, lower = padded[row + top, left:], padded[row + top + 1, left:]
            centres, found = padded[row + radius, radius:], bits[row]
            for column in range(columns):
                # In this form equal corners give exactly their value, so a flat area ties.
                above = upper[column] + across * (upper[column + 1] - upper[column])
                below = lower[column] + across * (lower[column + 1] - lower[column])
                found[column] |= (above + down * (below - above) >= centres[column]) << point
    return bits


@dataclass
class LBP(Extractor):
    """The share of the region's pixels that has each uniform local binary pattern.

    Eight neighbours are read on a circle. `r1_0` to `r1_8` are the pixels where that many, in one
    arc, are at least as bright as the centre; `r1_9` are all others. The features ignore rotation,
    brightness and contrast. Neighbours may lie outside the region. An empty region gives zeros.

    Parameters
    ----------
    radii
        The circles' radii in pixels; each gives ten features.

    References
    ----------
    Ojala, Pietikainen and Maenpaa (2002). IEEE Trans. Pattern Anal. Mach. Intell. 24(7), 971-987.
    """

    radii: Annotated[tuple[Annotated[int, Interval(ge=1, le=64)], ...], MinLen(1)] = (1, 2, 4)

    def extract_slice(self, image: Slice) -> Features:
        box = bounds(image.region, margin=max(self.radii))
        pixels, region = image.pixels[box], image.region[box]
        features = {}
        for radius in self.radii:
            patterns = local_binary_patterns(pixels, radius)[region]
            features[f"r{radius}"] = np.bincount(patterns, minlength=PATTERNS) / max(
                len(patterns), 1
            )
        return features
