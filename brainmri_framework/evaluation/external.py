"""Reads a `predictions.csv` that was made elsewhere on a study's splits."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd

from brainmri_framework.contracts import Split
from brainmri_framework.data.dataset import Dataset
from brainmri_framework.engine.estimators import Labels, Matrix
from brainmri_framework.engine.method import Prediction
from brainmri_framework.errors import InputError, some, unknown
from brainmri_framework.evaluation.splits import required_columns, rows_named


def read_external(path: Path, dataset: Dataset, splits: list[Split]) -> list[Prediction]:
    """The predictions of each split, which must cover exactly its test side."""
    table = required_columns(path, ["sample", "split", "predicted"])
    names = dataset.samples["sample"]
    rows = rows_named(table["sample"], names, path)
    labels = _classes(table["predicted"], dataset, path)
    if "truth" in table:
        wrong = _classes(table["truth"], dataset, path) != dataset.samples["label"].to_numpy()[rows]
        if wrong.any():
            raise InputError(
                f"{path}, line {table.index[wrong][0]}: `truth` differs from the dataset's label."
            )
    scores = _scores(table, labels, dataset.classes, path)
    numbers = pd.to_numeric(table["split"], errors="coerce")
    if len(strange := table["split"][~numbers.isin(range(len(splits)))]):
        raise InputError(
            f"{path}, line {strange.index[0]}: the splits are numbered 0 to {len(splits) - 1}, as "
            f"in splits.csv, but this is '{strange.iloc[0]}'."
        )
    predictions = []
    for number, split in enumerate(splits):
        own = np.flatnonzero(numbers == number)
        own = own[np.argsort(rows[own])]
        if not np.array_equal(rows[own], split.test):
            faults = {
                "not on its test side": np.setdiff1d(rows[own], split.test),
                "missing": np.setdiff1d(split.test, rows[own]),
                "listed twice": rows[own][1:][np.diff(rows[own]) == 0],
            }
            said = [f"{k}: {some(names.iloc[v].tolist(), 3)}" for k, v in faults.items() if len(v)]
            raise InputError(
                f"{path} does not match split {number} of the study ({'; '.join(said)}). "
                "Predict each split's test side from the study's splits.csv."
            )
        predictions.append(Prediction(split.test, labels[own], scores[own]))
    return predictions


def _classes(column: pd.Series, dataset: Dataset, path: Path) -> Labels:
    labels = column.str.casefold().map({name.casefold(): name for name in dataset.classes})
    if len(strange := column[labels.isna()]):
        cause = unknown("class", strange.iloc[0], dataset.classes)
        raise InputError(f"{path}, line {strange.index[0]}: {cause}")
    return labels.to_numpy().astype(str)


def _scores(table: pd.DataFrame, labels: Labels, classes: list[str], path: Path) -> Matrix:
    spelt = {name.casefold(): name for name in table}
    columns = [spelt.get(f"score_{name}".casefold()) for name in classes]
    if not any(columns):
        return (labels[:, None] == np.array(classes)).astype(float)
    if not all(columns):
        raise InputError(f"{path}: give all or none of {some([f'score_{c}' for c in classes])}.")
    scores = table[columns].apply(pd.to_numeric, errors="coerce").to_numpy(dtype=float)
    if len(lines := table.index[~np.isfinite(scores).all(axis=1)]):
        raise InputError(f"{path}, line {lines[0]}: a score is not a number.")
    return scores
