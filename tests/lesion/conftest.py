import numpy as np
import pytest

from brainmri_framework import Example, Scan, create
from brainmri_phantom import make_patient


@pytest.fixture(scope="session")
def train():
    """Fit a quick detector on (scan, mask) pairs."""

    def train(pairs, **parameters):
        detector = create("lesion_detector", **{"copies": 2, "rounds": 8, **parameters})
        examples = [
            Example(scan, mask, ("abnormal",) * scan.shape[0], group)
            for group, (scan, mask) in enumerate(pairs)
        ]
        return detector.fit([detector.summarize(example) for example in examples])

    return train


@pytest.fixture(scope="session")
def cohort():
    return [make_patient(seed) for seed in range(8)]


@pytest.fixture(scope="session")
def detector(train, cohort):
    return train([(Scan.from_array(p.pixels), p.mask) for p in cohort], copies=3, rounds=20)


@pytest.fixture(scope="session")
def patient():
    """One that no detector here has trained on."""
    return make_patient(100)


@pytest.fixture(scope="session")
def dice():
    return lambda first, second: 2 * np.sum(first & second) / (first.sum() + second.sum())
