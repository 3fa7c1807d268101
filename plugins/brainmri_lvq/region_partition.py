"""Region growing that goes on until every pixel has a region."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from brainmri_framework import Fraction, Mask, Pixels, Scan, Segmenter
from brainmri_imaging.tissues import Tissues
from brainmri_lvq.grey_scale import Grey, grey_steps

Labels = NDArray[np.int32]


def partition(image: Pixels, region: Mask, tolerance: float) -> Labels:
    """Number the grown regions of a slice from 1, brightest seed first; 0 outside `region`.

    The brightest pixel without a region is the next seed. It takes every free pixel that is
    joined to it through sides and at most `tolerance` darker.
    """
    values = np.pad(image, 1).ravel()
    free = np.pad(region, 1).ravel()
    inside = np.flatnonzero(free)
    seeds = inside[np.argsort(-values[inside], kind="stable")]
    labels = _grow_all(values, free, seeds, image.shape[1] + 2, float(tolerance))
    return labels.reshape(-1, image.shape[1] + 2)[1:-1, 1:-1]


@njit(cache=True, nogil=True)
def _grow_all(
    values: Pixels, free: Mask, seeds: NDArray[np.intp], width: int, tolerance: float
) -> Labels:
    labels = np.zeros(len(values), np.int32)
    waiting = np.empty(len(seeds), np.intp)
    label = 0
    for seed in seeds:
        if not free[seed]:
            continue
        label += 1
        free[seed], waiting[0], count = False, seed, 1
        while count:
            count -= 1
            pixel = waiting[count]
            labels[pixel] = label
            for beside in (pixel - 1, pixel + 1, pixel - width, pixel + width):
                if free[beside] and values[beside] >= values[seed] - tolerance:
                    free[beside], waiting[count] = False, beside
                    count += 1
    return labels


@dataclass
class RegionPartition(Segmenter):
    """Grow regions from new seeds until every pixel has one; keep each slice's brightest.

    A pixel's tissue label is its region's mean, on a scale of 1 to 255.

    Parameters
    ----------
    tolerance
        How much darker than its seed a pixel may be, on a scale of 0 to 255.
    least_area
        Only a region that covers this share of the partitioned pixels can be kept.
    channel
        The channel to look at. By default `flair`, or else the first.

    References
    ----------
    Abdullah et al. (2016). Round randomized learning vector quantization for brain tumor imaging.
    """

    tolerance: Grey = 40.0
    least_area: Fraction = 0.01
    channel: str | None = None

    def apply(self, scan: Scan) -> Scan:
        channel = scan.channel_index(self.channel)
        low, high = scan.intensity_ranges[channel]
        regions: list[Mask] = []
        tissues: list[Tissues] = []
        for image in scan.slices(channel):
            labels = partition(image.pixels, image.region, grey_steps(self.tolerance, (low, high)))
            areas = np.bincount(labels.ravel())
            means = np.bincount(labels.ravel(), image.pixels.ravel()) / np.maximum(areas, 1)
            large = 1 + np.flatnonzero(areas[1:] >= self.least_area * areas[1:].sum())
            # A lone region stands out from nothing.
            stands_out = len(large) > 0 and len(areas) > 2
            regions.append(labels == (large[means[large].argmax()] if stands_out else -1))
            shades = np.rint((means - low) / (high - low) * 255).clip(1, 255).astype(np.uint8)
            tissues.append(shades[labels] * image.region)
        return scan.with_region(regions, tissues)
