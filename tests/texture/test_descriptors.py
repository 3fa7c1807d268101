import numpy as np
import pytest
from scipy import ndimage
from skimage import draw, feature, measure

from brainmri_framework import Scan, create
from brainmri_texture.hog import oriented_gradients
from brainmri_texture.lbp import local_binary_patterns


def single(name, pixels, region=None, spacing=None, **parameters):
    scan = Scan.from_array(pixels, spacing=spacing)
    scan = scan if region is None else scan.with_region(region[None])
    return {key: values[0] for key, values in create(name, **parameters).extract(scan).items()}


@pytest.mark.filterwarnings("ignore:Applying `local_binary_pattern`")
@pytest.mark.parametrize("radius", [1, 2, 3])
def test_lbp_matches_scikit_image(radius):
    pixels = np.random.default_rng(0).normal(size=(30, 37)).astype(np.float32)
    inner = np.s_[radius:-radius, radius:-radius]
    expected = feature.local_binary_pattern(pixels, 8, radius, "uniform")
    np.testing.assert_array_equal(local_binary_patterns(pixels, radius)[inner], expected[inner])


def test_lbp_of_a_region_reads_the_neighbours_outside_it(noise):
    region = np.zeros(noise.shape, bool)
    region[10:20, 15:30] = True
    patterns = local_binary_patterns(noise.astype(np.float32), 4)[region]
    expected = np.bincount(patterns, minlength=10) / region.sum()
    np.testing.assert_array_equal(single("lbp", noise, region)["r4"], expected)


def test_lbp_of_a_flat_picture_is_one_pattern():
    assert single("lbp", np.full((9, 9), 0.3))["r2"].tolist() == [0] * 8 + [1, 0]


@pytest.mark.parametrize(
    ("degrees", "signed", "expected"),
    [
        (0, False, [1, 0, 0, 0]),
        (90, False, [0, 0, 1, 0]),
        (270, False, [0, 0, 1, 0]),
        (171, False, [0.8, 0, 0, 0.2]),
        (270, True, [0, 0, 0, 1]),
        (45, True, [0.5, 0.5, 0, 0]),
    ],
)
def test_hog_of_a_slope(degrees, signed, expected):
    rows, columns = np.indices((12, 12))
    slope = rows * np.sin(np.radians(degrees)) + columns * np.cos(np.radians(degrees))
    sums = oriented_gradients(slope.astype(np.float32), 3, 4, signed)
    # The middle cell has 16 pixels, and a central difference spans two.
    np.testing.assert_allclose(sums[1, 1] / 32, expected, atol=1e-5)


def test_hog_cells_are_in_reading_order():
    picture = np.zeros((16, 16), np.float32)
    picture[3:5, 11:13] = 1
    assert np.argwhere(oriented_gradients(picture, 2, 4, False).sum(axis=2)).tolist() == [[0, 1]]


def test_haar_bands_of_stripes():
    stripes = np.tile([[0], [10]], (8, 16))
    ours = single("wavelets", stripes, levels=2)
    assert {name: value for name, value in ours.items() if value} == {
        "horizontal_1_magnitude": 5,
        "horizontal_1_rms": 5,
    }


@pytest.mark.parametrize("wavelet", ["haar", "db2"])
def test_wavelet_bands_share_out_the_energy_of_white_noise(wavelet):
    pixels = np.random.default_rng(0).normal(size=(400, 400))
    ours = single("wavelets", pixels, wavelet=wavelet)
    for level in (1, 2, 3):
        for band in ("horizontal", "vertical", "diagonal"):
            assert ours[f"{band}_{level}_rms"] == pytest.approx(0.5**level, rel=0.04)


def test_db2_does_not_see_a_slope():
    region = np.pad(np.ones((8, 8), bool), 20)
    slope = np.indices(region.shape).sum(axis=0)
    assert max(single("wavelets", slope, region, wavelet="db2").values()) < 1e-4
    assert single("wavelets", slope, region)["vertical_2_rms"] == pytest.approx(1)


def test_shape_of_the_ibsi_phantom(phantom, ibsi):
    ours = create("shape").extract_volume(phantom)
    tags = {
        "volume": "vol_approx",
        "surface_area": "area_mesh",
        "sphericity": "sphericity",
        "maximum_diameter": "diam",
        "major_axis": "pca_maj_axis",
        "minor_axis": "pca_min_axis",
        "least_axis": "pca_least_axis",
        "elongation": "pca_elongation",
        "flatness": "pca_flatness",
        "solidity": "vol_dens_conv_hull",
        "extent": "vol_dens_aabb",
    }
    for name, tag in tags.items():
        assert float(f"{ours[name]:.3g}") == ibsi[f"morph_{tag}"], name


def test_shape_of_a_slice_is_in_millimetres():
    region = np.zeros((120, 90), bool)
    region[draw.ellipse(60, 45, 50, 25, rotation=0.3)] = True
    ours = single("shape", region, region, spacing=(5, 0.5, 2))
    (theirs,) = measure.regionprops(region.astype(int), spacing=(0.5, 2))
    assert ours["area"] == theirs.area
    assert ours["major_axis"] == pytest.approx(theirs.axis_major_length, rel=1e-3)
    assert ours["minor_axis"] == pytest.approx(theirs.axis_minor_length, rel=1e-3)
    assert ours["maximum_diameter"] == pytest.approx(theirs.feret_diameter_max, rel=1e-2)


def test_shape_of_a_square_with_a_hole_and_a_speck():
    region = np.zeros((14, 14), bool)
    region[:10, :10] = True
    region[3:7, 3:7] = False
    ours = single("shape", region, region)
    # Marching squares cuts each of the eight corners.
    assert ours["perimeter"] == pytest.approx(40 + 16 - 8 * (1 - 0.5**0.5))
    assert ours["solidity"] == pytest.approx(84 / 99.5)
    region[12, 12] = True
    assert single("shape", region, region)["pieces"] == 2


def head_with_lesion(row, column):
    """A smooth, mirror-symmetric head of 200 by 160 pixels, and a bright disc of radius 12."""
    texture = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(256, 256)), 4)
    pixels, region = np.zeros((256, 256)), np.zeros((256, 256), bool)
    inside = draw.ellipse(127.5, 127.5, 100, 80)
    pixels[inside] = (100 + 100 * (texture + texture[:, ::-1]))[inside]
    region[draw.disk((row - 0.5, column - 0.5), 12)] = True
    pixels[region] = 210
    return pixels, region


def test_position_is_in_units_of_the_head():
    ours = single("position", *head_with_lesion(78, 168))
    assert (ours["down"], ours["across"]) == pytest.approx((-0.25, 0.2), abs=0.01)
    assert np.exp(ours["log_width"]) == pytest.approx(0.12, abs=0.01)
    assert ours["head_aspect"] == pytest.approx(0.8, abs=0.02)


@pytest.mark.parametrize("about", ["head", "region"])
def test_asymmetry_tells_a_lesion_on_the_midline_from_one_beside_it(about):
    middle, aside = (
        single("asymmetry", *head_with_lesion(100, column), about=about) for column in (128, 165)
    )
    assert middle["correlation_60"] > 0.98 > 0.8 > aside["correlation_60"]
    assert aside["largest_difference_60"] > 3 * middle["largest_difference_60"]


def test_rings_find_the_core_the_rim_and_the_surroundings():
    ours = single("rings", *head_with_lesion(128, 128))
    assert ours["ring1_percentile"] ** 2 == pytest.approx(2.1, rel=0.05)
    assert ours["ring1_histogram"].max() == 1
    assert ours["ring6_percentile"][3] ** 2 == pytest.approx(1, abs=0.15)
    darker_outward = [ours[f"ring{number}_edge"][1] for number in range(1, 7)]
    assert np.argmax(darker_outward) == 2


def test_rings_ignore_mirroring_and_give_only_what_is_asked():
    pixels, region = head_with_lesion(90, 160)
    ours, mirrored = single("rings", pixels, region), single("rings", pixels.T, region.T)
    for name, values in ours.items():
        np.testing.assert_allclose(mirrored[name], values, atol=0.05, err_msg=name)
    edges = single("rings", pixels, region, features=["edges"])
    assert list(edges) == [name for name in ours if name.endswith("edge")]


@pytest.mark.parametrize("name", ["rings", "hog", "position", "asymmetry"])
def test_gain_offset_and_field_of_view_do_not_matter(name):
    pixels, region = head_with_lesion(90, 160)
    ours = single(name, pixels, region)
    other = single(name, np.pad(pixels, 20) * 37 - 500, np.pad(region, 20))
    for key, values in ours.items():
        np.testing.assert_allclose(other[key], values, atol=0.02, err_msg=key)
