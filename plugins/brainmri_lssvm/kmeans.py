"""K-means: the tissues whose pixels lie nearest, in squared error, to their means.

minimise  sum over pixels p of  || x(p) - mean[tissue(p)] ||^2
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from brainmri_framework import Mask, Pixels, Scan, Segmenter
from brainmri_imaging.partition import intensity_classes
from brainmri_imaging.tissues import Channels, Keep, TissueCount, Tissues, chosen_pixels, label_scan
from brainmri_lssvm.lloyd import lloyd


def kmeans(pixels: Pixels, region: Mask, clusters: int, seed: int | None = 0) -> Tissues:
    """Label the region of (channels, ...) pixels, from 1 up by the first channel's brightness."""
    if len(pixels) == 1:
        return intensity_classes(pixels[0], region, clusters)
    tissues = np.zeros(region.shape, dtype=np.uint8)
    if region.any():
        points = pixels.reshape(len(pixels), -1).compress(region.ravel(), axis=1)
        labels, centres = lloyd(points, clusters, seed)
        used = np.unique(labels)
        ranks = np.zeros(clusters, dtype=np.uint8)
        ranks[used[np.lexsort(centres[used].T[::-1])]] = np.arange(1, len(used) + 1)
        tissues[region] = ranks[labels]
    return tissues


@dataclass
class KMeans(Segmenter):
    """Cluster the region's pixels into tissues, numbered from the darkest.

    On one channel the result is the exact optimum, on any intensity scale; past 262,144
    distinct values, that many evenly ranked thresholds are tried. Several channels are
    clustered by Lloyd's algorithm.

    Parameters
    ----------
    clusters
        How many tissues: by default grey matter, white matter, fluid and abnormal tissue.
    keep
        The tissues that become the region: `foreground` (all but the darkest), `brightest`,
        `darkest`, `all`, or a list of numbers from 1, the darkest.
    dimensions
        2 clusters each slice on its own; 3 clusters the whole stack.
    channels
        The channels to cluster together, or `all`. Each counts in shares of its intensity range,
        and the first says which tissue is brighter. By default `flair`, or else the first.
    seed
        For the starts of Lloyd's algorithm.

    References
    ----------
    Wang and Song, "Ckmeans.1d.dp: optimal k-means clustering in one dimension", R Journal, 2011.
    Lloyd, "Least squares quantization in PCM", IEEE Trans. Information Theory 28(2), 1982.
    """

    clusters: TissueCount = 4
    keep: Keep = "foreground"
    dimensions: Literal[2, 3] = 2
    channels: Channels = None
    seed: int | None = None

    @property
    def needs_stack(self) -> bool:
        return self.dimensions == 3

    def apply(self, scan: Scan) -> Scan:
        pixels = chosen_pixels(scan, self.channels)
        return label_scan(
            scan,
            lambda part: self._label(pixels[:, part], scan.region[part], scan),
            self.keep,
            by_slice=self.dimensions == 2,
        )

    def _label(self, pixels: Pixels, region: Mask, scan: Scan) -> Tissues:
        return kmeans(pixels, region, self.clusters, self.seed or 0)
