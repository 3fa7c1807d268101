from types import SimpleNamespace

import cv2
import numpy as np
import pytest


@pytest.fixture
def make_head():
    """Rings of scalp, skull and brain, with ventricles and a tumour that touches the skull."""

    def make(size=1.0, noise=3.0, tumour=200, scalp=True):
        rows, columns = np.mgrid[-1:1:200j, -1:1:200j] / size
        radius = np.hypot(rows / 0.9, columns / 0.72)
        brain = radius < 0.84
        lesion = brain & (np.hypot(rows + 0.3, columns - 0.4) < 0.2)
        picture = np.select([brain, radius < 0.92, radius < 1], [100.0, 15 * scalp, 190 * scalp])
        picture[np.hypot(rows / 0.25, (np.abs(columns) - 0.08) / 0.05) < 1] = 20
        picture[lesion] = tumour
        if noise:
            grain = np.random.default_rng(0).normal(0, noise, picture.shape)
            picture = np.abs(cv2.GaussianBlur(picture, (0, 0), 0.8) + grain)
        pixels = picture.astype(np.float32)
        return SimpleNamespace(pixels=pixels, brain=brain, head=radius < 1, tumour=lesion)

    return make
