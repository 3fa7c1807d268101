"""Finds the brain in one slice of a head of standard size and brightness.

Eroding the tissue leaves cores that are too thick to be scalp. They give the brain's centre, and
`rays.py` traces the edge around it.
"""

from __future__ import annotations

import cv2
import numpy as np
from numpy.typing import NDArray

from brainmri_framework import Mask
from brainmri_imaging.morphology import morph
from brainmri_imaging.rays import LEVEL, Bytes, trace_edge
from brainmri_imaging.regions import fill_holes

CORE_RADIUS = 4  # Scalp and the bridges across the skull are thinner than twice this.
DRIFT = 5  # How far the brain may reach beyond that of the slice before.

Labels = NDArray[np.int32]


def slice_brain(grey: Bytes, depth: Bytes, before: tuple[Bytes, Mask] | None = None) -> Mask:
    """The brain, from the picture, the depth below the skin, and the slice before and its brain."""
    brain = np.zeros(grey.shape, dtype=np.uint8)
    allowed = depth > 0 if before is None else morph(before[1], "dilate", DRIFT, "square")
    if not allowed.any():
        return brain.view(bool)
    tissue = _tissue(grey) & (depth > 5)
    cores = morph(tissue, "erode", CORE_RADIUS) & allowed
    if not cores.any():
        return brain.view(bool)
    plain = tissue & allowed & (depth > 8) & (grey > int(0.7 * LEVEL)) & (grey < int(1.3 * LEVEL))
    x, y = _densest_place(morph(plain, "erode", 1), cores)

    count, labels = cv2.connectedComponents(cores.view(np.uint8))
    middle = labels[max(int(y) - 25, 0) : int(y) + 26, max(int(x) - 25, 0) : int(x) + 26]
    central = np.bincount(middle.ravel(), minlength=count) > 20
    central[0] = False
    lobes = np.zeros(count, dtype=bool) if before is None else _lobes(grey, labels, cores, *before)
    thick = morph(cores & (depth > 11), "dilate", CORE_RADIUS).view(np.uint8) * np.uint8(255)
    maps = cv2.merge([grey, depth * allowed, thick, _distance_from(central | lobes, labels)])
    cv2.fillPoly(brain, [np.rint(trace_edge((x, y), maps) * 16).astype(np.int32)], 1, shift=4)

    # The tips of the temporal and frontal lobes lie apart from the rest, out of the rays' reach.
    apart = lobes & (np.bincount(labels[cores & (brain == 0)], minlength=count) > 20)
    if apart.any():
        brain |= fill_holes(morph(apart.take(labels), "dilate", CORE_RADIUS + 1))
    return brain.view(bool)


def _tissue(grey: Bytes) -> Mask:
    """What is neither dark nor on a thin dark line, such as the skull's inner table."""
    capped = np.minimum(grey, int(1.25 * LEVEL))
    lines = morph(capped, "closing", 2, "square") - capped
    return (grey > int(0.55 * LEVEL)) & (lines < int(0.2 * LEVEL))


def _densest_place(mask: Mask, fallback: Mask) -> tuple[float, float]:
    """The middle (x, y) of where the mask is densest."""
    density = (mask if mask[::2, ::2].any() else fallback)[::2, ::2].astype(np.float32)
    for window in (31, 21):
        density = cv2.blur(density, (window, window), borderType=cv2.BORDER_CONSTANT)
    moments = cv2.moments(np.maximum(density - density.max() / 2, 0) + 1e-12)
    return 2 * moments["m10"] / moments["m00"], 2 * moments["m01"] / moments["m00"]


def _distance_from(chosen: Mask, labels: Labels) -> Bytes:
    """The distance from the chosen cores, found at half size."""
    elsewhere = (~chosen).take(labels[::2, ::2]).view(np.uint8)
    half = cv2.distanceTransform(elsewhere, cv2.DIST_L2, 3)
    return cv2.resize((2 * np.minimum(half, 100)).astype(np.uint8), labels.shape[::-1])


def _lobes(grey: Bytes, labels: Labels, cores: Mask, earlier: Bytes, earlier_brain: Mask) -> Mask:
    """Which cores carry on the brain of the slice before: they lie in it, and look like it."""
    alike = cores & earlier_brain & (cv2.absdiff(grey, earlier) < int(0.3 * LEVEL))
    sizes = np.bincount(labels[cores])
    return (sizes > 30) & (np.bincount(labels[alike], minlength=len(sizes)) > 0.65 * sizes)
