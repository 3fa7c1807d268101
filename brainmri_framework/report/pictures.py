"""Pictures of slices, with outlines over them."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.typing import NDArray

from brainmri_framework.scan import Mask, Scan

Picture = NDArray[np.uint8]
"""(rows, columns) of grey, or with a last axis of blue, green and red."""

# Orange and sky blue stay apart under every kind of colour blindness.
FOUND, TRUE = (0, 159, 240), (245, 190, 90)
TILE = 288


def grey_slice(scan: Scan, index: int, size: int, channel: int | None = None) -> Picture:
    """A slice in its true proportions, whose longer side has `size` pixels."""
    channel = scan.channel_index() if channel is None else channel
    pixels, (black, top) = scan.pixels[channel, index], scan.intensity_ranges[channel]
    # A few bright pixels must not darken the rest, nor an empty slice's noise fill the scale.
    white = max(float(np.quantile(pixels[::2, ::2], 0.998)), black + (top - black) / 10)
    grey = np.clip((pixels - black) * (255 / (white - black or 1)), 0, 255).astype(np.uint8)
    extent = np.multiply(grey.shape, scan.spacing[1:] if scan.spacing else 1)
    rows, columns = np.maximum(np.round(extent * size / extent.max()), 1).astype(int).tolist()
    method = cv2.INTER_AREA if rows < len(grey) else cv2.INTER_LINEAR
    return cv2.resize(grey, (columns, rows), interpolation=method)


def coloured(picture: Picture) -> Picture:
    return cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR) if picture.ndim == 2 else picture.copy()


def with_outlines(picture: Picture, found: Mask | None, true: Mask | None = None) -> Picture:
    """Draw the borders of masks that cover the picture's field of view, at any size."""
    picture = coloured(picture)
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    reach = max(1, round(max(picture.shape) / 512))
    # The true mask is also tinted, so that it shows where the two borders agree.
    for mask, colour, tint in ((true, TRUE, 0.25), (found, FOUND, 0)):
        if mask is not None and mask.any():
            inside = _stretched(mask.view(np.uint8), picture)
            if tint:
                picture[inside > 0] = picture[inside > 0] * (1 - tint) + np.multiply(colour, tint)
            border = cv2.morphologyEx(
                inside, cv2.MORPH_GRADIENT, cross, iterations=reach, borderValue=0
            )
            picture[border > 0] = colour
    return picture


def with_tissues(picture: Picture, tissues: NDArray[np.uint8], count: int) -> Picture:
    """Paint tissue labels, from dark blue for the darkest to pale for the brightest."""
    labels = _stretched(tissues, picture)
    shades = np.linspace((60, 25, 15), (250, 240, 225), count + 1).astype(np.uint8)
    return np.where(labels[..., None] > 0, shades[labels], coloured(picture) // 2)


def _stretched(labels: NDArray[np.uint8], picture: Picture) -> NDArray[np.uint8]:
    return cv2.resize(labels, picture.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)


def as_jpeg(picture: Picture) -> bytes:
    full_colour = (cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444)
    return cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, 85, *full_colour))[1].tobytes()


def as_png(picture: Picture) -> bytes:
    return cv2.imencode(".png", picture)[1].tobytes()
