"""Removes the slow change in brightness that a scanner's coils lay over a scan.

The field `b` multiplies the true picture, so it adds to its logarithm. Two nearby voxels mostly
hold one tissue, and then `log I(p) - log I(q) = log b(p) - log b(q)`. We fit a polynomial
`log b` to many such pairs, and give little weight to those that straddle an edge. A tumour is
therefore not mistaken for the field: only its rim differs, and that is an edge.
"""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Interval
from numpy.polynomial import legendre

from brainmri_framework import Filter, Mask, Pixels, Scan
from brainmri_imaging.head import head_mask

PAIRS_PER_AXIS = 4000
PAIR_DISTANCE = 0.2  # of the region's extent
ROUNDS = 15


def bias_field(pixels: Pixels, region: Mask, degree: int = 2) -> Pixels:
    """The field of a stack, fitted to the region's positive pixels, where it averages about 1."""
    usable = region & (pixels > 0)
    found = np.flatnonzero(usable)
    if not len(found):
        return np.ones_like(pixels)
    # Fixed, scattered picks: an even stride would fall into step with the rows.
    picks = np.random.default_rng(0).choice(found, PAIRS_PER_AXIS)
    points = np.array(np.unravel_index(picks, pixels.shape))
    first, extents = points.min(axis=1), np.ptp(points, axis=1)
    bases = [
        legendre.legvander(np.clip((np.arange(size) - low) / max(span, 1), 0, 1) * 2 - 1, degree)
        for size, low, span in zip(pixels.shape, first, extents, strict=True)
    ]
    orders = itertools.product(*(range(min(degree, span) + 1) for span in extents))
    terms = np.array([order for order in orders if sum(order) <= degree]).T

    def design(at: np.ndarray) -> np.ndarray:
        along = zip(bases, at, terms, strict=True)
        return np.prod([basis[:, order][index] for basis, index, order in along], axis=0)

    here, there = _pairs(points, usable, np.ceil(extents * PAIR_DISTANCE).astype(int))
    steps = np.log(pixels[*here], dtype=float) - np.log(pixels[*there], dtype=float)
    weights = np.zeros((degree + 1,) * 3)
    weights[*terms] = _robust_fit(design(here) - design(there), steps)
    log_field = np.einsum("ijk,si,rj,ck->src", weights, *bases, optimize=True).astype(np.float32)
    # A polynomial runs wild away from its data, so it is held to what it reaches in the region.
    seen = log_field[*points]
    return np.exp(np.clip(log_field, seen.min(), seen.max()) - seen.mean())


def _pairs(points: np.ndarray, usable: Mask, distances: np.ndarray) -> list[np.ndarray]:
    """Each point with the one further along each axis, where that is usable too."""
    pairs = []
    for axis, distance in enumerate(distances):
        moved = points.copy()
        moved[axis] = np.minimum(moved[axis] + distance, usable.shape[axis] - 1)
        kept = usable[*moved] & (moved[axis] > points[axis])
        pairs.append((points[:, kept], moved[:, kept]))
    return [np.hstack(side) for side in zip(*pairs, strict=True)]


def _robust_fit(design: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Reweighted least squares with Geman and McClure's weights, which let outliers go."""
    weights = np.zeros(design.shape[1])
    for _ in range(ROUNDS if len(steps) else 0):
        errors = steps - design @ weights
        scale = 1.5 * np.median(np.abs(errors)) + 1e-6
        trusted = design.T / (1 + (errors / scale) ** 2) ** 2
        weights = np.linalg.lstsq(trusted @ design, trusted @ steps, rcond=1e-6)[0]
    return weights


@dataclass
class BiasCorrection(Filter):
    """Divide each channel by a smooth field, fitted to the head inside the region.

    Put it after `brain_mask` for the best fit. A scale with negative values is counted from
    its darkest value. Results are clipped to the channel's intensity range.

    Parameters
    ----------
    degree
        The degree of the polynomial that models the field's logarithm.
    """

    degree: Annotated[int, Interval(ge=1, le=5)] = 2

    def apply(self, scan: Scan) -> Scan:
        channels = []
        for pixels, (low, high) in zip(scan.pixels, scan.intensity_ranges, strict=True):
            black = np.float32(min(low, 0))
            head = head_mask(pixels)
            field = bias_field(pixels - black, scan.region & head, self.degree)
            corrected = np.clip((pixels - black) / field + black, low, high)
            channels.append(np.where(head, corrected, pixels))
        return scan.with_pixels(channels)
