"""The two ways in which the paper joins the source with the opened image."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from brainmri_framework import Filter, Scan


def source_ranges(scan: Scan) -> tuple[tuple[float, float], ...]:
    """The scale of the pixels as read, which filters may have left behind."""
    return Scan.from_array(scan.source).intensity_ranges


@dataclass
class Subtract(Filter):
    """Subtract the opened image from the source: `g = max(f - h, black)`.

    Parameters
    ----------
    opened
        What h is. `region`: white in the region and black elsewhere, which cuts the region out
        of the source. `pixels`: the pixels as filtered; after an `opening` of the pixels, this
        leaves the bright detail that the opening removed.
    """

    opened: Literal["region", "pixels"] = "region"

    def apply(self, scan: Scan) -> Scan:
        ranges = source_ranges(scan)
        pixels = scan.source.copy()
        for channel, (black, white) in enumerate(ranges):
            if self.opened == "region":
                pixels[channel][scan.region] = black
            else:
                low, high = scan.intensity_ranges[channel]
                pixels[channel] -= (scan.pixels[channel] - low) * ((white - black) / (high - low))
                np.maximum(pixels[channel], black, out=pixels[channel])
        return scan.with_pixels(pixels, ranges)


@dataclass
class Combine(Filter):
    """Combine the source with the opened image: the pixels as read, under the region as found.

    Features are then measured on the region's own texture, and not on what the filters left.
    """

    def apply(self, scan: Scan) -> Scan:
        return scan.with_pixels(scan.source, source_ranges(scan))
