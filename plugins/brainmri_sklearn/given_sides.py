"""Splits whose test side the data names: a column's value, or the set's own test folder."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from brainmri_framework import InputError, Resampler, Samples, Split, some, unknown


@dataclass
class LeaveOneOut(Resampler):
    """Tests on each value of a column in turn, such as each site, and scores each on its own.

    A patient who also has samples under another value is dropped from that split's training side.

    Parameters
    ----------
    column
        A column of the manifest or clinical table.
    """

    example_parameters: ClassVar = {"column": "site"}

    column: str

    def split(self, samples: Samples) -> Iterator[Split]:
        values = _column(samples, self.column)
        if (missing := values == "").any():
            raise InputError(
                f"leave_one_out: the column '{self.column}' is empty for "
                f"{some(_column(samples, 'sample')[missing].tolist(), 5)}. "
                "Fill it in, or leave those samples out with data.exclude."
            )
        names = np.unique(values).tolist()
        if len(names) < 2:
            raise InputError(
                f"leave_one_out: the column '{self.column}' is '{names[0]}' for every sample, so "
                "nothing is left to train on. Choose a column with at least 2 values."
            )
        for name in names:
            split = _apart(samples, values != name, values == name, f"{self.column} {name}")
            yield split._replace(name=name)


@dataclass
class GivenSplit(Resampler):
    """The set's own split, such as its Training and Testing folders.

    The test side stays whole. Training samples that share a patient or a picture with it are
    dropped, and counted.
    """

    def split(self, samples: Samples) -> Iterator[Split]:
        sides = _column(samples, "side")
        train, test = sides == "train", sides == "test"
        if not (train.any() and test.any()):
            raise InputError(
                "given_split needs data with a training and a test side, such as Training and "
                f"Testing folders, but {train.sum():,} samples are for training and "
                f"{test.sum():,} for testing. Use kfold or holdout for this data."
            )
        split = _apart(samples, train, test, "the given test side")
        lost = np.setdiff1d(samples.labels[train | test], samples.labels[split.train])
        if len(lost):
            raise InputError(
                f"given_split: no training sample is left of the class {some(lost.tolist())}. "
                f"{split.note} Use kfold, which pools both sides and keeps copies together."
            )
        if unused := int((~train & ~test).sum()):
            note = f"{split.note} {unused:,} samples are on neither given side, and are not used."
            split = split._replace(note=note.strip())
        yield split


def _column(samples: Samples, name: str) -> NDArray[np.str_]:
    known = {} if samples.columns is None else dict(samples.columns.items())
    alike = [own for own in known if own.casefold() == name.casefold()]
    if not alike:
        raise InputError(f"resampler: {unknown('column', name, known)}")
    return known[name if name in known else alike[0]].to_numpy(dtype=str)


def _apart(samples: Samples, train: NDArray[np.bool_], test: NDArray[np.bool_], what: str) -> Split:
    """Drop the training samples that share a group with the test side."""
    dropped = train & np.isin(samples.groups, samples.groups[test])
    note = (
        f"{dropped.sum():,} of {train.sum():,} training samples share a patient or a picture with "
        f"{what}, and were dropped."
    )
    rows = np.flatnonzero(train & ~dropped), np.flatnonzero(test)
    return Split(*rows, note=note if dropped.any() else "")
