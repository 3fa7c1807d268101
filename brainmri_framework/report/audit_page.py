"""The audit's page: its findings, with the pictures behind them."""

from __future__ import annotations

import base64
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from brainmri_framework.data.dataset import Dataset
from brainmri_framework.evaluation.shortcuts import METRICS
from brainmri_framework.report.audit_findings import Audit, findings, inventory, reassurances
from brainmri_framework.report.pages import write_page
from brainmri_framework.report.terminal import with_interval
from brainmri_framework.scan import Pixels

THUMBNAIL = 160
MOST_SETS = 40
MOST_IN_A_SET = 7
MOST_CLASSES = 12


class Tile(NamedTuple):
    name: str
    details: str
    picture: str
    """A data URL; empty for a table's row."""


@dataclass
class Gallery:
    """The first few sets of one kind, and how many there are."""

    title: str
    sets: list[tuple[str, list[Tile]]]
    total: int


class Tiles:
    """Draws a dataset's samples by name."""

    def __init__(self, dataset: Dataset, named: bool = False) -> None:
        self.dataset, self.named = dataset, named
        self.samples = dataset.samples.set_index("sample")
        # A repeated volume gives many sets from the same few scans.
        self.load = functools.lru_cache(3)(lambda scan: dataset.scans[scan].source.load())

    def __call__(self, names: Sequence[str], most: int = MOST_IN_A_SET) -> list[Tile]:
        """In a large set, one of each label and side is shown before a second of any."""
        rows = self.samples.loc[list(names)]
        turn = rows.groupby(["label", "side"]).cumcount().sort_values(kind="stable")
        return [self._tile(name) for name in turn.index[:most]]

    def _tile(self, name: str) -> Tile:
        row = self.samples.loc[name]
        patient = row["patient"] if row["patient"] not in name else ""
        details = [self.dataset.name if self.named else "", row["label"], row["side"], patient]
        picture = ""
        if row["scan"] >= 0:
            scan = self.load(row["scan"])
            index = row["slice"] if row["slice"] >= 0 else scan.shape[0] // 2
            channel = scan.channel_index()
            picture = _data_url(scan.source[channel, index], *scan.intensity_ranges[channel])
            details.append(f"{scan.shape[2]}\xd7{scan.shape[1]}")
        return Tile(name, " · ".join(filter(None, details)), picture)


def write_audit_report(audit: Audit, dataset: Dataset, other: Dataset | None, folder: Path) -> None:
    tiles = Tiles(dataset)
    galleries = [] if other is None else [_overlap(audit["overlap"], dataset, other)]
    write_page(
        "audit.html",
        folder / "report.html",
        title=dataset.name,
        kind="audit",
        audit=audit,
        findings=findings(audit),
        reassurances=reassurances(audit),
        inventory=inventory(audit),
        contact_sheet=_contact_sheet(dataset, tiles),
        galleries=[gallery for gallery in galleries + _copies(audit, tiles) if gallery.sets],
        metrics=METRICS,
        with_interval=with_interval,
    )


def _contact_sheet(dataset: Dataset, tiles: Tiles) -> Gallery:
    classes = list(dataset.samples.groupby("label")["sample"]) if dataset.scans else []
    sets = []
    for label, names in classes[:MOST_CLASSES]:
        spread = (np.arange(MOST_IN_A_SET) + 0.5) * len(names) / MOST_IN_A_SET
        shown = names.iloc[np.unique(spread.astype(int))].tolist()
        sets.append((f"{label or 'No label'}: {len(names):,} samples", tiles(shown)))
    return Gallery("Contact sheet", sets, len(classes))


def _copies(audit: Audit, tiles: Tiles) -> list[Gallery]:
    """Each set of copies stands once, under the worst that is true of it."""
    exact = set(map(tuple, audit["exact_duplicate_groups"]))
    kinds = {
        "Copies with conflicting labels": audit["label_conflicts"],
        "Copies across the given split": audit["split_crossings"],
        "Copies under different patients": audit["patient_conflicts"],
        "Near copies": [g for g in audit["duplicate_groups"] if tuple(g) not in exact],
        "Exact copies": audit["duplicate_groups"],
    }
    galleries = []
    seen: set[str] = set()
    for title, groups in kinds.items():
        new = [group for group in groups if group[0] not in seen]
        seen.update(group[0] for group in new)
        sets = [
            (f"{len(group):,} {'exact' if tuple(group) in exact else 'near'} copies", tiles(group))
            for group in new[:MOST_SETS]
        ]
        galleries.append(Gallery(title, sets, len(new)))
    return galleries


def _overlap(overlap: Audit, dataset: Dataset, other: Dataset) -> Gallery:
    ours, theirs, most = Tiles(dataset, named=True), Tiles(other, named=True), MOST_IN_A_SET // 2
    sets = []
    for group in overlap["groups"][:MOST_SETS]:
        here, there = group["samples"], group["other_samples"]
        caption = f"{len(here):,} here, {len(there):,} there"
        sets.append((caption, ours(here, most) + theirs(there, most)))
    return Gallery(f"Also in {other.name}", sets, len(overlap["groups"]))


def _data_url(pixels: Pixels, dark: float, bright: float) -> str:
    size = np.maximum(np.multiply(pixels.shape, THUMBNAIL) // max(pixels.shape), 1)
    small = cv2.resize(pixels, size[::-1].tolist(), interpolation=cv2.INTER_AREA)
    grey = np.interp(small, (dark, bright), (0, 255)).astype(np.uint8)
    encoded = cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, 80])[1]
    return "data:image/jpeg;base64," + base64.b64encode(encoded).decode()
