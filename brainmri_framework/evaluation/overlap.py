"""Scores outlines against true masks, for each patient over the whole stack."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from brainmri_framework.data.dataset import Dataset
from brainmri_framework.engine.method import Prediction
from brainmri_framework.evaluation.bootstrap import Estimates, Weights
from brainmri_framework.scan import Mask

METRICS = ("dice", "iou", "hausdorff95", "false_alarm_rate")


def overlap_table(
    predictions: Sequence[Prediction], dataset: Dataset, distances: bool
) -> pd.DataFrame:
    """A row for each tested patient of each split. A scan without a patient stands alone.

    `dice`, `iou` and `hausdorff95` are NaN for a patient without tumour, and `false_alarm_rate`
    (0 or 1) for the others.
    """
    samples = dataset.samples[["scan", "slice", "patient", "group"]].to_numpy()
    known: dict[object, tuple[int, int, int, float]] = {}
    rows = []
    for split, prediction in enumerate(predictions):
        tested: dict[tuple[int, str, int], list[int]] = {}
        for scan, index, patient, group in samples[prediction.rows]:
            tested.setdefault((scan, patient, group), []).append(index)
        for (scan, patient, group), indices in tested.items():
            record, outline = dataset.scans[scan], prediction.outlines[scan]
            if record.mask is None:
                continue
            if (key := (scan, outline.bits)) not in known:
                kept = slice(None) if indices[0] < 0 else indices
                areas = [int(np.sum(np.array(m.areas)[kept])) for m in (outline, record.mask)]
                shared, distance = 0, np.nan
                if areas[1]:
                    found, truth = outline.unpack(), np.zeros(record.shape, dtype=bool)
                    truth[kept] = record.mask.unpack()[kept]
                    shared = int(np.count_nonzero(found & truth))
                    if distances:
                        distance = hausdorff95(found, truth, record.spacing or (1, 1, 1))
                known[key] = (areas[0], areas[1], shared, distance)
            rows.append((split, patient or record.name, group, *known[key]))
    names = ["split", "patient", "group", "outlined", "tumor", "shared", "hausdorff95"]
    totals = dict.fromkeys(names[3:6], "sum") | {"hausdorff95": "mean"}
    table = pd.DataFrame(rows, columns=names).groupby(names[:3], as_index=False).agg(totals)
    both, has_tumor = table["outlined"] + table["tumor"], table["tumor"] > 0
    return table.assign(
        dice=(2 * table["shared"] / both).where(has_tumor),
        iou=(table["shared"] / (both - table["shared"])).where(has_tumor),
        false_alarm_rate=(table["outlined"] > 0).astype(float).where(~has_tumor),
    )


def overlap_estimates(table: pd.DataFrame, weights: Weights) -> Estimates:
    """Each metric's mean over patients, after averaging each patient's repeats."""
    patients = table.groupby(["patient", "group"], as_index=False)[list(METRICS)].mean()
    drawn = weights[patients["group"].to_numpy()]
    found = {}
    for name in METRICS:
        values = patients[name].to_numpy()
        defined = np.isfinite(values)
        with np.errstate(invalid="ignore"):
            found[name] = values[defined] @ drawn[defined] / drawn[defined].sum(axis=0, dtype=float)
    return found


def hausdorff95(found: Mask, truth: Mask, spacing: Sequence[float]) -> float:
    """The larger of the two 95th percentiles of distance from one border to the other.

    An empty outline gets the scan's diagonal, so that finding nothing is never rewarded.
    """
    from scipy.spatial import KDTree

    if not found.any():
        return float(np.linalg.norm((np.array(found.shape) - 1) * spacing))
    first, second = _border(found) * spacing, _border(truth) * spacing
    return max(
        float(np.percentile(KDTree(to, leafsize=32, balanced_tree=False).query(start)[0], 95))
        for start, to in ((first, second), (second, first))
    )


def _border(mask: Mask) -> NDArray[np.intp]:
    """The places of the pixels that have a face on the outside. One slice has no top or bottom."""
    inner = mask.copy()
    for axis in np.flatnonzero(np.array(mask.shape) > 1):
        along, source = np.moveaxis(inner, axis, 0), np.moveaxis(mask, axis, 0)
        along[1:] &= source[:-1]
        along[:-1] &= source[1:]
        along[0] = along[-1] = False
    border = mask ^ inner if mask.size > 1 else mask
    return np.column_stack(np.unravel_index(np.flatnonzero(border), mask.shape))
