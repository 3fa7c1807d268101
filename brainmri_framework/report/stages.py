"""One scan after each image step, for the report and for `brainmri preview`."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from brainmri_framework.data.dataset import Dataset, ScanRecord
from brainmri_framework.engine.steps import LiveStep, apply_step
from brainmri_framework.report.pictures import Picture, grey_slice, with_outlines, with_tissues
from brainmri_framework.scan import Scan


@dataclass(frozen=True, eq=False)
class Panel:
    picture: Picture
    title: str
    detail: str


def typical_scan(dataset: Dataset) -> ScanRecord:
    """The scan with the median tumour or, with no masks, the first that is not called normal."""
    sizes = sorted((max(s.mask.areas), n) for n, s in enumerate(dataset.scans) if s.mask)
    if with_tumor := [number for area, number in sizes if area]:
        return dataset.scans[with_tumor[len(with_tumor) // 2]]
    samples = dataset.samples
    return dataset.scans[samples["scan"].iloc[np.argmax(samples["label"] != dataset.normal)]]


def step_panels(
    record: ScanRecord,
    image: Sequence[LiveStep],
    outline: Sequence[LiveStep],
    size: int,
    index: int | None = None,
) -> tuple[int, list[Panel]]:
    """The slice's number, by default a telling one, and its picture after each step."""
    steps, source = [*image, *outline], record.source.load()
    stages: Iterable[Scan] = itertools.accumulate(
        steps, lambda scan, step: apply_step(step, scan, record), initial=source
    )
    if index is None and record.mask and any(record.mask.areas):
        index = int(np.argmax(record.mask.areas))
    elif index is None:
        stages = list(stages)
        index = _telling_slice(source, stages[-1], outlined=bool(outline))
    panels, before = [], source
    for number, scan in enumerate(stages):
        own = _same_slice(index, source, scan)
        step = steps[number - 1] if number else None
        channel = scan.channel_index(getattr(step and step.component, "channel", None))
        picture, region = grey_slice(scan, own, size, channel), scan.region[own]
        if scan.tissues is not None and _has_new_tissues(before, scan):
            picture = with_tissues(picture, scan.tissues[own], int(scan.tissues.max()))
        picture = with_outlines(picture, None if region.all() else region)
        if step is None:
            panels.append(Panel(picture, "As read", scan.channels[channel]))
        else:
            section = "image" if number <= len(image) else "outline"
            panels.append(Panel(picture, f"{number}. {step.id}", f"{section}: {step.kind}"))
        before = scan
    if record.mask:
        found = before.region[_same_slice(index, source, before)] if outline else None
        picture = with_outlines(panels[0].picture, found, record.mask.unpack()[index])
        panels.append(Panel(picture, "True mask", "in blue"))
    return index, panels


def _has_new_tissues(before: Scan, after: Scan) -> bool:
    old, new = before.tissues, after.tissues
    assert new is not None
    return old is None or (old.shape == new.shape and not np.array_equal(old, new))


def _same_slice(index: int, source: Scan, scan: Scan) -> int:
    """Where a slice of `source` lies in a scan that may have been resampled."""
    return int((index + 0.5) * scan.shape[0] / source.shape[0])


def _telling_slice(source: Scan, last: Scan, outlined: bool) -> int:
    """Of the slices that show much of the head, that with the largest outline or the most head."""
    pixels = source.pixels[source.channel_index()]
    head = np.count_nonzero(pixels > pixels.mean(), axis=(1, 2))
    if not outlined:
        return int(head.argmax())
    own = [_same_slice(index, source, last) for index in range(len(head))]
    areas = np.count_nonzero(last.region, axis=(1, 2))[own] * (head >= head.max() * 0.7)
    return int(areas.argmax() if areas.any() else head.argmax())
