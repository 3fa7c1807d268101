"""Small operations on stacks (slices, rows, columns). Sizes are in pixels, within a slice."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from brainmri_framework import Mask, Pixels
from brainmri_imaging import morphology

Stack = NDArray[Any]

WIDE_SIGMA = 4


def blur(stack: Stack, sigma: float) -> Pixels:
    """A Gaussian blur. A wide one is taken on a coarser grid, where it costs less."""
    stack = stack.astype(np.float32, copy=False)
    if sigma < WIDE_SIGMA:
        return np.stack([cv2.GaussianBlur(image, (0, 0), sigma) for image in stack])
    coarse = resize(stack, [(side + 1) // 2 for side in stack.shape[1:]])
    return resize(blur(coarse, sigma / 2), stack.shape[1:])


def resize(stack: Stack, shape: Any) -> Pixels:
    """Bring each slice to (rows, columns), by averaging where it shrinks."""
    method = cv2.INTER_AREA if np.prod(shape) < stack[0].size else cv2.INTER_LINEAR
    stack = stack.astype(np.float32, copy=False)
    return np.stack([cv2.resize(image, shape[::-1], interpolation=method) for image in stack])


def warp(stack: Stack, matrix: NDArray[np.floating], shape: Any, outside: float = 0) -> Pixels:
    """Resample each slice. `matrix` takes (column, row, 1) of the result to the source."""
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.stack(
        [
            cv2.warpAffine(image, matrix[:2], shape[::-1], flags=flags, borderValue=float(outside))
            for image in stack.astype(np.float32, copy=False)
        ]
    )


def morph(stack: Stack, operation: morphology.Operation, radius: int) -> Stack:
    return np.stack([morphology.morph(image, operation, radius) for image in stack])


def depth_in(mask: Mask) -> Pixels:
    """Each pixel's distance from the outside of the mask."""
    padded = np.pad(mask, ((0, 0), (1, 1), (1, 1))).view(np.uint8)
    return np.stack([cv2.distanceTransform(image, cv2.DIST_L2, 3)[1:-1, 1:-1] for image in padded])


def neighbours(stack: Stack, distance: int = 1) -> Stack:
    """The slices below and above each slice: (2, slices, rows, columns). The ends reflect."""
    order = np.pad(np.arange(len(stack)), distance, mode="reflect")
    return stack[np.array([order[: len(stack)], order[2 * distance :]])]


def mirror(stack: Stack) -> Stack:
    return stack[..., ::-1]


def areas(mask: Mask) -> NDArray[np.intp]:
    return np.count_nonzero(mask, axis=(1, 2))
