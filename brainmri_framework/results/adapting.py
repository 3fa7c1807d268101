"""Presents new scans to a model under its own channel names and on its own intensity scale."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from brainmri_framework.data.dataset import Dataset, ScanRecord, ScanSource
from brainmri_framework.errors import some
from brainmri_framework.runtime.cache import digest
from brainmri_framework.scan import Mask, Range, Scan

OTHER_SCALE = 3
"""A range that is this many times wider or narrower than any in training is another scale."""


class Scale(BaseModel):
    """The intensity ranges of the training scans."""

    typical: Range
    narrowest: float
    widest: float

    @classmethod
    def of(cls, scans: list[ScanRecord]) -> Scale:
        ranges = np.array([_range_of(scan) for scan in scans] or [(0, 1)])
        spans, (low, high) = np.diff(ranges), np.median(ranges, axis=0)
        return cls(typical=(low, high), narrowest=spans.min(), widest=spans.max())

    def fits(self, scan: ScanRecord) -> bool:
        low, high = _range_of(scan)
        return (
            low == high or self.narrowest / OTHER_SCALE <= high - low <= self.widest * OTHER_SCALE
        )


def _range_of(scan: ScanRecord) -> Range:
    """A dark 8-bit picture still has the 8-bit scale; floats from 0 to 1 do not."""
    low, high = scan.intensity_extremes
    is_eight_bit = 0 <= low <= high <= 255 and high != 1 and low % 1 == high % 1 == 0
    return (0, 255) if is_eight_bit else (low, high)


@dataclass(frozen=True)
class _Adapted:
    source: ScanSource
    channels: tuple[str, ...]
    onto: Range | None

    def load(self) -> Scan:
        scan = replace(self.source.load(), channels=self.channels)
        if self.onto is None:
            return scan
        low, high = np.array(scan.intensity_ranges).T[..., None, None, None]
        pixels = (scan.pixels - low) / (high - low) * (self.onto[1] - self.onto[0]) + self.onto[0]
        ranges = (self.onto,) * len(self.channels)
        return replace(scan, pixels=pixels, source=pixels, intensity_ranges=ranges)

    def write_outline(self, outline: Mask, folder: Path) -> None:
        self.source.write_outline(outline, folder)


def adapted(dataset: Dataset, channels: tuple[str, ...], scale: Scale) -> Dataset:
    """The dataset as the model should see it, with a note for each kind of change."""
    scans, notes = [], list(dataset.notes)
    fitting = [scale.fits(scan) for scan in dataset.scans]
    for scan, fits in zip(dataset.scans, fitting, strict=True):
        onto = None if fits else scale.typical
        if onto or channels != dataset.channels:
            source = _Adapted(scan.source, channels, onto)
            scan = replace(scan, source=source, digest=digest(scan.digest, channels, onto))
        scans.append(scan)
    if channels != dataset.channels:
        notes.append(f"The model's {some(channels)} was read from {some(dataset.channels)}.")
    if rescaled := fitting.count(False):
        low, high = scale.typical
        notes.append(
            f"{rescaled} of {len(scans)} scans have another intensity scale than the training "
            f"scans, and were stretched to theirs, {low:g} to {high:g}."
        )
    return replace(dataset, scans=scans, notes=notes)
