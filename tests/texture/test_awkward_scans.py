import numpy as np
import pytest

import brainmri_texture
from brainmri_framework import Scan, create

SHAPES = [(1, 1), (1, 9), (2, 3), (1, 5000), (3, 1, 1), (2, 2, 17, 12)]
STEPS = [
    *((name, {}) for name in brainmri_texture.brainmri_extractors()),
    ("hog", {"view": "region", "enlarge": 0.1}),
    ("asymmetry", {"about": "region", "spans": [1, 200]}),
    ("rings", {"count": 16, "reach": 0.1}),
    ("rings", {"count": 1, "reach": 8}),
    ("glcm", {"volume": "2d", "bin_width": 500, "distance": 2}),
]


def scans(shape):
    random = np.random.default_rng(0)
    for pixels in (
        np.zeros(shape),
        random.normal(-5, 1, shape),
        random.integers(2**16, size=shape),
    ):
        scan = Scan.from_array(pixels)
        corner = np.zeros(scan.shape, bool)
        corner.flat[-1] = True
        for region in (scan.region, ~scan.region, corner, random.random(scan.shape) < 0.5):
            yield scan.with_region(region)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(("name", "parameters"), STEPS)
def test_every_scan_gives_the_same_finite_features(name, parameters):
    extractor = create(name, **parameters)
    for extract in (extractor.extract, extractor.extract_volume):
        lengths = set()
        for scan in (scan for shape in SHAPES for scan in scans(shape)):
            features = extract(scan)
            assert all(np.isfinite(values).all() for values in features.values())
            if scan.pixels.shape[:2] == (1, 1):
                lengths.add(tuple((key, np.size(values)) for key, values in features.items()))
        assert len(lengths) == 1
