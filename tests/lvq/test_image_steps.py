import pickle

import numpy as np
import pytest
from scipy import ndimage
from scipy.optimize import brentq
from scipy.stats import norm
from skimage.filters import butterworth
from skimage.segmentation import flood

from brainmri_framework import InputError, Scan, create
from brainmri_lvq.gaussian_search import Mixture, fit_mixture, thresholds
from brainmri_lvq.region_growing import grow
from brainmri_lvq.region_partition import partition


def noise(*shape):
    return np.random.default_rng(0).integers(0, 256, shape).astype(np.uint8)


def applied(name, array, **parameters):
    return create(name, **parameters).apply(Scan.from_array(array))


def stack_with_tumour():
    """Tissue near 80, a tumour near 150 in slices 1 and 2, and brighter things that are not it."""
    tumour = np.zeros((4, 100, 100), bool)
    tumour[1, 20:50, 20:50] = tumour[2, 30:40, 30:60] = True
    stack = np.where(tumour, 150, 80) + noise(4, 100, 100) % 11 - 5
    stack[0, 90, :] = stack[3, 5:7, 5:7] = 255
    return stack, tumour


FORMULAS = {
    ("ideal", False): lambda d: d > 4,
    ("butterworth", False): lambda d: 1 / (1 + (4 / d) ** 6),
    ("butterworth", True): lambda d: 1 / (1 + (2**0.5 - 1) * (4 / d) ** 6),
    ("exponential", False): lambda d: np.exp(-((4 / d) ** 3)),
    ("exponential", True): lambda d: np.exp(-np.log(2**0.5) * (4 / d) ** 3),
}


@pytest.mark.parametrize(
    "shape", [(16, 20), (15, 20), (16, 21), (17, 13), (1, 14), (15, 1), (9, 2)]
)
@pytest.mark.parametrize(("kind", "half_power"), FORMULAS)
def test_high_pass_follows_its_formula(shape, kind, half_power):
    image = noise(*shape)
    down, across = ((np.fft.fftfreq(size) * size).round() for size in shape)
    gains = FORMULAS[kind, half_power](np.hypot(down[:, None], across).clip(1e-9))
    found = applied("high_pass", image, kind=kind, cutoff=4, order=3, half_power=half_power)
    expected = np.fft.ifft2(np.fft.fft2(image) * gains).real
    np.testing.assert_allclose(found.pixels[0, 0], expected, atol=1e-3)


def test_enhancement_agrees_with_scikit_image():
    image = noise(128, 128)
    expected = (image + butterworth(image.astype(float), 30 / 128, order=2) + 25).clip(0, 255)
    np.testing.assert_allclose(applied("enhance", image).pixels[0, 0], expected, atol=1e-3)


def test_the_papers_constants_follow_the_scans_range():
    image = np.arange(256).reshape(16, 16)
    wide = image * 16 - 1000
    enhanced = applied("enhance", wide)
    assert enhanced.intensity_ranges == ((-1000, 3080),)
    np.testing.assert_allclose(
        (enhanced.pixels + 1000) / 16, applied("enhance", image).pixels, atol=1e-3
    )
    for array in (image, wide):
        region = applied("region_growing", array, seeds="band").region[0]
        assert image[region].tolist() == list(range(81, 90))


def test_an_empty_band_is_refused():
    with pytest.raises(InputError, match="must be below threshold"):
        create("region_growing", seed_value=90, threshold=80)


@pytest.mark.parametrize("shape", [(1, 40, 40), (6, 25, 30)])
@pytest.mark.parametrize("density", [0.4, 0.65])
def test_growth_agrees_with_flood_fill(shape, density):
    similar = noise(*shape) < density * 256
    for seed in map(tuple, np.argwhere(similar)[::150].tolist()):
        assert np.array_equal(grow(similar, seed), flood(similar, seed, connectivity=1))


@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (0.02, -9.5), (200, 0)])
def test_growth_finds_the_tumour_and_not_bright_lines_or_specks(gain, offset):
    stack, tumour = stack_with_tumour()
    found = applied("region_growing", stack * gain + offset, dimensions=3)
    assert np.array_equal(found.region, tumour)


def test_growth_stays_in_the_region_and_can_go_slice_by_slice():
    stack, tumour = stack_with_tumour()
    stack[3, 60:80, 60:80] = 130
    allowed = np.ones_like(tumour)
    allowed[:, :, 45:55] = False
    scan = Scan.from_array(stack).with_region(allowed)
    assert not create("region_growing", dimensions=3).apply(scan).region[3].any()
    by_slice = create("region_growing", dimensions=2).apply(scan).region
    assert by_slice[3].sum() == 400
    assert np.array_equal(by_slice[1], (tumour & allowed)[1])


def test_partition_agrees_with_repeated_flood_fills():
    image = ndimage.gaussian_filter(noise(30, 40).astype(np.float32), 2)
    region = np.ones(image.shape, bool)
    region[10:20, 10:20] = False
    expected = np.zeros(image.shape, int)
    while (free := region & (expected == 0)).any():
        seed = np.unravel_index(np.where(free, image, -1).argmax(), image.shape)
        similar = free & (image >= image[seed] - 8)
        expected[flood(similar, seed, connectivity=1)] = expected.max() + 1
    assert expected.max() > 10
    assert np.array_equal(partition(image, region, 8), expected)


def test_partition_keeps_the_brightest_large_region():
    stack, tumour = stack_with_tumour()
    stack[1, 80, 80] = 255
    found = applied("region_partition", stack[1])
    assert np.array_equal(found.region[0], tumour[1])
    assert np.unique(found.tissues).tolist() == [80, 150, 255]


def test_the_mixture_is_recovered_and_cut_where_densities_cross():
    true = Mixture(
        np.array([0.5, 0.45, 0.05]), np.array([50.0, 110, 190]), np.array([9.0, 18, 20]) ** 2
    )
    modes = [norm(mean, variance**0.5) for mean, variance in zip(*true[1:], strict=True)]

    def density(level, mode):
        return true.weights[mode] * modes[mode].pdf(level)

    counts = sum(density(np.arange(256), mode) for mode in range(3)) * 1e6
    fitted = fit_mixture(counts.round(), 3)
    np.testing.assert_allclose(fitted, true, rtol=0.03)
    crossings = [
        brentq(lambda g, n=n: density(g, n) - density(g, n + 1), *true.means[n : n + 2])
        for n in range(2)
    ]
    assert thresholds(fitted) == pytest.approx(np.ceil(crossings))


def test_gaussian_search_labels_tissues_in_order():
    truth = np.repeat([1, 2, 3], [5000, 4000, 1000]).reshape(100, 100)
    image = np.random.default_rng(0).normal(truth * 10 - 25, 1)
    found = applied("gaussian_search", image)
    assert np.array_equal(found.tissues[0], truth)
    assert np.array_equal(found.region[0], truth == 3)


def test_more_modes_than_grey_values():
    image = np.array([[0, 0, 9], [9, 9, 0]])
    assert np.array_equal(applied("gaussian_search", image, modes=5).tissues[0], 1 + image // 9)


def test_subtraction_and_combination_go_back_to_the_source():
    image = noise(20, 20)
    scan = applied("normalize", image).with_region(image[None] > 200)
    subtracted = create("subtract").apply(scan)
    assert np.array_equal(subtracted.pixels[0, 0], np.where(image > 200, 0, image))
    for combined in (create("combine").apply(scan), create("combine").apply(subtracted)):
        assert np.array_equal(combined.pixels[0, 0], image)
        assert np.array_equal(combined.region, scan.region)
        assert combined.intensity_ranges == subtracted.intensity_ranges == ((0, 255),)


@pytest.mark.parametrize("offset", [0, -300])
def test_subtracting_opened_pixels_is_the_top_hat(offset):
    image = noise(20, 20).astype(float) + offset
    opened = applied("opening", image, target="pixels", shape="square", radius=1)
    found = create("subtract", opened="pixels").apply(opened)
    black = opened.intensity_ranges[0][0]
    np.testing.assert_allclose(found.pixels[0, 0] - black, ndimage.white_tophat(image, 3))


STEPS = [
    ("high_pass", {"kind": "exponential"}),
    ("enhance", {}),
    ("subtract", {}),
    ("subtract", {"opened": "pixels"}),
    ("combine", {}),
    ("region_growing", {}),
    ("region_growing", {"dimensions": 3}),
    ("region_growing", {"seeds": "band"}),
    ("region_partition", {}),
    ("gaussian_search", {}),
    ("gaussian_search", {"dimensions": 3, "modes": 8}),
]
AWKWARD = [
    np.zeros((31, 29)),
    np.full((1, 1), 7),
    noise(2, 3),
    noise(40, 40).astype(np.uint16) * 257,
    noise(2, 3, 24, 30) / 50 - 3,
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "parameters"), STEPS)
def test_awkward_scans_and_empty_regions(name, parameters):
    step = pickle.loads(pickle.dumps(create(name, **parameters)))
    for scan in map(Scan.from_array, AWKWARD):
        found = step.apply(scan)
        assert found.pixels.shape == scan.pixels.shape
        assert np.isfinite(found.pixels).all()
        assert not step.apply(scan.with_region(~scan.region)).region.any()


@pytest.mark.parametrize("name", ["region_growing", "region_partition", "gaussian_search"])
def test_a_flat_slice_has_no_brightest_part(name):
    assert not create(name).apply(applied("enhance", np.full((61, 47), 99))).region.any()
