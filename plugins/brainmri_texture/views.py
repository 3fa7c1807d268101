"""Square pictures of the head or a region, at a set size and on a common scale.

Descriptors that compare one place of a picture with the same place of another work on these, so
that field of view, resolution and the scanner's gain don't change them.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import cv2
import numpy as np
from annotated_types import Interval

from brainmri_framework import Mask, Pixels, Slice
from brainmri_texture.first_order import percentile
from brainmri_texture.regions import bounds

SURVEY_SIZE = 128
HEAD_THRESHOLD = 0.15
MOST_ENLARGED = 8
LARGEST_CUT = 1024


class Box(NamedTuple):
    """A rectangle's centre and size, in pixels from the slice's top left corner."""

    row: float
    column: float
    height: float
    width: float

    @classmethod
    def around(cls, region: Mask) -> Box:
        """The smallest box that holds a region; the whole slice if the region is empty."""
        rows, columns = bounds(region if region.any() else ~region)
        height, width = rows.stop - rows.start, columns.stop - columns.start
        return cls(rows.start + height / 2, columns.start + width / 2, height, width)

    def scaled(self, down: float, across: float) -> Box:
        """The same box on a grid that is so many times as fine."""
        return Box(self.row * down, self.column * across, self.height * down, self.width * across)

    def square(self, enlarge: float = 1.0) -> Box:
        side = enlarge * max(self.height, self.width)
        return Box(self.row, self.column, side, side)


class Head(NamedTuple):
    """Where the head is in a slice, and how bright."""

    box: Box
    black: float
    typical: float
    """The median inside the head."""
    white: float
    """The 99.5th percentile inside the head."""

    @classmethod
    def find(cls, pixels: Pixels) -> Head:
        """Take as the head what is clearly brighter than the background, less specks and text."""
        step = max(1, min(pixels.shape) // SURVEY_SIZE)
        survey = np.ascontiguousarray(pixels[::step, ::step])
        ordered = np.sort(survey, axis=None)
        black = percentile(ordered, 1)
        threshold = black + HEAD_THRESHOLD * (percentile(ordered, 99) - black)
        solid = cv2.morphologyEx((survey > threshold).view(np.uint8), cv2.MORPH_OPEN, None)
        bright = ordered[ordered > threshold]
        if not len(bright):
            bright = np.array([black + max(1.0, abs(black))])
        box = Box.around(solid.view(bool)).scaled(*np.divide(pixels.shape, survey.shape))
        return cls(box, black, percentile(bright, 50), percentile(bright, 99.5))


def cut(pixels: Pixels, box: Box, size: int, fill: float) -> Pixels:
    """Resample a box to (size, size), with `fill` where it reaches past the slice."""
    # Shrink first, or the square around a long, thin picture could fill the memory.
    if (shrink := min(box.height, box.width) // LARGEST_CUT) > 1:
        rows, columns = (math.ceil(side / shrink) for side in pixels.shape)
        pixels = cv2.resize(pixels, (columns, rows), interpolation=cv2.INTER_AREA)
        box = box.scaled(1 / shrink, 1 / shrink)
    height, width = max(1, round(box.height)), max(1, round(box.width))
    top, left = round(box.row - height / 2), round(box.column - width / 2)
    top = min(max(top, 1 - height), pixels.shape[0] - 1)
    left = min(max(left, 1 - width), pixels.shape[1] - 1)
    inside = pixels[max(top, 0) : top + height, max(left, 0) : left + width]
    above, before = max(-top, 0), max(-left, 0)
    below, after = height - above - inside.shape[0], width - before - inside.shape[1]
    padded = cv2.copyMakeBorder(
        inside, above, below, before, after, cv2.BORDER_CONSTANT, value=fill
    )
    method = cv2.INTER_AREA if min(height, width) >= size else cv2.INTER_LINEAR
    return cv2.resize(padded, (size, size), interpolation=method)


def relative(pixels: Pixels, head: Head, box: Box, size: int) -> Pixels:
    """A box of a slice, from 0 at the background through 1 at the head's typical tissue."""
    resampled = cut(pixels, box, size, head.black)
    return np.maximum((resampled - head.black) / (head.typical - head.black), 0)


def gradients(picture: Pixels) -> tuple[Pixels, Pixels]:
    """Central differences down the rows and across the columns; 0 at the border."""
    return cv2.Sobel(picture, -1, 0, 1, ksize=1), cv2.Sobel(picture, -1, 1, 0, ksize=1)


@dataclass(kw_only=True)
class Framing:
    """The parameters of an extractor that looks at a square picture.

    Parameters
    ----------
    view
        What the picture shows: the whole `slice`, the `head`, or the box around the `region`.
    enlarge
        The picture's side as a multiple of that view's longer side.
    """

    view: Literal["slice", "head", "region"] = "head"
    enlarge: Annotated[float, Interval(gt=0, le=MOST_ENLARGED)] = 1.0

    def frame(self, image: Slice, head: Head) -> Box:
        if self.view == "head":
            return head.box.square(self.enlarge)
        shown = image.region if self.view == "region" else np.ones_like(image.region)
        return Box.around(shown).square(self.enlarge)
