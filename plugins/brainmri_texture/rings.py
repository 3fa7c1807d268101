"""Describes a region's core, rim and surroundings, ring by ring."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple, get_args

import cv2
import numpy as np
from annotated_types import Interval, MinLen
from numpy.typing import NDArray

from brainmri_framework import Extractor, Features, Pixels, Slice
from brainmri_texture.views import MOST_ENLARGED, Box, Head, gradients, relative

Descriptor = Literal["histogram", "percentiles", "edges", "covariance"]

SIZE = 96
BINS, BRIGHTEST = 16, 3.2
PERCENTILES = np.array([2, 10, 25, 50, 75, 90, 98])
BLURS = (0.7, 1.5, 3.0)


class Layout(NamedTuple):
    """The rings of a square picture."""

    order: NDArray[np.intp]
    """The pixels' flat indices, ring after ring from the centre."""
    starts: NDArray[np.intp]
    """Where each ring starts in `order`, but the first."""
    outward: Pixels
    """The unit vector away from the centre: (down or across, rows, columns)."""


@functools.cache
def layout(count: int) -> Layout:
    """Equally wide rings that fill the picture's inscribed circle."""
    offsets = np.indices((SIZE, SIZE), np.float32) + 0.5 - SIZE / 2
    radius = np.hypot(*offsets)
    ring = (radius.ravel() * count / (SIZE / 2)).astype(int)
    ends = np.bincount(ring).cumsum()[:count]
    return Layout(np.argsort(ring, kind="stable")[: ends[-1]], ends[:-1], offsets / radius)


def edge_responses(picture: Pixels, outward: Pixels) -> Pixels:
    """Five responses for each blur, none of which changes if the picture turns or is mirrored.

    They are: brighter outward, darker outward, change along the ring, dark spot and bright spot.
    """
    responses = []
    for blur in BLURS:
        smooth = cv2.GaussianBlur(picture, (0, 0), blur)
        down, across = gradients(smooth * blur)
        radial = down * outward[0] + across * outward[1]
        around = across * outward[0] - down * outward[1]
        curvature = cv2.Laplacian(smooth, -1) * blur**2
        responses += [radial, -radial, np.abs(around), curvature, -curvature]
    return np.maximum(responses, 0)


def log_covariance(responses: Pixels) -> NDArray[np.float64]:
    """The upper triangle of the matrix logarithm of the rows' covariance."""
    variances, axes = np.linalg.eigh(np.cov(responses))
    logarithm = axes * np.log(variances.clip(0) + 1e-5) @ axes.T
    return logarithm[~np.tri(len(logarithm), k=-1, dtype=bool)]


@dataclass
class Rings(Extractor):
    """Intensity and texture in concentric rings, from the region's centre out past its border.

    The region's box is stretched to a square, so the rings are ellipses that grow with the region.
    Intensities are relative to the head's median. The features ignore the scanner's gain, and
    mirroring. An empty region is taken as the whole slice.

    Parameters
    ----------
    features
        `histogram`: root shares of 16 intensity bins. `percentiles`: seven of them, and the gaps
        between them. `edges`: the mean of gradients across and along the ring and of spot filters,
        at three scales. `covariance`: how intensity and those responses vary together, in each
        pair of rings.
    count
        The number of rings, which are equally wide.
    reach
        The outer ring's size as a multiple of the region's.

    References
    ----------
    Cheng et al. (2015). Enhanced performance of brain tumor classification. PLoS ONE 10(10).
    Tuzel, Porikli and Meer (2006). Region covariance. ECCV.
    """

    features: Annotated[tuple[Descriptor, ...], MinLen(1)] = get_args(Descriptor)
    count: Annotated[int, Interval(ge=1, le=16)] = 6
    reach: Annotated[float, Interval(gt=0, le=MOST_ENLARGED)] = 2.5

    def extract_slice(self, image: Slice) -> Features:
        box = Box.around(image.region)
        box = box._replace(height=box.height * self.reach, width=box.width * self.reach)
        picture = relative(image.pixels, Head.find(image.pixels), box, SIZE)
        order, starts, outward = layout(self.count)
        rings = np.split(picture.take(order), starts)
        features: dict[str, NDArray[np.floating]] = {}
        if "histogram" in self.features:
            for number, ring in enumerate(rings, 1):
                bins = np.minimum(ring * (BINS / BRIGHTEST), BINS - 1).astype(np.intp)
                shares = np.bincount(bins, minlength=BINS) / len(ring)
                features[f"ring{number}_histogram"] = np.sqrt(shares)
        if "percentiles" in self.features:
            values = np.array([np.sort(ring)[PERCENTILES * len(ring) // 100] for ring in rings])
            core = values[0, len(PERCENTILES) // 2] + 0.05
            for number, ring in enumerate(values, 1):
                features[f"ring{number}_percentile"] = np.sqrt(ring)
                features[f"ring{number}_gap"] = np.log(np.diff(ring) / core + 0.02)
        if {"edges", "covariance"}.isdisjoint(self.features):
            return features
        root = np.sqrt(picture)
        edges = edge_responses(root, outward).reshape(-1, SIZE**2).take(order, axis=1)
        if "edges" in self.features:
            for number, ring in enumerate(np.split(edges, starts, axis=1), 1):
                features[f"ring{number}_edge"] = np.log(ring.mean(axis=1) + 0.003)
        if "covariance" in self.features:
            # The finest scale is mostly the scanner's noise.
            responses = np.vstack([root.take(order) / 2, np.sqrt(edges[5:])])
            for number, pair in enumerate(np.split(responses, starts[1::2], axis=1), 1):
                features[f"pair{number}_covariance"] = log_covariance(pair)
        return features
