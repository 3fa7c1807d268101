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
from numpy.typing import NDArray

from brainmri_framework import Filter, Mask, Pixels, Scan
from brainmri_imaging.head import head_mask, padding_value

PAIRS_PER_AXIS = 10_000
PAIR_DISTANCE = 0.04  # of the region's extent
ROUNDS = 8
LEAST_NOISE = 0.05  # Rounded or smoothed pixels show less noise than a field's slope.

Numbers = NDArray[np.float64]
Indices = NDArray[np.intp]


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

    def design(at: Indices) -> Numbers:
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


def _pairs(points: Indices, usable: Mask, distances: Indices) -> list[Indices]:
    """Each point with the one further along each axis, where that is usable too."""
    pairs = []
    for axis, distance in enumerate(distances):
        moved = points.copy()
        moved[axis] = np.minimum(moved[axis] + distance, usable.shape[axis] - 1)
        kept = usable[*moved] & (moved[axis] > points[axis])
        pairs.append((points[:, kept], moved[:, kept]))
    return [np.hstack(side) for side in zip(*pairs, strict=True)]


def _robust_fit(design: Numbers, steps: Numbers) -> Numbers:
    """Reweighted least squares, in which trust in a pair falls as a Gaussian of its error."""
    weights = np.zeros(design.shape[1])
    for _ in range(ROUNDS if len(steps) else 0):
        errors = np.abs(steps - design @ weights)
        # A low quantile measures the noise even where most pairs straddle an edge.
        scale = max(6 * np.sort(errors)[len(errors) // 5], LEAST_NOISE)
        trusted = design.T * np.exp(-np.square(np.minimum(errors / scale, 6)))
        weights = np.linalg.lstsq(trusted @ design, trusted @ steps, rcond=1e-6)[0]
    return weights


@dataclass
class BiasCorrection(Filter):
    """Divide each channel by a smooth field, fitted to the head inside the region.

    Put it after `brain_mask` for the best fit. A scale with negative values is counted from
    its darkest value, and padding stays as it is. Results are clipped to the intensity range.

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
            field = bias_field(pixels - black, scan.region & head_mask(pixels), self.degree)
            corrected = np.clip((pixels - black) / field + black, low, high)
            channels.append(np.where(pixels == padding_value(pixels), pixels, corrected))
        return scan.with_pixels(channels)
