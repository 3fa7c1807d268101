"""Sends items to the workers of a Dask scheduler."""

from __future__ import annotations

import functools
import os
import pickle
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import cloudpickle

from brainmri_framework.errors import BrainMRIError, InputError, import_extra
from brainmri_framework.runtime.threads import ONE_THREAD, one_thread
from brainmri_framework.runtime.versions import DISTRIBUTION, installed_versions

BATCHES_FOR_A_THREAD = 8


class Cluster:
    """A connection to a scheduler. Dask reruns the batches of a worker that is lost."""

    def __init__(self, address: str, paths: Sequence[Path]) -> None:
        self._dask = import_extra("distributed", "cluster", "--scheduler")
        self._paths = paths
        try:
            self._client = self._dask.Client(address, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {address}: {error}") from error
        # A function of the standard library, since such a worker could not unpickle one of ours.
        answers = self._client.run(metadata.version, DISTRIBUTION, on_error="return")
        for worker, answer in answers.items():
            if isinstance(answer, Exception):
                self.close()
                raise InputError(f"the Dask worker {worker} lacks brainmri. Install it there.")

    def close(self) -> None:
        self._client.close()

    def completed(
        self, function: Callable[[Any], Any], items: Sequence[Any]
    ) -> Iterator[tuple[int, Any]]:
        """Yield each item's position and result, in the order in which they finish."""
        threads = max(1, sum(self._client.nthreads().values()))
        size = -(-len(items) // (threads * BATCHES_FOR_A_THREAD))
        task = _Task(cloudpickle.dumps(function), installed_versions(), tuple(self._paths))
        # Submitted and not scattered, so that it outlives the worker that holds it.
        shared = self._client.submit(_itself, task, pure=False)
        starts = {
            self._client.submit(
                _Task.run, shared, cloudpickle.dumps(items[start : start + size]), pure=False
            ): start
            for start in range(0, len(items), size)
        }
        try:
            for future in self._dask.as_completed(starts, loop=self._client.loop):
                yield from enumerate(pickle.loads(future.result()), starts.pop(future))
        except self._dask.KilledWorker as error:
            raise BrainMRIError(
                f"one batch killed several Dask workers, most likely for lack of memory: {error}"
            ) from error
        finally:
            self._client.cancel([*starts, shared])


@dataclass(frozen=True)
class _Task:
    """A function as bytes, so that a worker which cannot load it can say why."""

    function: bytes
    versions: dict[str, str]
    paths: tuple[Path, ...]

    def run(self, items: bytes) -> bytes:
        import distributed

        worker = f"the Dask worker {distributed.get_worker().address}"
        _limit_later_imports()
        for name, version in installed_versions().items():
            if self.versions.get(name, version) != version:
                raise InputError(
                    f"{worker} has {name} {version}, and this machine has "
                    f"{self.versions[name]}. Install the same version on both."
                )
        for path in self.paths:
            if not path.exists():
                raise InputError(f"{worker} cannot see {path}. Mount the data there at this path.")
        try:
            function, batch = pickle.loads(self.function), pickle.loads(items)
        except ImportError as error:
            raise InputError(
                f"{worker} lacks the plugin or library '{error.name}'. Install it there."
            ) from None
        with one_thread():
            return cloudpickle.dumps([function(item) for item in batch])


def _itself(task: _Task) -> _Task:
    return task


@functools.cache
def _limit_later_imports() -> None:
    os.environ.update(ONE_THREAD)
