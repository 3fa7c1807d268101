"""The guard that every split passes, inner ones too."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from brainmri_framework.components import build
from brainmri_framework.contracts import Samples, Split
from brainmri_framework.errors import InputError, LeakError, PluginError, some

MOST_SPLITS = 100_000


def checked_splits(resampler: Any, samples: Samples) -> list[Split]:
    """Run a resampler or scikit-learn splitter, and refuse a group on both sides of a split."""
    name = type(resampler).__name__
    is_splitter = hasattr(resampler, "get_n_splits")
    splits: list[Split] = []
    for given in _over_groups(resampler, samples) if is_splitter else resampler.split(samples):
        if len(splits) == MOST_SPLITS:
            raise InputError(f"resampler {name} gives over {MOST_SPLITS:,} splits; ask for fewer.")
        split = Split(*given)
        where = f"resampler {name}, split {len(splits)}"
        train, test = (_rows(side, len(samples.groups), where) for side in split[:2])
        shared = test[np.isin(samples.groups[test], samples.groups[train])]
        if len(shared):
            raise LeakError(
                f"{where}: one patient or duplicate is on both the training and the test side "
                f"({_names(samples, shared)}). Each of `samples.groups` must stay whole."
            )
        splits.append(split._replace(train=train, test=test))
    if not splits:
        raise PluginError(f"resampler {name} gave no splits.")
    return splits


def inner_splits(labels: ArrayLike, groups: ArrayLike | None, folds: int, seed: int) -> list[Split]:
    """Stratified folds of a training side that keep groups whole; fewer if groups are few."""
    labels = np.asarray(labels)
    numbers = np.unique(np.arange(len(labels)) if groups is None else groups, return_inverse=True)
    if len(numbers[0]) < 2:
        raise InputError("an inner split needs at least 2 patients on the training side.")
    resampler = build({"sklearn.kfold": {"folds": min(folds, len(numbers[0]))}}, seed=seed)
    return checked_splits(resampler, Samples(labels, numbers[1]))


def _over_groups(splitter: Any, samples: Samples) -> Iterator[Split]:
    """Let a scikit-learn splitter deal out whole groups, each under its commonest label."""
    names, group = np.unique(samples.groups, return_inverse=True)
    classes, label = np.unique(samples.labels, return_inverse=True)
    counts = np.zeros((len(names), len(classes)), dtype=int)
    np.add.at(counts, (group, label), 1)
    own_groups = [np.arange(len(names))] if "Group" in type(splitter).__name__ else []
    try:
        for sides in splitter.split(counts, counts.argmax(axis=1), *own_groups):
            train, test = (np.flatnonzero(np.isin(group, side)) for side in sides)
            yield Split(train, test)
    except ValueError as error:
        raise InputError(f"cannot split {len(names)} patients or groups: {error}") from error


def _rows(side: ArrayLike, count: int, where: str) -> Any:
    rows = np.asarray(side)
    if rows.size == 0:
        raise InputError(f"{where}: one side is empty. Use fewer folds, or more patients.")
    if rows.ndim != 1 or rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= count:
        raise PluginError(f"{where}: each side must be row numbers from 0 to {count - 1}.")
    return np.unique(rows).astype(np.intp)


def _names(samples: Samples, rows: Any) -> str:
    if samples.columns is None:
        return "groups " + some(np.unique(samples.groups[rows]).tolist(), 3)
    shown = samples.columns.iloc[rows]
    return some(shown["patient"].where(shown["patient"] != "", shown["sample"]).unique(), 3)
