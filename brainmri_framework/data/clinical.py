"""Joins a clinical table to the scans."""

from __future__ import annotations

import re
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from brainmri_framework.data.findings import Findings, count
from brainmri_framework.data.labels import FROM_MASKS
from brainmri_framework.data.listing import Listing
from brainmri_framework.data.naming import folded, spaced
from brainmri_framework.data.options import DataOptions
from brainmri_framework.data.tables import (
    LABEL_COLUMNS,
    PATIENT_COLUMNS,
    find_column,
    named_column,
    without_missing,
)
from brainmri_framework.errors import InputError, some

NO_ROW = "it has no row in"


def id_column(table: pd.DataFrame, path: Path, options: DataOptions) -> str:
    if options.id:
        return named_column(table, options.id, "id", path)
    if column := find_column(table, [*PATIENT_COLUMNS, "id", "brats id", "file", "filename"]):
        return column
    raise InputError(
        f"{path} has no column named for the patient. Name the one that matches the scans with "
        f"data.id. It has {some(list(table.columns))}."
    )


def join(
    listing: Listing,
    path: Path,
    table: pd.DataFrame,
    options: DataOptions,
    findings: Findings,
    labelled: bool,
) -> None:
    """Give each scan its row's columns and label. Unmatched IDs are listed from both sides."""
    rows, column = listing.rows, id_column(table, path, options)
    ids = without_missing(table[column])
    keys = ids.map(_key)
    if len(nameless := table.index[keys == ""]):
        findings.note(f"{path.name} has no {column} on line {some(list(nameless), 5)}.")
    distinct = table.assign(**{column: keys})[keys != ""].drop_duplicates()
    lines = {key: list(found) for key, found in distinct.groupby(column, sort=False).groups.items()}
    scheme, texts, matched = _best_match(rows, lines)
    line = matched.map(lambda key: lines[key][0] if key else -1)
    joined = table.apply(without_missing).reindex(line, fill_value="").set_axis(rows.index)
    used = set(matched)
    spare = [ids[found[0]] for key, found in lines.items() if key not in used]
    lacking = texts[matched == ""].unique().tolist()
    both_sides = (
        f"Scans with no row in {path.name}: {some(lacking) or 'none'}. "
        f"Rows with no scan: {some(spare) or 'none'}."
    )
    if {*map(_without_zeros, lacking)} & {*map(_without_zeros, spare)}:
        both_sides += " Some differ only in leading zeros: format the sheet's IDs as text."
    if not matched.any():
        raise InputError(
            f"no ID in the column {column} of {path} matches a scan. {both_sides} "
            "Choose the column with data.id, or take IDs from the paths with data.patient."
        )
    if lacking:
        findings.advice.append(both_sides)
    if spare:
        findings.note(f"{path.name} has {count(len(spare), 'row')} with no scan: {some(spare, 5)}.")
    if labelled or options.table:  # A BIDS set's own table need not cover new scans.
        listing.blame(matched == "", f"{NO_ROW} {path.name}, for the ID " + texts + ".")
    twice = matched.map(lambda key: some(lines[key]) if key and len(lines[key]) > 1 else "")
    listing.blame(twice != "", f"{path.name} has different rows for it, on lines " + twice + ".")

    patient = find_column(table, [options.patient] if options.patient else [])
    if not patient and (scheme != "patient" or (texts.map(_key) != matched).any()):
        # `TCGA_CS_4941` in the table makes one patient of the folders `TCGA_CS_4941_<date>`.
        volumes = "part" in rows and any(
            i.header.volume for i in rows["part"].iloc[0].images.values()
        )
        patient = column if scheme != "name" or volumes else None
        patient = (
            find_column(table, PATIENT_COLUMNS) if scheme == "name" and not patient else patient
        )
    if patient:
        known = (joined[patient] != "") & ~(
            (scheme == "folder") & (rows["patient"] != rows["folder"])
        )
        rows["patient"] = rows["patient"].mask(known, joined[patient])
    label = _label_column(listing, path, table, options, labelled)
    if label:
        rows["label"] = joined[label]
        if labelled:
            cause = f"its {label} is empty in {path.name}, line " + line.astype(str) + "."
            listing.blame(joined[label] == "", cause)
    listing.reserved += filter(None, [column, patient, label, find_column(table, PATIENT_COLUMNS)])
    for name in joined.columns:
        if name in listing.columns and name not in listing.reserved:
            findings.note(f"The column {name} is taken from {path.name}.")
    listing.columns = listing.columns.assign(**dict(joined.items()))


def _label_column(
    listing: Listing, path: Path, table: pd.DataFrame, options: DataOptions, labelled: bool
) -> str | None:
    if options.label in (None, FROM_MASKS):
        unlabelled = options.label is None and not (listing.rows["label"] != "").any()
        return find_column(table, LABEL_COLUMNS) if unlabelled else None
    assert options.label is not None
    if not labelled or find_column(listing.columns, [options.label]):
        return find_column(table, [options.label])
    return named_column(table, options.label, "label", path)


def _best_match(rows: pd.DataFrame, known: Collection[str]) -> tuple[str, pd.Series, pd.Series]:
    """Match by patient, folder or file name: one way for the whole dataset, whichever fits most.

    Returns the way, each scan's text, and the key that it matched or empty text.
    """
    tries = []
    for scheme in ("patient", "folder", "name"):
        texts = rows[scheme]
        # In a patient's folder, the slice `7.png` is not the patient 7.
        if scheme == "name" and (rows["stack"] != "").any():
            continue
        found = {text: _matching_key(text, known, scheme == "name") for text in texts.unique()}
        if (texts != "").any():
            tries.append((scheme, texts, texts.map(found)))
    return max(tries, key=lambda one: (one[2] != "").sum())


def _matching_key(text: str, known: Collection[str], is_path: bool) -> str:
    """The ID that is the text, or else its longest beginning that ends before a separator."""
    for whole in map(_key, [text, text.rpartition("/")[2]] if is_path else [text]):
        ends = [len(whole), *(m.start() for m in reversed(list(re.finditer(r"[_ .]", whole))))]
        if key := next((whole[:end] for end in ends if whole[:end] in known), ""):
            return key
    return ""


def _key(text: str) -> str:
    """IDs match in any case, with - or _, and with or without the `sub-` of BIDS."""
    return folded(text).replace("\\", "/").replace("-", "_").removeprefix("sub_")


def _without_zeros(text: str) -> str:
    return re.sub(r"(?<!\d)0+(?=\d)", "", spaced(text))
