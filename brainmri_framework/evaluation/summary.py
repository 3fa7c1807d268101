"""An evaluation as plain data and tables: the content of a run folder."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pandas as pd

from brainmri_framework.data.dataset import Dataset
from brainmri_framework.engine.method import Prediction
from brainmri_framework.evaluation.evaluate import Evaluation
from brainmri_framework.evaluation.scoring import Scores
from brainmri_framework.evaluation.splits import repeat_numbers

MOST_NAMED_SPLITS = 50


def dataset_summary(dataset: Dataset) -> dict[str, Any]:
    """What was read."""
    counts = dataset.samples["label"].value_counts()
    return {
        "dataset": dataset.name,
        "samples": len(dataset.samples),
        "patients": dataset.patients,
        "groups": dataset.groups,
        "layout": dataset.layout,
        "unit": dataset.unit,
        "channels": list(dataset.channels),
        "classes": {name: int(counts[name]) for name in dataset.classes},
        "normal": dataset.normal,
        "positive": dataset.positive,
        "excluded": len(dataset.excluded),
    }


def summarize(evaluation: Evaluation) -> dict[str, Any]:
    """The content of `metrics.json`, but for its format number."""
    scores, dataset = evaluation.scores, evaluation.dataset
    summary = {"recipe": evaluation.recipe.name, **dataset_summary(dataset)}
    summary["splits"] = len(evaluation.splits)
    summary["repeats"] = repeat_numbers(scores.tested)[-1] + 1
    summary["metrics"] = scores.intervals()
    if "hausdorff95" in summary["metrics"]:
        summary["distance_unit"] = "mm" if all(s.spacing for s in dataset.scans) else "pixels"
    if scores.answers:
        classes = scores.scorer.classes
        summary["per_class"] = {name: scores.intervals(n) for n, name in enumerate(classes)}
        summary["confusion"] = {"classes": classes, "counts": scores.confusion()}
    if len(evaluation.splits) > 1:
        summary["split_deviation"] = scores.by_split.std().dropna().to_dict()
    if by_patient := scores.by_patient():
        summary["patient_level"] = by_patient.intervals()
    if held_out := _held_out(evaluation):
        summary["held_out"] = held_out
    if evaluation.optimistic:
        summary["optimistic"] = _optimistic(evaluation.optimistic)
    if evaluation.permutation_test:
        summary["permutation_test"] = evaluation.permutation_test
    if evaluation.choices:
        count = len(evaluation.splits)
        final = next(iter(evaluation.choices[count:]), None)
        summary["tuning"] = {"splits": evaluation.choices[:count], "final": final}
    summary["notes"] = [*dataset.notes, *evaluation.notes]
    return summary


def _held_out(evaluation: Evaluation) -> dict[str, Any]:
    numbers: dict[str, list[int]] = {}
    for number, split in enumerate(evaluation.splits):
        if split.name:
            numbers.setdefault(split.name, []).append(number)
    if len(numbers) > MOST_NAMED_SPLITS:
        return {}
    return {name: evaluation.scores.of_splits(own).intervals() for name, own in numbers.items()}


def _optimistic(scores: Scores) -> dict[str, Any]:
    best = scores.of_splits([int(scores.by_split["accuracy"].idxmax())])
    return scores.intervals() | {"best_split_accuracy": best.intervals()["accuracy"]}


def predictions_table(
    predictions: Sequence[Prediction], dataset: Dataset, classes: Sequence[str]
) -> pd.DataFrame:
    """The rows of `predictions.csv`. A recipe that only outlines leaves `predicted` empty."""
    tables = []
    for number, prediction in enumerate(predictions):
        samples = dataset.samples.iloc[prediction.rows]
        columns = {
            "sample": samples["sample"].to_numpy(),
            "patient": samples["patient"].to_numpy(),
            "split": number,
            "truth": samples["label"].to_numpy(),
            "predicted": "" if prediction.labels is None else prediction.labels,
        }
        if prediction.scores is not None:
            columns |= {f"score_{c}": prediction.scores[:, n] for n, c in enumerate(classes)}
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)
