"""The least squares support vector machine: `f(x) = sum of a_i K(x, x_i) + b`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Interval
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.validation import check_is_fitted, validate_data

from brainmri_framework import InputError, Positive, unknown
from brainmri_lssvm.exact import Solution, solve_exact
from brainmri_lssvm.kernels import KERNEL_NAMES, Kernel, KernelName, Matrix, mean_squared_distance
from brainmri_lssvm.primal import solve_linear, solve_low_rank
from brainmri_sklearn.validation import training_set


class LSSVM(ClassifierMixin, BaseEstimator):
    """A support vector machine with squared errors, trained by solving one linear system.

    With more than two classes, each is set against the rest.

    Parameters
    ----------
    kernel
        `rbf` is `exp(-d^2 / sigma2)`, `linear` is `x.z`, `polynomial` is
        `(x.z / sigma2 + offset)^degree`, and `sigmoid` is `tanh(x.z / sigma2 + offset)`.
    gamma
        The weight of the training errors against smoothness.
    sigma2
        The kernel's width. By default, the mean squared distance between training samples.
    relative_width
        Multiplies `sigma2`. Tune this one: its useful values do not depend on the features.
    degree
        The degree of the polynomial kernel.
    offset
        By default 1 in the polynomial kernel and -2 in the sigmoid one, which keeps that nearly
        positive definite.
    class_weight
        `balanced` weighs the errors so that each class counts the same in all. Or give a weight
        for each class by name.
    exact_up_to
        With more training samples than this, a low-rank solver takes over, and the result says
        so. The exact one needs 12 bytes times the square of their number. The linear kernel is
        exact at any size.
    landmarks
        How many training samples the low-rank solver builds its kernel on.
    random_state
        For the choice of landmarks.

    References
    ----------
    Gaikwad and Bormane, "Brain MR image classification using least squares SVM", IJSER 5(3), 2014.
    Suykens and Vandewalle, "Least squares support vector machine classifiers", 1999.
    """

    def __init__(
        self,
        kernel: KernelName = "rbf",
        gamma: Positive = 10.0,
        sigma2: Positive | None = None,
        relative_width: Positive = 1.0,
        degree: Annotated[int, Interval(ge=1, le=10)] = 3,
        offset: float | None = None,
        class_weight: Literal["balanced"] | dict[Any, Positive] | None = None,
        exact_up_to: Annotated[int, Interval(ge=1, le=30_000)] = 8000,
        landmarks: Annotated[int, Interval(ge=1, le=10_000)] = 2000,
        random_state: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.sigma2 = sigma2
        self.relative_width = relative_width
        self.degree = degree
        self.offset = offset
        self.class_weight = class_weight
        self.exact_up_to = exact_up_to
        self.landmarks = landmarks
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> LSSVM:
        samples, classes = self._read_training_set(X, y)
        ((self.coefficients_, self.bias_),) = self._solve(samples, classes, [self.gamma])
        return self

    def decision_function(self, X: ArrayLike) -> Matrix:
        """A score for each class; with two classes, one score that is positive for the second."""
        scores = self._scores(X)
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        return self._labels(self._scores(X))

    def predict_candidates(
        self, X: ArrayLike, y: ArrayLike, X_new: ArrayLike, candidates: Sequence[Mapping[str, Any]]
    ) -> list[NDArray[Any]]:
        """Predict `X_new` under each dict of parameters, leaving this estimator as it is.

        Candidates that differ only in gamma share their kernel matrices; ten or more of them
        share one factorisation too.
        """
        model = type(self)(**self.get_params())
        samples, classes = model._read_training_set(X, y)
        new = validate_data(model, X_new, dtype=np.float64, reset=False)
        own, alike = self.get_params(), defaultdict(list)
        for number, candidate in enumerate(candidates):
            parameters = {**own, **candidate}
            gamma = parameters.pop("gamma")
            alike[repr(parameters)].append((number, gamma, parameters))
        predictions = {}
        for members in alike.values():
            numbers, gammas, shared = zip(*members, strict=True)
            solutions = model.set_params(**shared[0])._solve(samples, classes, gammas)
            scores = model._evaluate(new, *map(np.hstack, zip(*solutions, strict=True)))
            for number, columns in zip(numbers, np.hsplit(scores, len(gammas)), strict=True):
                predictions[number] = model._labels(columns)
        return [predictions[number] for number in range(len(candidates))]

    def _read_training_set(self, X: ArrayLike, y: ArrayLike) -> tuple[Matrix, NDArray[np.intp]]:
        samples, classes = training_set(self, X, y)
        if len(self.classes_) < 2:
            raise InputError(f"lssvm needs two classes, but got one class: '{self.classes_[0]}'.")
        return samples, classes

    def _solve(
        self, samples: Matrix, classes: NDArray[np.intp], gammas: Sequence[float]
    ) -> list[Solution]:
        """Set the kernel's width and `basis_`, the points that the coefficients belong to."""
        size, features = samples.shape
        targets = np.where(classes[:, None] == np.arange(len(self.classes_)), 1.0, -1.0)
        targets = targets[:, 1:] if len(self.classes_) == 2 else targets
        weights = np.ones(size)
        if self.class_weight:
            weights = compute_sample_weight(self.class_weight, self.classes_[classes])
        self.sigma2_ = self.relative_width * (self.sigma2 or mean_squared_distance(samples))
        self.note_ = ""
        kernel = self._kernel()
        if self.kernel == "linear" and features < size:
            self.basis_ = np.eye(features)
            return solve_linear(samples, targets, weights, gammas)
        if self.kernel == "linear" or size <= self.exact_up_to:
            self.basis_ = samples.copy()
            return solve_exact(kernel, samples, targets, weights, gammas)
        self.basis_ = samples[self._choose_landmarks(weights)]
        self.note_ = (
            f"lssvm used its low-rank (Nystrom) solver with {len(self.basis_):,} landmarks, "
            f"since it had more than {self.exact_up_to:,} training samples."
        )
        return solve_low_rank(kernel, self.basis_, samples, targets, weights, gammas)

    def _choose_landmarks(self, weights: Matrix) -> NDArray[np.intp]:
        random, count = np.random.default_rng(self.random_state), min(self.landmarks, len(weights))
        return random.choice(len(weights), count, replace=False, p=weights / weights.sum())

    def _kernel(self) -> Kernel:
        if self.kernel not in KERNEL_NAMES:
            raise InputError(unknown("kernel", self.kernel, KERNEL_NAMES))
        default = -2.0 if self.kernel == "sigmoid" else 1.0
        offset = default if self.offset is None else self.offset
        return Kernel(self.kernel, self.sigma2_, self.degree, offset)

    def _scores(self, X: ArrayLike) -> Matrix:
        check_is_fitted(self)
        new = validate_data(self, X, dtype=np.float64, reset=False)
        return self._evaluate(new, self.coefficients_, self.bias_)

    def _evaluate(self, new: Matrix, coefficients: Matrix, bias: Matrix) -> Matrix:
        blocks = self._kernel().blocks(new, self.basis_)
        return np.vstack([block @ coefficients for _, block in blocks]) + bias

    def _labels(self, scores: Matrix) -> NDArray[Any]:
        winners = (scores[:, 0] > 0).astype(int) if scores.shape[1] == 1 else scores.argmax(axis=1)
        return self.classes_[winners]
