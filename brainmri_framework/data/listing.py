"""What a layout found, before any pixel is read."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from brainmri_framework.data.findings import Findings

TEXT_FIELDS = ("name", "patient", "label", "side", "folder", "stack", "fault")


@dataclass
class Listing:
    """A row for each picture, volume or table row."""

    layout: str
    rows: pd.DataFrame
    """`TEXT_FIELDS`, empty where unknown, and `part`. `folder` is the patient's folder. Rows that
    share a `stack` are the slices of one scan. A `fault` counts only if its row is selected."""
    columns: pd.DataFrame
    """The manifest's and the clinical table's columns, with the same index."""
    reserved: list[str] = field(default_factory=list)
    """The columns that hold labels, IDs or paths."""
    channels: tuple[str, ...] = ()
    """The channels that have files of their own."""

    @classmethod
    def of(
        cls,
        layout: str,
        rows: Sequence[Mapping[str, Any]] | Mapping[str, Any],
        columns: pd.DataFrame | None = None,
    ) -> Listing:
        frame = pd.DataFrame(rows)
        for name in TEXT_FIELDS:
            frame[name] = frame[name].fillna("").astype(str) if name in frame else ""
        return cls(layout, frame, pd.DataFrame(index=frame.index) if columns is None else columns)

    def keep(self, chosen: pd.Series) -> None:
        self.rows, self.columns = self.rows[chosen], self.columns[chosen]

    def blame(self, faulty: pd.Series, cause: str | pd.Series) -> None:
        """Record a fault for some rows. A row keeps its first."""
        self.rows["fault"] = self.rows["fault"].mask(faulty & (self.rows["fault"] == ""), cause)

    def drop_faulty(self, findings: Findings) -> None:
        faulty = self.rows[self.rows["fault"] != ""]
        for name, cause in zip(faulty["name"], faulty["fault"], strict=True):
            findings.fault(name, cause)
        self.keep(self.rows["fault"] == "")
