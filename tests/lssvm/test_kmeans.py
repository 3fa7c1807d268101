import itertools

import numpy as np
import pytest
from scipy import ndimage
from sklearn.cluster import KMeans

from brainmri_framework import Scan, create
from brainmri_imaging.partition import MOST_CUTS


def squared_error(points, labels):
    groups = (points[labels == label].astype(float) for label in np.unique(labels))
    return sum(np.square(group - group.mean(axis=0)).sum() for group in groups)


def least_error_by_trying_every_cut(values, clusters):
    distinct = np.unique(values)
    choices = itertools.combinations(distinct[1:], min(clusters, len(distinct)) - 1)
    return min(squared_error(values, np.digitize(values, cuts)) for cuts in choices)


@pytest.mark.parametrize("clusters", [2, 3, 5])
@pytest.mark.parametrize(
    "draw",
    [
        lambda random: random.integers(0, 256, 13),
        lambda random: random.integers(-30_000, 60_000, 13),
        lambda random: random.integers(0, 4, 13) + 10**6,
        lambda random: random.standard_cauchy(13),
    ],
)
def test_one_channel_reaches_the_optimum(draw, clusters):
    for seed in range(6):
        random = np.random.default_rng(seed)
        scan = Scan.from_array(random.choice(draw(random), (6, 8)))
        scan = scan.with_region(random.random(scan.shape) < 0.8)
        tissues = create("kmeans", clusters=clusters).apply(scan).tissues
        values, labels = scan.pixels[0][scan.region], tissues[scan.region]
        expected = least_error_by_trying_every_cut(values, clusters)
        assert squared_error(values, labels) == pytest.approx(expected, rel=1e-9)
        assert np.all(np.diff(labels[values.argsort()].astype(int)) >= 0)
        assert np.array_equal(tissues > 0, scan.region)


@pytest.mark.parametrize("size", [5000, 2 * MOST_CUTS + 99])
def test_many_float_values_do_as_well_as_scikit_learn(size):
    values = np.random.default_rng(0).gamma(2, size=(size, 1)).astype(np.float32)
    labels = create("kmeans").apply(Scan.from_array(values)).tissues.ravel()
    theirs = KMeans(4, n_init=1, random_state=0).fit_predict(values)
    assert squared_error(values, labels) <= squared_error(values, theirs) * (1 + 1e-9)


def test_three_dimensions_share_one_set_of_tissues():
    scan = Scan.from_array([[[0, 10]], [[100, 110]]])
    for dimensions, expected in ((2, [1, 2, 1, 2]), (3, [1, 1, 2, 2])):
        result = create("kmeans", clusters=2, dimensions=dimensions).apply(scan)
        assert result.tissues.ravel().tolist() == expected


def test_several_channels_do_as_well_as_scikit_learn_and_are_ordered_by_flair():
    random = np.random.default_rng(0)
    centres = np.array([[200, 60], [60, 80], [180, 170], [70, 190]])
    points = random.normal(centres[random.integers(4, size=6000)], 25).clip(0, 255).round()
    scan = Scan.from_array(points.T.reshape(2, 3, 40, 50), ["pre", "flair"])
    labels = create("kmeans", channels="all", dimensions=3).apply(scan).tissues.ravel()
    assert squared_error(points, labels) <= KMeans(4, n_init=5).fit(points).inertia_ * 1.0001
    assert np.all(np.diff([points[labels == label, 1].mean() for label in (1, 2, 3, 4)]) > 0)


@pytest.mark.parametrize(("channels", "slices"), [(1, 1), (2, 1), (1, 12), (2, 12)])
def test_adaptive_kmeans_beats_plain_under_a_bias_field(channels, slices):
    random = np.random.default_rng(0)
    pattern = ndimage.gaussian_filter(random.normal(size=(slices, 64, 64)), (0.5, 1.5, 1.5))
    truth = np.digitize(pattern, np.quantile(pattern, [0.3, 0.65]))
    depth, _, across = np.mgrid[-1 : 1 : slices * 1j, -1:1:64j, -1:1:64j]
    clean = np.array([[60, 110, 160], [70, 100, 150]])[:channels, truth]
    scan = Scan.from_array(random.normal(clean * np.exp(0.25 * across + 0.12 * depth), 4))
    plain, adaptive = (
        np.mean(
            create(name, clusters=3, channels="all", dimensions=3).apply(scan).tissues == truth + 1
        )
        for name in ("kmeans", "adaptive_kmeans")
    )
    assert plain < 0.9
    assert adaptive > 0.98
