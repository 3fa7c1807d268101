"""High-pass filters in the frequency domain, and the enhancement that is built on them."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import Annotated, Literal

import cv2
import numpy as np
from annotated_types import Interval

from brainmri_framework import Filter, Pixels, Positive, Scan, Slice
from brainmri_lvq.grey_scale import Grey, grey_steps

Kind = Literal["ideal", "butterworth", "exponential"]


def transfer(
    distance: np.ndarray, kind: Kind, cutoff: float, order: float, half_power: bool
) -> np.ndarray:
    """H(D): how much is left of a wave at the distance D from the spectrum's centre."""
    if kind == "ideal":
        return (distance > cutoff).astype(float)
    with np.errstate(divide="ignore", over="ignore"):
        power = (cutoff / distance) ** order
        if kind == "butterworth":
            return 1 / (1 + (np.sqrt(2) - 1 if half_power else 1) * power**2)
    return np.exp(-(np.log(np.sqrt(2)) if half_power else 1) * power)


def high_pass(image: Pixels, kind: Kind, cutoff: float, order: float, half_power: bool) -> Pixels:
    """The inverse Fourier transform of H times the image's transform."""
    # H(0) is 0, so a shift changes nothing; but a flat image then gives exact zeros.
    spectrum = cv2.dft(image - image[0, 0])
    spectrum *= _packed_transfer(image.shape, kind, cutoff, order, half_power)
    return cv2.idft(spectrum, spectrum, cv2.DFT_REAL_OUTPUT | cv2.DFT_SCALE)


@functools.lru_cache(maxsize=4)
def _packed_transfer(
    shape: tuple[int, int], kind: Kind, cutoff: float, order: float, half_power: bool
) -> Pixels:
    """H in OpenCV's layout for a real image's spectrum.

    Real and imaginary parts alternate along each row. The first column, and the last of an even
    width, hold a real column's spectrum, whose parts alternate downwards in the same way.
    """
    height, width = shape
    row, column = np.ogrid[:height, :width]
    packed_downwards = (column == 0) | ((column == width - 1) & (width % 2 == 0))
    down = np.where(packed_downwards, (row + 1) // 2, np.minimum(row, height - row))
    distance = np.sqrt(down**2 + ((column + 1) // 2) ** 2)
    return transfer(distance, kind, cutoff, order, half_power).astype(np.float32)


@dataclass
class HighPass(Filter):
    """Keep only the fine detail of each slice, which then lies around 0.

    With D the distance from the centre of the spectrum, and D0 the cut-off:

        ideal         H = 1 where D > D0, else 0
        butterworth   H = 1 / (1 + c (D0 / D)^(2 n))
        exponential   H = exp(-a (D0 / D)^n)

    Parameters
    ----------
    kind
        The transfer function.
    cutoff
        D0, in cycles across the slice; so it means the same at any resolution.
    order
        n. The higher, the steeper the cut.
    half_power
        Take c = sqrt(2) - 1 and a = ln sqrt(2), so that H(D0) = 1 / sqrt(2). Otherwise both are 1.
    """

    kind: Kind = "butterworth"
    cutoff: Positive = 30.0
    order: Annotated[float, Interval(gt=0, le=100)] = 2.0
    half_power: bool = False

    def filter_slice(self, image: Slice) -> Pixels:
        return high_pass(image.pixels, self.kind, self.cutoff, self.order, self.half_power)

    def apply(self, scan: Scan) -> Scan:
        ranges = [(low - high, high - low) for low, high in scan.intensity_ranges]
        return scan.with_pixels(super().apply(scan).pixels, ranges)


@dataclass
class Enhance(HighPass):
    """Sharpen and brighten: image + its `high_pass` + brightness, clipped to the scan's range.

    Parameters
    ----------
    brightness
        What is added, on a scale of 0 to 255.

    References
    ----------
    Abdullah et al. (2016). Round randomized learning vector quantization for brain tumor imaging.
    """

    brightness: Grey = 25.0

    def filter_slice(self, image: Slice) -> Pixels:
        enhanced = super().filter_slice(image)
        enhanced += image.pixels
        enhanced += np.float32(grey_steps(self.brightness, image.intensity_range))
        return enhanced.clip(*image.intensity_range, out=enhanced)

    def apply(self, scan: Scan) -> Scan:
        # Unlike the bare high-pass, the result stays on the scan's scale.
        return Filter.apply(self, scan)
