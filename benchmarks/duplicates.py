"""Precision and recall of copy detection, and how its time grows. Needs no peer.

Copies are made from slices of `lgg/` and `cheng/`, and hidden among all slices of both and of
`brats/`. A pair that is found is false if it joins two patients.
"""

import time
import tracemalloc

import cv2
import nibabel
import numpy as np
import pandas as pd
from timing import best_seconds, real_data

from brainmri_framework import Scan
from brainmri_framework.data.copies import difference, find_copies
from brainmri_framework.data.fingerprints import decode, fingerprint
from brainmri_framework.data.groups import connected

COPIES = 300


def jpeg(picture, quality):
    encoded = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE)


def brighten(picture):
    return cv2.convertScaleAbs(picture, alpha=1.4, beta=20)


def crop(picture):
    left, top, width, height = cv2.boundingRect(np.uint8(picture > 0.15 * picture.max()))
    return picture[top : top + height, left : left + width]


def turn(picture, degrees):
    rows, columns = picture.shape
    matrix = cv2.getRotationMatrix2D((columns / 2, rows / 2), degrees, 1)
    return cv2.warpAffine(picture, matrix, (columns, rows))


EDITS = {
    "exact": lambda picture: picture,
    "resized to 150 x 170": lambda picture: cv2.resize(picture, (150, 170)),
    "JPEG at quality 40": lambda picture: jpeg(picture, 40),
    "brightened (x 1.4 + 20)": brighten,
    "gamma 0.6": lambda picture: np.uint8(255 * (picture / 255) ** 0.6),
    "mirrored": np.fliplr,
    "turned by 90 degrees": np.rot90,
    "black margin added": lambda picture: np.pad(picture, ((10, 50), (60, 20))),
    "cropped to the head": crop,
    "cropped, brightened, resized and JPEG": lambda picture: jpeg(
        cv2.resize(brighten(crop(picture)), (224, 224)), 70
    ),
    "turned by 10 degrees": lambda picture: turn(picture, 10),
}


def slices_and_patients():
    folder = real_data()
    for path in sorted(folder.glob("lgg/*/*[0-9].tif")):
        yield cv2.imread(path)[..., 1].copy(), path.parent.name
    for row in pd.read_csv(folder / "cheng/manifest.csv", dtype=str).itertuples():
        yield cv2.imread(folder / "cheng" / row.path, cv2.IMREAD_GRAYSCALE), row.patient
    for path in sorted(folder.glob("brats/*/Flair*")):
        volume = nibabel.load(path).get_fdata().T
        yield from ((picture, path.parent.name) for picture in volume)


def fingerprints_of(pictures):
    return np.concatenate([fingerprint(Scan.from_array(picture), "slice") for picture in pictures])


def show_margin(fingerprints, patients):
    """Compare every pair of two patients' slices, which the search itself never does."""
    least = 1.0
    for signs in decode(fingerprints)["signs"].swapaxes(0, 1):
        usable = signs.any(axis=(1, 2))
        for row in np.flatnonzero(usable):
            others = signs[:row][(usable & (patients != patients[row]))[:row]]
            least = min(least, difference(signs[row], others).min(initial=1))
    print(f"The closest slices of two patients differ in {least:.0%} of their signs.\n")


def show_accuracy(pictures, patients, originals, chosen):
    print("| Copy | Recall | Precision |\n|---|---|---|")
    owners = np.concatenate([patients, patients[chosen]])
    for name, edit in EDITS.items():
        copies = fingerprints_of(edit(pictures[row]) for row in chosen)
        pairs = find_copies(np.concatenate([originals, copies]))
        groups = connected(len(owners), pairs)
        recall = np.mean(groups[chosen] == groups[len(originals) :])
        precision = np.mean(owners[pairs[:, 0]] == owners[pairs[:, 1]])
        print(f"| {name} | {recall:.3f} | {precision:.3f} |", flush=True)


def show_growth(originals, copies, chosen):
    """Pad the set with codes that take each byte from another real slice."""
    print("\n| Samples | Search | Peak memory | Recall of JPEG copies |\n|---|---|---|---|")
    random = np.random.default_rng(0)
    heads = originals[decode(originals)["has_head"] > 0]
    for count in (5_000, 12_500, 50_000):
        shape = (count - len(originals) - len(copies), originals.shape[1])
        padding = np.take_along_axis(heads, random.integers(len(heads), size=shape), axis=0)
        everything = np.concatenate([originals, padding, copies])
        tracemalloc.start()
        start = time.process_time()
        groups = connected(count, find_copies(everything))
        seconds, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        recall = np.mean(groups[chosen] == groups[-len(copies) :])
        print(f"| {count:,} | {seconds:.2f} s | {peak / 1e6:.0f} MB | {recall:.3f} |")


def main():
    pictures, patients = zip(*slices_and_patients(), strict=True)
    patients = np.array(patients)
    scan = Scan.from_array(pictures[10])
    print(f"One fingerprint takes {best_seconds(lambda: fingerprint(scan, 'slice')) * 1e3:.2f} ms.")
    originals = fingerprints_of(pictures)
    shown = decode(originals)["has_head"] > 0
    print(f"{len(pictures):,} slices, of which {(~shown).sum()} are nearly blank.")
    show_margin(originals, patients)
    candidates = np.flatnonzero(shown & ~np.strings.startswith(patients, "brats"))
    chosen = np.random.default_rng(1).choice(candidates, COPIES, replace=False)
    show_accuracy(pictures, patients, originals, chosen)
    show_growth(originals, fingerprints_of(jpeg(pictures[row], 40) for row in chosen), chosen)


if __name__ == "__main__":
    main()
