"""Gathers the scans' results into one table of features, and one set of outlines."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from brainmri_framework.engine.learning import Rows
from brainmri_framework.engine.pipeline import Pipeline, column_named
from brainmri_framework.engine.scans import Outline, ScanJob
from brainmri_framework.engine.steps import FeatureBlock, LiveStep, feature_block
from brainmri_framework.errors import InputError, some
from brainmri_framework.runtime.cache import Cache

if TYPE_CHECKING:
    import pandas as pd

    from brainmri_framework.data.dataset import Dataset, ScanRecord

MapScans = Callable[[ScanJob, "list[ScanRecord]"], Any]


@dataclass(frozen=True, eq=False)
class Measured:
    """The features of some samples, in their order, and the outline of each of their scans."""

    features: FeatureBlock | None = None
    outlines: dict[int, Outline] = field(default_factory=dict)


def scans_of(dataset: Dataset, rows: Rows) -> list[int]:
    return np.unique(dataset.samples["scan"].to_numpy()[rows]).tolist()


def measure(
    pipeline: Pipeline, dataset: Dataset, rows: Rows, cache: Cache, map_scans: MapScans = map
) -> Measured:
    """Run the image steps, which must need no more fitting, on the scans of these samples."""
    if dataset.table is not None:
        layout = tuple((str(name), 0) for name in dataset.table.columns)
        return Measured(FeatureBlock(layout, dataset.table.to_numpy(dtype=float)[rows]))
    if not (pipeline.extractors or pipeline.outline):
        return Measured()
    indices = scans_of(dataset, rows)
    job = pipeline.scan_job(dataset, cache)
    blocks, outlines = zip(*map_scans(job, [dataset.scans[i] for i in indices]), strict=True)
    return Measured(
        _stacked(blocks, indices, dataset, rows) if pipeline.extractors else None,
        dict(zip(indices, outlines, strict=True)) if pipeline.outline else {},
    )


def _stacked(
    blocks: Sequence[FeatureBlock], indices: list[int], dataset: Dataset, rows: Rows
) -> FeatureBlock:
    for index, block in zip(indices, blocks, strict=True):
        if block.layout != blocks[0].layout:
            differing = sorted(set(block.names) ^ set(blocks[0].names))
            raise InputError(
                f"{dataset.scans[index].name} and {dataset.scans[indices[0]].name} give different "
                f"features ({some(differing, 3) or 'in another order'}). If their sizes differ, "
                "put `resize` in the recipe's `image`."
            )
    by_scan = dict(zip(indices, blocks, strict=True))
    places = dataset.samples[["scan", "slice"]].to_numpy()[rows].tolist()
    values = np.array([by_scan[scan].values[max(index, 0)] for scan, index in places])
    return FeatureBlock(blocks[0].layout, values)


def fit_columns(steps: Sequence[LiveStep], dataset: Dataset, rows: Rows) -> tuple[LiveStep, ...]:
    """Fitted copies of the extractors of columns."""
    fitted = tuple(replace(s, component=copy.deepcopy(s.component), fitted=True) for s in steps)
    for step in fitted:
        with step.blamed("the training rows"):
            step.component.fit(_columns_for(step, dataset, rows))
    return fitted


def with_columns(
    features: FeatureBlock | None, steps: Sequence[LiveStep], dataset: Dataset, rows: Rows
) -> FeatureBlock:
    """The features, with those of the fitted extractors of columns beside them."""
    blocks = [] if features is None else [features]
    for step in steps:
        with step.blamed("the table's rows"):
            found = step.component.transform(_columns_for(step, dataset, rows))
            blocks.append(feature_block(step, found, len(rows)))
    return FeatureBlock.side_by_side(blocks)


def _columns_for(step: LiveStep, dataset: Dataset, rows: Rows) -> pd.DataFrame:
    names = list(step.component.names)
    own = dataset.columns[[column_named(dataset, name) for name in names]]
    return own.iloc[rows].set_axis(names, axis="columns").reset_index(drop=True)
