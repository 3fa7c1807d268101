"""Shares items between this process and spawned ones.

This process starts on the items at once, and the others join when they have finished importing.
So a small job never waits for a pool, and a large one has every core.
"""

from __future__ import annotations

import importlib
import os
import pickle
import queue
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from typing import Any

import cloudpickle

from brainmri_framework.errors import PluginError
from brainmri_framework.runtime.threads import ONE_THREAD, one_thread

SPAWN_AFTER_SECONDS = 0.2
BATCH_SECONDS = 0.3
BYTES_FOR_A_WORKER = 1 << 30
SLOW_IMPORTS = ("cv2", "numba.np.arraymath", "sklearn.base")
# loky would replace a process that grows by 300 MB, and the new one would lack its function.
_ENVIRONMENT = ONE_THREAD | {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e18"}


def default_jobs() -> int:
    """All the cores that memory allows."""
    import loky
    import psutil

    return max(1, min(loky.cpu_count(), psutil.virtual_memory().available // BYTES_FOR_A_WORKER))


class Processes:
    """This process and `jobs - 1` others, which are spawned on demand and then kept."""

    def __init__(self, jobs: int) -> None:
        self._others = [_OtherProcess() for _ in range(jobs - 1)]
        if self._others and "sklearn" not in sys.modules:
            # This process has a second of imports ahead, in which another can do its own.
            self._others[0].warm_up()

    def close(self) -> None:
        for other in self._others:
            other.close()

    def completed(
        self, function: Callable[[Any], Any], items: Sequence[Any]
    ) -> Iterator[tuple[int, Any]]:
        """Yield each item's position and result, in the order in which they finish."""
        others = self._others[: len(items) - 1]
        work = _Work(cloudpickle.dumps(function) if others else b"", items, len(others) + 1)
        for other in others:
            threading.Thread(target=other.serve, args=(work,), daemon=True).start()
        try:
            with one_thread():
                for _ in items:
                    if work.results.empty() and (mine := work.take(1)):
                        yield mine[0], function(items[mine[0]])
                    elif isinstance(result := work.results.get(), BaseException):
                        raise result
                    else:
                        yield result
        finally:
            work.abandon()


class _Work:
    """The items of one map that nobody has taken yet, and the results of other processes."""

    def __init__(self, function: bytes, items: Sequence[Any], jobs: int) -> None:
        self.function, self.items, self.jobs = function, items, jobs
        self.results: queue.SimpleQueue[tuple[int, Any] | BaseException] = queue.SimpleQueue()
        self.all_taken = threading.Event()
        self._waiting = deque(range(len(items)))
        self._lock = threading.Lock()

    def take(self, most: int) -> list[int]:
        with self._lock:
            # Batches shrink towards the end, so that all workers finish together.
            count = min(most, -(-len(self._waiting) // (2 * self.jobs)))
            taken = [self._waiting.popleft() for _ in range(count)]
            if not self._waiting:
                self.all_taken.set()
            return taken

    def abandon(self) -> None:
        with self._lock:
            self._waiting.clear()
            self.all_taken.set()


class _OtherProcess:
    """A spawned process, fed by one thread at a time."""

    def __init__(self) -> None:
        self._executor: Any = None
        self._closed = False
        self._serving = threading.Lock()
        self._spawning = threading.Lock()

    def warm_up(self) -> None:
        """Spawn from this thread, so that no other imports loky's parts while it imports more."""
        self._submit(_import_all, SLOW_IMPORTS)

    def serve(self, work: _Work) -> None:
        with self._serving:
            if work.all_taken.wait(0 if self._executor else SPAWN_AFTER_SECONDS):
                return
            try:
                self._call(_install, work.function)
                size = 1
                while batch := work.take(size):
                    start = time.monotonic()
                    results = self._call(_run_batch, [work.items[index] for index in batch])
                    fitting = len(batch) * BATCH_SECONDS / (time.monotonic() - start + 1e-6)
                    size = max(1, min(4 * size, int(fitting)))
                    for pair in zip(batch, results, strict=True):
                        work.results.put(pair)
            except BaseException as error:
                work.results.put(error)

    def _submit(self, function: Callable[[Any], Any], argument: Any) -> Future[Any]:
        import loky
        from loky.backend.context import LokyContext

        with self._spawning:
            if self._closed:
                raise RuntimeError("the workers are closed")
            if self._executor is None:
                # By name, the context would be that of joblib's copy, which may be half imported.
                self._executor = loky.ProcessPoolExecutor(
                    1,
                    context=LokyContext(),
                    initializer=_prepare,
                    initargs=(os.getpid(),),
                    env=_ENVIRONMENT,
                )
            return self._executor.submit(function, argument)

    def _call(self, function: Callable[[Any], Any], argument: Any) -> Any:
        import loky

        try:
            return self._submit(function, argument).result()
        except loky.BrokenProcessPool as error:
            self._executor = None
            raise PluginError(
                "a worker process died, most likely for lack of memory or in a plugin's compiled "
                "code. Run again with --jobs 1."
            ) from error

    def close(self) -> None:
        with self._spawning:
            self._closed = True
            if self._executor is not None:
                self._executor.shutdown(kill_workers=True)


_function: Callable[[Any], Any]


def _prepare(parent: int) -> None:
    import psutil

    def exit_with_parent() -> None:
        process = psutil.Process()
        while any(ancestor.pid == parent for ancestor in process.parents()):
            time.sleep(1)
        os._exit(1)

    # Ctrl-C reaches every process of the terminal; the parent answers for all.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()


def _import_all(modules: Sequence[str]) -> None:
    for module in modules:
        importlib.import_module(module)


def _install(function: bytes) -> None:
    global _function
    _function = pickle.loads(function)


def _run_batch(items: list[Any]) -> list[Any]:
    return [_function(item) for item in items]
