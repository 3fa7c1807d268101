"""Turns one scan and its mask into training voxels.

A few dozen patients show few of the places, sizes and contrasts that a tumour can have. So each
scan is also sampled in altered copies. `truth` is the mask in the frame, from 0 to 1.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from brainmri_framework import Mask, Pixels, Scan
from brainmri_lesion.features import voxel_features
from brainmri_lesion.frame import placement
from brainmri_lesion.stacks import areas, blur, depth_in, morph, neighbours, resize, warp
from brainmri_lesion.view import Seen, View, view_of

VOXELS_OF_A_SLICE = 400
VOXELS_OF_A_COPY = 4000
TUMOR_SHARE = 0.25


def training_voxels(
    scan: Scan, lead: int, mask: Mask, labelled: Mask, copies: int, random: Generator
) -> Iterator[tuple[Pixels, Mask]]:
    """Features and answers from the `labelled` slices of a scan, and of its altered copies."""

    def sample(
        seen: Seen | None, slices: Mask | slice, count: int
    ) -> Iterator[tuple[Pixels, Mask]]:
        if seen is not None:
            truth = seen.frame.enter(mask[slices])
            for copy in range(1 + count):
                yield _sample_copy(seen, truth, labelled[slices], copy, random)

    mask = mask & labelled[:, None, None]
    yield from sample(seen := view_of(scan, lead), slice(None), copies)
    if seen is None or not copies:
        return
    # These two have their pose and scale found anew, as they would at prediction.
    brain = seen.frame.leave(seen.view.brain) > 0.5
    yield from sample(view_of(strip_skull(scan, brain | mask), lead), slice(None), copies // 3)
    if mask.any() and (clear := labelled & ~mask.any(axis=(1, 2))).any():
        rest = Scan.from_array(scan.pixels[:, clear], scan.channels, scan.spacing)
        yield from sample(view_of(rest, lead), clear, 0)


def _sample_copy(
    seen: Seen, truth: Pixels, labelled: Mask, copy: int, random: Generator
) -> tuple[Pixels, Mask]:
    """Copy 0 is the scan as it is. The others are relit, and two in three get a second tumour."""
    slices = slice(random.integers(seen.step), None, seen.step)
    view, truth = seen.view[slices], truth[slices]
    if copy % 3:
        view, truth = transplant(view, truth, random)
    if copy:
        view = relight(view, truth, random)
    voxels = _choose_voxels(view, truth, labelled[slices], random)
    return voxel_features(view, voxels), truth.take(voxels) > 0.5


def transplant(view: View, truth: Pixels, random: Generator) -> tuple[View, Pixels]:
    """Add a turned and resized copy of the tumour somewhere in the brain."""
    tumor = np.argwhere(truth > 0.5)
    if not len(tumor) or not view.brain.any():
        return view, truth
    origin = tumor.mean(axis=0)
    # By width and not by area, so that the small slices at the top and the base get their share.
    widths = np.sqrt(areas(view.brain))
    level = random.choice(len(widths), p=widths / widths.sum())
    row, column = random.choice(np.argwhere(view.brain[level]))
    shrink, angle = 1 / random.uniform(0.45, 1.1), random.uniform(0, 2 * np.pi)
    matrix = placement(origin[2], origin[1], angle, shrink) @ placement(-column, -row)
    slices = np.rint(origin[0] + (np.arange(len(truth)) - level) * shrink).astype(int)

    def moved(stack: Pixels) -> Pixels:
        return warp(stack.take(slices, axis=0, mode="clip"), matrix, truth.shape[1:])

    graft = moved(truth) * blur(view.brain, 0.7)
    graft[(slices < 0) | (slices >= len(truth))] = 0
    pixels = view.pixels + _feather(graft) * ([moved(c) for c in view.pixels] - view.pixels)
    return replace(view, pixels=pixels), np.maximum(truth, graft)


def relight(view: View, truth: Pixels, random: Generator) -> View:
    """Change each channel's contrast and shading, and that of the tumour, as a scanner might."""
    tumor, channels = _feather(truth), []
    for pixels in view.pixels:
        faded = pixels - random.uniform(-0.1, 0.5) * tumor * blur(pixels, 1.5)
        shading = resize(random.normal(0, 0.07, (1, 3, 3)), truth.shape[1:])
        flicker = random.normal(0, 0.03, (len(truth), 1, 1))
        channels.append(faded * random.lognormal(0, 0.15) + shading + flicker)
    return replace(view, pixels=np.array(channels, dtype=np.float32))


def strip_skull(scan: Scan, brain: Mask) -> Scan:
    """Leave only the brain, as in a scan that was stripped before it came here."""
    air = scan.pixels.min(axis=(1, 2, 3), keepdims=True)
    return scan.with_pixels(np.where(brain, scan.pixels, air))


def _feather(truth: Pixels) -> Pixels:
    return np.minimum(1.5 * blur(truth, 1), 1)


def _choose_voxels(view: View, truth: Pixels, known: Mask, random: Generator) -> NDArray[np.intp]:
    """As many tumour voxels from a small tumour as from a large one, and mostly hard others."""
    count = min(VOXELS_OF_A_COPY, VOXELS_OF_A_SLICE * int(known.sum()))
    usable = view.head & known[:, None, None]
    spread = blur(truth, 3)
    beside = spread + neighbours(spread).sum(axis=0) > 0.05
    bright = np.clip(morph(view.pixels[0], "opening", 2), 0, 1)
    difficulty = (0.3 + 2 * bright + 2 * beside) * np.where(depth_in(view.head) > 3, 1, 0.3)
    chosen = [np.empty(0, dtype=np.intp)]
    if len(tumor := np.flatnonzero(usable & (truth > 0.5))):
        chosen.append(random.choice(tumor, round(count * TUMOR_SHARE)))
    if len(others := np.flatnonzero(usable & (truth <= 0.5))):
        weights = difficulty.take(others)
        chosen.append(random.choice(others, count - len(chosen[-1]), p=weights / weights.sum()))
    return np.concatenate(chosen)
