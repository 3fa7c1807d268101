import numpy as np
import pytest
import skops.io
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import roc_auc_score
from sklearn.utils.estimator_checks import check_estimator

import brainmri_lvq
from brainmri_framework import create

NAMES = list(brainmri_lvq.brainmri_classifiers())
VARIANTS = [
    *((name, {}) for name in NAMES),
    ("lvq1", {"decimals": 1, "ties": "random", "start": "kmeans", "decay": "inverse"}),
    ("multipass_lvq", {"fine_rule": "lvq1", "start": "even"}),
    ("som", {"lvq_iterations": 1000}),
]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("name", NAMES)
def test_estimator_checks(name):
    results = check_estimator(create(name), on_fail=None)
    assert len(results) > 40
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@pytest.mark.parametrize(("name", "parameters"), VARIANTS)
def test_a_curved_border_is_learned_with_graded_scores(name, parameters):
    rows, labels = make_moons(900, noise=0.2, random_state=0)
    names = np.array(["normal", "abnormal"])[labels]
    model = create(name, random_state=0, **parameters).fit(rows[:600], names[:600])
    scores = model.predict_proba(rows[600:])[:, 0]
    assert model.score(rows[600:], names[600:]) > 0.88
    assert roc_auc_score(labels[600:], scores) > 0.94
    assert len(np.unique(scores)) > 250


@pytest.mark.parametrize("name", NAMES)
def test_a_saved_model_scores_the_same(name):
    rows, labels = make_blobs(200, centers=3, cluster_std=3, random_state=0)
    model = create(name, random_state=0).fit(rows, labels)
    own_type = f"{type(model).__module__}.{type(model).__name__}"
    loaded = skops.io.loads(skops.io.dumps(model), trusted=[own_type])
    assert np.array_equal(loaded.predict_proba(rows), model.predict_proba(rows))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "parameters"), VARIANTS)
def test_identical_rows_and_distant_ones_get_finite_scores(name, parameters):
    model = create(name, **parameters).fit(np.ones((6, 2)), list("aaaabb"))
    scores = model.predict_proba([[1, 1], [1e30, -1e30]])
    assert scores.sum(axis=1) == pytest.approx([1, 1])


def test_sub_models_mend_cells_that_one_vector_cannot():
    rows, labels = make_moons(900, noise=0.1, random_state=0)
    flat, deep = (
        create(name, vectors=2, random_state=0).fit(rows[:600], labels[:600])
        for name in ("lvq1", "hierarchical_lvq")
    )
    assert flat.score(rows[600:], labels[600:]) < 0.85
    assert deep.score(rows[600:], labels[600:]) > 0.95


def test_clean_cells_get_no_sub_model():
    rows, labels = make_blobs(200, centers=2, cluster_std=0.1, random_state=0)
    assert create("hierarchical_lvq").fit(rows, labels).sub_models_ == {}


def test_the_map_is_trained_without_labels_and_keeps_neighbours_together():
    rows = np.random.default_rng(0).random((300, 1))
    one, other = (
        create("som", width=12, height=1, random_state=0).fit(rows, labels).map_[:, 0]
        for labels in (rows[:, 0] > 0.5, np.arange(300) % 3)
    )
    assert np.array_equal(one, other)
    assert abs(np.sign(np.diff(one)).sum()) == 11
