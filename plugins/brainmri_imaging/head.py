"""Tells the head from the air or padding around it."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from brainmri_framework import Mask, Pixels
from brainmri_imaging.morphology import morph
from brainmri_imaging.regions import fill_holes, largest_region

COARSE_SIDE = 96


def head_mask(pixels: Pixels) -> Mask:
    """Everything inside the skin, in a slice or a stack, on any intensity scale."""
    stack = as_stack(pixels)
    heads, _ = coarse_heads(darken_padding(stack))
    return np.array([stretch_mask(head, stack.shape[1:]) for head in heads]).reshape(pixels.shape)


def as_stack(pixels: Pixels) -> Pixels:
    """A slice or a stack, as (slices, rows, columns)."""
    return np.asarray(pixels, dtype=np.float32).reshape(-1, *pixels.shape[-2:])


def padding_value(stack: Pixels) -> float | None:
    """The one value that makes up most of the border, if there is one."""
    border = np.concatenate([stack[:, [0, -1], ::4].ravel(), stack[:, ::4, [0, -1]].ravel()])
    middle = np.sort(border)[len(border) // 2]
    return float(middle) if 2 * np.count_nonzero(border == middle) > len(border) else None


def darken_padding(stack: Pixels) -> Pixels:
    """Blacken a background that is brighter than much of the head, as in z-scored volumes."""
    padding, sample = padding_value(stack), stack[:, ::4, ::4]
    if padding is None or np.sum(sample < padding) <= 0.2 * np.sum(sample != padding):
        return stack
    return np.where(stack == padding, stack.min(), stack)


def coarse_heads(stack: Pixels) -> tuple[Mask, float]:
    """The head in each slice, on a small grid, and the value of black."""
    small = np.array([fit_into(image, COARSE_SIDE) for image in stack])
    values = np.sort(small[:, ::2, ::2], axis=None)
    air = values[len(values) // 10]
    brighter = values[values.searchsorted(values.mean(), side="right") :]
    if not len(brighter) or values[-1] - values[0] <= 1e-5 * abs(values[0]):
        return np.zeros(small.shape, dtype=bool), float(air)
    threshold = air + 0.3 * (brighter[len(brighter) // 2] - air)
    return np.array([_solid(image > threshold) for image in small]), float(values[0])


def _solid(mask: Mask) -> Mask:
    """One piece with no holes, even where a dim or cropped scalp does not close around it."""
    filled = fill_holes(morph(mask, "closing", 2, "square"))
    piece = largest_region(morph(filled, "opening", 2, "square"))
    return _between(piece) & _between(piece.T).T


def _between(mask: Mask) -> Mask:
    """In each row, everything from the first pixel of the mask to the last."""
    columns = np.arange(mask.shape[1], dtype=np.int16)
    first = mask.argmax(axis=1).astype(np.int16)[:, None]
    last = columns[-1] - mask[:, ::-1].argmax(axis=1).astype(np.int16)[:, None]
    return (columns >= first) & (columns <= last) & mask.any(axis=1, keepdims=True)


def fit_into(image: NDArray[Any], side: int) -> NDArray[Any]:
    """Scale a slice so that its longer side is `side`. Halving first is OpenCV's fast way."""
    rows, columns = (max(1, round(size * side / max(image.shape))) for size in image.shape)
    while image.shape[0] >= 2 * rows and image.shape[1] >= 2 * columns:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    return cv2.resize(image, (columns, rows))


def stretch_mask(mask: Mask, shape: tuple[int, ...]) -> Mask:
    """Bring a slice's mask to another size, with a smooth edge."""
    return cv2.resize(mask.view(np.uint8) * np.uint8(255), shape[::-1]) > 127
