import numpy as np
import pytest
import skops.io
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import make_blobs
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from brainmri_framework import InputError, create

CLASSIFIERS = {
    "svm": {},
    "logistic_regression": {},
    "mlp": {"hidden": 8, "epochs": 30},
    "random_forest": {"trees": 5},
    "knn": {},
    "gradient_boosting": {"rounds": 5},
    "best_of": {"classifier": "knn", "tries": 2},
}
X, numbers = make_blobs(90, centers=4 * np.eye(3), cluster_std=0.5, random_state=0)
y = np.array(["glioma", "no", "yes"])[numbers]


def saved_and_loaded(model):
    saved = skops.io.dumps(model)
    own = [name for name in skops.io.get_untrusted_types(data=saved) if "brainmri" in name]
    return skops.io.loads(saved, trusted=[*own, *getattr(model, "saved_types", ())])


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_passes_the_estimator_checks(name):
    results = check_estimator(create(name, **CLASSIFIERS[name]), on_fail=None, on_skip=None)
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_learns_and_survives_saving(name):
    model = create(name, **CLASSIFIERS[name]).fit(X[:60], y[:60])
    assert model.score(X[60:], y[60:]) > 0.9
    scores = "predict_proba" if hasattr(model, "predict_proba") else "decision_function"
    assert np.array_equal(getattr(saved_and_loaded(model), scores)(X), getattr(model, scores)(X))


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_copes_with_four_samples_and_explains_a_single_class(name):
    model = create(name, **CLASSIFIERS[name])
    assert set(model.fit(X[:4], list("abab")).predict(X)) <= {"a", "b"}
    with pytest.raises(InputError, match="only one class, 'a'"):
        model.fit(X[:4], list("aaaa"))


@pytest.mark.parametrize(
    "name", ["svm", "logistic_regression", "random_forest", "gradient_boosting"]
)
def test_balancing_takes_labels_that_look_like_numbers(name):
    grades = np.array(["1", "2", "007"])[numbers]
    assert create(name, balanced=True, **CLASSIFIERS[name]).fit(X, grades).score(X, grades) == 1


def test_the_polynomial_kernel_is_the_documented_one():
    gram = (0.5 * X @ X.T + 1) ** 2
    expected = SVC(kernel="precomputed").fit(gram, y == "no").decision_function(gram)
    model = create("svm", kernel="polynomial", gamma=0.5, degree=2).fit(X, y == "no")
    assert model.decision_function(X) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("child", [0, 10**6])
def test_damaged_trees_are_refused_on_loading(child):
    forest = create("random_forest", trees=2).fit(X, y)
    forest.estimator_.estimators_[1].tree_.children_right[0] = child
    boosting = create("gradient_boosting", rounds=2).fit(X, y)
    boosting.estimator_._predictors[1][0].nodes["left"][0] = child
    for model in (forest, boosting):
        with pytest.raises(InputError, match="damaged"):
            saved_and_loaded(model)


class Guesser(ClassifierMixin, BaseEstimator):
    """Guesses by its seed, and records the patients (the first feature) that it meets."""

    def __init__(self, seed=None):
        self.seed = seed

    def fit(self, X, y, groups=None):
        assert np.array_equal(X[:, 0], groups)
        self.trained_on_ = set(groups)
        return self

    def predict(self, X):
        self.asked_ = X[:, 0].astype(int)
        return np.random.default_rng(self.seed).integers(2, size=len(X))


def test_best_of_keeps_the_best_try_on_patients_it_did_not_train_on():
    groups = np.repeat(np.arange(16), 5)
    model = create("best_of", classifier=Guesser(), tries=20, metric="accuracy")
    winner = model.fit(groups[:, None], groups % 2, groups=groups).estimator_
    assert len(winner.trained_on_) == 12
    assert winner.trained_on_.isdisjoint(winner.asked_)
    score = np.mean(winner.predict(winner.asked_[:, None]) == winner.asked_ % 2)
    assert score == model.scores_.max() > model.scores_.min()
