"""What the API's calls share: the options of the machine, and getting at the data."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypedDict

from brainmri_framework.data.dataset import Dataset
from brainmri_framework.data.loading import read_dataset
from brainmri_framework.data.options import DataOptions
from brainmri_framework.errors import InputError
from brainmri_framework.recipe.changes import Changes
from brainmri_framework.recipe.document import plain
from brainmri_framework.recipe.settings import validated
from brainmri_framework.runtime.workers import Workers

Data = str | Path | Dataset
OnRead = Callable[[Dataset], None]


class Machine(TypedDict, total=False):
    """Where and how work runs. None of it changes a result."""

    jobs: int | None
    """Processes; by default, all the cores that memory allows."""
    cache: bool
    scheduler: str | None
    """The address of a Dask scheduler."""
    progress: bool


def load_dataset(
    path: str | Path,
    *,
    labelled: bool = True,
    jobs: int | None = None,
    **keys: Any,
) -> Dataset:
    """Read a folder, manifest or table. Keywords are a recipe's `data` keys."""
    options = validated(DataOptions, {**keys, "path": path}, "data key")
    with Workers(jobs) as workers:
        return open_data(None, options, workers, None, labelled)


def with_data(
    changes: Changes | None, data: Data | None, channels: Sequence[str] | None = None
) -> dict[str, Any]:
    """The changes to a recipe, with those that the `data` and `channels` arguments stand for."""
    found = dict(changes or {})
    if isinstance(data, str | Path):
        found["data.path"] = str(Path(data).expanduser().absolute())
    if channels is not None:
        if isinstance(data, Dataset):
            raise InputError("a dataset has its channels already. Choose them when you load it.")
        found["data.channels"] = plain(channels)
    return found


def open_data(
    data: Data | None,
    options: DataOptions,
    workers: Workers,
    on_read: OnRead | None,
    labelled: bool = True,
    stacked: bool | None = None,
) -> Dataset:
    """The dataset that was given, or else the one that the options describe."""
    if not isinstance(data, Dataset):
        if options.path is None:
            raise InputError(
                "there is no data. Pass --data PATH, or set `data.path` in the recipe."
            )
        workers.data_paths.append(Path(options.path).absolute())
        data = read_dataset(options, workers, labelled=labelled, stacked=stacked)
    if on_read:
        on_read(data)
    return data
