import numpy as np
import pandas as pd
import pytest
from scipy import ndimage, stats
from sklearn import metrics

from brainmri_framework import run
from brainmri_framework.evaluation import bootstrap, statistics
from brainmri_framework.evaluation.classification import Answers, classification_estimates
from brainmri_framework.evaluation.overlap import hausdorff95
from brainmri_framework.evaluation.splits import repeat_numbers


def random_answers(generator, classes, repeat=0):
    truth = generator.integers(classes, size=200)
    scores = (np.eye(classes)[truth] + 2 * generator.random((200, classes))).round(1) + 0.1
    scores /= scores.sum(axis=1, keepdims=True)
    return Answers(repeat, generator.integers(20, size=200), truth, scores.argmax(axis=1), scores)


@pytest.mark.parametrize("classes", [2, 4])
def test_weighted_metrics_agree_with_scikit_learn(classes):
    generator = np.random.default_rng(0)
    one = random_answers(generator, classes)
    weights = generator.integers(4, size=(20, 3)).astype(np.float32)
    found = classification_estimates([one], 1 if classes == 2 else None, weights)
    for draw in range(3):
        weighted = {"sample_weight": weights[one.groups, draw]}
        pair, average = (one.truth, one.predicted), "binary" if classes == 2 else "macro"
        indicator = np.eye(classes)[one.truth]
        scored = 1 if classes == 2 else slice(None)
        negatives = [
            metrics.recall_score(one.truth != c, one.predicted != c, **weighted)
            for c in range(classes)
        ]
        expected = {
            "accuracy": metrics.accuracy_score(*pair, **weighted),
            "balanced_accuracy": metrics.balanced_accuracy_score(*pair, **weighted),
            "sensitivity": metrics.recall_score(*pair, average=average, **weighted),
            "specificity": negatives[1] if classes == 2 else np.mean(negatives),
            "f1": metrics.f1_score(*pair, average=average, **weighted),
            "mcc": metrics.matthews_corrcoef(*pair, **weighted),
            "auc": metrics.roc_auc_score(indicator[:, scored], one.scores[:, scored], **weighted),
            "rmse": metrics.mean_squared_error(indicator, one.scores, **weighted) ** 0.5,
        }
        assert {name: found[name][draw] for name in expected} == pytest.approx(expected, abs=1e-6)


def test_counts_pool_within_a_repeat_and_auc_stays_within_a_split():
    generator = np.random.default_rng(1)
    splits = [random_answers(generator, 2, repeat) for repeat in (0, 0, 1)]
    splits[1].scores[:] += 100
    found = classification_estimates(splits, 1, np.ones((20, 1), dtype=np.float32))
    first = [
        np.concatenate([getattr(s, side) for s in splits[:2]]) for side in ("truth", "predicted")
    ]
    f1 = [metrics.f1_score(*first), metrics.f1_score(splits[2].truth, splits[2].predicted)]
    assert found["f1"][0] == pytest.approx(np.mean(f1))
    areas = [metrics.roc_auc_score(split.truth, split.scores[:, 1]) for split in splits]
    assert found["auc"][0] == pytest.approx(np.mean(areas))


@pytest.mark.parametrize(
    ("tested", "repeats"),
    [
        ([[0, 1], [2, 3], [1, 2], [0, 3]], [0, 0, 1, 1]),
        ([[0], [1], [0, 2], [3]], [0, 1, 1, 1]),
        ([[0], [1], [1], [2]], [0, 1, 2, 3]),
    ],
)
def test_only_a_whole_partition_is_one_repeat(tested, repeats):
    assert repeat_numbers([np.array(rows) for rows in tested]) == repeats


def test_an_interval_counts_patients_and_not_slices():
    right = np.repeat(np.arange(30) % 3 > 0, 50)
    groups = np.repeat(np.arange(30), 50)
    one = Answers(0, groups, np.ones(1500, int), right.astype(int), np.eye(2)[right.astype(int)])
    found = bootstrap.resampled(
        lambda weights: classification_estimates([one], 1, weights), np.arange(30), 0, 4000
    )
    bounds = bootstrap.interval(found["accuracy"], 30)
    expected = stats.ttest_1samp(right[::50].astype(float), 0).confidence_interval()
    assert (bounds["low"], bounds["high"]) == pytest.approx(expected, abs=0.03)


def test_a_flawless_score_gets_the_exact_binomial_bound():
    low = bootstrap.interval(np.ones(100), 12)["low"]
    assert low == pytest.approx(stats.binomtest(12, 12).proportion_ci().low)


def test_a_few_patients_get_the_t_interval():
    scores = np.array([0.62, 0.70, 0.66])
    drawn = np.random.default_rng(0).choice(scores, (50_000, 3)).mean(axis=1)
    bounds = bootstrap.interval(np.r_[scores.mean(), drawn], 3)
    expected = stats.ttest_1samp(scores, 0).confidence_interval()
    assert (bounds["low"], bounds["high"]) == pytest.approx(tuple(expected), abs=0.002)


@pytest.mark.parametrize("slices", [1, 6])
def test_hausdorff_agrees_with_a_distance_transform(slices):
    noise = np.random.default_rng(0).normal(size=(2, slices, 30, 30))
    found, truth = (ndimage.gaussian_filter(one, 2) > 0.01 for one in noise)
    spacing = (3.0, 1.0, 0.5)
    axes = (1, 2) if slices == 1 else None
    borders = [mask & ~ndimage.binary_erosion(mask, axes=axes) for mask in (found, truth)]
    away = [ndimage.distance_transform_edt(~border, sampling=spacing) for border in borders]
    expected = max(np.percentile(away[0][borders[1]], 95), np.percentile(away[1][borders[0]], 95))
    assert hausdorff95(found, truth, spacing) == pytest.approx(expected)


def test_dice_is_over_each_stack_and_healthy_patients_are_false_alarms(spots):
    def change(masks):
        masks[0] = False
        masks[1, 0] = False
        return masks

    recipe = {"outline": [{"kmeans": {"clusters": 2, "keep": "brightest", "dimensions": 3}}]}
    result = run(recipe, spots(change), jobs=1)
    # Patient 1 has two bright slices and a mask on one: Dice 2/3. Ten others are exact.
    assert result.metrics["value"]["dice"] == pytest.approx((10 + 2 / 3) / 11)
    assert result.metrics["value"]["iou"] == pytest.approx((10 + 1 / 2) / 11)
    assert result.metrics["value"]["false_alarm_rate"] == 1


def test_the_corrected_t_test_is_the_plain_one_with_a_wider_variance():
    differences = [0.02, 0.05, -0.01, 0.04, 0.03]
    plain = stats.ttest_1samp(differences, 0)
    assert statistics.corrected_t_test(differences, 0) == pytest.approx(plain.pvalue)
    expected = 2 * stats.t.sf(plain.statistic / np.sqrt(1 + 5 / 4), 4)
    assert statistics.corrected_t_test(differences, 1 / 4) == pytest.approx(expected)


def test_holm():
    assert statistics.holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_the_critical_difference_is_demsars():
    scores = pd.DataFrame(np.random.default_rng(0).random((14, 4)) + np.eye(4)[0])
    found = statistics.friedman(scores)
    assert found["critical_difference"] == pytest.approx(1.25, abs=0.005)
    assert found["ranks"][0] == 1
    assert found["p"] < 0.001
