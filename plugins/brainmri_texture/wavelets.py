"""How much detail a region holds at each scale and in each direction."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal

import cv2
import numpy as np
from annotated_types import Interval

from brainmri_framework import Extractor, Features, Pixels, Slice
from brainmri_texture.regions import bounds

Wavelet = Literal["haar", "db2"]
LOW_PASS = {
    "haar": np.array([1, 1]) / 2,
    "db2": np.array([1 + 3**0.5, 3 + 3**0.5, 3 - 3**0.5, 1 - 3**0.5]) / 8,
}


def detail_bands(pixels: Pixels, wavelet: Wavelet, levels: int) -> Iterator[tuple[str, Pixels]]:
    """The detail bands of the stationary wavelet transform, mirrored at the border.

    No level is subsampled; instead the filters' taps move twice as far apart at each. The
    low-pass filter sums to 1, so that the bands' energies add up to the picture's.
    """
    taps = LOW_PASS[wavelet]
    for level in range(1, levels + 1):
        gap = 2 ** (level - 1)
        low, high = np.zeros((2, gap * (len(taps) - 1) + 1))
        low[::gap], high[::gap] = taps, taps[::-1] * (-1) ** np.arange(len(taps))
        yield f"horizontal_{level}", cv2.sepFilter2D(pixels, -1, low, high)
        yield f"vertical_{level}", cv2.sepFilter2D(pixels, -1, high, low)
        yield f"diagonal_{level}", cv2.sepFilter2D(pixels, -1, high, high)
        pixels = cv2.sepFilter2D(pixels, -1, low, low)


@dataclass
class Wavelets(Extractor):
    """The mean magnitude and root mean square of each wavelet detail band inside the region.

    Each level has bands for horizontal edges, vertical edges and diagonal detail, at twice the
    scale of the one before. Values are in the scan's units. The filters may reach outside the
    region. An empty region gives zeros.

    Parameters
    ----------
    wavelet
        Haar's, or Daubechies' with four taps, which does not respond to a steady slope.
    levels
        The number of scales.

    References
    ----------
    Unser (1995). Texture classification and segmentation using wavelet frames.
    """

    wavelet: Wavelet = "haar"
    levels: Annotated[int, Interval(ge=1, le=6)] = 3

    def extract_slice(self, image: Slice) -> Features:
        box = bounds(image.region, margin=len(LOW_PASS[self.wavelet]) * 2 ** (self.levels - 1))
        pixels, region = image.pixels[box], image.region[box].view(np.uint8)
        area = max(int(np.count_nonzero(region)), 1)
        features = {}
        # Less one of its values, a flat picture has exactly no detail.
        for name, band in detail_bands(pixels - pixels[0, 0], self.wavelet, self.levels):
            features[f"{name}_magnitude"] = cv2.norm(band, cv2.NORM_L1, region) / area
            features[f"{name}_rms"] = cv2.norm(band, cv2.NORM_L2, region) / area**0.5
        return features
