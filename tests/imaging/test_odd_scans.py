import numpy as np
import pytest

from brainmri_framework import Scan, create
from brainmri_imaging import brainmri_filters, brainmri_segmenters

STEPS = [(name, {}) for name in brainmri_filters() | brainmri_segmenters()] + [
    ("median", {"size": 9}),
    ("normalize", {"method": "zscore"}),
    ("resample", {"through_plane": True}),
    ("largest_region", {"dimensions": 3}),
    ("opening", {"target": "pixels"}),
    *[
        (name, parameters)
        for name in ("kmeans", "adaptive_kmeans")
        for parameters in ({}, {"channels": "all"}, {"channels": "all", "dimensions": 3})
    ],
]
SHAPES = [(1, 1), (4, 1), (1, 4), (3, 3), (2, 900), (700, 1), (30, 24), (2, 3, 12, 10)]


def odd_scans():
    random = np.random.default_rng(0)
    for shape in SHAPES:
        noise = random.normal(size=shape)
        spike = np.zeros(shape)
        spike.flat[spike.size // 2] = 1e6
        for pixels in (
            noise * 0,
            noise * 0 - 7.3,
            noise,
            noise > 0,
            np.abs(noise) * 9e3 // 1,
            spike,
        ):
            scan = Scan.from_array(pixels, spacing=(2, 1.5, 1))
            yield scan
            yield scan.with_region(np.zeros(scan.shape))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "parameters"), [s for s in STEPS if s[0] != "given_region"])
def test_steps_stay_finite_and_in_range_on_odd_scans(name, parameters):
    step = create(name, **parameters)
    for scan in odd_scans():
        result = step.apply(scan)
        for pixels, (low, high) in zip(result.pixels, result.intensity_ranges, strict=True):
            assert np.float32(low) <= pixels.min() <= pixels.max() <= np.float32(high)
            assert low < high
