import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import logsumexp
from sklearn.utils.estimator_checks import parametrize_with_checks

from brainmri_framework import create
from brainmri_pnn.exponentials import sum_exponentials

NAMES = np.array(["glioma", "meningioma", "metastasis", "normal", "pituitary"])


def five_classes(count, seed):
    random = np.random.default_rng(seed)
    labels = random.choice(5, count, p=[0.5, 0.2, 0.1, 0.1, 0.1])
    return random.normal(size=(count, 3)) + labels[:, None], NAMES[labels]


@parametrize_with_checks([create("pnn"), create("nearest_vector")])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("priors", ["frequency", "equal"])
@pytest.mark.parametrize("spread", [0.3, 1, 3])
def test_pnn_agrees_with_the_direct_formula(spread, priors):
    (known, labels), (new, _) = five_classes(900, 0), five_classes(400, 1)
    units = np.exp(-((0.8326 * cdist(new, known) / spread) ** 2))
    members = labels[:, None] == NAMES
    sums = units @ members / (members.sum(axis=0) if priors == "equal" else 1)
    model = create("pnn", spread=spread, priors=priors).fit(known, labels)
    np.testing.assert_allclose(model.predict_proba(new), sums / sums.sum(1)[:, None], rtol=1e-5)
    assert np.array_equal(model.predict(new), NAMES[sums.argmax(axis=1)])


def test_sums_of_exponentials_are_right_to_single_precision():
    exponents = np.random.default_rng(0).normal(size=(200, 37)) * np.logspace(-2, 60, 200)[:, None]
    shifted = exponents - exponents.max(axis=1, keepdims=True)
    found = sum_exponentials(exponents, exponents.max(axis=1))
    np.testing.assert_allclose(found, np.exp(logsumexp(shifted, axis=1)), rtol=1e-6)


@pytest.mark.parametrize(("spread", "reach"), [(1, 1e5), (1e-4, 1), (1e-300, 1)])
def test_pnn_gives_the_nearest_class_where_every_unit_underflows(spread, reach):
    known, labels = five_classes(100, 0)
    new = np.random.default_rng(1).normal(size=(50, 3)) * reach
    model = create("pnn", spread=spread).fit(known, labels)
    assert np.array_equal(model.predict(new), labels[cdist(new, known).argmin(axis=1)])
    np.testing.assert_allclose(model.predict_proba(new).sum(axis=1), 1)


@pytest.mark.parametrize(("gain", "offset"), [(1e-6, 0), (1e6, 0), (1, 1e8)])
def test_the_derived_spread_follows_the_scale_of_the_features(gain, offset):
    (known, labels), (new, _) = five_classes(200, 0), five_classes(50, 1)
    expected = create("pnn").fit(known, labels).predict_proba(new)
    model = create("pnn").fit(known * gain + offset, labels)
    np.testing.assert_allclose(model.predict_proba(new * gain + offset), expected, atol=1e-5)


def test_the_derived_spread_passes_over_copies_and_a_patients_own_slices():
    vectors, labels = np.array([[0.0], [1], [10], [11]]), ["a", "b", "a", "b"]

    def gap(vectors, labels, groups=None):
        return create("pnn").fit(vectors, labels, groups=groups).spread_ / 0.7

    assert gap(vectors, labels) == pytest.approx(1)
    assert gap(np.tile(vectors, (3, 1)), labels * 3) == pytest.approx(1)
    assert gap(vectors, labels, [5, 5, 8, 8]) == pytest.approx(9.5)
    assert gap(vectors, labels, [5, 5, 5, 5]) == pytest.approx(1)


def test_identical_training_vectors_give_the_priors():
    model = create("pnn").fit(np.ones((4, 2)), ["a", "b", "b", "b"])
    np.testing.assert_allclose(model.predict_proba([[1, 1], [9, 9]]), [[0.25, 0.75]] * 2, rtol=1e-6)


def test_the_recogniser_names_the_nearest_training_row():
    (known, labels), (new, _) = five_classes(900, 0), five_classes(400, 1)
    model = create("nearest_vector").fit(known, labels)
    rows, distances = model.nearest(new)
    assert np.array_equal(rows, cdist(new, known).argmin(axis=1))
    np.testing.assert_allclose(distances, cdist(new, known).min(axis=1))
    assert np.array_equal(model.predict(new), labels[rows])
