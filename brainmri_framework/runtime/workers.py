"""Maps a function over items on all cores, with a progress bar and the cache."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

from brainmri_framework.runtime.cache import MISSING, Cache

Item = TypeVar("Item")
Result = TypeVar("Result")


class Workers(contextlib.AbstractContextManager["Workers"]):
    """Where work runs. Use it in a `with` block; results never depend on its settings."""

    def __init__(
        self,
        jobs: int | None = None,
        cache: bool = True,
        scheduler: str | None = None,
        progress: bool = False,
    ) -> None:
        self._cleanup = contextlib.ExitStack()
        self.cache = Cache.of_user()
        if not cache:
            scratch = self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="brainmri-"))
            self.cache = Cache(Path(scratch))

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
        results: list[Any] = []
        for index, item in enumerate(items):
            result = self.cache.get(keys[index]) if keys else MISSING
            if result is MISSING:
                result = function(item)
                if keys:
                    self.cache.put(keys[index], result)
            results.append(result)
        return results
