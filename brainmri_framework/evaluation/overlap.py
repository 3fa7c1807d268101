"""Scores outlines against true masks, for each patient over the whole stack."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from brainmri_framework.data.dataset import Dataset
from brainmri_framework.data.masks import PackedMask
from brainmri_framework.engine.method import Prediction
from brainmri_framework.evaluation.bootstrap import Estimates, Weights
from brainmri_framework.scan import Mask

if TYPE_CHECKING:
    from scipy.spatial import KDTree

METRICS = ("dice", "iou", "hausdorff95", "false_alarm_rate")
POINTS_OF_AN_ANCHOR = 8

MapPairs = Callable[[Callable[["Pair"], "Overlap"], "list[Pair]"], Iterable["Overlap"]]


class Pair(NamedTuple):
    """A scan's outline and true mask, and which of its slices were tested."""

    outline: PackedMask
    truth: PackedMask
    slices: tuple[int, ...]
    spacing: tuple[float, float, float] | None
    """None if no distance is wanted."""


class Overlap(NamedTuple):
    outlined: int
    tumor: int
    shared: int
    hausdorff95: float


def overlap_of(pair: Pair) -> Overlap:
    kept = slice(None) if pair.slices[0] < 0 else list(pair.slices)
    outlined, tumor = (int(np.array(m.areas)[kept].sum()) for m in (pair.outline, pair.truth))
    if not tumor:
        return Overlap(outlined, 0, 0, np.nan)
    found, truth = pair.outline.unpack(), np.zeros(pair.truth.shape, dtype=bool)
    truth[kept] = pair.truth.unpack()[kept]
    distance = hausdorff95(found, truth, pair.spacing) if pair.spacing else np.nan
    return Overlap(outlined, tumor, int(np.count_nonzero(found & truth)), distance)


def overlap_table(
    predictions: Sequence[Prediction], dataset: Dataset, distances: bool, map_pairs: MapPairs = map
) -> pd.DataFrame:
    """A row for each tested patient of each split. A scan without a patient stands alone.

    `dice`, `iou` and `hausdorff95` are NaN for a patient without tumour, and `false_alarm_rate`
    (0 or 1) for the others.
    """
    samples = dataset.samples[["scan", "slice", "patient", "group"]].to_numpy()
    places, pairs = [], []
    for split, prediction in enumerate(predictions):
        tested: dict[tuple[int, str, int], list[int]] = {}
        for scan, index, patient, group in samples[prediction.rows]:
            tested.setdefault((scan, patient, group), []).append(index)
        for (scan, patient, group), indices in tested.items():
            if truth := (record := dataset.scans[scan]).mask:
                spacing = (record.spacing or (1, 1, 1)) if distances else None
                places.append((split, patient or record.name, group))
                pairs.append(Pair(prediction.outlines[scan], truth, tuple(indices), spacing))
    distinct = list(dict.fromkeys(pairs))  # Repeats often draw the same outline.
    known = dict(zip(distinct, map_pairs(overlap_of, distinct), strict=True))
    rows = [(*place, *known[pair]) for place, pair in zip(places, pairs, strict=True)]
    names = ["split", "patient", "group", *Overlap._fields]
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
    first, second = (
        KDTree(_border(mask) * spacing, leafsize=32, balanced_tree=False, compact_nodes=False)
        for mask in (found, truth)
    )
    return max(_distance95(first, second), _distance95(second, first))


def _distance95(start: KDTree, to: KDTree) -> float:
    """The exact percentile, though most points are only placed below or above it.

    A point's distance differs from that of a point nearby by at most the gap between the two.
    """
    points = start.data[start.indices]  # In the tree's order, neighbours are close.
    anchors, anchor = points[::POINTS_OF_AN_ANCHOR], np.arange(len(points)) // POINTS_OF_AN_ANCHOR
    distances = to.query(anchors)[0][anchor]
    gaps = np.linalg.norm(points - anchors[anchor], axis=1)
    least, most = distances - gaps, distances + gaps
    unsure = most >= np.percentile(least, 95, method="lower")
    unsure &= least <= np.percentile(most, 95, method="higher")
    distances[unsure] = to.query(points[unsure])[0]
    return float(np.percentile(distances, 95))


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
