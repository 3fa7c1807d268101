"""The sentences that qualify a score."""

from __future__ import annotations

import numpy as np

from brainmri_framework.contracts import Split
from brainmri_framework.engine.pipeline import Pipeline
from brainmri_framework.errors import some
from brainmri_framework.evaluation.bootstrap import FEW_GROUPS
from brainmri_framework.evaluation.scoring import Scores
from brainmri_framework.recipe.recipe import Recipe


def notes_on(recipe: Recipe, pipeline: Pipeline, splits: list[Split], scores: Scores) -> list[str]:
    """What the reader must know of this run, beyond the dataset's own notes."""
    dataset = scores.scorer.dataset
    notes = [split.note for split in splits if split.note]
    if dataset.table is not None and len(recipe.all_steps) > len(pipeline.steps):
        notes.append("The data is a table, so `image`, `features` and `outline` do not apply.")
    given_test = np.flatnonzero(dataset.samples["side"] == "test")
    if len(given_test) and len(splits[0].train) and not np.array_equal(given_test, splits[0].test):
        notes.append(
            "The Training and Testing folders were pooled and split anew. "
            "`--set resampler=given_split` keeps the set's own test side."
        )
    if pipeline.uses_given_region:
        notes.append("The tumour's region was given as an input, so no Dice is scored.")
    elif pipeline.outline and not scores.scorer.outlines:
        notes.append("The data has no masks, so the outlines are not scored.")
    if pipeline.model:
        labels = scores.scorer.truth
        absent = {c for s in splits for c in np.setdiff1d(labels[s.test], labels[s.train])}
        if names := sorted(dataset.classes[index] for index in absent):
            notes.append(f"Some training sides lack a class that is tested: {some(names)}.")
    return notes + notes_on_scores(scores)


def notes_on_scores(scores: Scores) -> list[str]:
    notes = []
    if scores.answers and "auc" not in scores.estimates:
        notes.append("There is no AUC: it is taken within splits, and none tests two classes.")
    if scores.answers and len(scores.scorer.classes) == 2 and scores.scorer.positive is None:
        notes.append(
            "The class names do not tell which is positive, so sensitivity, specificity and F1 "
            "are means over both. Set data.positive to choose."
        )
    if scores.estimates and len(scores.groups) < FEW_GROUPS:
        notes.append(f"With only {len(scores.groups)} tested groups, the intervals are rough.")
    return notes
