import pickle

import numpy as np
import pytest
from scipy import ndimage

from brainmri_framework import InputError, Scan, create
from brainmri_phantom import make_patient
from brainmri_pnn.fcm import fuzzy_c_means
from brainmri_pnn.spatial_fcm import spatial_fuzzy_c_means

BOTH = ["fcm", "spatial_fcm"]


def by_the_formulas(pixels, region, centres, m=2.0, p=1, q=0, window=(1, 1), rounds=2000):
    """Plain steps in double precision. Returns the centres and the region's memberships."""

    def memberships(centres):
        distances = np.linalg.norm(pixels - centres[..., None, None, None], axis=1) + 1e-12
        u = distances ** (-2 / (m - 1))
        u = u / u.sum(axis=0) * region
        box = np.ones((1, window[0], window[1], window[1]))
        u = (u**p * ndimage.convolve(u, box, mode="constant") ** q)[:, region]
        return u / u.sum(axis=0)

    for _ in range(rounds):
        weights = memberships(centres) ** m
        previous, centres = centres, weights @ pixels[:, region].T / weights.sum(axis=1)[:, None]
        if np.abs(centres - previous).max() < 1e-6:
            break
    return centres, memberships(centres)


def blobs(channels=1, shape=(1, 40, 50)):
    """Three noisy tissues, a ragged region, and rough starting centres."""
    random = np.random.default_rng(0)
    tissue = np.digitize(ndimage.gaussian_filter(random.normal(size=shape), 3), [-0.02, 0.02])
    means = np.array([[40.0, 200], [110, 60], [190, 130]])[:, :channels]
    pixels = np.moveaxis(means[tissue], -1, 0) + random.normal(0, 15, (channels, *shape))
    return pixels.astype(np.float32), random.random(shape) < 0.9, means + 12


@pytest.mark.parametrize("m", [1.5, 2, 3])
@pytest.mark.parametrize("kind", ["8-bit", "float", "two channels"])
def test_fcm_from_its_own_start_agrees_with_the_formulas(kind, m):
    pixels, region, start = blobs(2 if kind == "two channels" else 1)
    pixels = pixels.round() if kind == "8-bit" else pixels
    centres, memberships = by_the_formulas(pixels, region, start, m)
    found = fuzzy_c_means(pixels[:, region], 3, m, tolerance=1e-6)
    order = np.argsort(found.centres[:, 0])
    np.testing.assert_allclose(found.centres[order], centres, atol=0.01)
    np.testing.assert_allclose(found.memberships[order], memberships, atol=1e-3)


@pytest.mark.parametrize("channels", [1, 2])
def test_fcm_agrees_with_scikit_fuzzy(channels):
    skfuzzy = pytest.importorskip("skfuzzy")
    points = blobs(channels)[0].reshape(channels, -1)
    centres, memberships, *_ = skfuzzy.cmeans(points.astype(float), 3, 2, 1e-7, 1000, seed=0)
    found = fuzzy_c_means(points, 3)
    ours, theirs = np.argsort(found.centres[:, 0]), np.argsort(centres[:, 0])
    np.testing.assert_allclose(found.centres[ours], centres[theirs], atol=0.01)
    np.testing.assert_allclose(found.memberships[ours], memberships[theirs], atol=1e-3)


@pytest.mark.parametrize("rounds", [1, 300])
@pytest.mark.parametrize(
    ("channels", "shape", "m", "powers", "window"),
    [
        (1, (1, 120, 50), 2, (1, 1), (1, 5)),
        (2, (1, 40, 50), 2, (0, 2), (1, 5)),
        (1, (1, 40, 50), 1.6, (1.5, 0.5), (1, 5)),
        (2, (24, 14, 17), 2, (1, 1), (3, 5)),
        (1, (2, 40, 3), 2, (1, 1), (5, 3)),
    ],
)
def test_spatial_fcm_agrees_with_the_formulas(channels, shape, m, powers, window, rounds):
    pixels, region, start = blobs(channels, shape)
    region[:, :2] = False
    centres, memberships = by_the_formulas(pixels, region, start, m, *powers, window, rounds)
    found = spatial_fuzzy_c_means(pixels, region, start, m, powers, window, 1e-6, rounds)
    np.testing.assert_allclose(found.centres, centres, atol=0.01)
    np.testing.assert_allclose(found.memberships, memberships, atol=1e-3)


def test_spatial_fcm_at_q_0_is_fcm():
    pixels, region, start = blobs()
    plain = fuzzy_c_means(pixels[:, region], start)
    spatial = spatial_fuzzy_c_means(pixels, region, start, powers=(1, 0))
    np.testing.assert_allclose(spatial.memberships, plain.memberships, atol=1e-3)
    scan = Scan.from_array(pixels)
    tissues = create("fcm", clusters=3).apply(scan).tissues
    assert np.array_equal(create("spatial_fcm", clusters=3, q=0).apply(scan).tissues, tissues)


@pytest.mark.parametrize("seed", range(4))
def test_spatial_fcm_leaves_fewer_blobs_and_a_higher_dice_in_noise(seed):
    patient = make_patient(seed, noise=0.07)
    index = patient.mask.sum(axis=(1, 2)).argmax()
    truth = patient.mask[index]
    scan = Scan.from_array(patient.pixels[index]).with_region(patient.brain[[index]])
    counts, dice = {}, {}
    for name in BOTH:
        found = create(name).apply(scan).region[0]
        counts[name] = ndimage.label(found & ~ndimage.binary_dilation(truth, iterations=2))[1]
        dice[name] = 2 * (found & truth).sum() / (found.sum() + truth.sum())
    assert counts["spatial_fcm"] < counts["fcm"] / 2
    assert dice["spatial_fcm"] > dice["fcm"]


@pytest.mark.parametrize("name", BOTH)
@pytest.mark.parametrize("m", [1.0001, 2, 10])
@pytest.mark.parametrize("levels", [1, 2, 3, 200])
def test_memberships_stay_finite_and_few_values_are_their_own_clusters(name, m, levels):
    pixels = np.repeat(np.arange(levels, dtype=np.float32), 36).reshape(1, 1, -1, 6)
    step = create(name, clusters=5, fuzziness=m)
    centres, memberships = step.cluster(pixels, np.ones(pixels.shape[1:], dtype=bool))
    assert np.isfinite(centres).all()
    np.testing.assert_allclose(memberships.sum(axis=0), 1, atol=1e-5)
    if levels < 5:
        assert np.array_equal(step.apply(Scan.from_array(pixels)).tissues, pixels[0] + 1)


@pytest.mark.parametrize("name", BOTH)
@pytest.mark.parametrize(("gain", "offset"), [(257, 0), (1e-20, 0), (1e20, 0), (1, -30_000)])
def test_tissues_do_not_depend_on_the_intensity_scale(name, gain, offset):
    pixels = blobs()[0].round()
    step = create(name, clusters=3)
    expected = step.apply(Scan.from_array(pixels)).tissues
    assert np.array_equal(step.apply(Scan.from_array(pixels * gain + offset)).tissues, expected)


@pytest.mark.parametrize("name", BOTH)
@pytest.mark.parametrize("dimensions", [2, 3])
def test_blank_tiny_and_empty_scans_give_an_empty_region(name, dimensions):
    step = pickle.loads(pickle.dumps(create(name, dimensions=dimensions)))
    noise = Scan.from_array(np.random.default_rng(0).normal(size=(2, 9, 9)))
    empty = noise.with_region(np.zeros(noise.shape))
    for scan in (Scan.from_array(np.zeros((3, 8, 8))), Scan.from_array([[7]]), empty):
        assert not step.apply(scan).region.any()


@pytest.mark.parametrize("name", BOTH)
def test_pixels_outside_the_region_change_nothing(name):
    pixels, region, _ = blobs()
    first, second = (
        create(name).apply(Scan.from_array(image).with_region(region)).tissues
        for image in (pixels, np.where(region, pixels, 1e6))
    )
    assert np.array_equal(first, second)
    assert np.array_equal(first > 0, region)


@pytest.mark.parametrize("name", BOTH)
def test_a_stack_shares_its_centres_only_in_three_dimensions(name):
    stack = np.zeros((2, 20, 20))
    stack[:, 10:], stack[1, 15:] = 100, 200
    scan = Scan.from_array(stack)
    assert np.array_equal(create(name, dimensions=3).apply(scan).region, stack == 200)
    assert np.array_equal(create(name, dimensions=2).apply(scan).region[0], stack[0] == 100)


@pytest.mark.parametrize("name", BOTH)
def test_a_second_channel_splits_what_the_first_cannot(name):
    pixels = np.zeros((2, 1, 20, 20))
    pixels[0, :, :, 10:], pixels[1, :, 10:] = 4000, 100
    scan = Scan.from_array(pixels, ["t1", "flair"])
    assert create(name).apply(scan).tissues.max() == 2
    tissues = create(name, channels="all").apply(scan).tissues[0]
    assert {tissues[0, 0], tissues[0, -1]} == {1, 2}
    assert {tissues[-1, 0], tissues[-1, -1]} == {3, 4}


@pytest.mark.parametrize(
    ("parameters", "message"),
    [({"fuzziness": 1}, "greater than 1"), ({"window": 4}, "window"), ({"p": 0, "q": 0}, "both")],
)
def test_impossible_parameters_are_refused(parameters, message):
    with pytest.raises(InputError, match=message):
        create("spatial_fcm", **parameters)
