"""Large inputs made from the real slices, and the timing of whole processes."""

import contextlib
import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import psutil
from timing import real_data

BRAINMRI = [sys.executable, "-m", "brainmri_framework"]


def write_slices(folder, count, seed=0):
    """Write `count` FLAIR slices with masks: the LGG patients, over and over, warped anew."""
    generator = np.random.default_rng(seed)
    patients = sorted(path for path in (real_data() / "lgg").iterdir() if path.is_dir())
    for number, patient in enumerate(itertools.cycle(patients)):
        name = f"patient{seed}x{number:04}"
        (folder / name).mkdir(parents=True)
        # A smooth warp makes another head, which is no near copy of the first.
        shifts = cv2.resize(
            generator.normal(0, 7, (6, 6, 2)), (256, 256), None, 0, 0, cv2.INTER_CUBIC
        )
        places = (np.dstack(np.indices((256, 256))[::-1]) + shifts).astype(np.float32)
        for index in range(1, min(count, len(list(patient.glob("*_mask.tif")))) + 1):
            stem = f"{patient / patient.name}_{index}"
            flair, mask = cv2.imread(f"{stem}.tif")[..., 1], cv2.imread(f"{stem}_mask.tif", 0)
            for suffix, picture, how in (("", flair, cv2.INTER_LINEAR), ("_mask", mask, 0)):
                warped = cv2.remap(picture, places, None, how, borderMode=cv2.BORDER_REPLICATE)
                cv2.imwrite(str(folder / name / f"{name}_{index}{suffix}.png"), warped)
            count -= 1
        if count == 0:
            return folder
    return folder


@contextlib.contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def measured(command, cache=None):
    """The seconds and the peak gigabytes of a command with its workers. The cache starts empty."""
    with scratch() as empty:
        environment = os.environ | {"BRAINMRI_CACHE": str(cache or empty)}
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, command)), env=environment, stdout=subprocess.DEVNULL)
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
                process.wait(0.25)
        seconds = time.perf_counter() - start
    if process.returncode:
        raise SystemExit(f"failed: {command}")
    return seconds, peak / 1e9


def header(*names):
    print(f"\n| {' | '.join(names)} |\n" + "|---" * len(names) + "|")


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
