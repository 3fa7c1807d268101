import pickle

import cv2
import numpy as np
import pytest
import skops.io

from brainmri_framework import Example, InputError, Scan, create, resize_nearest
from brainmri_phantom import make_patient


def outline(detector, pixels, **about):
    return detector.apply(Scan.from_array(pixels, **about)).region


def test_outlines_and_scores_new_patients(detector, dice):
    patients = [make_patient(seed) for seed in range(100, 105)]
    results = [detector.apply(Scan.from_array(p.pixels)) for p in patients]
    outlines, truths = np.array([r.region for r in results]), np.array([p.mask for p in patients])
    scores = np.array([result.tumor_scores for result in results])
    assert np.mean(list(map(dice, outlines, truths))) > 0.75
    assert np.mean((scores >= 0.5) == truths.any(axis=(2, 3))) > 0.9
    assert np.array_equal(scores >= 0.5, outlines.any(axis=(2, 3)))
    assert 0 <= scores.min() <= scores.max() <= 1


@pytest.mark.parametrize("seed", range(100, 105))
def test_finds_nothing_in_a_healthy_scan(detector, seed):
    result = detector.apply(Scan.from_array(make_patient(seed, tumor=False).pixels))
    assert not result.region.any()
    assert result.tumor_scores.max() < 0.5


def test_finds_two_lesions_in_one_scan(detector, patient):
    second = patient.mask[:, ::-1, ::-1] & patient.brain
    assert not (second & patient.mask).any()
    found = outline(detector, np.where(second, patient.pixels[:, ::-1, ::-1], patient.pixels))
    assert found[patient.mask].mean() > 0.6
    assert found[second].mean() > 0.6


@pytest.mark.parametrize(("gain", "offset"), [(200, 0), (0.02, -3.5), (1e-6, 0), (1, 1000)])
def test_the_scanners_units_do_not_matter(detector, patient, dice, gain, offset):
    rescaled = outline(detector, patient.pixels * float(gain) + offset)
    assert dice(rescaled, outline(detector, patient.pixels)) > 0.97


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_a_scan_may_lie_either_way(detector, patient, dice, axis):
    flipped = np.flip(outline(detector, np.flip(patient.pixels, axis)), axis)
    assert dice(flipped, outline(detector, patient.pixels)) > 0.93


def test_thin_slices_and_oblong_pixels(detector, patient, dice):
    shape = (48, 256, 128)
    found = outline(detector, resize_nearest(patient.pixels, shape), spacing=(1.25, 0.9, 1.8))
    assert dice(found, resize_nearest(outline(detector, patient.pixels), shape)) > 0.85


def test_a_stripped_scan(detector, patient, dice):
    assert dice(outline(detector, patient.pixels * patient.brain), patient.mask) > 0.7


def test_keeps_to_the_region_that_it_is_given(detector, patient):
    scan = Scan.from_array(patient.pixels)
    whole = detector.apply(scan).region
    level = whole.sum(axis=(1, 2)).argmax()
    region = np.ones(scan.shape, dtype=bool)
    region[level] = False
    result = detector.apply(scan.with_region(region))
    assert result.tumor_scores[level] < 0.5
    assert result.region.any()
    assert not result.region[level].any()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (1, 900), (900, 2), (3, 9, 9), (2, 64, 40)])
@pytest.mark.parametrize("content", ["blank", "noise", "dot", "two levels"])
def test_odd_scans_are_survived(detector, shape, content):
    noise = np.random.default_rng(0).normal(size=shape)
    dot = noise == noise.max()
    pixels = {"blank": noise * 0 + 7, "noise": noise, "dot": dot, "two levels": noise > 0}[content]
    scan = Scan.from_array(pixels)
    result = detector.apply(scan)
    assert ((result.tumor_scores >= 0) & (result.tumor_scores <= 1)).all()
    assert content != "blank" or not result.region.any()
    summary = detector.summarize(Example(scan, dot.reshape(scan.shape), ("a",) * scan.shape[0], 0))
    assert summary is None or np.isfinite(summary.features).all()


def test_single_pictures_of_mixed_sizes(train, cohort, patient, dice):
    def picture(patient, size):
        level = patient.mask.sum(axis=(1, 2)).argmax()
        pixels = np.pad(cv2.resize(patient.pixels[level], (size, size)), ((0, 0), (30, 3)))
        mask = np.pad(resize_nearest(patient.mask[level], (size, size)), ((0, 0), (30, 3)))
        return Scan.from_array(pixels), mask[None]

    detector = train([picture(p, 90 + 40 * index) for index, p in enumerate(cohort)], copies=6)
    scan, mask = picture(patient, 500)
    assert dice(detector.apply(scan).region, mask) > 0.7


def test_learns_from_a_channel_other_than_the_lead(train, cohort, dice):
    def pair(seed):
        healthy, ill = make_patient(seed, tumor=False), make_patient(seed)
        pixels = [ill.pixels, healthy.pixels, healthy.pixels, 0 * ill.pixels]
        return Scan.from_array(pixels, ["t2", "flair", "copy", "blank"]), ill.mask

    scan, mask = pair(100)
    assert dice(train([pair(seed) for seed in range(4)]).apply(scan).region, mask) > 0.6


def test_a_seed_decides_the_network(train, patient):
    pairs = [(Scan.from_array(patient.pixels), patient.mask)]
    first, again, other = (
        train(pairs, copies=1, rounds=1, seed=seed).network_["weights"][0] for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_masks_of_held_out_slices_are_not_read(detector, patient):
    level = patient.mask.sum(axis=(1, 2)).argmax()
    labels = tuple("" if index == level else "a" for index in range(len(patient.mask)))
    changed = patient.mask.copy()
    changed[level] = ~changed[level]
    first, second = (
        detector.summarize(Example(Scan.from_array(patient.pixels), mask, labels, 0))
        for mask in (patient.mask, changed)
    )
    assert np.array_equal(first.features, second.features)
    assert np.array_equal(first.answers, second.answers)


def test_is_saved_as_plain_data(detector, patient):
    restored = create("lesion_detector")
    vars(restored).update(skops.io.loads(skops.io.dumps(vars(detector))))
    expected = outline(detector, patient.pixels)
    assert np.array_equal(outline(restored, patient.pixels), expected)
    assert np.array_equal(outline(pickle.loads(pickle.dumps(detector)), patient.pixels), expected)


@pytest.mark.parametrize("empty", [False, True])
def test_training_needs_a_mask_with_a_tumor(train, patient, empty):
    with pytest.raises(InputError, match="learns from tumour masks"):
        train([(Scan.from_array(patient.pixels), patient.mask & False if empty else None)])


def test_says_when_scans_had_no_mask(train, patient):
    scan = Scan.from_array(patient.pixels)
    assert "1 of 2" in train([(scan, patient.mask), (scan, None)], copies=0, rounds=1).note_


def test_refuses_other_channels(detector, patient):
    with pytest.raises(InputError, match="channels grey, but this scan has t1, t2"):
        outline(detector, [patient.pixels] * 2, channels=["t1", "t2"])
