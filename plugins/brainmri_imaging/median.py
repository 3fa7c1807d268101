"""The median filter."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated

import cv2
import numpy as np
from annotated_types import Interval

from brainmri_framework import Filter, Pixels, Slice

LARGEST_FLOAT_WINDOW = 5  # OpenCV takes larger windows on 8-bit pixels only.


def median(image: Pixels, size: int) -> Pixels:
    """The exact median of each `size` x `size` window. Edge pixels repeat beyond the border."""
    if size <= LARGEST_FLOAT_WINDOW:
        return cv2.medianBlur(image, size)
    if image.min() >= 0 and image.max() <= 255:
        eight_bit = image.astype(np.uint8)
        if np.array_equal(eight_bit, image):
            return cv2.medianBlur(eight_bit, size).astype(np.float32)
    from brainmri_imaging.rank_median import rank_median  # Loading Numba takes a while.

    return rank_median(image, size)


@dataclass
class Median(Filter):
    """Replace each pixel by the median of the square around it, which removes speckle.

    Parameters
    ----------
    size
        The side of the square in pixels; an odd number.
    """

    size: Annotated[int, Interval(ge=1, le=255)] = 3

    def __post_init__(self) -> None:
        if self.size % 2 == 0:
            raise ValueError(f"size must be odd, such as {self.size - 1} or {self.size + 1}.")

    def filter_slice(self, image: Slice) -> Pixels:
        return median(image.pixels, self.size)
