"""The size and form of a region, in 2-D and 3-D."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import ConvexHull
from scipy.spatial.distance import cdist
from skimage.measure import find_contours, label, marching_cubes, mesh_surface_area

from brainmri_framework import Extractor, Features, Mask, Scan
from brainmri_texture.first_order import ratio
from brainmri_texture.regions import bounds

_COMMON = (
    "maximum_diameter",
    "major_axis",
    "minor_axis",
    "elongation",
    "solidity",
    "extent",
    "pieces",
)
FEATURES_2D = ("area", "perimeter", "circularity", *_COMMON)
FEATURES_3D = ("volume", "surface_area", "sphericity", "least_axis", "flatness", *_COMMON)


def shape_features(region: Mask, spacing: Sequence[float]) -> dict[str, float]:
    """The features of a 2-D or 3-D region, with the distance between pixels along each axis."""
    names = FEATURES_2D if region.ndim == 2 else FEATURES_3D
    if not region.any():
        return dict.fromkeys(names, 0.0)
    padded = np.pad(region[bounds(region)], 1)
    centres = np.argwhere(padded) * spacing
    variances = np.linalg.eigvalsh(np.cov(centres.T, bias=len(centres) == 1))
    axes = 4 * np.sqrt(variances.clip(0))[::-1]
    corners, enclosed, boundary = (_outline if region.ndim == 2 else _surface)(padded, spacing)
    hull = ConvexHull(corners)
    counted = len(centres) * np.prod(spacing)
    features = {
        "area": counted,
        "perimeter": boundary,
        "circularity": 4 * np.pi * enclosed / boundary**2,
        "volume": counted,
        "surface_area": boundary,
        "sphericity": (36 * np.pi * enclosed**2) ** (1 / 3) / boundary,
        "maximum_diameter": _diameter(corners[hull.vertices]),
        "major_axis": axes[0],
        "minor_axis": axes[1],
        "least_axis": axes[-1],
        "elongation": ratio(axes[1], axes[0]),
        "flatness": ratio(axes[-1], axes[0]),
        "solidity": enclosed / hull.volume,
        "extent": enclosed / np.ptp(corners, axis=0).prod(),
        "pieces": label(padded).max(),
    }
    return {name: float(features[name]) for name in names}


def _outline(padded: Mask, spacing: Sequence[float]) -> tuple[NDArray[np.float64], float, float]:
    """The corners, area and length of the marching-squares outline. Holes run the other way."""
    loops = [loop * spacing for loop in find_contours(padded, 0.5)]
    starts, ends = (np.vstack([loop[part] for loop in loops]) for part in (np.s_[:-1], np.s_[1:]))
    area = abs((starts[:, 0] * ends[:, 1] - starts[:, 1] * ends[:, 0]).sum()) / 2
    return starts, area, np.linalg.norm(ends - starts, axis=1).sum()


def _surface(padded: Mask, spacing: Sequence[float]) -> tuple[NDArray[np.float64], float, float]:
    """The corners, volume and area of the marching-cubes mesh."""
    corners, faces, *_ = marching_cubes(padded, 0.5, method="lorensen")
    corners = corners.astype(np.float64) * spacing
    volume = abs(np.linalg.det(corners[faces]).sum()) / 6
    return corners, volume, mesh_surface_area(corners, faces)


def _diameter(points: NDArray[np.float64]) -> float:
    return max(cdist(points[n : n + 256], points[n:]).max() for n in range(0, len(points), 256))


@dataclass
class Shape(Extractor):
    """The region's size and form: 2-D for a slice, and 3-D for a whole scan as one sample.

    Lengths are in millimetres where the spacing is known, and otherwise in pixels. `area` and
    `volume` count pixels; the other sizes are measured on the marching-squares outline or the
    marching-cubes mesh. An axis is 4 standard deviations along a principal direction. `solidity`
    and `extent` are the shares of the convex hull and of the bounding box that the region fills.

        circularity = 4 pi area / perimeter^2      sphericity = (36 pi volume^2)^(1/3) / surface

    An empty region gives zeros.

    References
    ----------
    Zwanenburg et al. (2020). The Image Biomarker Standardization Initiative. Radiology 295(2).
    """

    def extract(self, scan: Scan) -> Features:
        spacing = scan.spacing[1:] if scan.spacing else (1.0, 1.0)
        rows = [shape_features(region, spacing) for region in scan.region]
        return {name: np.array([row[name] for row in rows]) for name in FEATURES_2D}

    def extract_volume(self, scan: Scan) -> Features:
        return shape_features(scan.region, scan.spacing or (1.0, 1.0, 1.0))
