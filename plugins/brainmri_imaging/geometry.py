"""Brings scans to another grid. The field of view stays the same."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Annotated

import cv2
import numpy as np
from annotated_types import Interval

from brainmri_framework import Filter, InputError, Pixels, Positive, Scan

MOST_VOXELS = 2**30
Side = Annotated[int, Interval(ge=1, le=8192)]


def resize(image: Pixels, rows: int, columns: int) -> Pixels:
    """Average over areas along an axis that shrinks; interpolate along one that grows."""
    if (rows - image.shape[0]) * (columns - image.shape[1]) < 0:
        # OpenCV averages only when no axis grows.
        image = resize(image, min(rows, image.shape[0]), min(columns, image.shape[1]))
    grows = rows > image.shape[0] or columns > image.shape[1]
    method = cv2.INTER_LINEAR if grows else cv2.INTER_AREA
    return cv2.resize(image, (columns, rows), interpolation=method)


def regrid(scan: Scan, slices: int, rows: int, columns: int) -> Scan:
    """The scan on a grid of this size."""
    if (slices, rows, columns) == scan.shape:
        return scan
    if math.prod((len(scan.channels), max(slices, scan.shape[0]), rows, columns)) > MOST_VOXELS:
        raise InputError(
            f"a grid of {slices} x {rows} x {columns} is past the limit of {MOST_VOXELS:,} "
            "voxels over all channels. Ask for a coarser one."
        )
    pixels = np.array([[resize(image, rows, columns) for image in stack] for stack in scan.pixels])
    if slices != scan.shape[0]:
        flat = pixels.reshape(len(pixels), -1, rows * columns)
        pixels = np.array([resize(stack, slices, rows * columns) for stack in flat])
    # Rounding in the weights can carry a value just past the scale.
    pixels = pixels.reshape(-1, slices, rows, columns)
    for new, old in zip(pixels, scan.pixels, strict=True):
        np.clip(new, old.min(), old.max(), out=new)
    return scan.with_pixels(pixels)


@dataclass
class Resize(Filter):
    """Stretch or shrink every slice to one size.

    Parameters
    ----------
    size
        The side of a square in pixels, or `[rows, columns]`.
    """

    size: Side | tuple[Side, Side] = 256

    def apply(self, scan: Scan) -> Scan:
        rows, columns = np.broadcast_to(self.size, 2).tolist()
        return regrid(scan, scan.shape[0], rows, columns)


@dataclass
class Resample(Filter):
    """Bring a scan to a spacing in millimetres, as nearly as a whole number of pixels allows.

    Parameters
    ----------
    spacing
        Millimetres between pixels.
    through_plane
        Also bring the slices to that spacing. Their number changes, so this needs
        `data.unit: scan`.
    """

    spacing: Positive = 1.0
    through_plane: bool = False

    @property
    def needs_stack(self) -> bool:
        return self.through_plane

    def apply(self, scan: Scan) -> Scan:
        if scan.spacing is None:
            raise InputError(
                "resample needs the pixel spacing, which this file does not record. "
                "Use resize to set a size in pixels."
            )
        slices, rows, columns = (
            max(1, round(size * step / self.spacing))
            for size, step in zip(scan.shape, scan.spacing, strict=True)
        )
        return regrid(scan, slices if self.through_plane else scan.shape[0], rows, columns)
