import numpy as np
import pytest
from sklearn.calibration import calibration_curve
from sklearn.metrics import average_precision_score, roc_auc_score

from brainmri_framework.evaluation.classification import Answers
from brainmri_framework.report.charts import tied_groups
from brainmri_framework.report.curves import GRID, calibration, mean_curves
from brainmri_framework.report.svg import Axis


def split(seed, classes=2, size=300, offset=0.0, digits=9):
    generator = np.random.default_rng(seed)
    truth = generator.integers(classes, size=size)
    scores = (generator.normal(size=(size, classes)) + np.eye(classes)[truth]).round(digits)
    return Answers(0, np.arange(size), truth, scores.argmax(axis=1), scores + offset)


@pytest.mark.parametrize("digits", [9, 0])
@pytest.mark.parametrize("classes", [[1], [0, 1, 2]])
def test_the_areas_are_the_mean_scores_of_the_splits(classes, digits):
    # The offsets would ruin a curve of pooled scores.
    splits = [split(seed, max(classes) + 1, offset=5 * seed, digits=digits) for seed in range(4)]
    sides = [(one.truth == c, one.scores[:, c]) for one in splits for c in classes]
    curves = mean_curves(splits, classes)
    for curve, score in (
        (curves.sensitivity, roc_auc_score),
        (curves.precision, average_precision_score),
    ):
        expected = np.mean([score(*side) for side in sides])
        assert np.trapezoid(curve, GRID) == pytest.approx(expected, abs=0.003)


def test_a_split_with_one_class_has_no_curve():
    lone = Answers(0, np.arange(3), np.ones(3, int), np.ones(3, int), np.eye(2)[[1, 1, 1]])
    assert mean_curves([lone], [1]) is None
    both = mean_curves([lone, split(0)], [1])
    assert np.array_equal(both.sensitivity, mean_curves([split(0)], [1]).sensitivity)


def test_calibration_agrees_with_scikit_learn_and_needs_probabilities():
    raw = split(0)
    assert calibration([raw], 1) is None
    scores = np.exp(raw.scores) / np.exp(raw.scores).sum(axis=1, keepdims=True)
    stated, observed = calibration([Answers(0, raw.groups, raw.truth, raw.predicted, scores)], 1)
    expected = calibration_curve(raw.truth, scores[:, 1], n_bins=10, strategy="quantile")
    np.testing.assert_allclose([observed, stated], expected)


def test_bars_join_the_longest_runs_within_the_critical_difference():
    assert tied_groups([1.0, 1.5, 2.2, 2.4, 5.0], 1.0) == [(0, 1), (1, 3)]
    assert tied_groups([1.0, 2.0, 3.0], 0.5) == []


@pytest.mark.parametrize("values", [[0, 1], [0.5, 0.5], [1, 1], [-0.03, 0.41], [250, 9000], [0, 0]])
def test_an_axis_holds_its_values(values):
    axis = Axis.over("", values)
    assert axis.low <= min(values) + 1e-9 and max(values) <= axis.high + 1e-9
    assert 2 <= len(axis.ticks) <= 8
    assert [float(label) for label in axis.ticks.values()] == pytest.approx(list(axis.ticks))
