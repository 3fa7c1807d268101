"""Evaluates a recipe on a dataset, and refits it on everything."""

from __future__ import annotations

import contextlib
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from brainmri_framework.contracts import Split
from brainmri_framework.data.dataset import Dataset
from brainmri_framework.engine.method import Prediction
from brainmri_framework.engine.pipeline import Pipeline
from brainmri_framework.errors import InputError
from brainmri_framework.evaluation import permutation
from brainmri_framework.evaluation.notes import notes_on
from brainmri_framework.evaluation.scoring import Scores
from brainmri_framework.evaluation.search import Outcome, Search
from brainmri_framework.evaluation.splits import plan_splits, without_training
from brainmri_framework.recipe.recipe import Recipe
from brainmri_framework.runtime.cache import digest
from brainmri_framework.runtime.workers import Workers


@dataclass(frozen=True, eq=False)
class Evaluation:
    """All that a run found. `summary.summarize` gives it as the content of `metrics.json`."""

    recipe: Recipe
    dataset: Dataset
    splits: list[Split]
    predictions: list[Prediction]
    scores: Scores
    notes: list[str]
    fitted: Pipeline | None = None
    """Refitted on every sample."""
    choices: list[dict[str, Any]] = field(default_factory=list)
    """The tuned values of each split and, last, of the refit."""
    optimistic: Scores | None = None
    permutation_test: dict[str, Any] | None = None
    seconds: dict[str, float] = field(default_factory=dict)


def evaluate_recipe(
    recipe: Recipe,
    dataset: Dataset,
    workers: Workers,
    splits: list[Split] | None = None,
    refit: bool = True,
) -> Evaluation:
    """Run the recipe on each split; by default, on those of its own resampler."""
    pipeline = Pipeline.of(recipe, for_table=dataset.table is not None)
    _check_fit(recipe, pipeline, dataset)
    if splits is None:
        learns = recipe.tuned or pipeline.model or any(step.learns for step in pipeline.steps)
        asked = learns or recipe.protocol.resampler
        splits = plan_splits(recipe, dataset) if asked else without_training(dataset)
    seconds: dict[str, float] = {}
    with _timed(seconds, "image steps"):
        search = Search.prepare(recipe, dataset, workers)
    with _timed(seconds, "fitting and predicting"):
        # The refit is the longest fit, so it starts first.
        everything = [Split(np.arange(len(dataset.samples)), np.arange(0))] if refit else []
        outcomes = _outcomes(search, everything + splits, workers, "Splits")
        outcomes = outcomes[len(everything) :] + outcomes[: len(everything)]
    with _timed(seconds, "scoring"):
        predictions = [outcome.prediction for outcome in outcomes if outcome.prediction]
        scores = search.scorer.score(
            predictions, map_pairs=partial(workers.map, label="Scoring outlines")
        )
        observed = scores.estimates.get(permutation.METRIC)
    optimistic = tested = None
    if recipe.protocol.split_by == "sample" and pipeline.model:
        with _timed(seconds, "optimistic evaluation"):
            optimistic = _split_by_sample(recipe, search, workers)
    if recipe.protocol.permutations and observed is not None:
        with _timed(seconds, "permutation test"):
            key = digest(search.keys(splits))
            tested = permutation.permutation_test(recipe, search, observed[0], key, workers)
    notes = notes_on(recipe, pipeline, splits, scores)
    # Of notes that differ only in their numbers, the last stays: the refit's, if there is one.
    notes += {re.sub(r"\d[\d,.]*", "", n): n for one in outcomes for n in one.notes}.values()
    return Evaluation(
        recipe,
        dataset,
        splits,
        predictions,
        scores,
        list(dict.fromkeys(notes)),
        outcomes[-1].fitted,
        [outcome.choice for outcome in outcomes if recipe.tuned],
        optimistic,
        tested,
        seconds,
    )


def _outcomes(search: Search, splits: list[Split], workers: Workers, label: str) -> list[Outcome]:
    return workers.map(search, splits, label, search.keys(splits))


def _split_by_sample(recipe: Recipe, search: Search, workers: Workers) -> Scores:
    """Evaluate as if every sample were another patient."""
    honest = search.scorer
    samples = honest.dataset.samples
    dataset = replace(
        honest.dataset,
        samples=samples.assign(group=np.arange(len(samples))),
        digest=digest(honest.dataset.digest, "by sample"),
    )
    outcomes = _outcomes(search.on(dataset), plan_splits(recipe, dataset), workers, "By sample")
    # Its intervals still resample patients.
    return replace(honest, outlines=False).score([o.prediction for o in outcomes if o.prediction])


def _check_fit(recipe: Recipe, pipeline: Pipeline, dataset: Dataset) -> None:
    """Refuse a recipe and a dataset that do not go together."""
    name, is_table = f"recipe {recipe.name}", dataset.table is not None
    if not (pipeline.model or pipeline.outline):
        lacks = "no `model`, which a table needs" if is_table else "no `model` and no `outline`"
        raise InputError(f"{name} has {lacks}. Use a recipe that has a classifier.")
    if pipeline.model and not (is_table or pipeline.extractors or pipeline.columns):
        raise InputError(f"{name} has no `features`, so it suits tables only, and not scans.")
    if pipeline.model and len(dataset.classes) < 2:
        found = f"only one class, '{dataset.classes[0]}'" if dataset.classes else "no labels"
        raise InputError(f"{dataset.name} has {found}. A classifier needs at least two classes.")
    by_sample = recipe.protocol.split_by == "sample" and pipeline.model
    learns_from_scans = pipeline.features_learn or pipeline.outline_learns
    if by_sample and learns_from_scans and dataset.samples["scan"].duplicated().any():
        raise InputError(
            f"{name} has a step that learns from whole stacks, which `split_by: sample` would cut "
            "apart. Remove `split_by`."
        )


@contextlib.contextmanager
def _timed(seconds: dict[str, float], stage: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    seconds[stage] = round(time.perf_counter() - start, 3)
