"""GLCM with its features on real slices, against mahotas and pictologics.

Peers: `pip install mahotas pictologics`. pictologics needs Python 3.12 or later.

Our times run through the component, quantising included; the peers get their grey levels ready.
mahotas gives 13 features for each of four directions, and pictologics 25 for the merged matrix.
We give all 25 in both cases.
"""

import importlib
import os

import cv2
import numpy as np
from timing import best_seconds, real_data, show_ratio

from brainmri_framework import Scan, create

SLICES = 8


def real_slices():
    patient = real_data() / "lgg/TCGA_CS_4941_19960909"
    small = [patient / f"{patient.name}_{number}.tif" for number in range(8, 8 + SLICES)]
    large = sorted((real_data() / "cheng/images").iterdir())[::190][:SLICES]
    yield [np.ascontiguousarray(cv2.imread(path)[..., 1]) for path in small]
    yield [cv2.imread(path, cv2.IMREAD_GRAYSCALE) for path in large]


def installed(module):
    try:
        return importlib.import_module(module)
    except ImportError:
        print(f"Skipped: {module.partition('.')[0]} is not installed.")
        return None


def compare(pictures, levels, directions, peer_name, peer, target):
    glcm = create("glcm", levels=levels, directions=directions)
    scans = [Scan.from_array(picture) for picture in pictures]
    ours = best_seconds(lambda: [glcm.extract(scan) for scan in scans], repeats=20)
    theirs = best_seconds(peer, repeats=20)
    case = f"GLCM, {directions}, {len(pictures[0])} px, {levels} levels"
    show_ratio(case, ours / len(pictures), peer_name, theirs / len(pictures), target)


def against_mahotas(peer, pictures):
    compare(pictures, 256, "averaged", "mahotas", lambda: [peer.haralick(p) for p in pictures], 12)


def against_pictologics(peer, pictures, levels):
    binned = [(picture[..., None] // (256 // levels)).astype(np.int32) + 1 for picture in pictures]
    mask = np.ones(binned[0].shape, np.uint8)

    def theirs():
        return [peer.calculate_glcm_features(picture, mask, levels) for picture in binned]

    ours = create("glcm", levels=levels, directions="merged").extract(Scan.from_array(pictures[0]))
    np.testing.assert_allclose(ours["joint_entropy"], theirs()[0]["joint_entropy_TU9B"])
    compare(pictures, levels, "merged", "pictologics", theirs, 2.5)


def main():
    os.environ.update(PICTOLOGICS_DISABLE_WARMUP="1", NUMBA_NUM_THREADS="1")
    mahotas, pictologics = installed("mahotas.features"), installed("pictologics.features.texture")
    for pictures in real_slices():
        if mahotas:
            against_mahotas(mahotas, pictures)
        for levels in (32, 256) if pictologics else ():
            against_pictologics(pictologics, pictures, levels)


if __name__ == "__main__":
    main()
