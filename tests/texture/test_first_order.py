import numpy as np
import pytest

from brainmri_framework import Scan, create
from brainmri_texture.first_order import FEATURES

IBSI_TAGS = [
    *(
        f"stat_{tag}"
        for tag in [
            "mean",
            "var",
            "skew",
            "kurt",
            "median",
            "min",
            "p10",
            "p90",
            "max",
            "iqr",
            "range",
            "mad",
            "rmad",
            "medad",
            "cov",
            "qcod",
            "energy",
            "rms",
        ]
    ),
    "ih_entropy",
    "ih_uniformity",
]
PYRADIOMICS_NAMES = {
    "Mean": "mean",
    "Variance": "variance",
    "Skewness": "skewness",
    "Median": "median",
    "Minimum": "minimum",
    "10Percentile": "percentile_10",
    "90Percentile": "percentile_90",
    "Maximum": "maximum",
    "InterquartileRange": "interquartile_range",
    "Range": "range",
    "MeanAbsoluteDeviation": "mean_absolute_deviation",
    "RobustMeanAbsoluteDeviation": "robust_mean_absolute_deviation",
    "Entropy": "entropy",
    "Uniformity": "uniformity",
}


def test_ibsi_reference_values(phantom, ibsi):
    ours = create("first_order", bin_width=1).extract_volume(phantom)
    assert [float(f"{value:.3g}") for value in ours.values()] == [ibsi[tag] for tag in IBSI_TAGS]


def test_pyradiomics_table(brain1, pyradiomics):
    extractor = create("first_order", bin_width=25, range="region")
    ours, expected = extractor.extract_volume(brain1), pyradiomics("firstorder", "brain1")
    for theirs, name in PYRADIOMICS_NAMES.items():
        assert ours[name] == pytest.approx(expected[theirs], rel=1e-9), name
    assert ours["kurtosis"] + 3 == pytest.approx(expected["Kurtosis"])
    # The table's case adds 2000 to every voxel for these two.
    shifted = extractor.extract_volume(brain1.with_pixels(brain1.pixels + 2000))
    assert shifted["energy"] == pytest.approx(expected["Energy"])
    assert shifted["root_mean_square"] == pytest.approx(expected["RootMeanSquared"])


def test_each_slice_and_channel_has_its_own_values():
    pixels = np.random.default_rng(0).normal(size=(2, 3, 8, 9)).astype(np.float32)
    region = pixels[0] > 0
    scan = Scan.from_array(pixels, ["t1", "flair"]).with_region(region)
    ours = create("first_order", features=["median"]).extract(scan)
    assert list(ours) == ["t1.median", "flair.median"]
    expected = [np.median(image[inside]) for image, inside in zip(pixels[1], region, strict=True)]
    np.testing.assert_allclose(ours["flair.median"], expected, rtol=1e-6)


def test_flat_and_empty_regions():
    scan = Scan.from_array(np.full((3, 7), 0.1))
    flat = create("first_order").extract_volume(scan)
    assert flat["mean"] == flat["median"] == np.float32(0.1)
    assert flat["variance"] == flat["skewness"] == flat["kurtosis"] == flat["entropy"] == 0
    assert flat["uniformity"] == 1
    empty = create("first_order").extract_volume(scan.with_region(~scan.region))
    assert empty == dict.fromkeys(FEATURES, 0)
