"""What the network is told about each voxel.

No feature tells left from right, front from back or up from down, so a scan may lie either way.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from brainmri_framework import Mask, Pixels
from brainmri_lesion.stacks import Stack, areas, blur, depth_in, mirror, morph, neighbours
from brainmri_lesion.view import View

FEATURES_OF_A_CHANNEL = 17
DARK = -1.0  # Fluid, bone and air lie below this, on a view's scale.


def voxel_features(view: View, voxels: NDArray[np.intp]) -> Pixels:
    """A row for each of the voxels, which are flat indices.

    The row ends with `FEATURES_OF_A_CHANNEL` columns for each channel, NaN for an absent one.
    """
    lead, depth = view.pixels[0], depth_in(view.head)
    tissue = (depth > 6) & (lead > DARK)
    shares = [blur(tissue, sigma) + 0.02 for sigma in (5, 12)]
    blank = [np.full_like(lead, np.nan)] * FEATURES_OF_A_CHANNEL
    maps = itertools.chain(
        shares,
        _place(depth, tissue),
        _bright_masses(lead, depth),
        _swelling(lead, depth > 6, tissue),
        *(
            blank if absent else _appearance(channel, tissue, shares)
            for channel, absent in zip(view.pixels, view.absent, strict=True)
        ),
    )
    columns = [np.broadcast_to(values, lead.shape).take(voxels) for values in maps]
    return np.array(columns, dtype=np.float32).T


def _place(depth: Pixels, tissue: Mask) -> Iterator[Stack]:
    """Where the voxel lies in the head, and what kind of slice it is in."""
    yield np.sqrt(depth)
    yield np.sqrt(neighbours(depth, 2).min(axis=0))
    columns = np.arange(depth.shape[2])
    yield np.sqrt(np.abs(columns - columns.mean()))
    area = areas(depth > 0)
    yield (area / max(area.max(), 1))[:, None, None]
    yield (areas(tissue) / (areas(depth > 6) + 1))[:, None, None]


def _appearance(pixels: Pixels, tissue: Mask, shares: list[Pixels]) -> Iterator[Stack]:
    """A channel's level and roughness at several scales: here, opposite and in the next slices."""
    fine, medium, coarse = (blur(pixels, sigma) for sigma in (1, 2, 4))
    yield from (pixels, fine, medium, coarse, mirror(medium))
    near, far = blur(pixels * tissue, 5) / shares[0], blur(pixels * tissue, 12) / shares[1]
    yield from (near, far, mirror(near))
    levels = [np.median(p[t]) if t.any() else 0 for p, t in zip(pixels, tissue, strict=True)]
    yield np.reshape(levels, (-1, 1, 1))
    detail = np.abs(pixels - fine)
    yield from (np.sqrt(blur(detail, sigma)) for sigma in (1.5, 4))
    yield from _least_and_most(neighbours(fine))
    yield from (morph(pixels, "opening", 2), morph(pixels, "closing", 2))
    yield from (morph(fine, "erode", 3), morph(fine, "dilate", 3))


def _bright_masses(pixels: Pixels, depth: Pixels) -> Iterator[Stack]:
    """Whether the voxel is in, near or ringed by something bright, thick and one-sided."""
    yield np.stack([cv2.medianBlur(image, 5) for image in pixels])
    yield morph(pixels, "opening", 4)
    yield morph(morph(pixels, "closing", 2), "opening", 6)
    yield mirror(np.sqrt(blur(np.abs(pixels - blur(pixels, 1)), 4)))
    yield from _least_and_most(neighbours(blur(pixels, 2), 2))
    yield from _least_and_most(neighbours(blur(pixels, 4)))

    thick = np.where(depth > 4, morph(pixels, "opening", 2), DARK)
    yield from (morph(thick, "closing", 6), morph(thick, "dilate", 5))
    # A dark core meets its bright rim in all four directions.
    rays = [np.maximum.accumulate(thick, axis) for axis in (1, 2)]
    rays += [np.flip(np.maximum.accumulate(np.flip(thick, axis), axis), axis) for axis in (1, 2)]
    yield from (np.min(rays, axis=0), np.mean(rays, axis=0))

    bright = np.maximum(thick, 0)
    nearby = blur(bright, 3)
    beyond = neighbours(nearby).sum(axis=0)
    yield from (nearby, blur(bright, 8), beyond, mirror(beyond))

    opposite = mirror(morph(thick, "dilate", 2))  # Dilated, since no head is quite symmetric.
    one_sided = np.maximum(bright - np.maximum(opposite, 0), 0)
    wide = blur(one_sided, 6)
    yield from (opposite, blur(one_sided, 2), wide, neighbours(wide).sum(axis=0))


def _swelling(pixels: Pixels, inner: Mask, tissue: Mask) -> Iterator[Stack]:
    """Signs of a faint, diffuse tumour: on one side, less fluid and slightly brighter tissue."""
    fluid = blur(np.clip(-pixels, 0, 1) * inner, 4) / (blur(inner, 4) + 0.05)
    lost = mirror(fluid) - fluid
    yield from (fluid, mirror(fluid), neighbours(lost).mean(axis=0), blur(lost, 10))
    level = blur(np.clip(pixels, -0.3, 1) * tissue, 4) / (blur(tissue, 4) + 0.05)
    raised = level - mirror(level)
    near, far = (neighbours(raised, distance).mean(axis=0) for distance in (1, 2))
    yield from (near, far, blur(raised, 10), blur(near + far, 8))
    fine = blur(pixels, 1)
    folds = np.abs(fine - blur(pixels, 2))
    yield from (folds, blur(folds, 3), morph(morph(fine, "closing", 4), "erode", 5))


def _least_and_most(pair: Stack) -> tuple[Stack, Stack]:
    return np.minimum(*pair), np.maximum(*pair)
