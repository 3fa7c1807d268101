"""Scikit-learn's classifiers, with few parameters and defaults that suit small cohorts."""

from __future__ import annotations

import warnings
from typing import Any, Literal, Self

from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from brainmri_framework import Count, NonNegative, Positive
from brainmri_sklearn.wrapper import Stock, class_weight


class SVM(Stock):
    """Support vector machine. Put `standardize` before it.

    Parameters
    ----------
    kernel
        `linear` is x.z, `polynomial` (gamma x.z + offset)^degree, `rbf` exp(-gamma |x - z|^2)
        and `sigmoid` tanh(gamma x.z + offset).
    C
        The cost of a training error. Larger values fit the training side more closely.
    gamma
        The kernel's scale. By default 1 / (number of features x their variance).
    degree
        The polynomial's degree.
    offset
        The constant in the polynomial and sigmoid kernels. By default 1 and 0.
    balanced
        Whether every class weighs the same, however few samples it has.

    References
    ----------
    Cortes and Vapnik, "Support-Vector Networks", Machine Learning 20, 1995.
    """

    def __init__(
        self,
        kernel: Literal["linear", "polynomial", "rbf", "sigmoid"] = "rbf",
        C: Positive = 1.0,
        gamma: Positive | None = None,
        degree: Count = 3,
        offset: float | None = None,
        balanced: bool = False,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.gamma = gamma
        self.degree = degree
        self.offset = offset
        self.balanced = balanced

    def _unfitted(self) -> Any:
        from sklearn.svm import SVC

        polynomial = self.kernel == "polynomial"
        return SVC(
            kernel="poly" if polynomial else self.kernel,
            C=self.C,
            gamma=self.gamma or "scale",
            degree=self.degree,
            coef0=float(polynomial) if self.offset is None else self.offset,
            class_weight=class_weight(self.balanced),
            break_ties=True,
        )

    def _for_rows(self, count: int) -> dict[str, Any]:
        # On unscaled features the solver may never finish. This is LIBSVM's own limit.
        return {"max_iter": max(10_000_000, 100 * count)}


class LogisticRegression(Stock):
    """Logistic regression with a ridge penalty. Put `standardize` before it.

    Parameters
    ----------
    C
        The inverse of the penalty. Larger values fit the training side more closely.
    balanced
        Whether every class weighs the same, however few samples it has.
    """

    def __init__(self, C: Positive = 1.0, balanced: bool = False) -> None:
        self.C = C
        self.balanced = balanced

    def _unfitted(self) -> Any:
        from sklearn import linear_model

        return linear_model.LogisticRegression(
            C=self.C, class_weight=class_weight(self.balanced), max_iter=2000
        )


class MLP(Stock):
    """Multilayer perceptron, trained with Adam. Put `standardize` or `minmax` before it.

    Parameters
    ----------
    hidden
        The number of units in the hidden layer, or a list with one number for each layer.
    epochs
        The most passes over the training side.
    rate
        The learning rate.
    penalty
        The weight of the ridge penalty.
    seed
        Decides the first weights and the order of the samples.
    """

    saved_types = ("sklearn.neural_network._stochastic_optimizers.AdamOptimizer",)

    def __init__(
        self,
        hidden: Count | list[Count] = 64,
        epochs: Count = 200,
        rate: Positive = 0.01,
        penalty: NonNegative = 0.0001,
        seed: int | None = None,
    ) -> None:
        self.hidden = hidden
        self.epochs = epochs
        self.rate = rate
        self.penalty = penalty
        self.seed = seed

    def _unfitted(self) -> Any:
        from sklearn.neural_network import MLPClassifier

        return MLPClassifier(
            hidden_layer_sizes=self.hidden,
            max_iter=self.epochs,
            learning_rate_init=self.rate,
            alpha=self.penalty,
            random_state=self.seed or 0,
        )

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        # Stopping after `epochs` is what was asked for.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return super().fit(X, y)


class KNN(Stock):
    """The vote of the nearest training samples, by Euclidean distance.

    Parameters
    ----------
    neighbors
        How many samples vote; all of them, if there are fewer.
    weights
        Whether votes are equal, or weigh the inverse of the distance.
    """

    def __init__(
        self, neighbors: Count = 5, weights: Literal["uniform", "distance"] = "uniform"
    ) -> None:
        self.neighbors = neighbors
        self.weights = weights

    def _unfitted(self) -> Any:
        from sklearn.neighbors import KNeighborsClassifier

        return KNeighborsClassifier(weights=self.weights, algorithm="brute")

    def _for_rows(self, count: int) -> dict[str, Any]:
        return {"n_neighbors": min(self.neighbors, count)}
