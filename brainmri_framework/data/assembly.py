"""The last step for every kind of input: group the samples and make the `Dataset`."""

from __future__ import annotations

import hashlib
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from brainmri_framework.data.dataset import Dataset, ScanRecord
from brainmri_framework.data.groups import group_samples
from brainmri_framework.data.labels import ABNORMAL, NORMAL, normal_and_positive
from brainmri_framework.data.masks import PackedMask
from brainmri_framework.runtime.cache import digest

SAMPLE_COLUMNS = ["sample", "patient", "label", "side", "group", "scan", "slice"]
UNKNOWN_PATIENTS = (
    "Patients are unknown, so one patient's samples may be on both sides of a split and the "
    "scores may be too high. data.patient can name them."
)


def assemble(
    draft: Dataset,
    *,
    labelled: bool = True,
    given_groups: pd.Series | None = None,
) -> Dataset:
    """Complete a dataset whose samples have no groups yet."""
    samples = draft.samples.reset_index(drop=True)
    table = None if draft.table is None else draft.table.reset_index(drop=True)
    if given_groups is None:
        groups, notes = group_samples(samples, draft.fingerprints, table)
    else:
        # They were found from the pictures, and join rows just as a shared scan does.
        groups, notes = group_samples(
            samples.assign(scan=pd.factorize(given_groups)[0]), None, None
        )
    if labelled and not (samples["patient"] != "").any():
        notes = [UNKNOWN_PATIENTS, *notes]
    classes = sorted(set(samples["label"]) - {""})
    normal, positive = normal_and_positive(classes, draft.normal, draft.positive, labelled)
    if draft.normal is None and _mostly_tumours(samples[samples["label"] == normal]):
        normal = None  # Its `no` answers another question, such as whether a gene is mutated.
    samples = samples.assign(group=groups)[SAMPLE_COLUMNS]
    columns = draft.columns.reset_index(drop=True)
    content = digest(
        [(scan.digest, _bits(scan.mask), _bits(scan.box)) for scan in draft.scans],
        [_hashed(frame) for frame in (samples, columns, table)],
        normal,
        positive,
    )
    return replace(
        draft,
        samples=samples,
        columns=columns,
        table=table,
        digest=content,
        normal=normal,
        positive=positive,
        notes=[*notes, *draft.notes],
    )


def samples_of(scans: list[ScanRecord], names: list[list[str]], unit: str) -> pd.DataFrame:
    """A row for each sample, with `has_tumor` where the scan has a mask.

    `names` holds each scan's parts; a sample's `part` counts them through the whole dataset.
    """
    rows: list[tuple[Any, ...]] = []
    part = 0
    for number, (scan, parts) in enumerate(zip(scans, names, strict=True)):
        areas = scan.mask.areas if scan.mask else None
        if unit == "scan":
            rows.append((scan.name, number, -1, part, _has_tumor(areas and sum(areas))))
        else:
            for index in range(scan.shape[0]):
                own = len(parts) == scan.shape[0]
                name = parts[index] if own else f"{scan.name}#{index}"
                tumour = _has_tumor(areas and areas[index])
                rows.append((name, number, index, part + index * own, tumour))
        part += len(parts)
    return pd.DataFrame(rows, columns=["sample", "scan", "slice", "part", "has_tumor"])


def labels_from_masks(samples: pd.DataFrame) -> pd.Series:
    return samples["has_tumor"].map({"true": ABNORMAL, "false": NORMAL, "": ""})


def _has_tumor(area: Any) -> str:
    return "" if area is None else str(area > 0).lower()


def _mostly_tumours(samples: pd.DataFrame) -> bool:
    """Whether the masks show tumour in most of these samples' scans."""
    if "has_tumor" not in samples or samples.empty:
        return False
    return bool((samples["has_tumor"] == "true").groupby(samples["scan"]).any().mean() > 0.5)


def _bits(mask: PackedMask | None) -> str | None:
    return hashlib.sha256(mask.bits).hexdigest() if mask else None


def _hashed(frame: pd.DataFrame | None) -> tuple[list[str], str] | None:
    if frame is None or frame.empty:
        return None
    rows = np.asarray(pd.util.hash_pandas_object(frame, index=False))
    return list(frame.columns), hashlib.sha256(rows.tobytes()).hexdigest()
