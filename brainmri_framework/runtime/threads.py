"""One thread for each worker: no core is oversubscribed, and sums add up in one order."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator

ONE_THREAD = dict.fromkeys(
    (
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
        "NUMBA_NUM_THREADS",
        "OPENCV_FOR_THREADS_NUM",
    ),
    "1",
)
"""The environment that limits libraries which are not loaded yet."""


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    """Limit the libraries that are loaded already."""
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1), contextlib.ExitStack() as restore:
        if opencv := sys.modules.get("cv2"):
            restore.callback(opencv.setNumThreads, opencv.getNumThreads())
            opencv.setNumThreads(1)
        yield
