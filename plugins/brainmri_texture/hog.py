"""Histograms of oriented gradients: which way edges run in each part of a picture."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from annotated_types import Interval
from numpy.typing import NDArray

from brainmri_framework import Extractor, Features, Pixels, Slice
from brainmri_texture.views import Framing, Head, gradients, relative


def oriented_gradients(
    picture: Pixels, cells: int, orientations: int, signed: bool
) -> NDArray[Any]:
    """Gradient magnitude summed by (cell row, cell column, orientation) in a square picture.

    Orientation 0 points along a row. A gradient is shared between its two nearest orientations.
    """
    down, across = gradients(picture)
    magnitude = np.hypot(down, across).ravel()
    place = np.arctan2(down, across).ravel() * (orientations / (2 * np.pi if signed else np.pi))
    lower = np.floor(place)
    upper_part = magnitude * (place - lower)
    band = np.arange(len(picture)) * cells // len(picture)
    cell = (band[:, None] * cells + band).ravel()
    bins = cell * orientations + lower.astype(np.intp) % orientations
    lower_sums, upper_sums = (
        np.bincount(bins, part, cells**2 * orientations).reshape(cells, cells, orientations)
        for part in (magnitude - upper_part, upper_part)
    )
    return lower_sums + np.roll(upper_sums, 1, axis=2)


@dataclass
class HOG(Framing, Extractor):
    """Histograms of oriented gradients on a grid of cells over the head or the region.

    Gradients are taken on the square root of the intensities. All cells form one block, which is
    scaled to a sum of 1 before its square root is taken (L1-sqrt). A flat picture gives zeros.

    Parameters
    ----------
    cells
        The number of cells along each side.
    cell_size
        The picture is resampled so that a cell has this many pixels along each side.
    orientations
        The number of bins in each cell.
    signed
        Tell an edge from dark to bright apart from one from bright to dark.

    References
    ----------
    Dalal and Triggs (2005). Histograms of oriented gradients for human detection. CVPR.
    """

    cells: Annotated[int, Interval(ge=1, le=32)] = 4
    cell_size: Annotated[int, Interval(ge=2, le=64)] = 16
    orientations: Annotated[int, Interval(ge=2, le=36)] = 8
    signed: bool = False

    def extract_slice(self, image: Slice) -> Features:
        head = Head.find(image.pixels)
        picture = relative(image.pixels, head, self.frame(image, head), self.cells * self.cell_size)
        sums = oriented_gradients(np.sqrt(picture), self.cells, self.orientations, self.signed)
        return {"bin": np.sqrt(sums.ravel() / (sums.sum() + 1e-3))}
