"""Turns intensities into a few grey levels, as histograms and co-occurrence matrices need."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from annotated_types import Interval
from numba import njit
from numpy.typing import NDArray

from brainmri_framework import InputError, Mask, Pixels, Positive

MOST_LEVELS = 2048
# Keeps a value that lies exactly on a bin's edge from being rounded into the bin below.
EDGE_TOLERANCE = 1e-9

Levels = NDArray[np.uint16]


@dataclass(kw_only=True)
class Quantizer:
    """The parameters that extractors on grey levels share.

    Parameters
    ----------
    levels
        The number of equally wide bins.
    range
        What the bins span: the `scan`'s intensity range, or the `region`'s own extremes, which
        makes the features blind to brightness and contrast.
    bin_width
        Use bins of this width, with edges at its multiples, instead of a fixed number. The first
        level is the bin that holds the low end of `range`.
    """

    levels: Annotated[int, Interval(ge=2, le=MOST_LEVELS)] = 32
    range: Literal["scan", "region"] = "scan"
    bin_width: Positive | None = None

    def quantize(
        self, pixels: Pixels, region: Mask, intensity_range: tuple[float, float], margin: int = 0
    ) -> tuple[Levels, int]:
        """Give a stack's grey levels, from 1 up and 0 outside the region, and how many there are.

        The result has `margin` more rows and columns, of zeros.
        """
        low, high = intensity_range
        if self.range == "region" or self.bin_width is not None:
            inside = pixels[region]
            high = float(inside.max()) if inside.size else low
            low = float(inside.min()) if inside.size and self.range == "region" else low
        if self.bin_width is None:
            count, scale = self.levels, self.levels / (high - low) if high > low else 0.0
        else:
            scale = 1 / self.bin_width
            first, last = (math.floor(end * scale + EDGE_TOLERANCE) for end in (low, high))
            low, count = first * self.bin_width, max(last - first + 1, 1)
            if count > MOST_LEVELS:
                raise InputError(
                    f"a bin_width of {self.bin_width:g} gives {count:,} grey levels between "
                    f"{low:g} and {high:g}, and the limit is {MOST_LEVELS:,}. Use wider bins."
                )
        return _bin(pixels, region, float(low), scale, count, margin), count


@njit(cache=True, nogil=True)
def _bin(pixels: Pixels, region: Mask, low: float, scale: float, count: int, margin: int) -> Levels:
    slices, rows, columns = pixels.shape
    levels = np.zeros((slices, rows + margin, columns + margin), np.uint16)
    start, top = 1 + EDGE_TOLERANCE, float(count)
    for index in range(slices):
        for row in range(rows):
            values, inside, binned = pixels[index, row], region[index, row], levels[index, row]
            for column in range(columns):
                level = (values[column] - low) * scale + start
                level = level if level > 1.0 else 1.0
                level = level if level < top else top
                binned[column] = np.int32(level) * inside[column]
    return levels
