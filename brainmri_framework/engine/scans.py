"""Takes one scan through the image steps. Workers run this, so it imports little."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from brainmri_framework.data.masks import PackedMask
from brainmri_framework.engine.steps import FeatureBlock, LiveStep, apply_step, extract_features
from brainmri_framework.errors import InputError
from brainmri_framework.runtime.cache import Cache, digest
from brainmri_framework.scan import Scan, resize_nearest

if TYPE_CHECKING:
    from brainmri_framework.data.dataset import ScanRecord


@dataclass(frozen=True, eq=False)
class Outline:
    """The region that the outline steps left, at the scan's own size."""

    mask: PackedMask
    tumor_scores: NDArray[np.float64] | None


def chain_key(record: ScanRecord, steps: Sequence[LiveStep], *more: object) -> str:
    """A key for what these steps make of this scan."""
    given = record.box or record.mask if any(step.uses_given_region for step in steps) else None
    return digest(record.digest, given and given.bits.hex(), [step.key for step in steps], more)


def scan_after(steps: Sequence[LiveStep], record: ScanRecord, cache: Cache | None = None) -> Scan:
    """Load a scan and apply steps. The cache keeps it as it is before the first that learns."""
    fixed = next((n for n, step in enumerate(steps) if step.learns), len(steps))
    if cache and fixed:
        key = chain_key(record, steps[:fixed], "scan")
        scan = cache.remember(key, lambda: scan_after(steps[:fixed], record))
        steps = steps[fixed:]
    else:
        scan = record.source.load()
    for step in steps:
        scan = apply_step(step, scan, record)
    return scan


@dataclass(frozen=True, eq=False)
class ScanJob:
    """Gives a scan's features and outline, from the cache where it has them."""

    image: tuple[LiveStep, ...]
    extractors: tuple[LiveStep, ...]
    outline: tuple[LiveStep, ...]
    whole_scan: bool
    cache: Cache

    def __call__(self, record: ScanRecord) -> tuple[FeatureBlock | None, Outline | None]:
        @functools.cache
        def scan() -> Scan:
            repeated = any(step.learns for step in self.image + self.extractors)
            return scan_after(self.image, record, self.cache if repeated else None)

        def features() -> FeatureBlock:
            self._check_slices(scan(), record)
            return FeatureBlock.side_by_side(
                [extract_features(e, scan(), record.name, self.whole_scan) for e in self.extractors]
            )

        def outline() -> Outline:
            if any(step.learns for step in self.outline):
                result = scan_after(self.image + self.outline, record, self.cache)
            else:
                result = functools.reduce(
                    lambda so_far, step: apply_step(step, so_far, record), self.outline, scan()
                )
            self._check_slices(result, record)
            mask = PackedMask.of(resize_nearest(result.region, record.shape))
            scores: Any = result.tumor_scores
            return Outline(mask, None if scores is None else resize_nearest(scores, mask.shape[:1]))

        ids = [step.id for step in self.extractors]
        features_key = chain_key(record, self.image + self.extractors, ids, self.whole_scan)
        outline_key = chain_key(record, self.image + self.outline, "outline", self.whole_scan)
        return (
            self.cache.remember(features_key, features) if self.extractors else None,
            self.cache.remember(outline_key, outline) if self.outline else None,
        )

    def _check_slices(self, scan: Scan, record: ScanRecord) -> None:
        if not self.whole_scan and scan.shape[0] != record.shape[0]:
            raise InputError(
                f"{record.name}: the steps turned {record.shape[0]} slices into {scan.shape[0]}, "
                "but each slice is a sample. Resample in the plane only, or set data.unit: scan."
            )
