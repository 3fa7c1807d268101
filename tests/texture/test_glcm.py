import itertools

import numpy as np
import pytest
from skimage.feature import graycomatrix, graycoprops

from brainmri_framework import InputError, Scan, create
from brainmri_texture.cooccurrence import cooccurrence_matrix
from brainmri_texture.haralick import FEATURES

IBSI_TAGS = dict(
    zip(
        FEATURES,
        [
            "joint_max",
            "joint_avg",
            "joint_var",
            "joint_entr",
            "diff_avg",
            "diff_var",
            "diff_entr",
            "sum_avg",
            "sum_var",
            "sum_entr",
            "energy",
            "contrast",
            "dissimilarity",
            "inv_diff",
            "inv_diff_norm",
            "inv_diff_mom",
            "inv_diff_mom_norm",
            "inv_var",
            "corr",
            "auto_corr",
            "clust_tend",
            "clust_shade",
            "clust_prom",
            "info_corr1",
            "info_corr2",
        ],
        strict=True,
    )
)
PYRADIOMICS_NAMES = {
    "MaximumProbability": "joint_maximum",
    "JointAverage": "joint_average",
    "SumSquares": "joint_variance",
    "JointEntropy": "joint_entropy",
    "DifferenceAverage": "difference_average",
    "DifferenceVariance": "difference_variance",
    "DifferenceEntropy": "difference_entropy",
    "SumAverage": "sum_average",
    "SumEntropy": "sum_entropy",
    "JointEnergy": "asm",
    "Contrast": "contrast",
    "Id": "inverse_difference",
    "Idn": "inverse_difference_normalized",
    "Idm": "inverse_difference_moment",
    "Idmn": "inverse_difference_moment_normalized",
    "InverseVariance": "inverse_variance",
    "Correlation": "correlation",
    "Autocorrelation": "autocorrelation",
    "ClusterTendency": "cluster_tendency",
    "ClusterShade": "cluster_shade",
    "ClusterProminence": "cluster_prominence",
    "Imc1": "information_correlation_1",
    "Imc2": "information_correlation_2",
}


def glcm(pixels, region=None, **parameters):
    scan = Scan.from_array(pixels)
    scan = scan if region is None else scan.with_region(np.reshape(region, scan.shape))
    return create("glcm", **parameters).extract_volume(scan)


@pytest.mark.parametrize(("volume", "space"), [("2d", "2D"), ("2.5d", "2_5D"), ("3d", "3D")])
@pytest.mark.parametrize(("directions", "method"), [("averaged", "avg"), ("merged", "comb")])
@pytest.mark.parametrize("bins", [{"levels": 6}, {"bin_width": 1}])
def test_ibsi_reference_values(phantom, ibsi, volume, space, directions, method, bins):
    extractor = create("glcm", volume=volume, directions=directions, range="region", **bins)
    rounded = {name: float(f"{v:.3g}") for name, v in extractor.extract_volume(phantom).items()}
    assert rounded == {name: ibsi[f"cm_{tag}_{space}_{method}"] for name, tag in IBSI_TAGS.items()}


@pytest.mark.parametrize(
    ("case", "parameters"),
    [
        ("brain1", {"bin_width": 25}),
        ("brain1_2d", {"bin_width": 25, "volume": "2.5d"}),
        ("brain1_combined", {"bin_width": 25, "directions": "merged"}),
        ("brain1_FBN", {"levels": 64}),
        ("brain1_flatRegion", {"bin_width": 5000}),
    ],
)
def test_pyradiomics_table(brain1, pyradiomics, case, parameters):
    ours = create("glcm", range="region", **parameters).extract_volume(brain1)
    expected = pyradiomics("glcm", case)
    for theirs, name in PYRADIOMICS_NAMES.items():
        assert ours[name] == pytest.approx(expected[theirs], rel=1e-7, abs=1e-12), name


@pytest.mark.parametrize("levels", [256, 32])
@pytest.mark.parametrize("distance", [1, 3])
def test_scikit_image(noise, levels, distance):
    # scikit-image measures the distance along the diagonal, and we along each axis.
    binned = noise // (256 // levels)
    axial = graycomatrix(binned, [distance], [0, np.pi / 2], levels, symmetric=True)
    diagonal = graycomatrix(binned, [distance * 2**0.5], [np.pi / 4, 3 * np.pi / 4], levels, True)
    matrices = np.concatenate([axial, diagonal], axis=3)
    ours = glcm(noise, levels=levels, distance=distance)
    names = {"ASM": "asm", "homogeneity": "inverse_difference_moment", "variance": "joint_variance"}
    for theirs in ["contrast", "dissimilarity", "correlation", *names]:
        assert ours[names.get(theirs, theirs)] == pytest.approx(
            graycoprops(matrices, theirs).mean()
        )
    raw = cooccurrence_matrix(binned.astype(int) + 1, levels, (0, distance))
    np.testing.assert_array_equal(raw, axial[:, :, 0, 0])


@pytest.mark.parametrize("offset", [(0, 1, -1), (1, -2, 2), (-1, 0, 1), (0, 0, 9)])
def test_raw_matrix_counts_only_pairs_inside_the_region(offset):
    levels = np.random.default_rng(1).integers(0, 5, (3, 6, 7))
    expected = np.zeros((5, 5), int)
    for here in itertools.product(*map(range, levels.shape)):
        there = np.add(here, offset)
        if (there >= 0).all() and (there < levels.shape).all():
            expected[levels[here], levels[tuple(there)]] += 1
    expected = (expected + expected.T)[1:, 1:]
    np.testing.assert_array_equal(cooccurrence_matrix(levels, 4, offset), expected)


def test_a_feature_is_the_same_alone_as_among_all(noise):
    together = glcm(noise)
    for name in FEATURES:
        assert glcm(noise, features=[name]) == {name: together[name]}


def test_sixteen_bits_are_quantised_and_not_cast(noise):
    noise[0, :2] = 0, 255
    assert glcm(noise.astype(np.uint16) * 257) == glcm(noise)
    assert glcm(noise * 3.0 - 400) == glcm(noise)


def test_pixels_outside_the_region_do_not_count(noise):
    region = np.random.default_rng(2).random(noise.shape) < 0.7
    assert glcm(noise, region, range="region") == glcm(noise * region, region, range="region")


def test_flat_one_pixel_and_empty_regions():
    picture = np.full((5, 5), 80, np.uint8)
    flat = glcm(picture, levels=256)
    ones = {"joint_maximum", "asm", "correlation"} | {n for n in flat if "inverse_diff" in n}
    by_level = {"joint_average": 81, "sum_average": 162, "autocorrelation": 81**2}
    assert flat == dict.fromkeys(FEATURES, 0) | dict.fromkeys(ones, 1) | by_level
    assert glcm(picture, np.arange(25) == 7, levels=256) == flat
    assert glcm(picture, levels=256, distance=10**9) == flat
    assert glcm(picture, np.zeros(25, bool), levels=256) == glcm(0 * picture, levels=256)


def test_too_many_levels_are_refused(noise):
    with pytest.raises(InputError, match="Use wider bins"):
        glcm(noise, bin_width=0.001)
