"""Maps a function over items on all cores or a cluster, with a progress bar and the cache."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

from brainmri_framework.errors import InputError
from brainmri_framework.runtime.cache import MISSING, Cache
from brainmri_framework.runtime.cluster import Cluster
from brainmri_framework.runtime.code_digest import look_again
from brainmri_framework.runtime.processes import Processes, default_jobs
from brainmri_framework.runtime.progress import with_progress

Item = TypeVar("Item")
Result = TypeVar("Result")


class Workers:
    """Where work runs. Use it in a `with` block; results never depend on its settings."""

    def __init__(
        self,
        jobs: int | None = None,
        cache: bool = True,
        scheduler: str | None = None,
        progress: bool = False,
    ) -> None:
        if jobs is not None and jobs < 1:
            raise InputError(f"jobs must be at least 1, not {jobs}.")
        look_again()
        self.jobs = jobs or default_jobs()
        self.progress = progress
        self.data_paths: list[Path] = []
        """What every worker of a cluster must be able to see."""
        self.cache = Cache.of_user()
        self._pool = Cluster(scheduler, self.data_paths) if scheduler else Processes(self.jobs)
        self._cleanup = contextlib.ExitStack()
        if cache:
            self._cleanup.callback(self.cache.trim)
        else:
            # Steps that splits or a study's cells share are still computed once.
            scratch = tempfile.TemporaryDirectory(prefix="brainmri-", ignore_cleanup_errors=True)
            self.cache = Cache(Path(self._cleanup.enter_context(scratch)))
        self._cleanup.callback(self._pool.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()

    def map(
        self,
        function: Callable[[Item], Result],
        items: Sequence[Item],
        label: str,
        keys: Sequence[str] | None = None,
    ) -> list[Result]:
        """Return `function(item)` for each item. With `keys`, results are cached under them."""
        results: list[Any] = [self.cache.get(k) for k in keys] if keys else [MISSING] * len(items)
        todo = [index for index, result in enumerate(results) if result is MISSING]
        if not todo:
            return results
        completed: Any = self._pool.completed(function, [items[index] for index in todo])
        with contextlib.closing(completed):
            shown = with_progress(completed, len(todo), label) if self.progress else completed
            for position, result in shown:
                results[todo[position]] = result
                if keys:
                    self.cache.put(keys[todo[position]], result)
        return results
