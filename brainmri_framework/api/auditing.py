"""Audits a dataset."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from brainmri_framework.api.session import Data, Machine, OnRead, open_data, with_data
from brainmri_framework.data.dataset import Dataset
from brainmri_framework.data.options import DataOptions
from brainmri_framework.errors import InputError, some
from brainmri_framework.evaluation.audit import describe_dataset, overlap_between
from brainmri_framework.evaluation.shortcuts import measure_shortcuts
from brainmri_framework.recipe.changes import Changes, changed
from brainmri_framework.recipe.settings import validated
from brainmri_framework.report.audit_page import write_audit_report
from brainmri_framework.results.files import write_json
from brainmri_framework.results.folder import check_destination, new_folder
from brainmri_framework.runtime.workers import Workers

FORMAT = 1


def audit(
    data: Data,
    out: str | Path | None = None,
    *,
    against: Data | None = None,
    columns: Sequence[str] = (),
    shortcuts: bool = True,
    changes: Changes | None = None,
    channels: Sequence[str] | None = None,
    overwrite: bool = False,
    on_read: OnRead | None = None,
    **machine: Unpack[Machine],
) -> dict[str, Any]:
    """Find a dataset's duplicates, leaks and shortcuts, and return the content of `audit.json`.

    `changes` sets dotted `data` keys. `against` is read with the same `unit` and `plane`, and
    otherwise by default; pass a loaded dataset to read it another way.
    """
    options = _options(with_data(changes, data, channels))
    if out is not None:
        paths = [given for given in (data, against) if not isinstance(given, Dataset)]
        check_destination(Path(out), overwrite, paths)
    with Workers(**machine) as workers:
        dataset, other = _read(data, options, workers, on_read), None
        found = {"format": FORMAT, **describe_dataset(dataset), "shortcuts": {}, "overlap": None}
        if against is not None:
            cut = {"data.unit": options.unit, "data.plane": options.plane}
            other = _read(against, _options(with_data(cut, against)), workers, on_read)
            found["overlap"] = overlap_between(dataset, other)
        if shortcuts:
            found["shortcuts"], notes = measure_shortcuts(dataset, workers, columns)
            found["notes"] += notes
    if out is not None:
        with new_folder(Path(out), overwrite) as draft:
            write_json(found, draft / "audit.json")
            write_audit_report(found, dataset, other, draft)
    return found


def _options(changes: Changes) -> DataOptions:
    if foreign := [key for key in changes if key.split(".")[0] != "data"]:
        raise InputError(f"audit sets only `data` keys, such as data.label; not {some(foreign)}.")
    document = changed({"data": {"on_error": "skip"}}, changes)
    return validated(DataOptions, document.get("data") or {}, "data key")


def _read(data: Data, options: DataOptions, workers: Workers, on_read: OnRead | None) -> Dataset:
    """Scans without labels can still be searched for copies."""
    try:
        return open_data(data, options, workers, on_read)
    except InputError as error:
        if options.model_fields_set - {"path", "on_error", "unit", "plane", "channels"}:
            raise
        try:
            dataset = open_data(data, options, workers, on_read, labelled=False)
        except InputError:
            raise error from None
        note = f"It was read as unlabelled data, since `brainmri run` would stop: {error}"
        return replace(dataset, notes=[note, *dataset.notes])
