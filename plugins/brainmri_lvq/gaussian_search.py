"""Thresholds from a sum of Gaussians that is fitted to the histogram."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import numpy as np
from annotated_types import Interval
from numba import njit
from numpy.typing import NDArray

from brainmri_framework import Mask, Pixels, Scan, Segmenter
from brainmri_imaging.tissues import Keep, Tissues, label_scan

Floats = NDArray[np.float64]

BINS = 256
LEAST_VARIANCE = 0.25
"""In bins squared. It keeps a Gaussian from collapsing onto one grey value."""
TOLERANCE = 1e-6
MOST_ROUNDS = 1000


class Mixture(NamedTuple):
    """Gaussians over a histogram's bins, darkest first."""

    weights: Floats
    means: Floats
    variances: Floats


def fit_mixture(counts: Floats, modes: int) -> Mixture:
    """Fit `h(g) = sum_i P_i N(g; mean_i, variance_i)` by maximum likelihood.

    Expectation maximization starts from equal Gaussians, spread evenly over the occupied bins.
    """
    levels = np.flatnonzero(counts).astype(float)
    modes = min(modes, len(levels))
    stretch = (levels[-1] - levels[0] + 1) / modes
    mixture = Mixture(
        np.full(modes, 1 / modes),
        levels[0] - 0.5 + stretch * (np.arange(modes) + 0.5),
        np.full(modes, stretch**2 / 4),
    )
    _maximize_likelihood(levels, counts[counts > 0] / counts.sum(), *mixture)
    order = np.argsort(mixture.means)
    order = order[mixture.weights[order] * counts.sum() >= 0.5]
    return Mixture(*(values[order] for values in mixture))


@njit(cache=True, nogil=True)
def _maximize_likelihood(
    levels: Floats, shares: Floats, weights: Floats, means: Floats, variances: Floats
) -> None:
    modes = len(means)
    heights, densities, moments = np.empty(modes), np.empty(modes), np.empty((modes, 3))
    previous = -np.inf
    for _ in range(MOST_ROUNDS):
        for mode in range(modes):
            heights[mode] = weights[mode] / np.sqrt(variances[mode])
            moments[mode, 0] = moments[mode, 1] = moments[mode, 2] = 0.0
        likelihood = 0.0
        for index, level in enumerate(levels):
            total = 1e-300
            for mode in range(modes):
                exponent = (level - means[mode]) ** 2 / (2 * variances[mode])
                densities[mode] = heights[mode] * np.exp(-min(exponent, 500.0))
                total += densities[mode]
            likelihood += shares[index] * np.log(total)
            for mode in range(modes):
                mass = shares[index] * densities[mode] / total
                moments[mode, 0] += mass
                moments[mode, 1] += mass * level
                moments[mode, 2] += mass * level**2
        for mode in range(modes):
            weights[mode] = max(moments[mode, 0], 1e-30)
            means[mode] = moments[mode, 1] / weights[mode]
            variance = moments[mode, 2] / weights[mode] - means[mode] ** 2
            variances[mode] = max(variance, LEAST_VARIANCE)
        if likelihood - previous < TOLERANCE:
            break
        previous = likelihood


def thresholds(mixture: Mixture) -> NDArray[np.intp]:
    """For each pair of neighbours, the first bin past where their weighted densities cross.

    That is where the brighter takes over from the darker. If it never does, it gets no class.
    """
    weights, means, variances = (values[:, None] for values in mixture)
    logs = np.log(weights) - np.log(variances) / 2 - (np.arange(BINS) - means) ** 2 / variances / 2
    taken_over = (logs[1:] > logs[:-1]) & (np.arange(BINS) > means[:-1])
    return np.unique(taken_over.argmax(axis=1)[taken_over.any(axis=1)])


def gaussian_classes(pixels: Pixels, region: Mask, modes: int) -> Tissues:
    """Label the region's pixels from 1, the darkest class, up."""
    tissues = np.zeros(pixels.shape, np.uint8)
    values = pixels[region]
    if values.size:
        low, span = values.min(), np.ptp(values)
        bins = ((values - low) / (span or 1) * (BINS - 1) + 0.5).astype(np.uint8)
        counts = np.bincount(bins, minlength=BINS).astype(float)
        classes = np.digitize(np.arange(BINS), thresholds(fit_mixture(counts, modes)))
        # Numbered so that no class is empty.
        labels = np.searchsorted(np.unique(classes[counts > 0]), classes, side="right")
        tissues[region] = labels.astype(np.uint8).take(bins)
    return tissues


@dataclass
class GaussianSearch(Segmenter):
    """Fit a sum of Gaussians to the region's histogram, and split it where neighbours cross.

    Parameters
    ----------
    modes
        How many Gaussians to fit.
    keep
        The classes that become the region: `brightest`, `darkest`, `foreground` (all but the
        darkest), `all`, or a list of numbers from 1, the darkest.
    dimensions
        2 finds thresholds for each slice; 3 finds one set for the whole stack.
    channel
        The channel to threshold. By default `flair`, or else the first.

    References
    ----------
    Abdullah et al. (2016). Round randomized learning vector quantization for brain tumor imaging.
    """

    modes: Annotated[int, Interval(ge=2, le=32)] = 3
    keep: Keep = "brightest"
    dimensions: Literal[2, 3] = 2
    channel: str | None = None

    @property
    def needs_stack(self) -> bool:
        return self.dimensions == 3

    def apply(self, scan: Scan) -> Scan:
        pixels = scan.pixels[scan.channel_index(self.channel)]
        return label_scan(
            scan,
            lambda part: gaussian_classes(pixels[part], scan.region[part], self.modes),
            self.keep,
            by_slice=self.dimensions == 2,
        )
