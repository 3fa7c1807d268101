"""Region growing from seeds: in the paper's band of grey levels, or from the brightest tissue."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Literal

import cv2
import numpy as np
from annotated_types import Interval

from brainmri_framework import Fraction, Mask, Pixels, Scan, Segmenter
from brainmri_lvq.grey_scale import Grey, grey_value

Place = tuple[int, int, int]

TYPICAL_SAMPLE = 20_000
"""About how many of the region's pixels its median is taken from."""


def grow(similar: Mask, seed: Place) -> Mask:
    """The similar pixels that shared sides join to the seed, within and across slices."""
    waiting, joined = 1, 2
    state = similar.astype(np.uint8)
    seeds = [seed]
    while seeds:
        index, row, column = seeds.pop()
        if state[index, row, column] != waiting:
            continue
        *_, (left, top, width, height) = cv2.floodFill(state[index], None, (column, row), joined)
        box = np.s_[top : top + height, left : left + width]
        for beside in (index - 1, index + 1):
            if 0 <= beside < len(state):
                touching = (state[index][box] == joined) & (state[beside][box] == waiting)
                # One seed for each run along a row is enough.
                touching[:, 1:] &= ~touching[:, :-1]
                starts = np.flatnonzero(touching).tolist()
                seeds += [(beside, top + at // width, left + at % width) for at in starts]
    return state == joined


def brightest_patch(pixels: Pixels, region: Mask, side: int) -> tuple[Place, float]:
    """The centre of the region's square whose darkest pixel is brightest, and that pixel's value.

    A thin bright line or a speck fills no square, so it cannot be the seed. The value is minus
    infinity if no square fits into the region.
    """
    square = np.ones((side, side), np.uint8)
    place, value = (0, 0, 0), -np.inf
    for index, (image, inside) in enumerate(zip(pixels, region, strict=True)):
        left, top, width, height = cv2.boundingRect(inside.view(np.uint8))
        if min(width, height) < side:
            continue
        box = np.s_[top : top + height, left : left + width]
        masked = np.where(inside[box], image[box], -np.inf)
        darkest = cv2.erode(masked, square, borderType=cv2.BORDER_CONSTANT, borderValue=-np.inf)
        row, column = divmod(int(darkest.argmax()), width)
        if darkest[row, column] > value:
            place, value = (index, top + row, left + column), float(darkest[row, column])
    return place, value


def grow_from_brightest(pixels: Pixels, region: Mask, side: int, tolerance: float) -> Mask:
    """Grow from the brightest patch over values of at least `seed - tolerance (seed - median)`."""
    seed, value = brightest_patch(pixels, region, side)
    if value > -np.inf:
        values = pixels[region]
        typical = float(np.median(values[:: 1 + len(values) // TYPICAL_SAMPLE]))
        if value > typical:
            return grow(region & (pixels >= value - tolerance * (value - typical)), seed)
    return np.zeros(region.shape, bool)


@dataclass
class RegionGrowing(Segmenter):
    """Grow a region from seeds, adding connected pixels that are similar. It stays in the region.

    Parameters
    ----------
    seeds
        `brightest`: the brightest patch of tissue, which suits any scanner. `band`: the paper's
        rule, where every pixel with `seed_value < value < threshold` is a seed and no other is
        similar.
    seed_value, threshold
        The band's ends, on a scale of 0 to 255.
    patch
        The side of the brightest patch, as a share of the slice's longer side.
    tolerance
        How much darker than that patch a similar pixel may be, as a share of the way down to
        the region's median.
    dimensions
        2 grows from a seed in each slice; 3 grows from one seed through the whole stack.
    channel
        The channel to look at. By default `flair`, or else the first.

    References
    ----------
    Abdullah et al. (2016). Round randomized learning vector quantization for brain tumor imaging.
    """

    seeds: Literal["brightest", "band"] = "brightest"
    seed_value: Grey = 80.0
    threshold: Grey = 90.0
    patch: Annotated[float, Interval(ge=0, le=0.5)] = 0.05
    tolerance: Fraction = 0.5
    dimensions: Literal[2, 3] = 2
    channel: str | None = None

    def __post_init__(self) -> None:
        if self.seed_value >= self.threshold:
            raise ValueError(
                f"seed_value ({self.seed_value:g}) must be below threshold ({self.threshold:g})."
            )

    @property
    def needs_stack(self) -> bool:
        return self.seeds == "brightest" and self.dimensions == 3

    def apply(self, scan: Scan) -> Scan:
        channel = scan.channel_index(self.channel)
        pixels = scan.pixels[channel]
        if self.seeds == "band":
            low = grey_value(self.seed_value, scan.intensity_ranges[channel])
            high = grey_value(self.threshold, scan.intensity_ranges[channel])
            return scan.with_region(scan.region & (pixels > low) & (pixels < high))
        side = int(self.patch * max(scan.shape[1:])) | 1
        parts = len(pixels) if self.dimensions == 2 else 1
        stacks = zip(np.split(pixels, parts), np.split(scan.region, parts), strict=True)
        grown = [grow_from_brightest(*stack, side, self.tolerance) for stack in stacks]
        return scan.with_region(np.concatenate(grown))
