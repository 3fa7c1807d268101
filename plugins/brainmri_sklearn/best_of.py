"""The best of several models, chosen without a look at the test side."""

from __future__ import annotations

from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from annotated_types import Ge
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from brainmri_framework import Count, InputError, Nested, inner_splits
from brainmri_sklearn.wrapper import Wrapper


class BestOf(Wrapper):
    """Trains a classifier several times and keeps the model that does best on unseen patients.

    A part of the training side is set aside, with its patients whole. Each try trains on the
    rest, with its own seed and its own order of samples, and is scored on that same part. The
    winner is kept as it is, since training it again would give another model.

    Parameters
    ----------
    classifier
        Any classifier, written as a recipe's step.
    tries
        How many models to train.
    folds
        One of this many parts of the training side is set aside for choosing.
    metric
        What the winner is best at.
    seed
        Decides the inner split and the seed of each try.
    """

    example_parameters: ClassVar = {"classifier": "knn", "tries": 3}

    def __init__(
        self,
        classifier: Annotated[Any, Nested("classifier")],
        tries: Count = 50,
        folds: Annotated[int, Ge(2)] = 4,
        metric: Literal["accuracy", "balanced_accuracy"] = "balanced_accuracy",
        seed: int | None = None,
    ) -> None:
        self.classifier = classifier
        self.tries = tries
        self.folds = folds
        self.metric = metric
        self.seed = seed

    def _unfitted(self) -> Any:
        return self.classifier

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        rows, labels = self._training_data(X, y)
        train, test = self._inner_sides(labels, groups)
        _, label, sizes = np.unique(labels[test], return_inverse=True, return_counts=True)
        weights = 1 / sizes[label] if self.metric == "balanced_accuracy" else None
        random = np.random.default_rng(self.seed or 0)
        scores: list[float] = []
        for seed in random.integers(2**31, size=self.tries).tolist():
            model, order = _reseeded(self.classifier, seed), random.permutation(train)
            wants_groups = groups is not None and has_fit_parameter(model, "groups")
            extra = {"groups": np.asarray(groups)[order]} if wants_groups else {}
            model.fit(rows[order], labels[order], **extra)
            score = float(np.average(model.predict(rows[test]) == labels[test], weights=weights))
            if score > max(scores, default=-1):
                self.estimator_ = model
            scores.append(score)
        self.scores_ = np.array(scores)
        return self

    def _inner_sides(self, labels: Any, groups: ArrayLike | None) -> tuple[Any, Any]:
        for split in inner_splits(labels, groups, self.folds, self.seed or 0):
            if len(np.unique(labels[split.train])) == len(self.classes_):
                return split.train, split.test
        raise InputError(
            "best_of cannot set any patients aside without losing a class from training. "
            "Add patients, or use the classifier on its own."
        )


def _reseeded(classifier: Any, seed: int) -> Any:
    names = classifier.get_params()
    seeds = [name for name in names if name.rpartition("__")[2] in ("seed", "random_state")]
    return clone(classifier).set_params(**dict.fromkeys(seeds, seed))
