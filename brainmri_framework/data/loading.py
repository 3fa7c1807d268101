"""Reads whatever `data.path` points at."""

from __future__ import annotations

import os
from pathlib import Path

import pandas as pd

from brainmri_framework.data.dataset import Dataset
from brainmri_framework.data.feature_tables import is_own_table, table_dataset
from brainmri_framework.data.files import Readers
from brainmri_framework.data.findings import Findings
from brainmri_framework.data.folders import list_folder
from brainmri_framework.data.manifest import file_columns, list_manifest
from brainmri_framework.data.options import DataOptions
from brainmri_framework.data.preparation import Preparation
from brainmri_framework.data.scans import scan_dataset
from brainmri_framework.data.tables import TABLE_SUFFIXES, find_column, read_table
from brainmri_framework.errors import InputError
from brainmri_framework.runtime.workers import Workers

MANIFESTS = ("manifest.csv", "manifest.tsv", "manifest.xlsx")


def read_dataset(
    options: DataOptions, workers: Workers, *, labelled: bool = True, stacked: bool | None = None
) -> Dataset:
    """Find, check and group the samples.

    With `labelled=False`, labels and masks are filled in where they exist but are not needed.
    Numbered pictures with no masks may be a patient's slices or unrelated; `stacked`, which a
    saved model knows, says which.
    """
    path = _located(options)
    findings = Findings()
    preparation = Preparation(options, findings, labelled)
    name = path.name
    if path.is_dir() and options.layout in (None, "manifest"):
        path = next((path / file for file in MANIFESTS if (path / file).is_file()), path)
    readers = Readers()
    if path.is_file() and path.suffix.lower() in TABLE_SUFFIXES and not readers.for_name(path.name):
        # With a workbook for each, `sheet` is the clinical table's.
        own_sheet = not (options.table or "").lower().endswith((".xlsx", ".xlsm"))
        table = read_table(path, options.sheet if own_sheet else None, findings.fault)
        if not _is_manifest(path, table, options, readers):
            return table_dataset(path, table, preparation)
        listing = list_manifest(path, table, options, workers, findings, labelled)
        name = path.parent.name if path.name in MANIFESTS else path.stem
    elif labelled and options.layout in ("manifest", "table"):
        raise InputError(f"data.layout is {options.layout}, but {path} is no table. Point at one.")
    else:
        listing = list_folder(path, preparation, workers, stacked)
    preparation.before_reading(listing, path if path.is_dir() else path.parent)
    return scan_dataset(name, listing, preparation, workers)


def _located(options: DataOptions) -> Path:
    if not options.path:
        raise InputError("no data was given. Pass --data PATH, or set data.path in the recipe.")
    # Links are kept, since a manifest's paths start from where the user sees it.
    path = Path(os.path.normpath(Path(options.path).expanduser().absolute()))
    if not os.path.exists(path):  # noqa: PTH110
        raise InputError(f"{options.path} does not exist. Check the path.")
    return path


def _is_manifest(path: Path, table: pd.DataFrame, options: DataOptions, readers: Readers) -> bool:
    if options.layout in ("manifest", "table"):
        return options.layout == "manifest"
    if is_own_table(table) or path.suffix.lower() == ".arff":
        return False
    if "path" in (options.columns or {}) or isinstance(options.channels, dict):
        return True
    return bool(find_column(table, ["path"]) or file_columns(table, path.parent, readers))
