"""What the benchmarks share: side-by-side timing on one thread, and the real data."""

import os
import time
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits


def real_data():
    return Path(os.environ["BRAINMRI_TEST_DATA"]).resolve()


def best_seconds(function, repeats=5):
    """The least processor time of several calls on one thread, after one call to warm up."""
    cv2.setNumThreads(1)
    function()
    times = []
    with threadpool_limits(1):
        for _ in range(repeats):
            start = time.process_time()
            function()
            times.append(time.process_time() - start)
    return min(times)


def show_ratio(case, ours, peer_name, peer, target):
    """Print one row of the Markdown table in docs/performance.md."""
    verdict = "" if peer / ours >= target else " (short)"
    print(
        f"| {case} | {ours * 1e3:,.2f} ms | {peer_name} | {peer * 1e3:,.2f} ms "
        f"| {peer / ours:,.1f}x | {target}x{verdict} |",
        flush=True,
    )
