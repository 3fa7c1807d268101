from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage
from skimage import filters, morphology

from brainmri_framework import InputError, Scan, create
from brainmri_imaging.tissues import kept_region, with_tissues

SMOOTH = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(3, 50, 60)), (0, 2, 2))
BLOBS = Scan.from_array(SMOOTH).with_region(SMOOTH > 0)


@pytest.mark.parametrize("shape", ["disk", "square"])
@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("erode", morphology.erosion),
        ("dilate", morphology.dilation),
        ("opening", morphology.opening),
        ("closing", morphology.closing),
    ],
)
def test_morphology_agrees_with_scikit_image(name, reference, shape):
    element = (morphology.disk(3) if shape == "disk" else np.ones((7, 7)))[None]
    on_region = create(name, radius=3, shape=shape).apply(BLOBS)
    assert np.array_equal(on_region.region, reference(BLOBS.region, element, mode="ignore"))
    assert np.array_equal(on_region.pixels, BLOBS.pixels)
    on_pixels = create(name, radius=3, shape=shape, target="pixels").apply(BLOBS)
    assert np.array_equal(on_pixels.pixels[0], reference(BLOBS.pixels[0], element, mode="ignore"))
    assert np.array_equal(on_pixels.region, BLOBS.region)


def test_fill_holes_agrees_with_scipy():
    expected = np.array([ndimage.binary_fill_holes(mask) for mask in BLOBS.region])
    assert expected.sum() > BLOBS.region.sum()
    assert np.array_equal(create("fill_holes").apply(BLOBS).region, expected)


@pytest.mark.parametrize(
    ("parameters", "areas"),
    [({}, [9, 4, 4]), ({"dimensions": 3}, [4, 4, 4]), ({"count": 2}, [13, 4, 4])],
)
def test_largest_region(parameters, areas):
    region = np.zeros((3, 9, 9), dtype=bool)
    region[:, :2, :2] = region[0, 5:8, 5:8] = region[0, 0, 8] = True
    result = create("largest_region", **parameters).apply(
        Scan.from_array(region).with_region(region)
    )
    assert result.region.sum(axis=(1, 2)).tolist() == areas


def test_given_region_grows_by_its_margin():
    box = np.zeros(BLOBS.shape, dtype=bool)
    box[1, 10:20, 10:15] = True
    result = create("given_region", margin=2).apply(replace(BLOBS, given_region=box))
    assert result.region[1, 8:22, 8:17].all()
    assert result.region.sum() == 14 * 9
    with pytest.raises(InputError, match="box or a mask"):
        create("given_region").apply(BLOBS)


def test_otsu_agrees_with_scikit_image_inside_the_region():
    pixels = np.interp(SMOOTH, (SMOOTH.min(), SMOOTH.max()), (0, 255)).astype(np.uint8)
    scan = Scan.from_array(pixels).with_region(SMOOTH > -0.1)
    threshold = filters.threshold_otsu(pixels[scan.region])
    result = create("otsu", dimensions=3).apply(scan)
    assert np.array_equal(result.region, scan.region & (pixels > threshold))


@pytest.mark.parametrize(
    ("keep", "kept"),
    [
        ("foreground", [2, 3]),
        ("brightest", [3]),
        ("darkest", [1]),
        ("all", [1, 2, 3]),
        ([1, 3], [1, 3]),
    ],
)
def test_keep_picks_tissues(keep, kept):
    assert np.flatnonzero(kept_region(np.arange(4, dtype=np.uint8), keep)).tolist() == kept


def test_each_slice_has_its_own_brightest_tissue_unless_it_is_flat():
    labels = np.array([[[1, 3]], [[1, 2]], [[1, 1]]])
    scan = Scan.from_array(labels)
    for by_slice, expected in ((True, [1, 1, 0]), (False, [1, 0, 0])):
        region = with_tissues(scan, labels, "brightest", by_slice=by_slice).region
        assert region.sum(axis=(1, 2)).tolist() == expected
