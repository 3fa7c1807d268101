import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from brainmri_framework import InputError
from brainmri_phantom import brainmri_demo_cohort, make_patient, write_cohort


def test_a_seed_fixes_the_patient_and_patients_differ():
    first, again, other = make_patient(1), make_patient(1), make_patient(2)
    assert np.array_equal(first.pixels, again.pixels)
    assert np.array_equal(first.mask, again.mask)
    assert (first.brain != other.brain).mean() > 0.01


@pytest.mark.parametrize("seed", range(6))
def test_the_mask_is_where_the_tumour_changed_the_image(seed):
    ill, well = make_patient(seed), make_patient(seed, tumor=False)
    change = ill.pixels.astype(int) - well.pixels
    assert not well.mask.any()
    assert ill.brain[ill.mask].all()
    assert np.median(change[ill.mask]) > 40
    assert ill.mask[change > 75].mean() > 0.95
    assert not change[~ill.mask.any(axis=(1, 2))].any()


def test_a_ray_from_outside_meets_air_scalp_skull_and_brain():
    patient = make_patient(3, size=256, tumor=False, noise=0, bias=0)
    row, brain = patient.pixels[6, 128], patient.brain[6, 128]
    outside = row[: brain.argmax()]
    assert outside[0] == 0
    assert outside.max() > 130
    assert outside[outside.argmax() :].min() < 30
    assert 80 < np.median(row[brain]) < 135


def test_noise_in_the_air_is_rayleigh():
    air = make_patient(0, noise=0.04).pixels[:, :, :6] / 255
    assert air.mean() == pytest.approx(0.04 * np.sqrt(np.pi / 2), rel=0.02)
    assert air.std() == pytest.approx(0.04 * np.sqrt(2 - np.pi / 2), rel=0.03)


def test_the_bias_field_is_smooth():
    flat, biased = (make_patient(0, noise=0, bias=bias).pixels[5] for bias in (0, 0.1))
    tissue = ndimage.binary_erosion(flat > 80)
    field = biased / np.maximum(flat, 1)
    assert np.ptp(field[tissue]) > 0.1
    assert np.abs(np.gradient(field, axis=1))[tissue].max() < 0.03


@pytest.mark.parametrize(("slices", "size"), [(1, 16), (2, 33), (3, 64)])
def test_small_stacks_still_show_their_tumour(slices, size):
    for seed in range(20):
        patient = make_patient(seed, slices=slices, size=size)
        assert patient.pixels.shape == patient.mask.shape == (slices, size, size)
        assert patient.mask.any()


def test_an_impossible_size_is_refused():
    with pytest.raises(InputError, match="not 12 of 4"):
        make_patient(size=4)


def test_the_cohort_has_both_labels_and_healthy_patients(tmp_path):
    folder = write_cohort(tmp_path, patients=8, slices=6, size=48)
    with_tumour = []
    for patient in sorted(folder.iterdir()):
        stems = [patient / f"{patient.name}_{n}" for n in range(1, 7)]
        assert len(list(patient.iterdir())) == 12
        assert {Image.open(f"{stem}.png").mode for stem in stems} == {"L"}
        masks = np.array([Image.open(f"{stem}_mask.png") for stem in stems])
        assert set(np.unique(masks)) <= {0, 255}
        with_tumour.append(masks.any(axis=(1, 2)).sum())
    assert [count > 0 for count in with_tumour] == [True, True, True, False] * 2
    assert max(with_tumour) < 6


def test_the_demo_cohort(tmp_path):
    assert len(list(brainmri_demo_cohort(tmp_path, 0).glob("*/*_mask.png"))) == 24 * 12


def test_importing_the_plugin_loads_nothing_heavy():
    code = "import sys, brainmri_phantom; print({'numpy', 'cv2', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
