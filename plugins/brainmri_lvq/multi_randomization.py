"""The paper's multi-randomization: many shuffles, each split anew."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge

from brainmri_framework import Count, InputError, Resampler, Samples, Split
from brainmri_sklearn.resamplers import Share, grouped_holdout, grouped_kfold

MOST_DEALS = 20


@dataclass
class MultiRandomization(Resampler):
    """Shuffles the patients many times, and splits each shuffle by holdout or into folds.

    Every class is on the training side of every split. The result is the mean over the shuffles.
    The paper reports the best split instead, which `split_by: sample` adds as optimistic.

    Parameters
    ----------
    shuffles
        How often to shuffle.
    test
        About what share of the samples a holdout tests.
    folds
        Split each shuffle into this many folds, instead of one holdout.
    seed
        Decides the shuffles. More shuffles with the same seed start with the same ones.

    References
    ----------
    Abdullah et al. (2016). Round randomized learning vector quantization for brain tumor imaging.
    """

    shuffles: Count = 50
    test: Share = 0.3
    folds: Annotated[int, Ge(2)] | None = None
    seed: int | None = None

    def split(self, samples: Samples) -> Iterator[Split]:
        random = np.random.default_rng(self.seed or 0)
        classes, labels = np.unique(samples.labels, return_inverse=True)
        for _ in range(self.shuffles):
            if self.folds is None:
                yield grouped_holdout(labels, samples.groups, self.test, random)
            else:
                yield from _complete_folds(classes, labels, samples.groups, self.folds, random)


def _complete_folds(
    classes: np.ndarray,
    labels: np.ndarray,
    groups: np.ndarray,
    folds: int,
    random: np.random.Generator,
) -> list[Split]:
    """Folds whose every training side has every class; dealt again where one has not."""
    for _ in range(MOST_DEALS):
        splits = grouped_kfold(labels, groups, folds, random)
        fewest = np.min([np.bincount(labels[s.train], minlength=len(classes)) for s in splits], 0)
        if fewest.all():
            return splits
    raise InputError(
        f"multi_randomization: class '{classes[fewest.argmin()]}' has too few patients to be on "
        f"the training side of all {folds} folds. Leave `folds` out to use holdouts, or add data."
    )
