"""A classical skull strip.

The head is scaled to a standard size and brightness. In each slice, tissue that is too thick to
be scalp gives the brain's centre, and `rays.py` finds its edge. A stack is followed outwards from
its fullest slice, each slice held close to the one before, which keeps the face and neck out.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from brainmri_framework import Mask, Pixels, Scan, Segmenter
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
from brainmri_imaging.rays import LEVEL, Bytes, trace_edge
from brainmri_imaging.regions import fill_holes

__all__ = ["BrainMask", "brain_mask", "head_mask"]

HEAD_SIDE = 160  # Every length below is in pixels of a head this long: about 1.2 mm.
CORE_RADIUS = 4  # Scalp and the bridges across the skull are thinner than twice this.
DRIFT = 5  # How far the brain may reach beyond that of the slice before.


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
    greys = _standard_brightness(pictures, depths, black)
    fullest = int(np.argmax([_fullness(*pair) for pair in zip(greys, depths, strict=True)]))

    padding = padding_value(original)
    if padding is not None:
        unpadded = (original[fullest] != padding).mean() / max(heads[fullest].mean(), 1e-9)
        if unpadded < 1.15 and not _has_skull(greys[fullest], depths[fullest]):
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


def _standard_brightness(pictures: Pixels, depths: Bytes, black: float) -> list[Bytes]:
    """Smoothed 8-bit pictures, on which the median deep inside the head is LEVEL."""
    deep = np.sort(pictures[:, ::3, ::3][depths[:, ::3, ::3] >= depths[:, ::3, ::3].max() // 4])
    gain = LEVEL / max(float(deep[len(deep) // 2]) - black, 1e-3 * (deep[-1] - black), 1e-30)
    scaled = (cv2.convertScaleAbs(picture, alpha=gain, beta=-black * gain) for picture in pictures)
    return [cv2.GaussianBlur(picture, (3, 3), 0.6) for picture in scaled]


def _fullness(grey: Bytes, depth: Bytes) -> int:
    solid = (grey > int(0.6 * LEVEL)) & (depth > 0)
    return int(np.count_nonzero(morph(solid, "erode", CORE_RADIUS, "square")))


def _has_skull(grey: Bytes, depth: Bytes) -> bool:
    """Whether some layer under the skin is largely dark."""
    dark = np.bincount(depth[grey < int(0.55 * LEVEL)], minlength=256)[4:20]
    return bool(np.any(dark > 0.4 * np.bincount(depth.ravel(), minlength=256)[4:20]))


def _follow_stack(greys: list[Bytes], depths: Bytes, start: int) -> list[Mask]:
    brains = {start: _slice_brain(greys[start], depths[start])}
    for run in (range(start + 1, len(greys)), range(start - 1, -1, -1)):
        last = start
        for index in run:
            head = depths[index] > 0
            # Numbered pictures need not be neighbours: the plane or the exam may change.
            strays = head & ~morph(depths[last] > 0, "dilate", 2 * DRIFT, "square")
            continues = np.count_nonzero(strays) <= 0.05 * np.count_nonzero(head)
            before = (greys[last], brains[last]) if continues else None
            brains[index] = _slice_brain(greys[index], depths[index], before)
            last = index if head.any() else last
    return [brains[index] for index in range(len(greys))]


def _slice_brain(grey: Bytes, depth: Bytes, before: tuple[Bytes, Mask] | None = None) -> Mask:
    brain = np.zeros(grey.shape, dtype=np.uint8)
    allowed = depth > 0 if before is None else morph(before[1], "dilate", DRIFT)
    capped = np.minimum(grey, int(1.25 * LEVEL))
    lines = morph(capped, "closing", 2, "square") - capped
    tissue = (grey > int(0.55 * LEVEL)) & (lines < int(0.2 * LEVEL)) & (depth > 5)
    cores = morph(tissue, "erode", CORE_RADIUS) & allowed
    plain = tissue & allowed & (depth > 8) & (grey > int(0.7 * LEVEL)) & (grey < int(1.3 * LEVEL))
    if not cores.any():
        return brain.view(bool)
    x, y = _densest_place(morph(plain, "erode", 1) if plain.any() else cores, cores)

    count, labels = cv2.connectedComponents(cores.view(np.uint8))
    middle = labels[max(int(y) - 25, 0) : int(y) + 26, max(int(x) - 25, 0) : int(x) + 26]
    central = np.bincount(middle.ravel(), minlength=count) > 20
    lobes = np.zeros(count, dtype=bool) if before is None else _lobes(grey, labels, cores, *before)
    central[0] = False
    elsewhere = (~(central | lobes)).take(labels[::2, ::2]).view(np.uint8)
    away = cv2.convertScaleAbs(
        cv2.distanceTransform(elsewhere, cv2.DIST_L2, 3).clip(0, 99), alpha=2
    )
    thick = morph(cores & (depth > 11), "dilate", CORE_RADIUS).view(np.uint8) * np.uint8(255)
    maps = cv2.merge([grey, depth * allowed, thick, cv2.resize(away, grey.shape[::-1])])
    cv2.fillPoly(brain, [np.rint(trace_edge((x, y), maps) * 16).astype(np.int32)], 1, shift=4)

    # The tips of the temporal and frontal lobes lie apart from the rest, out of the rays' reach.
    if lobes.any():
        missed = np.bincount(labels[cores], brain[cores] == 0, count)
        if (apart := lobes & (missed > 0.2 * np.bincount(labels[cores], minlength=count))).any():
            brain |= fill_holes(morph(apart.take(labels), "dilate", CORE_RADIUS + 1))
    return brain.view(bool)


def _densest_place(mask: Mask, fallback: Mask) -> tuple[float, float]:
    """The middle (x, y) of where the mask is densest."""
    density = (mask if mask[::2, ::2].any() else fallback)[::2, ::2].astype(np.float32)
    for window in (31, 21):
        density = cv2.blur(density, (window, window), borderType=cv2.BORDER_CONSTANT)
    moments = cv2.moments(np.maximum(density - density.max() / 2, 0) + 1e-12)
    return 2 * moments["m10"] / moments["m00"], 2 * moments["m01"] / moments["m00"]


def _lobes(
    grey: Bytes, labels: np.ndarray, cores: Mask, grey_before: Bytes, brain_before: Mask
) -> Mask:
    """Which cores carry on the brain of the slice before: they lie in it, and look like it."""
    members = labels[cores]
    alike = brain_before[cores] & (cv2.absdiff(grey, grey_before)[cores] < int(0.3 * LEVEL))
    sizes = np.bincount(members)
    return (sizes > 30) & (np.bincount(members, alike) > 0.65 * sizes)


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
