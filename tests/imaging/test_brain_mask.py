import cv2
import nibabel
import numpy as np
import pandas as pd
import pytest

from brainmri_framework import Scan, create
from brainmri_imaging.brain import brain_mask, head_mask


def dice(one, other):
    return 2 * (one & other).sum() / (one.sum() + other.sum())


@pytest.mark.parametrize("size", [1.0, 0.5])
@pytest.mark.parametrize("noise", [0, 3, 10])
@pytest.mark.parametrize("tumour", [70, 200])
def test_strips_the_scalp_and_keeps_the_tumour(make_head, size, noise, tumour):
    truth = make_head(size, noise, tumour)
    found = brain_mask(truth.pixels)
    assert dice(found, truth.brain) > 0.96
    assert found[truth.tumour].mean() > 0.9
    assert dice(head_mask(truth.pixels), truth.head) > 0.96


@pytest.mark.parametrize(("scale", "shift"), [(200, 0), (1e-4, 0), (0.02, -1.5), (1, 3000)])
def test_the_intensity_scale_does_not_matter(make_head, scale, shift):
    pixels = make_head().pixels
    assert dice(brain_mask(pixels * scale + shift), brain_mask(pixels)) > 0.995


def test_a_stripped_z_scored_scan_stays_whole(make_head):
    truth = make_head()
    inside = truth.pixels[truth.brain]
    stripped = (truth.pixels - inside.mean()) / inside.std() * truth.brain
    assert np.array_equal(brain_mask(stripped), truth.brain)


def test_a_blank_slice_does_not_end_the_stack(make_head):
    truth = make_head()
    stack = np.array([truth.pixels] * 5)
    stack[1] = 0
    found = brain_mask(stack)
    assert not found[1].any()
    assert dice(found[0], truth.brain) > 0.96


def test_numbered_pictures_that_are_not_neighbours_are_each_stripped(make_head):
    truth = make_head(0.6)
    shifts = [-38, 38, -38]
    found = brain_mask(np.array([np.roll(truth.pixels, shift, axis=1) for shift in shifts]))
    for mask, shift in zip(found, shifts, strict=True):
        assert dice(mask, np.roll(truth.brain, shift, axis=1)) > 0.95


def test_the_step_replaces_the_region_and_reads_flair(make_head):
    truth = make_head()
    scan = Scan.from_array([[truth.pixels * 0], [truth.pixels]], ["pre", "flair"])
    found = create("brain_mask").apply(scan.with_region(np.zeros(scan.shape)))
    assert dice(found.region[0], truth.brain) > 0.96


def test_brats_masks_are_recovered(real_data):
    folder = real_data / "brats" / "brats_2013_pat0006_1"
    truth = nibabel.load(folder / "brainmask.nii.gz").get_fdata().T > 0.5
    for path in folder.glob("*Std.nii.gz"):
        assert dice(brain_mask(nibabel.load(path).get_fdata().T), truth) > 0.99


def test_lgg_tumours_stay_and_the_scalp_goes(real_data):
    for folder in sorted(real_data.glob("lgg/*/"))[::6]:
        masks = sorted(folder.glob("*_mask.tif"), key=lambda path: int(path.stem.split("_")[-2]))
        tumour = np.array([cv2.imread(path, cv2.IMREAD_GRAYSCALE) > 0 for path in masks])
        flair = np.array([cv2.imread(str(path).replace("_mask", ""))[..., 1] for path in masks])
        found = brain_mask(flair)
        assert found[tumour].mean() > 0.95
        assert 0.3 < found.sum() / head_mask(flair).sum() < 0.7


def test_cheng_tumours_stay_in_every_plane(real_data):
    centres_kept = []
    for row in pd.read_csv(real_data / "cheng" / "manifest.csv")[::30].itertuples():
        picture = cv2.imread(real_data / "cheng" / row.path, cv2.IMREAD_GRAYSCALE)
        found = brain_mask(picture)
        assert found.sum() < 0.9 * head_mask(picture).sum()
        centres_kept.append(found[(row.y0 + row.y1) // 2, (row.x0 + row.x1) // 2])
    assert np.mean(centres_kept) > 0.9
