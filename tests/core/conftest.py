import numpy as np
import pytest

from brainmri_framework import dataset_from_arrays


@pytest.fixture
def small_recipe():
    return {
        "features": [{"first_order": {"features": ["mean", "variance", "maximum"]}}],
        "model": ["standardize", "lssvm"],
        "resampler": {"kfold": {"folds": 3}},
    }


@pytest.fixture
def spots():
    """Make twelve stacks of noise, whose first slices may have a bright square with a mask."""

    def make(change_masks=None, **more):
        generator = np.random.default_rng(0)
        masks = np.zeros((12, 4, 24, 24), dtype=bool)
        for patient in range(12):
            masks[patient, : 1 + patient % 3, 4 + patient : 10 + patient, 6:12] = True
        images = generator.integers(60, 100, masks.shape) + 100 * masks
        masks = change_masks(masks) if change_masks else masks
        patients = [f"p{number}" for number in range(12)]
        return dataset_from_arrays(list(images), patients=patients, masks=list(masks), **more)

    return make
