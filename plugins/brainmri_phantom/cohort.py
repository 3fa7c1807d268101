"""Writes synthetic patients as a dataset."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np

from brainmri_phantom.patient import make_patient

HEALTHY_EVERY = 4


def write_cohort(
    folder: Path | str, patients: int = 24, slices: int = 12, size: int = 128, seed: int = 0
) -> Path:
    """Write a folder for each patient, and return `folder`. Every fourth patient is healthy.

    Slice n, from 1 up, is `<patient>/<patient>_<n>.png`, beside `<patient>_<n>_mask.png`.
    """
    folder = Path(folder)
    for number, own_seed in enumerate(np.random.SeedSequence(seed).spawn(patients), start=1):
        name = f"synthetic{number:02}"
        patient = make_patient(own_seed, slices=slices, size=size, tumor=number % HEALTHY_EVERY > 0)
        (folder / name).mkdir(parents=True, exist_ok=True)
        for suffix, stack in (("", patient.pixels), ("_mask", patient.mask * np.uint8(255))):
            for position, picture in enumerate(stack, start=1):
                path = folder / name / f"{name}_{position}{suffix}.png"
                path.write_bytes(cv2.imencode(".png", picture)[1])
    return folder
