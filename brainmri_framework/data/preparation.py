"""Takes any layout's listing to the rows that are used, each with its patient and label."""

from __future__ import annotations

from pathlib import Path

import pandas as pd

from brainmri_framework.data import clinical, labels, selection
from brainmri_framework.data.findings import Findings, count
from brainmri_framework.data.listing import Listing
from brainmri_framework.data.options import DataOptions
from brainmri_framework.data.tables import find_column, read_table
from brainmri_framework.errors import InputError, some


class Preparation:
    """Joins the clinical table and applies `patient`, `where`, `exclude` and `classes`."""

    def __init__(self, options: DataOptions, findings: Findings, labelled: bool) -> None:
        self.options, self.findings, self.labelled = options, findings, labelled
        self.later: dict[str, list[str]] = {}
        """The conditions that only the masks can answer."""
        self.exclusions = selection.Exclusions(options.exclude or ())
        self.left_out = 0

    def before_reading(self, listing: Listing, folder: Path) -> None:
        options = self.options
        path = self._table_path(listing, folder)
        table = None if path is None else read_table(path, options.sheet)
        wanted = None if options.label == labels.FROM_MASKS else options.label
        tables = [listing.columns, *([] if table is None else [table])]
        if options.patient and not any(find_column(one, [options.patient]) for one in tables):
            labels.patients_from_pattern(listing, options, self.labelled)
        if path is not None and table is not None:
            clinical.join(listing, path, table, options, self.findings, self.labelled)
        elif self.labelled and wanted and not find_column(listing.columns, [wanted]):
            raise InputError(
                f"data.label names the column '{wanted}', but {options.path} has no table. "
                "Give one in data.table."
            )
        rows = listing.rows
        rows["patient"] = labels.one_spelling(rows["patient"], numbers=False)
        rows["label"] = labels.one_spelling(rows["label"], numbers=True)
        # Beside a test side, a validation side is for training; alone, it is the test side.
        validation = "train" if (rows["side"] == "test").any() else "test"
        rows["side"] = rows["side"].replace("validation", validation)
        classes = sorted(set(rows["label"]) - {""})
        normal, _ = labels.normal_and_positive(classes, options.normal, None, strict=False)
        rows["tumour_free"] = rows["label"] == normal
        if options.label == labels.FROM_MASKS and listing.layout != "table":
            rows["label"] = ""
        self._select(listing)
        listing.rows["label"] = labels.merged(
            listing.rows["label"], options, self.findings, self.labelled
        )
        if self.labelled:
            self._require(listing, "label", "Give it one, or list it in data.exclude.")
            self._require(listing, "patient", "It could be anyone's, and so leak. Give it one.")

    def after_reading(self, samples: pd.DataFrame) -> pd.Series:
        """Which samples stay, now that slices have names and masks are known."""
        excluded = self.exclusions.among(samples[["sample"]])
        kept = ~excluded & selection.passing(samples, self.later, self.options.path)
        self.left_out += int((~kept).sum())
        if self.left_out:
            self.findings.note(
                f"data.where and data.exclude left out {self.left_out:,} scans or samples."
            )
        if unused := sorted(self.exclusions.unused):
            self.findings.note(
                f"No sample fits {count(len(unused), 'pattern')} of data.exclude: {some(unused)}."
            )
        self.findings.settle(self.options, int(kept.sum()))
        return kept

    def _table_path(self, listing: Listing, folder: Path) -> Path | None:
        if self.options.table:
            given = Path(self.options.table.replace("\\", "/")).expanduser()
            return folder / given if (folder / given).is_file() else given
        participants = folder / "participants.tsv"
        return participants if listing.layout == "bids" and participants.is_file() else None

    def _select(self, listing: Listing) -> None:
        rows, options = listing.rows, self.options
        excluded = self.exclusions.among(rows[["name", "patient", "folder"]])
        from_masks = [selection.HAS_TUMOR] if "part" in rows else []
        from_masks += [] if (rows["label"] != "").any() else ["label"]
        where = dict(options.where or {})
        self.later = {name: where.pop(name) for name in from_masks if name in where}
        if "label" in where and options.classes:
            where["label"] = [m for v in where["label"] for m in [v, *options.classes.get(v, [])]]
        own = {n: rows[n] for n in ("patient", "label", "side") if n not in listing.columns}
        passed = selection.passing(listing.columns.assign(**own), where, options.path)
        # A scan with no row has no values to judge it by, and that stays a fault.
        kept = ~excluded & (passed | rows["fault"].str.startswith(clinical.NO_ROW))
        self.left_out += int((~kept).sum())
        listing.keep(kept)

    def _require(self, listing: Listing, field: str, remedy: str) -> None:
        """Blame the rows that lack what the others have."""
        rows = listing.rows
        if (rows[field] != "").any():
            line = "line " + rows["line"].astype(str) + ": " if "line" in rows else ""
            listing.blame(rows[field] == "", line + f"it has no {field}. {remedy}")
