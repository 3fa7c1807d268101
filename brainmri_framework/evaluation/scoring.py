"""Turns the predictions of all splits into scores."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from brainmri_framework.data.dataset import Dataset
from brainmri_framework.engine.method import Prediction
from brainmri_framework.evaluation import bootstrap
from brainmri_framework.evaluation.bootstrap import Estimates, Weights
from brainmri_framework.evaluation.classification import Answers, Codes, classification_estimates
from brainmri_framework.evaluation.overlap import MapPairs, overlap_estimates, overlap_table
from brainmri_framework.evaluation.splits import repeat_numbers

METRICS = (
    *("accuracy", "balanced_accuracy", "sensitivity", "specificity", "f1", "auc", "mcc", "rmse"),
    *("dice", "iou", "hausdorff95", "false_alarm_rate"),
)
LIMITS = {"mcc": (-1.0, 1.0), "rmse": (0.0, np.inf), "hausdorff95": (0.0, np.inf)}
"""Of the metrics that are not proportions."""


@dataclass(frozen=True, eq=False)
class Scorer:
    """Scores predictions on one dataset."""

    dataset: Dataset
    classes: list[str]
    positive: str | None
    outlines: bool
    """Whether outlines are scored: there are masks, and no step was given the region."""
    seed: int = 0

    @classmethod
    def of(cls, dataset: Dataset, given_region: bool, seed: int) -> Scorer:
        has_masks = any(scan.mask is not None for scan in dataset.scans)
        classes = dataset.classes
        positive = dataset.positive if len(classes) == 2 else None
        return cls(dataset, classes, positive, has_masks and not given_region, seed)

    @functools.cached_property
    def truth(self) -> Codes:
        return self._codes(self.dataset.samples["label"].to_numpy().astype(str))

    @functools.cached_property
    def groups(self) -> Codes:
        return self.dataset.samples["group"].to_numpy(dtype=np.intp)

    def _codes(self, labels: Any) -> Codes:
        return np.searchsorted(np.array(self.classes, dtype=str), labels)

    def score(
        self, predictions: Sequence[Prediction], distances: bool = True, map_pairs: MapPairs = map
    ) -> Scores:
        repeats = repeat_numbers([prediction.rows for prediction in predictions])
        answers = [
            Answers(
                repeat, self.groups[p.rows], self.truth[p.rows], self._codes(p.labels), p.scores
            )
            for repeat, p in zip(repeats, predictions, strict=True)
            if p.scores is not None
        ]
        overlaps = None
        if self.outlines and predictions[0].outlines:
            overlaps = overlap_table(predictions, self.dataset, distances, map_pairs)
        return Scores(self, [prediction.rows for prediction in predictions], answers, overlaps)


@dataclass(frozen=True, eq=False)
class Scores:
    """What was right and wrong in each split."""

    scorer: Scorer
    tested: list[Codes]
    answers: list[Answers]
    overlaps: pd.DataFrame | None

    @functools.cached_property
    def groups(self) -> Codes:
        """The groups that were tested."""
        return np.unique(self.scorer.groups[np.concatenate(self.tested)])

    @functools.cached_property
    def estimates(self) -> Estimates:
        """Each defined metric on the data and on every resample."""
        return self._estimates(bootstrap.RESAMPLES)

    def values(self) -> dict[str, float]:
        """Each defined metric, with no interval."""
        found = self._estimates(0)
        return {name: float(found[name][0]) for name in METRICS if name in found}

    def intervals(self, of_class: int | None = None) -> dict[str, dict[str, Any]]:
        """Each defined metric as `{value, low, high}`, overall or for one class."""
        keys = {name: name if of_class is None else (name, of_class) for name in METRICS}
        return {
            name: bootstrap.interval(
                self.estimates[key], len(self.groups), LIMITS.get(name, bootstrap.PROPORTION)
            )
            for name, key in keys.items()
            if key in self.estimates
        }

    def of_splits(self, numbers: Sequence[int]) -> Scores:
        overlaps = self.overlaps
        return Scores(
            self.scorer,
            [self.tested[number] for number in numbers],
            [self.answers[number] for number in numbers] if self.answers else [],
            None if overlaps is None else overlaps[overlaps["split"].isin(numbers)],
        )

    @functools.cached_property
    def by_split(self) -> pd.DataFrame:
        """A row of metrics for each split."""
        return pd.DataFrame([self.of_splits([n]).values() for n in range(len(self.tested))])

    def confusion(self) -> list[list[int]]:
        """Counts by true class (rows) and predicted class, summed over all splits."""
        size = len(self.scorer.classes)
        cells = np.concatenate([one.truth * size + one.predicted for one in self.answers])
        return np.bincount(cells, minlength=size**2).reshape(size, size).tolist()

    def by_patient(self) -> Scores | None:
        """The scores of each patient's majority vote, where every patient has one label."""
        samples = self.scorer.dataset.samples
        patients = samples["patient"]
        if not self.answers or (patients == "").any() or patients.is_unique:
            return None
        if samples.groupby("patient")["label"].nunique().max() > 1:
            return None
        numbers = patients.factorize()[0]
        pairs = zip(self.answers, self.tested, strict=True)
        voted = [_voted(answers, numbers[rows]) for answers, rows in pairs]
        return replace(self, answers=voted, overlaps=None)

    def _estimates(self, resamples: int) -> Estimates:
        found = bootstrap.resampled(self._estimate, self.groups, self.scorer.seed, resamples)
        return {key: values for key, values in found.items() if np.isfinite(values[0])}

    def _estimate(self, weights: Weights) -> Estimates:
        found: Estimates = {}
        if self.answers:
            classes, positive = self.scorer.classes, self.scorer.positive
            index = classes.index(positive) if positive in classes else None
            found |= classification_estimates(self.answers, index, weights)
        if self.overlaps is not None and len(self.overlaps):
            found |= overlap_estimates(self.overlaps, weights)
        return found


def _voted(answers: Answers, patients: Codes) -> Answers:
    _, first, patient = np.unique(patients, return_index=True, return_inverse=True)
    votes, scores = np.zeros((2, len(first), answers.scores.shape[1]))
    np.add.at(votes, (patient, answers.predicted), 1)
    np.add.at(scores, patient, answers.scores)
    scores /= votes.sum(axis=1, keepdims=True)
    # The mean score settles a tied vote.
    winner = np.where(votes == votes.max(axis=1, keepdims=True), scores, -np.inf).argmax(axis=1)
    return Answers(answers.repeat, answers.groups[first], answers.truth[first], winner, scores)
