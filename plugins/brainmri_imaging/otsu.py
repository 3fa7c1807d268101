"""Otsu's thresholds."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from brainmri_framework import Scan, Segmenter
from brainmri_imaging.partition import intensity_classes
from brainmri_imaging.tissues import Keep, TissueCount, label_scan


@dataclass
class Otsu(Segmenter):
    """Split the region at the thresholds that give the greatest variance between classes.

    Every distinct value is tried, on any intensity scale.

    Parameters
    ----------
    classes
        How many classes to make.
    keep
        The classes that become the region: `foreground` (all but the darkest), `brightest`,
        `darkest`, `all`, or a list of numbers from 1, the darkest.
    dimensions
        2 finds thresholds for each slice; 3 finds one set for the whole stack.
    channel
        The channel to threshold. By default `flair`, or else the first.

    References
    ----------
    Otsu, "A threshold selection method from gray-level histograms", IEEE Trans. SMC 9(1), 1979.
    """

    classes: TissueCount = 2
    keep: Keep = "brightest"
    dimensions: Literal[2, 3] = 2
    channel: str | None = None

    @property
    def needs_stack(self) -> bool:
        return self.dimensions == 3

    def apply(self, scan: Scan) -> Scan:
        pixels = scan.pixels[scan.channel_index(self.channel)]
        return label_scan(
            scan,
            lambda part: intensity_classes(pixels[part], scan.region[part], self.classes),
            self.keep,
            by_slice=self.dimensions == 2,
        )
