import numpy as np
import pytest
from scipy import ndimage

from brainmri_framework import InputError, Scan, create

RANDOM = np.random.default_rng(0)
PICTURES = {
    "8-bit": RANDOM.integers(0, 256, (40, 33)),
    "16-bit": RANDOM.integers(0, 65536, (40, 33)),
    "float": RANDOM.normal(size=(40, 33)),
    "tiny 8-bit": RANDOM.integers(0, 256, (2, 3)),
    "tiny float": RANDOM.normal(size=(2, 3)),
}


@pytest.mark.parametrize("size", [1, 3, 5, 7, 15])
@pytest.mark.parametrize("kind", PICTURES)
def test_median_agrees_with_scipy(kind, size):
    scan = Scan.from_array(PICTURES[kind])
    expected = ndimage.median_filter(scan.pixels[0, 0], size, mode="nearest")
    assert np.array_equal(create("median", size=size).apply(scan).pixels[0, 0], expected)


def test_an_even_median_is_refused():
    with pytest.raises(InputError, match="3 or 5"):
        create("median", size=4)


def test_resize_averages_when_it_shrinks_one_axis_and_grows_the_other():
    picture = np.tile([0, 0, 0, 200], (4, 4))
    resized = create("resize", size=[8, 4]).apply(Scan.from_array(picture, spacing=(5, 1, 1)))
    assert resized.shape == (1, 8, 4)
    assert np.allclose(resized.pixels, 50)
    assert resized.spacing == (5, 0.5, 4)


@pytest.mark.parametrize(("through_plane", "slices"), [(False, 4), (True, 12)])
def test_resample_keeps_each_position_in_millimetres(through_plane, slices):
    spacing = (3.0, 0.5, 2.0)
    millimetres = (np.indices((4, 20, 6)).T + 0.5) * spacing
    scan = Scan.from_array(millimetres.T, spacing=spacing)
    result = create("resample", spacing=1, through_plane=through_plane).apply(scan)
    assert result.shape == (slices, 10, 12)
    expected = ((np.indices(result.shape).T + 0.5) * result.spacing).T
    inner = np.s_[:, 1:-1, 1:-1, 1:-1]
    assert np.allclose(result.pixels[inner], expected[inner], atol=1e-4)


def test_resample_names_what_it_lacks_and_its_limit():
    with pytest.raises(InputError, match="spacing"):
        create("resample").apply(Scan.from_array(np.ones((4, 4))))
    with pytest.raises(InputError, match="limit"):
        create("resample", spacing=1e-6).apply(Scan.from_array(np.ones((4, 4)), spacing=(1, 1, 1)))


@pytest.mark.parametrize(
    ("method", "statistics"),
    [
        ("minmax", lambda values: (values.min(), values.max())),
        ("percentile", lambda values: np.percentile(values, [0.4, 99.6])),
        ("zscore", lambda values: (values.mean(), values.std())),
        ("robust", lambda values: (np.median(values), np.ptp(np.percentile(values, [25, 75])))),
    ],
)
def test_normalize_measures_the_region_and_updates_the_range(method, statistics):
    scan = Scan.from_array(PICTURES["16-bit"])
    scan = scan.with_region(scan.pixels[0] > 30_000)
    result = create("normalize", method=method).apply(scan)
    assert statistics(result.pixels[0][scan.region]) == pytest.approx((0, 1), abs=1e-5)
    assert result.intensity_ranges[0] == (result.pixels.min(), result.pixels.max())


@pytest.mark.parametrize("strength", [0, 0.4])
@pytest.mark.parametrize("slices", [1, 6])
def test_bias_correction_removes_the_field_and_not_the_tumour(make_head, strength, slices):
    truth = make_head()
    depth, rows, columns = np.mgrid[-1 : 1 : slices * 1j, -1:1:200j, -1:1:200j]
    field = np.exp(strength * (columns - 0.5 * rows**2 + 0.3 * depth))
    scan = Scan.from_array(truth.pixels * field * 10).with_region([truth.brain] * slices)
    corrected = create("bias_correction").apply(scan).pixels[0]
    assert np.log(corrected / truth.pixels)[scan.region].std() < 0.025
