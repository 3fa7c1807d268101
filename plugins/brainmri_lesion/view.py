"""A scan as the detector sees it: in the frame, and on the scale of its own normal tissue.

Each channel is divided by a smooth field, and becomes `asinh((x - centre) / (2 width))`, where
centre and width are those of the narrowest interval that holds half of the head's core. Normal
tissue is then near 0 on any scanner, and a large tumour barely moves the scale.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainmri_framework import Mask, Pixels, Scan
from brainmri_imaging.brain import brain_mask
from brainmri_imaging.head import darken_padding
from brainmri_lesion.frame import Frame, find_frame
from brainmri_lesion.stacks import areas, depth_in

SLICE_MILLIMETRES = 5
SLICES_OF_A_HEAD = 32
FIELD_VOXELS = 6000


@dataclass(frozen=True, eq=False)
class View:
    """Slices in the frame."""

    pixels: Pixels
    """(channels, slices, rows, columns), with the lead channel first."""
    head: Mask
    brain: Mask
    """A rough guess, which never limits where a tumour may be."""
    absent: NDArray[np.bool_]
    """The channels that are blank or only a copy of the lead: sequences that were not taken."""

    def __getitem__(self, slices: slice) -> View:
        return View(self.pixels[:, slices], self.head[slices], self.brain[slices], self.absent)


class Seen(NamedTuple):
    """A view, and how it lies in its scan."""

    view: View
    frame: Frame
    step: int
    """How many slices make about 5 mm."""


def view_of(scan: Scan, lead: int) -> Seen | None:
    """The view of a scan, or None if its lead channel shows nothing."""
    channels = [darken_padding(channel) for channel in scan.pixels]
    channels.insert(0, channels.pop(lead))
    aspect = scan.spacing[1] / scan.spacing[2] if scan.spacing else 1
    if (found := find_frame(channels[0], aspect)) is None or not found[1].any():
        return None
    frame, head = found
    absent = [False, *(c.min() == c.max() or np.array_equal(c, channels[0]) for c in channels[1:])]
    framed = [frame.enter(channel, outside=channel.min()) for channel in channels]

    depth, area = depth_in(head), areas(head)
    core = (depth > min(10, depth.max() / 2)) & (area > 0.6 * area.max())[:, None, None]
    core = core if core.any() else head
    brain = brain_mask(framed[0])
    brain = brain if brain.any() else core
    pixels = np.stack([_standardize(channel, head, core, brain) for channel in framed])
    return Seen(View(pixels, head, brain, np.array(absent)), frame, _slice_step(scan, head))


def _slice_step(scan: Scan, head: Mask) -> int:
    """Without a spacing, the stack is taken for a whole head."""
    if scan.spacing:
        step = SLICE_MILLIMETRES / scan.spacing[0]
    else:
        step = np.count_nonzero(areas(head)) / SLICES_OF_A_HEAD
    return int(np.clip(round(step), 1, len(head)))


def densest_half(values: Pixels) -> tuple[float, float]:
    """The median and the width of the narrowest interval that holds half of the values."""
    ordered = np.sort(values)
    half = len(ordered) // 2
    widths = ordered[half:] - ordered[: len(ordered) - half]
    start = widths.argmin()
    return float(ordered[start + half // 2]), float(widths[start])


def _standardize(pixels: Pixels, head: Mask, core: Mask, brain: Mask) -> Pixels:
    signal = pixels - np.median(pixels[~head][::7])
    centre, width = _tissue_scale(signal, core)
    if centre > width:
        signal /= _field(signal / centre, brain, width / centre)
        centre, width = _tissue_scale(signal, core)
    return np.arcsinh((signal - centre) / (2 * width))


def _tissue_scale(signal: Pixels, core: Mask) -> tuple[float, float]:
    centre, width = densest_half(signal[core])
    # A drawing without noise has no width at all.
    return centre, max(width, 0.02 * float(np.abs(signal[core]).mean())) or 1


def _field(relative: Pixels, brain: Mask, width: float) -> Pixels:
    """The polynomial that normal tissue follows, by reweighted least squares.

    It is the same on both sides of the midline, so that it cannot explain away a tumour, and has
    more freedom along the stack, whose ends fade on many scanners.
    """
    z, y, x = np.ix_(*(np.linspace(-1, 1, side, dtype=np.float32) for side in relative.shape))
    terms = [z**0, z, z**2, z**3, z**4, y, y**2, y * z, x**2]
    inside = np.flatnonzero(brain)
    voxels = np.unravel_index(inside[:: 1 + len(inside) // FIELD_VOXELS], brain.shape)
    design = np.stack([np.broadcast_to(term, brain.shape)[voxels] for term in terms], axis=1)
    excess = relative[voxels] - 1
    ridge = 3e-4 * len(excess) * np.eye(len(terms))
    coefficients = np.zeros(len(terms))
    for _ in range(8):
        weighted = design.T / (1 + ((excess - design @ coefficients) / (width / 2)) ** 2) ** 2
        coefficients = np.linalg.solve(weighted @ design + ridge, weighted @ excess)
    field = sum(c * term for c, term in zip(coefficients.tolist(), terms, strict=True))
    return np.clip(1 + field, 0.5, 1.5)
