import numpy as np
import pytest

from brainmri_framework import Scan, create


def vectors(scan, size):
    return create("pixels", size=size).extract(scan)["pixel"]


def test_each_value_is_the_mean_of_its_block_on_a_scale_from_0_to_1():
    stack = np.random.default_rng(0).integers(256, size=(2, 12, 20), dtype=np.uint8)
    expected = stack.reshape(2, 4, 3, 4, 5).mean(axis=(2, 4)).reshape(2, 16) / 255
    np.testing.assert_allclose(vectors(Scan.from_array(stack), 4), expected, rtol=1e-5)


@pytest.mark.parametrize("shape", [(1, 1), (3, 500), (500, 3), (201, 173)])
def test_any_size_gives_the_same_length_and_keeps_the_mean(shape):
    image = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    found = vectors(Scan.from_array(image), 6)
    assert found.shape == (1, 36)
    assert found.mean() == pytest.approx(image.mean() / 255, abs=1e-4)


def test_bit_depth_and_offset_change_nothing():
    image = np.arange(256).reshape(16, 16)
    expected = vectors(Scan.from_array(image), 8)
    for other in (image * 257, image * 0.5 - 300):
        np.testing.assert_allclose(vectors(Scan.from_array(other), 8), expected, atol=1e-6)


def test_pixels_outside_the_region_are_zero():
    scan = Scan.from_array(np.full((2, 2), 255)).with_region([[[1, 0], [0, 1]]])
    assert vectors(scan, 2).tolist() == [[1, 0, 0, 1]]
