"""Joins the samples that must stay on one side of every split."""

from __future__ import annotations

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from brainmri_framework.data.copies import Pairs, find_copies
from brainmri_framework.data.fingerprints import decode
from brainmri_framework.errors import some


def group_samples(
    samples: pd.DataFrame, fingerprints: NDArray[np.uint8] | None, table: pd.DataFrame | None
) -> tuple[NDArray[np.intp], list[str]]:
    """Number the groups from 0, and say what the user should know about them.

    A group holds a patient's samples, the slices of a scan, and every copy of any of them.
    """
    samples = samples.reset_index(drop=True)
    patients, scans = samples["patient"], samples["scan"]
    copies = copy_pairs(samples, fingerprints, table)
    links = [_equal_pairs(patients[patients != ""]), _equal_pairs(scans[scans >= 0]), copies]
    groups = connected(len(samples), np.concatenate(links))
    return groups, _notes(samples, copies, "row" if table is not None else "picture")


def copy_pairs(
    samples: pd.DataFrame, fingerprints: NDArray[np.uint8] | None, table: pd.DataFrame | None
) -> Pairs:
    """Pairs of samples with the same content."""
    anonymous = (samples["patient"] == "").to_numpy()
    if fingerprints is not None:
        return _picture_pairs(fingerprints, samples["scan"].to_numpy(), anonymous)
    if table is None or table.empty:
        return np.empty((0, 2), dtype=np.intp)
    # Two known patients may well have the same few measurements.
    rows = table.reset_index(drop=True)[anonymous].dropna(how="all")
    return _equal_pairs(pd.util.hash_pandas_object(rows + 0.0, index=False))  # -0.0 + 0.0 is 0.0


def _picture_pairs(
    fingerprints: NDArray[np.uint8], scans: NDArray[np.intp], anonymous: NDArray[np.bool_]
) -> Pairs:
    codes, pairs = decode(fingerprints), find_copies(fingerprints)
    digests = codes["digest"]
    # Thin slices look like their neighbours without being copies.
    neighbours = np.equal(*scans[pairs].T) & np.not_equal(*digests[pairs].T)
    # A nearly blank picture ties no patients or stacks together, only its own exact copies.
    alone = anonymous & (np.bincount(scans)[scans] == 1)
    faint = pd.Series(digests)[alone & (digests > 0) & (codes["has_head"] == 0)]
    return np.concatenate([pairs[~neighbours], _equal_pairs(faint)])


def connected(count: int, pairs: Pairs) -> NDArray[np.intp]:
    """Number the sets of rows that chains of pairs connect, in the order of their first rows."""
    graph = coo_array((np.ones(len(pairs), dtype=bool), pairs.T), shape=(count, count))
    return pd.factorize(connected_components(graph, directed=False)[1])[0]


def _equal_pairs(values: pd.Series) -> Pairs:
    """Pair each row with the first one of the same value."""
    rows = values.index.to_numpy(dtype=np.intp)
    codes = pd.factorize(values)[0]
    first = rows[np.unique(codes, return_index=True)[1]][codes]
    return np.column_stack([first, rows])[first != rows]


def _notes(samples: pd.DataFrame, copies: Pairs, noun: str) -> list[str]:
    if not len(copies):
        return []
    repeats = len(samples) - len(np.unique(connected(len(samples), copies)))
    notes = [
        f"{repeats:,} of {len(samples):,} samples repeat another {noun}; "
        "copies stay on one side of every split."
    ]
    patients = samples["patient"].to_numpy()[copies]
    tied = {" and ".join(sorted(pair)) for pair in patients if all(pair) and pair[0] != pair[1]}
    if tied:
        notes.append(f"Patients who share a picture count as one: {some(sorted(tied), 3, '; ')}.")
    return notes
