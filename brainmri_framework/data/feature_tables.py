"""A table of numbers as a dataset: each row is a sample."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np
import pandas as pd

from brainmri_framework.data.assembly import assemble
from brainmri_framework.data.dataset import Dataset
from brainmri_framework.data.labels import described_by_columns, tidied
from brainmri_framework.data.listing import Listing
from brainmri_framework.data.naming import spaced
from brainmri_framework.data.numbers import NUMBER
from brainmri_framework.data.preparation import Preparation
from brainmri_framework.data.tables import find_column, without_missing
from brainmri_framework.errors import InputError, some

OWN_COLUMNS = ["sample", "patient", "label", "group"]
"""What `brainmri features` writes before the features."""
_ID_NAME = re.compile(
    r"(.* )?(id|uid|mrn)|index|idx|row( number)?|n[or]|number|sample|fold|split|unnamed.*|level 0|"
)
# These make a column one of numbers, so that it is refused and not passed over as text.
_ALMOST_NUMBER = r"[-+]?inf(?:inity)?|\([\d.,]+\)|[\d.,]+-|[-+]?[\d.,]+ ?%"


def is_own_table(table: pd.DataFrame) -> bool:
    return set(OWN_COLUMNS) <= {spaced(name) for name in table.columns}


def table_dataset(path: Path, table: pd.DataFrame, preparation: Preparation) -> Dataset:
    """Numeric columns become the features, other than labels, IDs and row numbers."""
    options, findings, labelled = preparation.options, preparation.findings, preparation.labelled
    names = [f"{path.name}#{number}" for number in range(len(table))]
    own = [find_column(table, [name]) for name in OWN_COLUMNS] if is_own_table(table) else []
    if own and table[own[0]].is_unique and (table[own[0]] != "").all():
        names = table[own[0]].tolist()
    rows = {"name": names, "line": table.index}
    listing = Listing.of("table", rows, table.reset_index(drop=True))
    described_by_columns(listing, path, options, labelled)
    ids = [
        name
        for name in table.columns
        if not own and name not in listing.reserved and _is_id(table[name])
    ]
    repeating = find_column(table, ["id"])
    if repeating and not table[repeating].is_unique and not (listing.rows["patient"] != "").any():
        listing.rows["patient"] = without_missing(listing.columns[repeating])
    listing.reserved += filter(None, [*own, *ids])
    candidates = [name for name in table.columns if name not in listing.reserved]
    preparation.before_reading(listing, path.parent)
    if labelled and not (listing.rows["label"] != "").any():
        raise InputError(
            f"{path} has no labels in a column named label or class. Name the column to predict "
            f"with data.label. It has {some(list(table.columns))}."
        )
    candidates = [name for name in candidates if name not in listing.reserved]
    numbers = pd.DataFrame(
        {name: found for name in candidates if (found := _numbers(listing, name)) is not None},
        index=listing.rows.index,
    )
    if numbers.columns.empty:
        raise InputError(
            f"{path} has no column of numbers to learn from, and none of paths to scans. It has "
            f"{some(list(table.columns))}. If it is a manifest, set data.columns: {{path: NAME}}."
        )
    if ids:
        findings.note(f"Not used as features, since they name or number the rows: {some(ids)}.")
    if text := [name for name in candidates if name not in numbers]:
        findings.note(f"Not used as features, since they hold no numbers: {some(text)}.")
    listing.drop_faulty(findings)
    samples = listing.rows.rename(columns={"name": "sample"}).assign(scan=-1, slice=-1)
    kept = samples.index[preparation.after_reading(samples)]
    columns, features = listing.columns.drop(columns=listing.reserved).loc[kept], list(numbers)
    written = columns[features].mask(numbers.loc[kept].isna(), "")
    draft = Dataset(
        name=path.stem,
        samples=samples.loc[kept],
        columns=pd.concat([tidied(columns.drop(columns=features)), written], axis=1),
        scans=[],
        digest="",
        unit="row",
        table=numbers.loc[kept],
        reserved_columns=tuple(dict.fromkeys(listing.reserved)),
        normal=options.normal,
        positive=options.positive,
        excluded=findings.faults,
        notes=findings.notes,
        layout="table",
    )
    groups = listing.columns.loc[kept, own[3]].replace("", None) if own else None
    return assemble(draft, labelled=labelled, given_groups=groups)


def _is_id(column: pd.Series) -> bool:
    """Whether a column is named as an ID, counts the rows, or holds codes such as 007."""
    name = str(column.name)
    # `glcm.id` is the inverse difference, and no ID has decimals.
    if column.str.contains(r"\.\d*[1-9]").any():
        return False
    if _ID_NAME.fullmatch(spaced(re.sub(r"(?<=[a-z])(?=I[dD]$)", " ", name))):
        return True
    if len(column) < 10 or not column.str.fullmatch(r"\d{1,15}").all() or not column.is_unique:
        return False
    values = column.astype(np.int64)
    return bool(values.max() - values.min() == len(values) - 1 or column.str.match(r"0\d").any())


def _numbers(listing: Listing, name: str) -> pd.Series | None:
    """A column's numbers, or None if it is text. Stray text among numbers is a row's fault."""
    cells = without_missing(listing.columns[name])
    numeric = cells.str.fullmatch(NUMBER)
    others = ~numeric & (cells != "")
    almost = cells[others].str.fullmatch(_ALMOST_NUMBER, case=False)
    if numeric.sum() + almost.sum() <= others.sum() // 2:
        return None
    values = cells.where(numeric, "nan").astype(float)
    if (faulty := others | np.isinf(values)).any():
        place = "line " + listing.rows["line"].astype(str) + ": '" + cells
        cause = f"' in the column {name} is no plain, finite number. Correct it, or leave it empty."
        listing.blame(faulty, place + cause)
    return values
