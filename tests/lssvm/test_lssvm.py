import tracemalloc

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.metrics import pairwise
from sklearn.model_selection import ParameterGrid
from sklearn.utils.estimator_checks import check_estimator

from brainmri_framework import InputError, create

KERNELS = {
    "linear": pairwise.linear_kernel,
    "rbf": lambda x, z: pairwise.rbf_kernel(x, z, gamma=1 / 8),
    "polynomial": lambda x, z: pairwise.polynomial_kernel(x, z, degree=3, gamma=1 / 8, coef0=1),
    "sigmoid": lambda x, z: pairwise.sigmoid_kernel(x, z, gamma=1 / 8, coef0=-2),
}


def table(rows=190, classes=3, features=6):
    shares = [0.7, 0.3] if classes == 2 else [0.6, 0.3, 0.1]
    X, y = make_classification(
        rows, features, n_informative=4, n_classes=classes, weights=shares, random_state=0
    )
    labels = np.array(["glioma", "meningioma", "pituitary"])[y]
    return X[40:], labels[40:], X[:40]


def direct_solve(kernel, X, y, new, gamma, balanced):
    """The bordered system, as the method states it."""
    names, index, counts = np.unique(y, return_inverse=True, return_counts=True)
    weights = len(y) / len(names) / counts[index] if balanced else np.ones(len(y))
    ones = np.ones((len(y), 1))
    system = np.block([[0, ones.T], [ones, kernel(X, X) + np.diag(1 / (gamma * weights))]])
    sides = np.vstack([np.zeros(len(names)), np.where(y[:, None] == names, 1, -1)])
    solved = np.linalg.solve(system, sides)
    scores = kernel(new, X) @ solved[1:] + solved[0]
    return scores[:, 1] if len(names) == 2 else scores


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(("classes", "class_weight"), [(2, None), (3, None), (3, "balanced")])
@pytest.mark.parametrize(("gamma", "tolerance"), [(0.1, 1e-8), (10, 1e-8), (1e6, 1e-4)])
def test_agrees_with_a_direct_solve(kernel, classes, class_weight, gamma, tolerance):
    X, y, new = table(classes=classes)
    model = create("lssvm", kernel=kernel, gamma=gamma, sigma2=8, class_weight=class_weight)
    expected = direct_solve(KERNELS[kernel], X, y, new, gamma, class_weight)
    assert model.fit(X, y).decision_function(new) == pytest.approx(expected, abs=tolerance)
    assert not model.note_


@pytest.mark.parametrize("rows", [2, 4, 65])
def test_blocks_of_one_row_and_tiny_training_sets(rows):
    X, y, new = table()
    X, y = X[:rows], np.arange(rows) % 2
    expected = direct_solve(KERNELS["rbf"], X, y, new[:1], 10, False)
    assert create("lssvm", sigma2=8).fit(X, y).decision_function(new[:1]) == pytest.approx(expected)


def test_the_linear_kernel_with_more_features_than_samples():
    X, y, new = table(rows=70, features=50)
    scores = create("lssvm", kernel="linear").fit(X, y).decision_function(new)
    assert scores == pytest.approx(direct_solve(KERNELS["linear"], X, y, new, 10, False), abs=1e-8)


@pytest.mark.filterwarnings("error")
def test_the_linear_kernel_takes_copies_of_a_huge_feature():
    X, y, _ = table()
    huge = np.column_stack([X, X[:, 0], np.ones(len(X))]) * 1e10
    expected = create("lssvm", kernel="linear", gamma=1e6).fit(X, y).predict(X)
    assert np.array_equal(create("lssvm", kernel="linear").fit(huge, y).predict(huge), expected)


@pytest.mark.parametrize("kernel", KERNELS)
def test_passes_the_estimator_checks(kernel):
    results = check_estimator(create("lssvm", kernel=kernel), on_skip=None, on_fail=None)
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []


def test_the_default_width_follows_the_data():
    X, y, new = table()
    model = create("lssvm", relative_width=0.5).fit(X, y)
    assert model.sigma2_ == pytest.approx(pairwise.euclidean_distances(X, squared=True).mean() / 2)
    moved = clone(model).fit(X * 50 + 1e8, y).decision_function(new * 50 + 1e8)
    assert moved == pytest.approx(model.decision_function(new), abs=1e-6)


@pytest.mark.parametrize("gammas", [3, 12], ids=["cholesky", "tridiagonal"])
@pytest.mark.parametrize("parameters", [{}, {"class_weight": "balanced"}, {"exact_up_to": 50}])
def test_candidates_match_separate_fits(gammas, parameters):
    X, y, new = table()
    model = create("lssvm", landmarks=40, random_state=0, **parameters)
    grid = {"gamma": np.geomspace(0.01, 1e3, gammas), "kernel": list(KERNELS), "sigma2": [None, 9]}
    candidates = list(ParameterGrid(grid))
    predictions = model.predict_candidates(X, y, new, candidates)
    for candidate, predicted in zip(candidates, predictions, strict=True):
        assert np.array_equal(
            predicted, clone(model).set_params(**candidate).fit(X, y).predict(new)
        )
    assert not hasattr(model, "classes_")


@pytest.mark.parametrize("kernel", ["rbf", "polynomial", "sigmoid"])
def test_the_low_rank_solver_is_exact_with_every_sample_as_a_landmark(kernel):
    X, y, new = table()
    model = create("lssvm", kernel=kernel, sigma2=8, exact_up_to=10, class_weight="balanced")
    expected = direct_solve(KERNELS[kernel], X, y, new, 10, True)
    assert model.fit(X, y).decision_function(new) == pytest.approx(expected, abs=1e-4)
    assert "low-rank" in model.note_


def test_memory_stays_far_below_samples_times_landmarks():
    X, y, _ = table(rows=30_000, classes=2)
    tracemalloc.start()
    predicted = create("lssvm", landmarks=200, random_state=0).fit(X, y).predict(X)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < len(X) * 200 * 8 / 3
    assert np.mean(predicted == y) > 0.9


def test_one_class_and_a_singular_system_are_named():
    with pytest.raises(InputError, match="one class: 'no'"):
        create("lssvm").fit([[0], [1]], ["no", "no"])
    with pytest.raises(InputError, match="Lower gamma"):
        create("lssvm", gamma=1e30).fit([[1], [1]], ["no", "yes"])
