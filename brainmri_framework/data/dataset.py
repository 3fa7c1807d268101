"""A dataset as the engine sees it, whatever its layout on disk."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from brainmri_framework.data.masks import PackedMask
from brainmri_framework.scan import Mask, Scan

if TYPE_CHECKING:
    import pandas as pd


class ScanSource(Protocol):
    """Where a scan's pixels are. It is small and picklable, since it travels to workers."""

    def load(self) -> Scan:
        """Read the chosen channels, and no mask."""

    def write_outline(self, outline: Mask, folder: Path) -> None:
        """Write a mask of the scan's shape under `folder`, named and laid out like the input."""


@dataclass(frozen=True, eq=False)
class ScanRecord:
    """One scan, with what was learned about it on reading. It holds no pixels."""

    name: str
    source: ScanSource
    digest: str
    """Covers all that decides what `source.load()` returns: bytes, options and readers' code."""
    shape: tuple[int, ...]
    spacing: tuple[float, float, float] | None
    file_type: str
    intensity_extremes: tuple[float, float]
    mask: PackedMask | None = None
    """The true tumour mask."""
    box: PackedMask | None = None
    """The manifest's box. `given_region` takes this, or else the mask."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """Labelled samples in groups, and the scans or table rows behind them."""

    name: str
    samples: pd.DataFrame
    """A row for each sample, numbered from 0. Text, empty where unknown: `sample`, `patient`,
    `label`, `side` (`train` or `test` in a given split). Integers: `group`, `scan` (an index into
    `scans`; -1 in a table) and `slice` (-1 where the sample is a whole scan or a table's row)."""
    columns: pd.DataFrame
    """The manifest's or table's other columns, as text, row for row. Never the label or an ID."""
    scans: list[ScanRecord]
    digest: str
    """Covers the content, the samples, their labels, masks, columns and groups."""
    unit: Literal["slice", "scan", "row"] = "slice"
    channels: tuple[str, ...] = ()
    stacked: bool = False
    """Whether scans are volumes or numbered series, and not single pictures."""
    table: pd.DataFrame | None = None
    """The numbers of a table dataset, row for row; NaN where one is missing."""
    fingerprints: NDArray[np.uint8] | None = None
    """A row for each sample, from which copies in another dataset are found."""
    reserved_columns: tuple[str, ...] = ()
    """The names of the label and ID columns, which no step may read."""
    normal: str | None = None
    positive: str | None = None
    excluded: list[tuple[str, str]] = field(default_factory=list)
    """What `on_error: skip` left out, and why."""
    notes: list[str] = field(default_factory=list)
    """Sentences that the user should read beside the score."""
    layout: str = ""
    """How the data was found to be arranged, as `data.layout` names it."""

    @property
    def classes(self) -> list[str]:
        return sorted(set(self.samples["label"]) - {""})

    @property
    def patients(self) -> int | None:
        """How many patients there are, or None where they are unknown."""
        return len(set(self.samples["patient"]) - {""}) or None

    @property
    def groups(self) -> int:
        return int(self.samples["group"].nunique())
