"""A slice as one long vector of its pixels."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated

import cv2
import numpy as np
from annotated_types import Interval

from brainmri_framework import Extractor, Features, Slice


@dataclass
class PixelVector(Extractor):
    """The slice's pixels, row by row, after averaging it down to a common size.

    Values run from 0 to 1 over the scan's intensity range, and are 0 outside the region. A slice
    that is not square is stretched. Follow this with `pca`.

    Parameters
    ----------
    size
        The common width and height. Each channel gives its square in features.
    """

    size: Annotated[int, Interval(ge=1, le=256)] = 32

    def extract_slice(self, image: Slice) -> Features:
        low, high = image.intensity_range
        scaled = np.where(image.region, (image.pixels - low) / (high - low), 0)
        # One axis at a time: OpenCV stops averaging if either axis grows.
        for shape in ((self.size, len(scaled)), (self.size, self.size)):
            scaled = cv2.resize(scaled, shape, interpolation=cv2.INTER_AREA)
        return {"pixel": scaled.ravel()}
