"""A permutation test that moves labels between patients, never within one."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from brainmri_framework.data.dataset import Dataset
from brainmri_framework.evaluation.search import Search
from brainmri_framework.evaluation.splits import plan_splits
from brainmri_framework.recipe.recipe import Recipe
from brainmri_framework.runtime.cache import digest
from brainmri_framework.runtime.workers import Workers
from brainmri_framework.scan import resize_nearest

METRIC = "balanced_accuracy"


def with_permuted_labels(dataset: Dataset, seed: Any) -> Dataset:
    """Give each group another's labels, stretched to its own length.

    A stack thus keeps its run of abnormal slices, and only the link to the pixels is cut.
    """
    labels = dataset.samples["label"].to_numpy()
    members = list(dataset.samples.groupby("group").indices.values())
    permuted = labels.copy()
    for rows, donor in zip(
        members, np.random.default_rng(seed).permutation(len(members)), strict=True
    ):
        permuted[rows] = resize_nearest(labels[members[donor]], rows.shape)
    samples = dataset.samples.assign(label=permuted)
    return replace(dataset, samples=samples, digest=digest(dataset.digest, "permuted", seed))


@dataclass(frozen=True, eq=False)
class _Round:
    recipe: Recipe
    search: Search

    def __call__(self, number: int) -> float:
        dataset = with_permuted_labels(
            self.search.scorer.dataset, [self.recipe.protocol.seed, number]
        )
        search = self.search.on(dataset)
        predictions: Any = [search(split).prediction for split in plan_splits(self.recipe, dataset)]
        return replace(search.scorer, outlines=False).score(predictions).values()[METRIC]


def permutation_test(
    recipe: Recipe, search: Search, observed: float, splits_key: str, workers: Workers
) -> dict[str, Any]:
    """Repeat the whole evaluation on permuted labels, and count the rounds that do as well."""
    rounds = range(recipe.protocol.permutations)
    keys = [digest(splits_key, "permutation", number) for number in rounds]
    chance = np.array(workers.map(_Round(recipe, search), rounds, "Permutations", keys))
    return {
        "metric": METRIC,
        "rounds": len(chance),
        "chance": float(chance.mean()),
        "p": float((1 + np.sum(chance >= observed - 1e-12)) / (1 + len(chance))),
    }
