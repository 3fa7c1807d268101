"""Texture from the grey-level co-occurrence matrix."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from annotated_types import MinLen

from brainmri_framework import Count, Features, Mask, Pixels
from brainmri_texture.cooccurrence import DIRECTIONS_2D, DIRECTIONS_3D, pair_counts
from brainmri_texture.grey_levels import Quantizer
from brainmri_texture.haralick import FEATURES, Feature, matrix_features
from brainmri_texture.regions import StackExtractor


@dataclass
class GLCM(Quantizer, StackExtractor):
    """The 25 IBSI features of the grey-level co-occurrence matrix, in 2-D or 3-D.

    p(i, j) is the share of pixel pairs, both inside the region and counted both ways, that have
    the grey levels i and j. For example:

        contrast = sum (i - j)^2 p        asm = sum p^2
        correlation = sum (i - mean) (j - mean) p / variance
        inverse_difference_moment = sum p / (1 + (i - j)^2)

    A direction without a pair is left out. A region without any has the features of a flat one.

    Parameters
    ----------
    features
        Which to give; by default all.
    distance
        The offset between the two pixels of a pair, in whole pixels along each axis.
    directions
        `averaged`: a matrix for each direction, and the mean of their features. `merged`: one
        matrix for all directions.
    volume
        For a whole scan as one sample. `3d`: 13 directions. `2.5d`: the 4 within slices, with the
        slices' counts added. `2d`: the mean of the slices' features.

    References
    ----------
    Haralick, Shanmugam and Dinstein (1973). Textural features for image classification.
    Zwanenburg et al. (2020). The Image Biomarker Standardization Initiative. Radiology 295(2).
    """

    features: Annotated[tuple[Feature, ...], MinLen(1)] = FEATURES
    distance: Count = 1
    directions: Literal["averaged", "merged"] = "averaged"
    volume: Literal["3d", "2.5d", "2d"] = "3d"

    def extract_stack(
        self, pixels: Pixels, region: Mask, intensity_range: tuple[float, float]
    ) -> Features:
        # Past the region's extent every distance finds the same: no pair.
        distance = min(self.distance, max(region.shape))
        levels, count = self.quantize(pixels, region, intensity_range, margin=distance)
        steps = DIRECTIONS_3D if self.volume == "3d" and len(levels) > 1 else DIRECTIONS_2D
        offsets = [(z * distance, y * distance, x * distance) for z, y, x in steps]
        merged = self.directions == "merged"
        stacks = levels[:, None] if self.volume == "2d" else levels[None]
        rows = []
        for stack in stacks:
            rows += matrix_features(pair_counts(stack, offsets, merged), count, self.features)
        if not rows:
            flat = np.full(2, max(levels.max(), 1), np.uint16)
            rows = matrix_features(pair_counts(flat, [(1,)], merged), count, self.features)
        values = dict(zip(FEATURES, (np.add.reduce(rows) / len(rows)).tolist(), strict=True))
        return {name: values[name] for name in self.features}
