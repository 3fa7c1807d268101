"""Adaptive k-means: each tissue's mean may drift across the scan, as under a bias field.

From plain k-means, alternate:

    mean[k](p) = the mean of tissue k's pixels in a window around p
    tissue(p)  = the k with the least || x(p) - mean[k](p) ||^2

The window starts wide and halves down to its final size, so that coarse drift is found first.
Where a window holds few pixels of a tissue, its mean leans on that of the wider window before.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated

import cv2
import numpy as np
from annotated_types import Interval

from brainmri_framework import Count, Mask, Pixels, Scan
from brainmri_imaging.tissues import Tissues
from brainmri_lssvm.kmeans import KMeans

LEANING = 0.01  # The wider window's mean counts as this share of a window's pixels.


def adaptive_kmeans(
    pixels: Pixels, region: Mask, tissues: Tissues, window: tuple[float, float], rounds: int
) -> Tissues:
    """Refine the `tissues` of (channels, slices, rows, columns) pixels.

    `window` is the final window's size: in slices, and in pixels within a slice.
    """
    count = int(tissues.max())
    if count < 2:
        return tissues
    means = [pixels[:, tissues == k].mean(axis=1)[:, None, None, None] for k in range(1, count + 1)]
    halvings = max(round(np.log2(max(region.shape[1:]) / max(window[1], 1))), 0)
    for scale in 2 ** np.arange(halvings, -1, -1):
        depth, width = (2 * int(side * scale / 2) + 1 for side in window)
        depth = min(depth, 2 * len(region) - 1)
        wider = means
        for _ in range(rounds):
            means = [
                _local_mean(pixels, tissues == label, fallback, depth, width)
                for label, fallback in enumerate(wider, start=1)
            ]
            before, tissues = tissues, _nearest(pixels, means) * region
            if np.array_equal(before, tissues):
                break
    return tissues


def _local_mean(pixels: Pixels, members: Mask, fallback: Pixels, depth: int, width: int) -> Pixels:
    share = _window_mean(members.astype(np.float32), depth, width)
    totals = np.array([_window_mean(channel * members, depth, width) for channel in pixels])
    return (totals + LEANING * fallback) / (share + LEANING)


def _window_mean(stack: Pixels, depth: int, width: int) -> Pixels:
    means = np.array([cv2.blur(image, (width, width)) for image in stack])
    if len(stack) == 1:
        return means
    return cv2.blur(means.reshape(len(stack), -1), (1, depth)).reshape(stack.shape)


def _nearest(pixels: Pixels, means: list[Pixels]) -> Tissues:
    labels = np.zeros(pixels.shape[1:], dtype=np.uint8)
    least = np.full(pixels.shape[1:], np.inf, dtype=np.float32)
    for label, mean in enumerate(means, start=1):
        distance = np.square(pixels - mean).sum(axis=0)
        np.maximum(labels, (distance < least) * np.uint8(label), out=labels)
        np.minimum(least, distance, out=least)
    return labels


@dataclass
class AdaptiveKMeans(KMeans):
    """K-means with a mean for each tissue at each location, which follows a smooth bias field.

    Parameters
    ----------
    window
        The side of the final window, as a share of the slice's longer side. Across slices it
        spans the same distance, or the same share of the stack where the spacing is unknown.
    rounds
        The most alternations at each size of window.

    References
    ----------
    Pappas, "An adaptive clustering algorithm for image segmentation", IEEE Trans. SP 40(4), 1992.
    """

    window: Annotated[float, Interval(gt=0, le=1)] = 0.25
    rounds: Count = 5

    def _label(self, pixels: Pixels, region: Mask, scan: Scan) -> Tissues:
        width = self.window * max(scan.shape[1:])
        depth = self.window * len(region)
        if scan.spacing is not None:
            depth = width * scan.spacing[1] / scan.spacing[0]
        tissues = super()._label(pixels, region, scan)
        if region.any():
            left, top, columns, rows = cv2.boundingRect(region.any(axis=0).view(np.uint8))
            box = np.s_[..., top : top + rows, left : left + columns]
            tissues[box] = adaptive_kmeans(
                pixels[box], region[box], tissues[box], (depth, width), self.rounds
            )
        return tissues
