"""Finds the head and the brain."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from brainmri_framework import Mask, Pixels, Scan, Segmenter
from brainmri_imaging.morphology import morph
from brainmri_imaging.regions import fill_holes, largest_region


def head_mask(pixels: Pixels) -> Mask:
    """Everything inside the skin, in a slice or a stack (slices, rows, columns)."""
    stack = pixels.reshape(-1, *pixels.shape[-2:])
    distance = np.abs(stack - np.median(stack[:, [0, -1]]))
    solid = distance > 0.1 * np.percentile(distance, 98)
    return np.array([largest_region(fill_holes(morph(s, "closing", 3))) for s in solid]).reshape(
        pixels.shape
    )


def brain_mask(pixels: Pixels) -> Mask:
    """The brain, in a slice or a stack (slices, rows, columns)."""
    head = head_mask(pixels).reshape(-1, *pixels.shape[-2:])
    radius = max(pixels.shape[-2:]) // 24
    return np.array([morph(s, "erode", radius) for s in head]).reshape(pixels.shape)


@dataclass
class BrainMask(Segmenter):
    """Set the region to the brain.

    Parameters
    ----------
    channel
        The channel to look at. By default `flair`, or else the first.
    """

    channel: str | None = None

    def apply(self, scan: Scan) -> Scan:
        return scan.with_region(brain_mask(scan.pixels[scan.channel_index(self.channel)]))
