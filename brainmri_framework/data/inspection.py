"""The one pass over a scan's files: decode, check, fingerprint and pack. It runs in workers."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from brainmri_framework.data.dataset import ScanRecord, ScanSource
from brainmri_framework.data.fingerprints import fingerprint
from brainmri_framework.data.geometry import Grid
from brainmri_framework.data.masks import PackedMask
from brainmri_framework.data.sources import (
    FileFault,
    Opened,
    Part,
    Settings,
    open_part,
    open_stored,
    scan_of,
)
from brainmri_framework.errors import InputError
from brainmri_framework.reading import check_size
from brainmri_framework.scan import Mask, Scan

Unit = Literal["slice", "scan"]


@dataclass(frozen=True)
class Job:
    """One scan to inspect."""

    parts: tuple[Part, ...]
    settings: Settings
    unit: Unit
    masks: Literal["needed", "optional", "unused"]
    mask_labels: tuple[float, ...] = ()


@dataclass(frozen=True, eq=False)
class Facts:
    """What a dataset keeps of a scan."""

    shape: tuple[int, ...]
    spacing: tuple[float, float, float] | None
    file_type: str
    intensity_extremes: tuple[float, float]
    fingerprints: NDArray[np.uint8]
    stored_grid: Grid
    mask: PackedMask | None = None
    box: PackedMask | None = None

    @classmethod
    def of(cls, scan: Scan, chosen: list[int], unit: Unit, stored_grid: Grid) -> Facts:
        """The fingerprint covers all channels, so that groups do not change with the choice."""
        used = [scan.pixels[index] for index in chosen]
        extremes = (min(float(one.min()) for one in used), max(float(one.max()) for one in used))
        prints = fingerprint(scan, unit)
        return cls(scan.shape, scan.spacing, scan.file_type, extremes, prints, stored_grid)

    def record(self, name: str, source: ScanSource, digest: str) -> ScanRecord:
        about = (self.shape, self.spacing, self.file_type, self.intensity_extremes)
        return ScanRecord(name, source, digest, *about, self.mask, self.box)


@dataclass(frozen=True, eq=False)
class Inspection:
    """The facts about the sound parts of a scan, and the faults of the others."""

    facts: Facts | None
    faults: dict[int, tuple[str, str]]
    """By the number of the part: the file and the cause."""
    notes: list[str]


def inspect(job: Job) -> Inspection:
    """Read a scan. Faults come back as values, so that all of a dataset's are listed at once."""
    opened: dict[int, Opened] = {}
    masks: dict[int, Mask | None] = {}
    faults: dict[int, tuple[str, str]] = {}
    notes: list[str] = []
    box = None
    for number, part in enumerate(job.parts):
        try:
            one = open_part(part, job.settings)
            if len(job.parts) > 1:
                _check_stackable(one, len(job.parts))
            masks[number] = _mask(part, one, job, notes)
            box = _box(part, one.grid)
            opened[number] = one
        except FileFault as fault:
            faults[number] = (fault.name, fault.cause)
    faults |= _odd_sizes(opened)
    sound = [number for number in opened if number not in faults]
    if not sound:
        return Inspection(None, faults, notes)
    held = job.settings.planes or job.settings.channels
    scan = scan_of([opened[number] for number in sound], job.settings, held)
    chosen = [held.index(name) for name in job.settings.channels]
    facts = Facts.of(scan, chosen, job.unit, opened[sound[0]].stored_grid)
    present = [mask for number in sound if (mask := masks[number]) is not None]
    packed = PackedMask.of(np.concatenate(present)) if len(present) == len(sound) else None
    return Inspection(replace(facts, mask=packed, box=box), faults, notes)


def _check_stackable(picture: Opened, slices: int) -> None:
    try:
        if not picture.grid.is_picture:
            raise InputError("it is a volume in a numbered series of slices.")
        check_size((slices, *picture.grid.shape[1:]))
    except InputError as error:
        remedy = "To read each file as a scan of its own, set data.layout to files."
        raise FileFault(picture.name, f"{error} {remedy}") from error


def _odd_sizes(opened: dict[int, Opened]) -> dict[int, tuple[str, str]]:
    sizes = Counter(one.grid.shape for one in opened.values())
    if len(sizes) < 2:
        return {}
    usual = Grid(sizes.most_common(1)[0][0])
    return {
        number: (
            one.name,
            f"it has {one.grid}, but the other slices of its series have {usual}. To read each "
            "file as a scan of its own, set data.layout to files.",
        )
        for number, one in opened.items()
        if one.grid.shape != usual.shape
    }


def _mask(part: Part, scan: Opened, job: Job, notes: list[str]) -> Mask | None:
    if job.masks == "unused":
        return None
    try:
        if part.mask is not None:
            mask = open_stored(part.mask, job.settings.plane, labels=True)
        elif scan.image.mask is not None:
            own = replace(scan.image, values=scan.image.mask, colour=False)
            mask = Opened.of(f"the mask in {scan.name}", own, job.settings.plane)
        else:
            # Only tumour-free scans get this far without a mask that is needed.
            return np.zeros(scan.grid.shape, dtype=bool) if job.masks == "needed" else None
        tumour = replace(mask, values=_tumour(mask, job.mask_labels, notes).view(np.uint8))
        return tumour.on_grid_of(scan, job.settings.align_to is not None, labels=True)[0] != 0
    except FileFault as fault:
        if job.masks == "needed":
            raise
        notes.append(f"A mask was not used. {fault}")
        return None


def _tumour(mask: Opened, labels: tuple[float, ...], notes: list[str]) -> Mask:
    values = mask.values[:3].max(axis=0, keepdims=True) if mask.image.colour else mask.values
    if len(values) > 1:
        raise FileFault(mask.name, f"the mask is 4-D, with {len(values)} volumes. Merge them.")
    if mask.image.lossy and values.max() > 127:
        # Compression leaves faint ripples around the region.
        values = (values > 127) * np.uint8(255)
    return tumour_in(values, labels, notes)


def tumour_in(values: NDArray[Any], labels: tuple[float, ...], notes: list[str]) -> Mask:
    """Where a mask has one of `labels`, or else is not zero. Floats are rounded first."""
    if any(label != round(label) for label in labels):
        return np.logical_or.reduce([np.isclose(values, label, atol=1e-3) for label in labels])
    if values.dtype.kind == "f":
        whole = np.floor(values + 0.5)
        if np.abs(values - whole).max() > 0.01:
            notes.append("Masks with fractions were rounded, so tumour starts at 0.5.")
        values = whole
    return np.isin(values, labels) if labels else values != 0


def _box(part: Part, grid: Grid) -> PackedMask | None:
    if part.box is None:
        return None
    x0, y0, x1, y1 = part.box
    if not (0 <= x0 < x1 <= grid.shape[2] and 0 <= y0 < y1 <= grid.shape[1]):
        raise FileFault(
            part.name,
            f"its box (x0, y0, x1, y1) = {part.box} is empty or not inside its {grid}. "
            "Give pixels from the top left corner, with x1 and y1 just past the box.",
        )
    box = np.zeros(grid.shape, dtype=bool)
    box[:, y0:y1, x0:x1] = True
    return PackedMask.of(box)
