import os
import threading
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pytest
from sklearn.base import BaseEstimator, TransformerMixin

import brainmri_framework as bm
from brainmri_framework.kinds import KINDS
from brainmri_framework.registry import registry
from brainmri_framework.testing import check_component

# The deep plugin needs a model's weights; its own tests check it with a tiny one.
BUNDLED = [e.qualified_name for e in registry().of_kind(*KINDS) if e.plugin != "deep"]


@pytest.mark.parametrize("name", BUNDLED)
def test_a_bundled_component_keeps_the_contracts(name):
    check_component(name)


class Untyped(bm.Filter):
    """Declares nothing of its parameter."""

    def __init__(self, amount=1):
        self.amount = amount

    def filter_slice(self, image):
        return image.pixels


class Scribbler(bm.Filter):
    """Writes into a scan."""

    def filter_slice(self, image):
        image.pixels[0] = 0
        return image.pixels


class InPlace(TransformerMixin, BaseEstimator):
    """Writes into a table."""

    def fit(self, X, y):
        return self

    def transform(self, X):
        X *= 2
        return X


class Unseeded(bm.Filter):
    """Adds fresh noise."""

    def filter_slice(self, image):
        return image.pixels + np.random.default_rng().random()


class Ratio(bm.Extractor):
    """Divides by the deviation."""

    def extract_slice(self, image):
        return {"ratio": image.pixels.mean() / image.pixels.std()}


class Locked(bm.Filter):
    """Holds what cannot be pickled."""

    def __init__(self):
        self.lock = threading.Lock()

    def filter_slice(self, image):
        return image.pixels


class ByProcess(bm.Extractor):
    """Depends on the process."""

    def extract_slice(self, image):
        return {"process": os.getpid()}


class Exotic(bm.Filter):
    """Learns a type that it does not declare."""

    def fit(self, examples):
        self.scale_ = Fraction(1, 2)

    def filter_slice(self, image):
        return image.pixels * float(self.scale_)


@dataclass
class Leaky(bm.Resampler):
    """Ignores the groups."""

    def split(self, samples):
        yield bm.Split(np.arange(0, 120, 2), np.arange(1, 120, 2))


@pytest.mark.parametrize(
    ("component", "check", "remedy"),
    [
        (Untyped, "parameters", "with a type"),
        (Untyped, "parameters", '"Parameters"'),
        (Scribbler, "input unchanged", "Work on a copy"),
        (InPlace, "input unchanged", "Work on a copy"),
        (Unseeded, "repeatable", "default_rng(self.seed)"),
        (Ratio, "no NaN", "on a blank scan"),
        (Locked, "spawned worker", "keep no lock"),
        (ByProcess, "spawned worker", "not in globals"),
        (Exotic, "save and load", "saved_types"),
        (Leaky, "runs", "must stay whole"),
    ],
)
def test_a_broken_component_is_told_how_to_mend_it(component, check, remedy):
    with pytest.raises(AssertionError) as failure:
        check_component(component)
    lines = str(failure.value).splitlines()
    assert any(f"fails '{check}'" in line and remedy in line for line in lines)
