import numpy as np
import pytest

from brainmri_framework import InputError
from brainmri_framework.data.arrays import dataset_from_arrays

IMAGES = np.random.default_rng(0).integers(0, 255, (3, 2, 8, 8)).astype(np.uint8)


def test_pictures_with_labels_and_patients():
    images = IMAGES[:, 0].copy()
    data = dataset_from_arrays(images, [0, 1, 1], patients=["a", "b", "b"])
    images[:] = 0
    assert (data.classes, data.positive, data.groups, data.stacked) == (["0", "1"], "1", 2, False)
    assert np.array_equal(data.scans[2].source.load().pixels[0, 0], IMAGES[2, 0])


def test_volumes_are_labelled_by_their_masks_or_slice_by_slice():
    masks = np.zeros(IMAGES.shape)
    masks[1, 1, 2, 2] = 1
    data = dataset_from_arrays(IMAGES, masks=masks, spacing=(3, 1, 1))
    assert data.samples.loc[data.samples["label"] == "abnormal", "sample"].tolist() == [
        "arrays/1#1"
    ]
    assert data.scans[0].source.load().spacing == (3, 1, 1)
    whole = dataset_from_arrays(IMAGES, masks=masks, unit="scan")
    assert whole.samples["label"].tolist() == ["normal", "abnormal", "normal"]
    by_slice = dataset_from_arrays(IMAGES, [["x", "y"], "x", "y"])
    assert by_slice.samples["label"].tolist() == list("xyxxyy")


def test_named_channels_are_not_slices():
    data = dataset_from_arrays(IMAGES, list("xyx"), channels=["t1", "t2"])
    assert data.scans[0].source.load().pixels.shape == (2, 1, 8, 8)


@pytest.mark.parametrize(
    ("images", "keys", "expected"),
    [
        (IMAGES, {"labels": [1]}, "3 images but 1 labels"),
        (IMAGES, {"labels": [1, None, 2]}, r"labels\[1\] is missing"),
        (IMAGES, {"masks": IMAGES[:, :1]}, r"masks\[0\] has the shape"),
        (IMAGES, {"channels": list("abc")}, "has 2 channels"),
        (IMAGES, {"spacing": (1, 1)}, "three positive numbers"),
        (IMAGES * np.nan, {}, r"images\[0\]: 128 of its values are NaN"),
        (np.zeros((1, 32, 32, 3)), {}, "channels last"),
        ([], {}, "empty"),
    ],
)
def test_mistakes_are_named(images, keys, expected):
    with pytest.raises(InputError, match=expected):
        dataset_from_arrays(images, **keys)
