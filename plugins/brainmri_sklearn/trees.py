"""Ensembles of trees."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from brainmri_framework import Count, InputError, Positive
from brainmri_sklearn.wrapper import Stock, class_weight


class _Trees(Stock):
    """Checks its trees on loading, since scikit-learn follows their indices without a check."""

    def _trees_are_sound(self) -> bool:
        raise NotImplementedError

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if hasattr(self, "estimator_") and not self._trees_are_sound():
            raise InputError("the saved model's trees are damaged. Train it again.")

    def _sound(self, is_leaf: NDArray[Any], children: list[Any], features: NDArray[Any]) -> bool:
        """Whether every branch tests a feature that exists, and leads to later nodes."""
        branches = np.flatnonzero(is_leaf == 0)
        later, tested = np.array(children)[:, branches], features[branches]
        return bool(
            len(is_leaf)
            and np.all((branches < later) & (later < len(is_leaf)))
            and np.all((tested >= 0) & (tested < self.n_features_in_))
        )


class RandomForest(_Trees):
    """Random forest.

    Parameters
    ----------
    trees
        The number of trees.
    max_depth
        The greatest depth of a tree. By default there is no limit.
    min_leaf
        The fewest training samples in a leaf.
    balanced
        Whether every class weighs the same, however few samples it has.
    seed
        Decides the samples and features that each tree sees.

    References
    ----------
    Breiman, "Random Forests", Machine Learning 45, 2001.
    """

    saved_types = ("sklearn.tree._tree.Tree",)

    def __init__(
        self,
        trees: Count = 100,
        max_depth: Count | None = None,
        min_leaf: Count = 1,
        balanced: bool = False,
        seed: int | None = None,
    ) -> None:
        self.trees = trees
        self.max_depth = max_depth
        self.min_leaf = min_leaf
        self.balanced = balanced
        self.seed = seed

    def _unfitted(self) -> Any:
        from sklearn.ensemble import RandomForestClassifier

        return RandomForestClassifier(
            n_estimators=self.trees,
            max_depth=self.max_depth,
            min_samples_leaf=self.min_leaf,
            class_weight=class_weight(self.balanced),
            random_state=self.seed or 0,
        )

    def _trees_are_sound(self) -> bool:
        return all(
            tree.node_count == tree.capacity
            and self._sound(
                tree.children_left == -1, [tree.children_left, tree.children_right], tree.feature
            )
            for tree in (member.tree_ for member in self.estimator_.estimators_)
        )


class GradientBoosting(_Trees):
    """Gradient-boosted trees on binned features.

    Parameters
    ----------
    rounds
        The number of trees for each class.
    rate
        The weight of each tree.
    max_depth
        The greatest depth of a tree. By default only its 31 leaves limit it.
    balanced
        Whether every class weighs the same, however few samples it has.

    References
    ----------
    Friedman, "Greedy Function Approximation", Annals of Statistics 29(5), 2001.
    """

    saved_types = ("sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",)

    def __init__(
        self,
        rounds: Count = 100,
        rate: Positive = 0.1,
        max_depth: Count | None = None,
        balanced: bool = False,
    ) -> None:
        self.rounds = rounds
        self.rate = rate
        self.max_depth = max_depth
        self.balanced = balanced

    def _unfitted(self) -> Any:
        from sklearn.ensemble import HistGradientBoostingClassifier

        return HistGradientBoostingClassifier(
            max_iter=self.rounds,
            learning_rate=self.rate,
            max_depth=self.max_depth,
            class_weight=class_weight(self.balanced),
            early_stopping=False,  # Its inner split would cut through patients.
            random_state=0,
        )

    def _for_rows(self, count: int) -> dict[str, Any]:
        # With the usual 20 samples in a leaf, a tree could not branch on a small cohort.
        return {"min_samples_leaf": int(np.clip(count // 10, 1, 20))}

    def _trees_are_sound(self) -> bool:
        return all(
            not nodes["is_categorical"].any()
            and self._sound(nodes["is_leaf"], [nodes["left"], nodes["right"]], nodes["feature_idx"])
            for nodes in (tree.nodes for trees in self.estimator_._predictors for tree in trees)
        )
