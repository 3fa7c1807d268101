"""Puts scans from different scanners on one intensity scale."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from annotated_types import Interval

from brainmri_framework import Filter, Pixels, Scan

Percent = Annotated[float, Interval(ge=0, le=100)]


@dataclass
class Normalize(Filter):
    """Rescale each channel by statistics of the region, taken over the whole stack.

    Where the region is empty or flat, the statistics come from every pixel.

    Parameters
    ----------
    method
        `percentile` maps two percentiles to 0 and 1, and `minmax` the extremes; both clip what
        lies beyond. `zscore` gives mean 0 and deviation 1, and `robust` gives median 0 and
        interquartile range 1; neither clips.
    low, high
        The percentiles that `percentile` maps to 0 and 1.
    """

    method: Literal["percentile", "minmax", "zscore", "robust"] = "percentile"
    low: Percent = 0.5
    high: Percent = 99.5

    def __post_init__(self) -> None:
        if self.low >= self.high:
            raise ValueError(f"low ({self.low:g}) must be below high ({self.high:g}).")

    def apply(self, scan: Scan) -> Scan:
        channels, ranges = [], []
        for pixels, old_range in zip(scan.pixels, scan.intensity_ranges, strict=True):
            origin, unit = self._origin_and_unit(pixels[scan.region])
            if unit == 0:
                origin, unit = self._origin_and_unit(pixels.ravel())
            origin32, unit32 = np.float32(origin), np.float32(unit or 1)
            scaled = (pixels - origin32) / unit32
            if self.method in ("percentile", "minmax"):
                np.clip(scaled, 0, 1, out=scaled)
                ranges.append((0.0, 1.0))
            else:
                low, high = (np.array(old_range, dtype=np.float32) - origin32) / unit32
                ranges.append((float(low), float(high)))
            channels.append(scaled)
        return scan.with_pixels(channels, ranges)

    def _origin_and_unit(self, values: Pixels) -> tuple[float, float]:
        if not values.size:
            return 0.0, 0.0
        least, most = float(values.min()), float(values.max())
        if self.method == "minmax" or least == most:
            return least, most - least
        if self.method == "zscore":
            return float(values.mean(dtype=float)), float(values.std(dtype=float))
        percents = (50, 25, 75) if self.method == "robust" else (self.low, self.low, self.high)
        origin, low, high = np.percentile(values, percents).tolist()
        # The percentiles meet where nearly every pixel is background.
        return origin, (high - low) or (most - least)
