"""The splits of a run: from a resampler or from a saved `splits.csv`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from brainmri_framework.contracts import Samples, Split
from brainmri_framework.data.dataset import Dataset
from brainmri_framework.data.tables import read_table
from brainmri_framework.engine.learning import Rows
from brainmri_framework.engine.pipeline import live_step
from brainmri_framework.errors import InputError, LeakError, some
from brainmri_framework.recipe.recipe import Recipe
from brainmri_framework.splitting import checked_splits


def plan_splits(recipe: Recipe, dataset: Dataset) -> list[Split]:
    """The recipe's splits, each checked by the guard."""
    table = dataset.samples
    own = table[["sample", "patient", "side"]]
    columns = own.join(dataset.columns.drop(columns=own.columns, errors="ignore"))
    samples = Samples(table["label"].to_numpy().astype(str), table["group"].to_numpy(), columns)
    if isinstance(recipe.resampler, Path):
        try:
            return checked_splits(SavedSplits(recipe.resampler), samples)
        except LeakError as error:
            raise InputError(f"{recipe.resampler}: {error}") from None
    step = live_step(recipe.resampler, recipe.protocol.seed)
    with step.blamed(dataset.name):
        return checked_splits(step.component, samples)


def without_training(dataset: Dataset) -> list[Split]:
    """One split that tests everything, for a method that has nothing to learn."""
    return [Split(np.arange(0), np.arange(len(dataset.samples)))]


def repeat_numbers(tested: Sequence[Rows]) -> list[int]:
    """Number the repeats. Splits that test every sample once form one; others stand alone."""
    everything = len(np.unique(np.concatenate(tested)))
    numbers: list[int] = []
    while len(numbers) < len(tested):
        rest = tested[len(numbers) :]
        count = int(np.searchsorted(np.cumsum([len(rows) for rows in rest]), everything)) + 1
        together = np.concatenate(rest[:count])
        is_partition = len(together) == len(np.unique(together)) == everything
        numbers += [numbers[-1] + 1 if numbers else 0] * (count if is_partition else 1)
    return numbers


def splits_table(splits: Sequence[Split], dataset: Dataset) -> pd.DataFrame:
    """The rows of `splits.csv`."""
    sides = [rows for split in splits for rows in (split.train, split.test)]
    side_number = np.repeat(np.arange(len(sides)), [len(rows) for rows in sides])
    table = dataset.samples[["sample", "patient"]].iloc[np.concatenate(sides)]
    return table.assign(split=side_number // 2, side=np.where(side_number % 2, "test", "train"))


def required_columns(path: Path, names: Sequence[str]) -> pd.DataFrame:
    """Read a user's table that must have these columns, in any letter case."""
    table = read_table(path)
    table = table.rename(columns={c: c.casefold() for c in table if c.casefold() in names})
    if missing := [name for name in names if name not in table]:
        raise InputError(
            f"{path}: the columns {some(missing)} are missing. It has {some(list(table))}."
        )
    return table


def rows_named(names: pd.Series, samples: pd.Series, path: Path) -> Rows:
    """The dataset's row for each sample that a user's file names."""
    names = names.where(names.isin(samples), names.str.replace("\\", "/"))
    rows = pd.Index(samples).get_indexer(names)
    if (rows < 0).any():
        raise InputError(
            f"{path}: these samples are not in the dataset: {some(names[rows < 0].unique(), 5)}. "
            f"The dataset's are named like {samples.iloc[0]}."
        )
    return rows


@dataclass
class SavedSplits:
    """Replays a `splits.csv`."""

    path: Path

    def split(self, samples: Samples) -> Iterator[Split]:
        assert samples.columns is not None
        table = required_columns(self.path, ["sample", "split", "side"])
        rows = rows_named(table["sample"], samples.columns["sample"], self.path)
        if len(unlisted := np.setdiff1d(np.arange(len(samples.groups)), rows)):
            names = samples.columns["sample"].iloc[unlisted].tolist()
            note = f"{len(names)} samples are in no split of {self.path.name}: {some(names, 3)}."
        else:
            note = ""
        sides = table["side"].str.casefold().to_numpy()
        if wrong := sorted(set(sides) - {"train", "test"}):
            raise InputError(f"{self.path}: `side` must be train or test, not '{wrong[0]}'.")
        positions = table.reset_index(drop=True).groupby("split").indices
        for name in sorted(positions, key=lambda name: (len(name), name)):
            own, is_test = rows[positions[name]], sides[positions[name]] == "test"
            yield Split(own[~is_test], own[is_test], note=note)
