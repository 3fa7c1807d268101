"""Statistics of a region's intensities, whatever their arrangement."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal, get_args

import numpy as np
from annotated_types import MinLen
from numpy.typing import NDArray

from brainmri_framework import Features, Mask, Pixels
from brainmri_texture.grey_levels import Quantizer
from brainmri_texture.regions import StackExtractor

Feature = Literal[
    "mean",
    "variance",
    "skewness",
    "kurtosis",
    "median",
    "minimum",
    "percentile_10",
    "percentile_90",
    "maximum",
    "interquartile_range",
    "range",
    "mean_absolute_deviation",
    "robust_mean_absolute_deviation",
    "median_absolute_deviation",
    "coefficient_of_variation",
    "quartile_coefficient_of_dispersion",
    "energy",
    "root_mean_square",
    "entropy",
    "uniformity",
]
FEATURES: tuple[Feature, ...] = get_args(Feature)
Values = NDArray[np.float64]


def ratio(numerator: float, denominator: float) -> float:
    """The quotient, or 0 where it is undefined."""
    return numerator / denominator if denominator else 0.0


def percentile(ordered: NDArray[np.floating], percent: float) -> float:
    """A percentile of sorted values, interpolated linearly."""
    index, part = divmod((len(ordered) - 1) * percent / 100, 1)
    below = float(ordered[int(index)])
    return below + part * (float(ordered[int(index) + 1]) - below) if part else below


class _Intensities:
    """What several features share, each worked out when the first of them asks."""

    def __init__(self, inside: Pixels, levels: Callable[[], NDArray[np.uint16]]) -> None:
        self._inside, self._levels = inside, levels
        self.values = inside.astype(np.float64)
        self.mean = float(self.values.mean())

    @cached_property
    def deviations(self) -> Values:
        return self.values - self.mean

    @cached_property
    def squares(self) -> Values:
        return self.deviations**2

    @cached_property
    def variance(self) -> float:
        return float(self.squares.mean())

    @cached_property
    def ordered(self) -> Pixels:
        return np.sort(self._inside)

    @cached_property
    def shares(self) -> Values:
        counts = np.bincount(self._levels().ravel())[1:]
        return counts[counts > 0] / len(self.values)

    def at(self, percent: float) -> float:
        return percentile(self.ordered, percent)

    def robust_deviation(self) -> float:
        middle = self.values[(self.values >= self.at(10)) & (self.values <= self.at(90))]
        return float(np.abs(middle - middle.mean()).mean()) if middle.size else 0.0


_FORMULAS: dict[Feature, Callable[[_Intensities], float]] = {
    "mean": lambda x: x.mean,
    "variance": lambda x: x.variance,
    "skewness": lambda x: ratio((x.squares * x.deviations).mean(), x.variance**1.5),
    "kurtosis": lambda x: (x.squares**2).mean() / x.variance**2 - 3 if x.variance else 0.0,
    "median": lambda x: x.at(50),
    "minimum": lambda x: x.values.min(),
    "percentile_10": lambda x: x.at(10),
    "percentile_90": lambda x: x.at(90),
    "maximum": lambda x: x.values.max(),
    "interquartile_range": lambda x: x.at(75) - x.at(25),
    "range": lambda x: np.ptp(x.values),
    "mean_absolute_deviation": lambda x: np.abs(x.deviations).mean(),
    "robust_mean_absolute_deviation": lambda x: x.robust_deviation(),
    "median_absolute_deviation": lambda x: np.abs(x.values - x.at(50)).mean(),
    "coefficient_of_variation": lambda x: ratio(x.variance**0.5, x.mean),
    "quartile_coefficient_of_dispersion": lambda x: ratio(x.at(75) - x.at(25), x.at(75) + x.at(25)),
    "energy": lambda x: (x.variance + x.mean**2) * len(x.values),
    "root_mean_square": lambda x: (x.variance + x.mean**2) ** 0.5,
    "entropy": lambda x: (x.shares * np.log2(1 / x.shares)).sum(),
    "uniformity": lambda x: (x.shares**2).sum(),
}


@dataclass
class FirstOrder(Quantizer, StackExtractor):
    """The 18 IBSI statistics of the region's intensities, with entropy and uniformity.

    The variance divides by n, and the kurtosis is the excess over a normal distribution's. Only
    `entropy` and `uniformity` use grey levels. An undefined ratio is 0, and so is every feature
    of an empty region.

    Parameters
    ----------
    features
        Which to give; by default all.

    References
    ----------
    Zwanenburg et al. (2020). The Image Biomarker Standardization Initiative. Radiology 295(2).
    """

    features: Annotated[tuple[Feature, ...], MinLen(1)] = FEATURES

    def extract_stack(
        self, pixels: Pixels, region: Mask, intensity_range: tuple[float, float]
    ) -> Features:
        inside = pixels[region]
        if not inside.size:
            return dict.fromkeys(self.features, 0.0)
        intensities = _Intensities(
            inside, lambda: self.quantize(pixels, region, intensity_range)[0]
        )
        return {name: float(_FORMULAS[name](intensities)) for name in self.features}
