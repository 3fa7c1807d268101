"""From one codebook and one order of samples, the kernel ends where R's `class` package does."""

import json
from pathlib import Path

import numpy as np
import pytest

from brainmri_framework import create
from brainmri_lvq.training import train

R = json.loads(Path(__file__).with_name("r_class.json").read_text())
ROWS, LABELS, ORDER = np.reshape(R["rows"], (60, 5)), np.array(R["labels"]), np.array(R["order"])

# R holds the ratio of squared distances to (1 - 0.3) / (1 + 0.3); this window says the same.
RATIO = np.sqrt(0.7 / 1.3)
WINDOW = (1 - RATIO) / (1 + RATIO)


def trained(name, **parameters):
    ((rule, rates),) = create(name, iterations=len(ORDER), **parameters)._passes()
    return train(ROWS[:9], LABELS[:9], ROWS, LABELS, ORDER, rates, rule).ravel()


@pytest.mark.parametrize(
    ("ours", "theirs", "parameters"),
    [
        ("lvq1", "lvq1", {}),
        ("olvq1", "olvq1", {}),
        ("lvq21", "lvq2", {"window": WINDOW}),
        ("lvq3", "lvq3", {"window": WINDOW}),
    ],
)
def test_codebooks_agree(ours, theirs, parameters):
    np.testing.assert_allclose(trained(ours, **parameters), R[theirs], atol=1e-9)


def test_the_same_window_value_is_wider_than_in_r():
    assert np.abs(trained("lvq21", window=0.3) - R["lvq2"]).max() > 0.1
