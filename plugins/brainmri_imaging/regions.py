"""Steps that choose or tidy a region without looking at the pixels."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar, Literal

import cv2
import numpy as np

from brainmri_framework import Count, InputError, Mask, Scan, Segmenter, Slice
from brainmri_imaging.morphology import Radius, morph


def largest_region(mask: Mask, count: int = 1) -> Mask:
    """The `count` largest connected parts of a slice or a stack. Touching corners connect."""
    if not mask.any():
        return mask
    if mask.ndim == 2:
        with_background, labels = cv2.connectedComponents(mask.view(np.uint8))
        if with_background - 1 <= count:
            return mask
    else:
        from scipy import ndimage  # Only stacks pay for this import.

        labels, _ = ndimage.label(mask, np.ones((3, 3, 3)))
    inside = labels[mask]
    sizes = np.bincount(inside)
    kept = np.zeros(len(sizes), dtype=bool)
    kept[np.argsort(-sizes, kind="stable")[:count]] = True
    largest = np.zeros(mask.shape, dtype=bool)
    largest[mask] = kept[inside]
    return largest


def fill_holes(mask: Mask) -> Mask:
    """One slice's mask, with everything that it encloses."""
    flooded = cv2.copyMakeBorder(mask.view(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=0)
    cv2.floodFill(flooded, None, (0, 0), 2)
    return flooded[1:-1, 1:-1] != 2


@dataclass
class LargestRegion(Segmenter):
    """Keep the largest connected part of the region.

    Parameters
    ----------
    dimensions
        2 keeps the largest part of each slice; 3 keeps the largest over the whole stack.
    count
        How many parts to keep.
    """

    dimensions: Literal[2, 3] = 2
    count: Count = 1

    @property
    def needs_stack(self) -> bool:
        return self.dimensions == 3

    def apply(self, scan: Scan) -> Scan:
        if self.dimensions == 3 and len(scan.region) > 1:
            return scan.with_region(largest_region(scan.region, self.count))
        return scan.with_region([largest_region(mask, self.count) for mask in scan.region])


@dataclass
class FillHoles(Segmenter):
    """Add what the region encloses in each slice, such as a tumour's dark core."""

    def segment_slice(self, image: Slice) -> Mask:
        return fill_holes(image.region)


@dataclass
class GivenRegion(Segmenter):
    """Set the region to the dataset's box or mask, for tasks where it is an input.

    Every sample needs one, and no Dice is scored against it.

    Parameters
    ----------
    margin
        Grow the region by this many pixels on each side, within each slice.
    """

    uses_given_region: ClassVar[bool] = True
    margin: Radius = 0

    def apply(self, scan: Scan) -> Scan:
        if scan.given_region is None:
            raise InputError(
                "given_region needs a box or a mask for every scan. Use a manifest with the "
                "columns x0, y0, x1, y1 or mask, or find the region with another step."
            )
        grown = [morph(mask, "dilate", self.margin, "square") for mask in scan.given_region]
        return scan.with_region(grown)
