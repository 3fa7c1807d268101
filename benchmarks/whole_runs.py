"""Whole processes on 4,000 real slices, beside the scripts of peer_script.py. Needs mahotas."""

import sys
import time
from pathlib import Path

from workloads import BRAINMRI, header, measured, row, scratch, write_slices

import brainmri_framework as bm

PEER = [sys.executable, Path(__file__).with_name("peer_script.py")]


def shortest(command):
    """The better of two runs, each with a new output folder as its last argument."""
    with scratch() as folder:
        return min(measured([*command, folder / name])[0] for name in ("first", "second"))


def main():
    with scratch() as folder:
        small, data = write_slices(folder / "small", 400), write_slices(folder / "data", 4_000)
        header("Recipe", "Ours", "Stock script", "Ratio (10x)", "Fastest peers", "Ratio (2x)")
        for method in ("lssvm", "lvq"):
            measured([*BRAINMRI, "run", method, "--data", small])
            ours = shortest([*BRAINMRI, "run", method, "--data", data, "--out"])
            cells = [f"{ours:.1f} s"]
            for libraries in ("stock", "fastest"):
                peer = shortest([*PEER, method, libraries, data])
                cells += [f"{peer:.1f} s", f"{peer / ours:.1f}x"]
            row(f"`{method}`", *cells)
        scaling(small, data, folder)


def scaling(small, data, folder):
    header("Image steps of `lvq`", "First", "Second", "Ratio", "Target")
    dataset = bm.load_dataset(data)
    bm.features("lvq", small, cache=False, jobs=1)
    seconds = []
    for jobs in (1, 2):
        start = time.perf_counter()
        bm.features("lvq", dataset, cache=False, jobs=jobs)
        seconds.append(time.perf_counter() - start)
    ratio = f"{seconds[0] / seconds[1]:.2f}x"
    row(
        "1 core, 2 cores (worker's start included)", *(f"{s:.1f} s" for s in seconds), ratio, "1.8x"
    )
    command = [*BRAINMRI, "features", "lvq", "--jobs", 1, "--overwrite", "--out", folder / "f.csv"]
    few, many = (measured([*command, "--data", one]) for one in (small, data))
    row(
        "400 slices, 4,000: time",
        f"{few[0]:.1f} s",
        f"{many[0]:.1f} s",
        f"{many[0] / few[0]:.1f}x",
        "11x at most",
    )
    row(
        "400 slices, 4,000: memory",
        f"{few[1]:.2f} GB",
        f"{many[1]:.2f} GB",
        f"{many[1] / few[1]:.2f}x",
        "flat",
    )


if __name__ == "__main__":
    main()
