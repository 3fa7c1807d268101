import numpy as np
import pytest
from scipy import ndimage
from sklearn.neural_network import MLPClassifier

from brainmri_framework import Scan
from brainmri_lesion.features import FEATURES_OF_A_CHANNEL, voxel_features
from brainmri_lesion.frame import HEAD_RADIUS, find_frame
from brainmri_lesion.lesions import lesion_belief, slice_scores
from brainmri_lesion.network import tumor_probability
from brainmri_lesion.training import transplant
from brainmri_lesion.view import densest_half, view_of


def disk(row, column, radius, shape=(80, 80)):
    rows, columns = np.indices(shape)
    return np.hypot(rows - row, columns - column) <= radius


@pytest.mark.parametrize("degrees", [-17, 0, 9])
def test_the_frame_sets_a_head_upright_at_one_size(degrees):
    rows, columns = np.indices((300, 260))
    upright = (np.hypot((rows - 160) / 100, (columns - 110) / 70) < 1).astype(np.float32)
    turned = ndimage.rotate(upright, degrees, reshape=False, order=1)[None]
    frame, head = find_frame(turned)
    assert head.sum() == pytest.approx(np.pi * HEAD_RADIUS**2, rel=0.02)
    framed = frame.enter(turned)
    assert np.abs(framed - framed[..., ::-1]).sum() < 0.015 * head.sum()
    assert head.any(axis=2).sum() / head.any(axis=1).sum() == pytest.approx(100 / 70, rel=0.03)


def test_a_mask_comes_back_from_the_frame(patient, dice):
    frame, _ = find_frame(patient.pixels.astype(np.float32))
    assert dice(frame.leave(frame.enter(patient.mask)) > 0.5, patient.mask) > 0.97


def test_the_densest_half_of_a_normal_sample_with_outliers():
    values = np.random.default_rng(0).normal(10, 2, 200_000)
    assert densest_half(values) == pytest.approx((10, 2 * 1.349), abs=0.1)
    values[:60_000] = np.linspace(30, 90, 60_000)
    assert densest_half(values)[0] == pytest.approx(10, abs=0.1)


def test_a_fading_stack_is_evened_out(patient):
    def levels(pixels):
        view = view_of(Scan.from_array(pixels), 0).view
        return [np.median(view.pixels[0, z][view.brain[z]]) for z in range(1, 10)]

    fade = np.linspace(1.2, 0.8, len(patient.pixels))[:, None, None]
    change = np.subtract(levels(patient.pixels * fade), levels(patient.pixels))
    assert np.abs(change).mean() < 0.1


def test_only_an_absent_channels_columns_are_unknown(patient):
    scan = Scan.from_array([patient.pixels, patient.pixels, np.sqrt(patient.pixels)])
    view = view_of(scan, 0).view
    unknown = np.isnan(voxel_features(view, np.flatnonzero(view.head)[::50]))
    assert unknown[:, -2 * FEATURES_OF_A_CHANNEL : -FEATURES_OF_A_CHANNEL].all()
    assert unknown.any(axis=0).sum() == FEATURES_OF_A_CHANNEL


def test_a_transplant_moves_the_pixels_with_the_mask(patient):
    view, frame, _ = view_of(Scan.from_array(patient.pixels), 0)
    truth = frame.enter(patient.mask)
    grafted, new_truth = transplant(view, truth, np.random.default_rng(1))
    added = (new_truth > 0.5) & (truth < 0.5)
    tumor_level = np.median(view.pixels[0][truth > 0.5])
    assert np.median(view.pixels[0][added]) < tumor_level / 2
    assert np.median(grafted.pixels[0][added]) == pytest.approx(tumor_level, rel=0.25)


def test_the_network_predicts_as_scikit_learn_does():
    rows = np.random.default_rng(0).normal(size=(5000, 6)).astype(np.float32)
    model = MLPClassifier((8, 4), random_state=0)
    model.partial_fit((rows - 1) * 2, rows[:, 0] > 0, classes=[False, True])
    network = {"scaling": [1, 2], "weights": model.coefs_, "biases": model.intercepts_}
    expected = model.predict_proba((rows - 1) * 2)[:, 1]
    assert tumor_probability(network, rows) == pytest.approx(expected, abs=1e-5)


def test_lesions_are_judged_one_by_one():
    probability = np.zeros((9, 80, 80), dtype=np.float32)
    probability[1:4, disk(25, 25, 18) & ~disk(25, 25, 6)] = 0.99
    probability[2:5, disk(65, 65, 6)] = 0.95
    probability[5:8, disk(60, 20, 10)] = 0.6  # large, but doubtful
    probability[7, disk(20, 60, 8)] = 0.99  # sure, but in one slice only
    belief = lesion_belief(probability, 1, 0.78)
    assert ndimage.label(belief > 0.5)[1] == 2
    assert belief[2, 25, 25] > 0.5
    assert np.flatnonzero(slice_scores(belief) >= 0.5).tolist() == [1, 2, 3, 4]
    assert slice_scores(belief)[0] < slice_scores(belief)[6] < 0.5
    assert ndimage.label(lesion_belief(probability, 1, 0.55) > 0.5)[1] == 3
