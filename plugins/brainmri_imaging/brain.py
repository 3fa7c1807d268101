"""A classical skull strip.

The head is scaled to a standard size and brightness, and `brain_slice.py` finds the brain in each
slice. A stack is followed outwards from its fullest slice, each slice held close to the one
before, which keeps the face and neck out.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from brainmri_framework import Mask, Pixels, Scan, Segmenter
from brainmri_imaging.brain_slice import DRIFT, slice_brain
from brainmri_imaging.head import (
    as_stack,
    coarse_heads,
    darken_padding,
    fit_into,
    head_mask,
    padding_value,
    stretch_mask,
)
from brainmri_imaging.morphology import morph
from brainmri_imaging.rays import LEVEL, Bytes
from brainmri_imaging.regions import fill_holes

__all__ = ["BrainMask", "brain_mask", "head_mask"]

HEAD_SIDE = 160  # Lengths are in pixels of a head this long: about 1.2 mm.


def brain_mask(pixels: Pixels) -> Mask:
    """The brain in a slice or a stack (slices, rows, columns), on any intensity scale."""
    original = as_stack(pixels)
    stack = darken_padding(original)
    heads, black = coarse_heads(stack)
    brains = np.zeros(stack.shape, dtype=bool)
    if not heads.any():
        return brains.reshape(pixels.shape)
    left, top, width, height = cv2.boundingRect(heads.any(axis=0).view(np.uint8))
    down, across = np.divide(stack.shape[1:], heads.shape[1:])
    box = np.s_[
        int(top * down) : int(np.ceil((top + height) * down)),
        int(left * across) : int(np.ceil((left + width) * across)),
    ]
    pictures = np.array([fit_into(image[box], HEAD_SIDE) for image in stack])
    cropped = heads[:, top : top + height, left : left + width]
    depths = np.array([_depth(head, pictures.shape[1:]) for head in cropped])
    gain = _gain(pictures, depths, black)
    scaled = (cv2.convertScaleAbs(picture, alpha=gain, beta=-black * gain) for picture in pictures)
    greys = [cv2.GaussianBlur(picture, (3, 3), 0.6) for picture in scaled]
    fullest = _fullest_slice(greys, depths)

    padding = padding_value(original)
    if padding is not None and not _has_skull(greys[fullest], depths[fullest]):
        # A mask cuts through tissue, whereas a head fades into its background.
        inside = fill_holes(original[fullest] != padding)
        rim = stack[fullest][inside & ~morph(inside, "erode", 2)]
        if rim.size and (np.median(rim) - black) * gain > 0.15 * LEVEL:
            stripped = [fill_holes(image != padding) for image in original]
            return np.array(stripped).reshape(pixels.shape)
    for brain, found in zip(brains, _follow_stack(greys, depths, fullest), strict=True):
        if found.any():
            brain[box] = stretch_mask(found, brain[box].shape)
    return brains.reshape(pixels.shape)


def _depth(head: Mask, shape: tuple[int, ...]) -> Bytes:
    """The distance below the skin, on a finer grid. The picture's border counts as skin."""
    framed = cv2.copyMakeBorder(head.view(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=0)
    coarse = cv2.distanceTransform(framed, cv2.DIST_L2, 3)[1:-1, 1:-1]
    scale = max(shape) / max(head.shape)
    return cv2.resize(cv2.convertScaleAbs(np.maximum(coarse * scale - 0.5, 0)), shape[::-1])


def _gain(pictures: Pixels, depths: Bytes, black: float) -> float:
    """The factor that brings the median deep inside the head to LEVEL."""
    sampled = depths[:, ::3, ::3]
    deep = np.sort(pictures[:, ::3, ::3][sampled >= sampled.max() // 4]) - black
    return LEVEL / float(max(deep[len(deep) // 2], 1e-3 * deep[-1], 1e-30))


def _fullest_slice(greys: list[Bytes], depths: Bytes) -> int:
    """The middle one of the slices with the most solid tissue."""
    if len(greys) == 1:
        return 0
    solid = (np.array(greys) > int(0.6 * LEVEL)) & (depths > 10)
    areas = np.array([np.count_nonzero(morph(mask, "erode", 2, "square")) for mask in solid])
    full = np.flatnonzero(areas >= 0.85 * areas.max())
    return int(full[len(full) // 2])


def _has_skull(grey: Bytes, depth: Bytes) -> bool:
    """Whether some layer under the skin is largely dark."""
    dark = np.bincount(depth[grey < int(0.55 * LEVEL)], minlength=256)[4:20]
    return bool(np.any(dark > 0.4 * np.bincount(depth.ravel(), minlength=256)[4:20]))


def _follow_stack(greys: list[Bytes], depths: Bytes, start: int) -> list[Mask]:
    brains = {start: slice_brain(greys[start], depths[start])}
    for run in (range(start + 1, len(greys)), range(start - 1, -1, -1)):
        last = start
        for index in run:
            head = depths[index] > 0
            # Numbered pictures need not be neighbours: the plane or the exam may change.
            strays = head & ~morph(depths[last] > 0, "dilate", 2 * DRIFT, "square")
            continues = np.count_nonzero(strays) <= 0.05 * np.count_nonzero(head)
            before = (greys[last], brains[last]) if continues else None
            brains[index] = slice_brain(greys[index], depths[index], before)
            last = index if head.any() else last
    return [brains[index] for index in range(len(greys))]


@dataclass
class BrainMask(Segmenter):
    """Set the region to the brain, by stripping the scalp, skull, face and neck.

    It reads FLAIR, T1 and T2 pictures in any plane, on any intensity scale. A scan that has been
    stripped already keeps everything but its padding. Use it before filters that change the
    contrast between tissues.

    Parameters
    ----------
    channel
        The channel to look at. By default `flair`, or else the first.
    """

    channel: str | None = None

    def apply(self, scan: Scan) -> Scan:
        return scan.with_region(brain_mask(scan.pixels[scan.channel_index(self.channel)]))
