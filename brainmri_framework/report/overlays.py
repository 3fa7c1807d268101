"""The pictures that `predict` writes: each outline over its slice."""

from __future__ import annotations

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from brainmri_framework.data.dataset import Dataset
from brainmri_framework.data.masks import PackedMask
from brainmri_framework.report.pictures import as_png, grey_slice, with_outlines

SMALLEST_SIDE = 256


def write_overlays(
    outlines: Mapping[int, PackedMask], dataset: Dataset, folder: Path, threads: int
) -> None:
    """Write `SAMPLE.png` for every outlined slice, or else for the scan's middle one."""
    names: dict[int, dict[int, str]] = {}
    for sample, scan, index in dataset.samples[["sample", "scan", "slice"]].to_numpy():
        slices = range(dataset.scans[scan].shape[0])
        own = {index: sample} if index >= 0 else {n: f"{sample}#{n}" for n in slices}
        names.setdefault(scan, {}).update(own)

    def write(number: int) -> None:
        scan, mask = dataset.scans[number].source.load(), outlines[number].unpack()
        sampled = list(names[number])
        size = max(SMALLEST_SIDE, *scan.shape[1:])
        for index in np.flatnonzero(outlines[number].areas).tolist() or [
            sampled[len(sampled) // 2]
        ]:
            # A manifest may point above its own folder, and a picture must stay inside this one.
            parts = f"{names[number][index]}.png".replace("../", "__/").split("/")
            path = folder.joinpath(*parts)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(as_png(with_outlines(grey_slice(scan, index, size), mask[index])))

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(write, outlines))
