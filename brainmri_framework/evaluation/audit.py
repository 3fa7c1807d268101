"""What a dataset holds and where it leaks, found without any model."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from brainmri_framework.data.copies import Pairs, copies_between
from brainmri_framework.data.dataset import Dataset
from brainmri_framework.data.fingerprints import decode
from brainmri_framework.data.groups import connected, copy_pairs
from brainmri_framework.errors import InputError
from brainmri_framework.evaluation.summary import dataset_summary

Rows = NDArray[np.intp]


def describe_dataset(dataset: Dataset) -> dict[str, Any]:
    """Counts, copies and leaks, as plain data. It reads no file."""
    samples = dataset.samples
    names = samples["sample"].to_numpy()
    copy = connected(len(samples), copy_pairs(samples, dataset.fingerprints, dataset.table))
    exact = pd.DataFrame({"copy": copy, "digest": _digests(dataset)}).groupby(["copy", "digest"])
    identical = exact.ngroup().to_numpy()

    def named(numbers: Rows, wanted: Any = True) -> list[list[str]]:
        return [names[rows].tolist() for rows in _sets(numbers, wanted)]

    def mixed(column: str) -> NDArray[np.bool_]:
        known = samples[column].replace("", np.nan)
        return known.groupby(copy).transform("nunique").to_numpy() > 1

    patients = samples[samples["patient"] != ""]
    by_class = patients.groupby("label")["patient"].nunique()
    return {
        **dataset_summary(dataset),
        "patients_by_class": {name: int(by_class.get(name, 0)) for name in dataset.classes},
        "samples_by_patient": _tally(patients["patient"]),
        **_scan_counts(dataset),
        "unreadable": [{"file": name, "cause": cause} for name, cause in dataset.excluded],
        "duplicate_groups": named(copy),
        "exact_duplicate_groups": named(identical),
        "label_conflicts": named(copy, mixed("label")),
        "patient_conflicts": named(copy, mixed("patient")),
        "split_crossings": named(copy, mixed("side")),
        "given_split": _given_split(samples, copy, identical),
        "notes": list(dataset.notes),
    }


def overlap_between(dataset: Dataset, other: Dataset) -> dict[str, Any]:
    """The pictures and the patient IDs that two datasets share."""
    ours, theirs = dataset.fingerprints, other.fingerprints
    if ours is None or theirs is None:
        table = dataset if ours is None else other
        raise InputError(f"--against compares scans, but {table.name} is a table.")
    pairs: Pairs = np.concatenate(
        [copies_between(ours, theirs), copies_between(theirs, ours)[:, ::-1]]
    )
    count = len(ours)
    names = np.concatenate([dataset.samples["sample"], other.samples["sample"]])
    sets = _sets(connected(len(names), pairs + np.array([0, count])))
    matched = np.unique(pairs[:, 0])
    patients = set(dataset.samples["patient"]) & set(other.samples["patient"])
    return {
        "dataset": other.name,
        "samples": len(theirs),
        "excluded": len(other.excluded),
        "samples_with_copy": len(matched),
        "samples_with_exact_copy": int(np.isin(_digests(dataset)[matched], _digests(other)).sum()),
        "other_samples_with_copy": len(np.unique(pairs[:, 1])),
        "shared_patients": sorted(patients - {""}),
        "groups": [
            {
                "samples": names[rows[rows < count]].tolist(),
                "other_samples": names[rows[rows >= count]].tolist(),
            }
            for rows in sets
        ],
    }


def _digests(dataset: Dataset) -> NDArray[Any]:
    """Copies are exact where these are equal. A table's always are."""
    if dataset.fingerprints is None:
        return np.zeros(len(dataset.samples))
    return decode(dataset.fingerprints)["digest"]


def _sets(numbers: Rows, wanted: Any = True) -> list[Rows]:
    """The wanted rows under each number that several rows have."""
    rows = np.flatnonzero(wanted & (np.bincount(numbers)[numbers] > 1))
    rows = rows[np.argsort(numbers[rows], kind="stable")]
    return np.split(rows, np.flatnonzero(np.diff(numbers[rows])) + 1) if len(rows) else []


def _tally(values: Iterable[str]) -> dict[str, int]:
    return dict(Counter(values).most_common())


def _scan_counts(dataset: Dataset) -> dict[str, Any]:
    scans, prints = dataset.scans, dataset.fingerprints
    return {
        "scans": len(scans),
        "sizes": _tally(f"{scan.shape[2]} x {scan.shape[1]}" for scan in scans),
        "file_types": _tally(scan.file_type for scan in scans),
        "intensity_ranges": _tally("{:g} to {:g}".format(*s.intensity_extremes) for s in scans),
        "nearly_blank": 0 if prints is None else int((decode(prints)["has_head"] == 0).sum()),
    }


def _given_split(samples: pd.DataFrame, copy: Rows, identical: Rows) -> dict[str, Any] | None:
    train, test = ((samples["side"] == side).to_numpy() for side in ("train", "test"))
    if not (train.any() and test.any()):
        return None
    groups, patients = samples["group"].to_numpy(), samples["patient"]
    leaked = test & np.isin(copy, copy[train])
    return {
        "train": int(train.sum()),
        "test": int(test.sum()),
        "test_with_copy": int(leaked.sum()),
        "test_with_exact_copy": int(np.isin(identical[test], identical[train]).sum()),
        "test_with_copy_by_class": _tally(samples["label"][leaked]),
        "train_to_drop": int(np.isin(groups[train], groups[test]).sum()),
        "shared_patients": sorted((set(patients[train]) & set(patients[test])) - {""}),
    }
