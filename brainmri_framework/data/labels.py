"""Labels and patients: which columns hold them, one spelling for each, and merged classes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from brainmri_framework.data import naming
from brainmri_framework.data.findings import Findings
from brainmri_framework.data.listing import Listing
from brainmri_framework.data.options import DataOptions
from brainmri_framework.data.tables import (
    LABEL_COLUMNS,
    PATIENT_COLUMNS,
    find_column,
    named_column,
    without_missing,
)
from brainmri_framework.errors import InputError, some, unknown

FROM_MASKS = "mask"
NORMAL, ABNORMAL = "normal", "abnormal"
_WHOLE = re.compile(r"^(-?\d+)\.0*$")
_TUMOUR_FREE = re.compile(r"no|none|normal|healthy|controls?|(no|non|not) ?tumou?r(ous|s)?")
_NEGATIVE = re.compile(r"n|false|neg(ative)?|benign|low( grade)?|lgg")
_POSITIVE = re.compile(r"y|yes|true|pos(itive)?|abnormal|tumou?r|malignant|high( grade)?|hgg|gbm")


def described_by_columns(
    listing: Listing, path: Path, options: DataOptions, labelled: bool
) -> None:
    """Take labels, patients and sides from a manifest's or a table's own columns."""
    table, rows, mapped = listing.columns, listing.rows, options.columns or {}
    free = table.drop(columns=listing.reserved)
    usual = find_column(free, LABEL_COLUMNS)
    label = table.attrs.get("label") or usual
    if wanted := options.label or mapped.get("label"):
        label = find_column(free, [wanted])
        if not label and labelled and not options.table and wanted != FROM_MASKS:
            named_column(free, wanted, "label", path)
    patient = find_column(free, [options.patient] if options.patient else [])
    if "patient" in mapped:
        patient = patient or named_column(table, mapped["patient"], "columns.patient", path)
    own_patient = find_column(free, PATIENT_COLUMNS)
    side = find_column(free, ["side", "split", "set", "subset", "partition"])
    if "side" in mapped:
        side = named_column(table, mapped["side"], "columns.side", path)
    if label:
        rows["label"] = without_missing(table[label])
    if column := patient or own_patient:
        given = without_missing(table[column])
        rows["patient"] = given.mask(given == "", rows["patient"])
    if side:
        rows["side"] = table[side].map({n: naming.side_named(n) for n in table[side].unique()})
    listing.reserved += filter(None, [label, usual, patient, own_patient])
    if side and (rows["side"] != "").any():
        listing.reserved.append(side)


def patients_from_pattern(listing: Listing, options: DataOptions, labelled: bool) -> None:
    """Apply `data.patient` as a regular expression to each relative path."""
    text, rows = options.patient or "", listing.rows
    if not re.search(r"[\\(\[.*+?^]", text):
        if labelled:
            raise InputError(
                f"{options.path}: data.patient: {unknown('column', text, listing.columns)} "
                r"A pattern on the path is a regular expression, such as '(P\d+)_'."
            )
        return
    try:
        pattern = re.compile(text)
    except re.error as error:
        raise InputError(f"data.patient: '{text}' is no regular expression: {error}.") from error
    group = "patient" if "patient" in pattern.groupindex else min(pattern.groups, 1)
    found = rows["name"].map(lambda name: ((match := pattern.search(name)) and match[group]) or "")
    rows["patient"] = found.mask(found == "", rows["patient"])
    if labelled:
        listing.blame(found == "", f"data.patient '{text}' does not fit its path.")


def label_key(text: str) -> str:
    """Equal for the spellings of one class: `Yes`, `yes ` and `yes.`, or `2` and `2.0`."""
    return _WHOLE.sub(r"\1", naming.folded(text).removesuffix("."))


def one_spelling(values: pd.Series, *, numbers: bool) -> pd.Series:
    """Give each value the commonest of its spellings; in a tie, the shortest in lower case."""
    key = label_key if numbers else naming.folded
    counts = Counter(values.tolist())
    rising = sorted(counts, key=lambda value: (counts[value], -len(value), value))
    chosen = {key(value): " ".join(value.split()) for value in rising}
    if numbers:
        chosen = {name: _WHOLE.sub(r"\1", spelling) for name, spelling in chosen.items()}
    return values.map({value: chosen[key(value)] for value in counts}).astype(str)


def tidied(table: pd.DataFrame) -> pd.DataFrame:
    """Columns with missing values empty and one spelling for each value, such as a site."""
    tidy = {name: one_spelling(without_missing(table[name]), numbers=True) for name in table}
    return table.assign(**tidy)


def merged(
    labels: pd.Series, options: DataOptions, findings: Findings, labelled: bool
) -> pd.Series:
    """Apply `data.classes`. A label that it does not list stays a class of its own."""
    if not options.classes or not (labels != "").any():
        return labels
    into: dict[str, str] = {}
    for name, members in options.classes.items():
        for member in members:
            if into.setdefault(label_key(member), name) != name:
                raise InputError(f"data.classes lists '{member}' under two classes. Keep one.")
    into = {label_key(name): name for name in options.classes} | into
    found = sorted(set(labels) - {""})
    unlisted = [label for label in found if label_key(label) not in into]
    if labelled and unlisted == found:
        raise InputError(f"data.classes lists none of the labels of {options.path}: {some(found)}.")
    if labelled and unlisted:
        findings.note(f"data.classes does not list {some(unlisted)}; each stays a class.")
    return labels.map({label: into.get(label_key(label), label) for label in [*found, ""]})


def normal_and_positive(
    classes: Sequence[str], normal: str | None, positive: str | None, strict: bool
) -> tuple[str | None, str | None]:
    """The tumour-free class and the positive one, as given or as their names tell."""

    def given(name: str | None, key: str) -> str | None:
        found = next((c for c in classes if name and label_key(c) == label_key(name)), None)
        if name and not found and strict:
            raise InputError(f"data.{key}: {unknown('class', name, classes)}")
        return found

    def named(pattern: re.Pattern[str]) -> str | None:
        found = [name for name in classes if pattern.fullmatch(naming.spaced(name))]
        return found[0] if len(found) == 1 else None

    normal = given(normal, "normal") or named(_TUMOUR_FREE)
    positive = given(positive, "positive")
    if positive is None and len(classes) == 2:
        numbered = all(map(str.isdecimal, classes))
        negative = normal or (min(classes, key=int) if numbered else named(_NEGATIVE))
        positive = next(c for c in classes if c != negative) if negative else named(_POSITIVE)
    return normal, positive
