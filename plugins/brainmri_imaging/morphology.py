"""Erosion, dilation, opening and closing, of the region or of the grey pixels."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

import cv2
import numpy as np
from annotated_types import Interval
from numpy.typing import NDArray

from brainmri_framework import Scan, Segmenter

Radius = Annotated[int, Interval(ge=0, le=255)]
Shape = Literal["disk", "square"]
Operation = Literal["erode", "dilate", "opening", "closing"]

_OPENCV_NAMES = {
    "erode": cv2.MORPH_ERODE,
    "dilate": cv2.MORPH_DILATE,
    "opening": cv2.MORPH_OPEN,
    "closing": cv2.MORPH_CLOSE,
}


@functools.cache
def footprint(radius: int, shape: Shape = "disk") -> NDArray[np.uint8]:
    """The pixels within `radius` of the centre, or the square that holds them."""
    rows, columns = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    return ((rows**2 + columns**2 <= radius**2) | (shape == "square")).astype(np.uint8)


def morph(
    image: NDArray[Any], operation: Operation, radius: int, shape: Shape = "disk"
) -> NDArray[Any]:
    """Apply an operation to one mask or grey slice. What lies beyond the border is ignored."""
    stored = image.view(np.uint8) if image.dtype == bool else image
    result = cv2.morphologyEx(stored, _OPENCV_NAMES[operation], footprint(radius, shape))
    return result.view(image.dtype)


@dataclass
class Morphology(Segmenter):
    """What the four operations share. Each works slice by slice.

    Parameters
    ----------
    radius
        The reach of the structuring element, in pixels.
    shape
        The shape of the structuring element.
    target
        Change the `region`, or the grey `pixels` of every channel.
    """

    operation: ClassVar[Operation]
    radius: Radius = 2
    shape: Shape = "disk"
    target: Literal["region", "pixels"] = "region"

    def apply(self, scan: Scan) -> Scan:
        if self.target == "region":
            return scan.with_region(self._morph_stack(scan.region))
        return scan.with_pixels([self._morph_stack(stack) for stack in scan.pixels])

    def _morph_stack(self, stack: NDArray[Any]) -> list[NDArray[Any]]:
        return [morph(image, self.operation, self.radius, self.shape) for image in stack]


class Erode(Morphology):
    """Take the minimum around each pixel, which shrinks the region or what is bright."""

    operation = "erode"


class Dilate(Morphology):
    """Take the maximum around each pixel, which grows the region or what is bright."""

    operation = "dilate"


class Opening(Morphology):
    """Erode, then dilate: removes specks and bridges thinner than the structuring element."""

    operation = "opening"


class Closing(Morphology):
    """Dilate, then erode: fills gaps narrower than the structuring element."""

    operation = "closing"
