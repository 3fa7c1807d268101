"""What the intervals cover, and how often two equally good methods are called different.

Each round draws a cohort whose slices are correlated within patients, and evaluates two methods by
five folds, with refitting. They are one classifier on two sets of equally informative features.
The truth is the mean balanced accuracy of the folds' models on 2,000 new patients.

    python benchmarks/coverage_simulation.py [ROUNDS]
"""

import sys

import numpy as np
import pandas as pd

from brainmri_framework import Dataset, Samples, checked_splits, create
from brainmri_framework.engine.method import Prediction
from brainmri_framework.evaluation.scoring import Scorer
from brainmri_framework.evaluation.statistics import SIGNIFICANCE, paired_difference
from brainmri_framework.runtime.workers import Workers

METRIC = "balanced_accuracy"
CLASSES = np.array(["abnormal", "normal"])
FEATURES = 4
# Patients, whether each has one label, and how far apart the classes are in each feature.
CASES = [(15, False, 0.6), (35, False, 0.6), (35, True, 0.6), (100, True, 0.6), (35, True, 0.0)]


def cohort(generator, patients, one_label, signal):
    groups = np.repeat(np.arange(patients), generator.integers(4, 17, patients))
    share = np.arange(patients) % 2 if one_label else generator.beta(2, 3, patients)
    abnormal = generator.random(len(groups)) < share[groups]
    # Half of each feature's variance belongs to the patient.
    own = generator.normal(size=(patients, 2 * FEATURES))[groups]
    values = (own + generator.normal(size=own.shape)) / np.sqrt(2) + signal * abnormal[:, None]
    return values, np.where(abnormal, *CLASSES), groups


def balanced_accuracy(truth, predicted):
    return np.mean([np.mean(predicted[truth == name] == name) for name in CLASSES])


def scores_of(predictions, labels, groups):
    samples = pd.DataFrame({"label": labels, "group": groups})
    dataset = Dataset("simulated", samples, pd.DataFrame(), [], "", positive="abnormal")
    return Scorer.of(dataset, given_region=False, seed=0).score(predictions)


def one_round(task):
    case, seed = task
    generator = np.random.default_rng(seed)
    values, labels, groups = cohort(generator, *case)
    new_values, new_labels, _ = cohort(generator, 2_000, *case[1:])
    splits = checked_splits(create("kfold", seed=seed), Samples(labels, groups))
    scores, covered, covered_by_slice = [], [], []
    for columns in (slice(FEATURES), slice(FEATURES, None)):
        predictions, truths = [], []
        for split in splits:
            model = create("lssvm", kernel="linear", class_weight="balanced")
            model.fit(values[split.train, columns], labels[split.train])
            predicted = model.predict(values[split.test, columns])
            predictions.append(
                Prediction(split.test, predicted, 1.0 * (predicted[:, None] == CLASSES))
            )
            truths.append(balanced_accuracy(new_labels, model.predict(new_values[:, columns])))
        scores.append(scores_of(predictions, labels, groups))
        bounds = scores[-1].intervals()[METRIC]
        covered.append(bounds["low"] <= np.mean(truths) <= bounds["high"])
        margin = 1.96 * np.sqrt(bounds["value"] * (1 - bounds["value"]) / len(labels))
        covered_by_slice.append(abs(bounds["value"] - np.mean(truths)) <= margin)
    test = paired_difference(*scores, METRIC)
    called = [test[name] < SIGNIFICANCE for name in ("p_patients", "p_splits", "p")]
    return [np.mean(covered), np.mean(covered_by_slice), *called]


def main(rounds=1000):
    print(
        "| Cohort | Our interval covers | One over slices covers "
        "| Called different: `p_patients` | `p_splits` | the verdict |\n" + "|---" * 6 + "|"
    )
    with Workers(cache=False) as workers:
        for case in CASES:
            found = workers.map(one_round, [(case, seed) for seed in range(rounds)], "Rounds")
            name = f"{case[0]} patients, labels by {'patient' if case[1] else 'slice'}"
            shares = " | ".join(f"{share:.1%}" for share in np.mean(found, axis=0))
            print(f"| {name}{'' if case[2] else ', no signal'} | {shares} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
