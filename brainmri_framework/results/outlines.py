"""Writes outlines at their inputs' size, and measures them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from brainmri_framework.data.dataset import Dataset
from brainmri_framework.data.masks import PackedMask
from brainmri_framework.engine.method import Prediction


def first_outlines(predictions: Sequence[Prediction]) -> dict[int, PackedMask]:
    """Each scan's outline from the first split that tested it."""
    return {scan: mask for one in reversed(predictions) for scan, mask in one.outlines.items()}


def write_outlines(
    outlines: Mapping[int, PackedMask], dataset: Dataset, folder: Path, threads: int
) -> None:
    def write(scan: int) -> None:
        dataset.scans[scan].source.write_outline(outlines[scan].unpack(), folder)

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(write, outlines))


def tumor_sizes(outlines: Mapping[int, PackedMask], dataset: Dataset) -> pd.DataFrame:
    """Each sample's outlined pixels; with known spacing also its area or, for a scan, volume."""
    rows = []
    for scan, index in dataset.samples[["scan", "slice"]].to_numpy():
        areas, spacing = outlines[scan].areas, dataset.scans[scan].spacing
        pixels = sum(areas) if index < 0 else areas[index]
        row: dict[str, float] = {"area_pixels": pixels}
        if spacing and index < 0:
            row["volume_mm3"] = pixels * float(np.prod(spacing))
        elif spacing:
            row["area_mm2"] = pixels * spacing[1] * spacing[2]
        rows.append(row)
    return pd.DataFrame(rows)
