"""False alarms and missed tumours of `lesion_detector` on the LGG set, and its time for a patient.

A patient is tested by a detector that was trained on the other four fifths: once whole, and once
with the tumour's slices taken out, as a stand-in for a healthy scan. Name channels as arguments
to use only those. It needs no peer, and takes about three minutes, most of it training.
"""

import sys

import numpy as np
from threadpoolctl import threadpool_limits
from timing import best_seconds, real_data

from brainmri_framework import Example, Scan, create, load_dataset

FOLDS = 5
CONFIDENCES = (0.65, 0.75, 0.85)


def example_of(record):
    return Example(record.source.load(), record.mask.unpack(), ("used",) * record.shape[0], 0)


def outcome(detector, example):
    """Whether the tumour is found; then the false and all slices of the stack without it."""
    scan, clear = example.scan, ~example.mask.any(axis=(1, 2))
    found = (detector.apply(scan).region & example.mask).any()
    rest = Scan.from_array(scan.pixels[:, clear], scan.channels, scan.spacing)
    return found, np.sum(detector.apply(rest).tumor_scores >= 0.5), clear.sum()


def main(channels=None):
    records = load_dataset(real_data() / "lgg", channels=channels, jobs=1).scans
    detector = create("lesion_detector")
    outcomes = {confidence: [] for confidence in CONFIDENCES}
    with threadpool_limits(1):
        summaries = [detector.summarize(example_of(record)) for record in records]
        for fold in range(FOLDS):
            detector.fit([each for index, each in enumerate(summaries) if index % FOLDS != fold])
            for example in map(example_of, records[fold::FOLDS]):
                for confidence, rows in outcomes.items():
                    detector.confidence = confidence
                    rows.append(outcome(detector, example))

    print("| confidence | tumours found | stacks with a false alarm | slices with a false alarm |")
    for confidence, rows in outcomes.items():
        found, false, clear = np.transpose(rows)
        print(
            f"| {confidence} | {found.sum()} of {len(rows)} "
            f"| {np.count_nonzero(false)} of {len(rows)} | {false.sum()} of {clear.sum()} |"
        )
    longest = max(records, key=lambda record: record.shape[0]).source.load()
    print(f"{longest.shape[0]} slices take {best_seconds(lambda: detector.apply(longest)):.2f} s")


if __name__ == "__main__":
    main(sys.argv[1:] or None)
