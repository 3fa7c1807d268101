"""A small neural network that gives each voxel's probability of tumour.

scikit-learn trains it; it is kept as plain arrays, so predicting needs only NumPy.
"""

from __future__ import annotations

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from brainmri_framework import Mask, Pixels
from brainmri_lesion.features import FEATURES_OF_A_CHANNEL

HIDDEN_UNITS = (64, 32)
VOXELS_OF_A_ROUND = 20_480
NOISE = 0.15  # in standard deviations of a feature
LEAD_ONLY_SHARE = 0.15
DROPPED_SHARE = 0.1
BLOCK = 4096  # rows that fit the processor's cache

Network = dict[str, list[Pixels]]


def train_network(
    features: NDArray[np.floating], answers: Mask, channels: int, rounds: int, random: Generator
) -> Network:
    """Train on noisy rows with channels left out at random, and average the later rounds' weights.

    The noise keeps the network from knowing a patient by the exact values of a few features.
    """
    from sklearn.neural_network import MLPClassifier

    some = np.ma.masked_invalid(random.choice(features, VOXELS_OF_A_ROUND).astype(np.float32))
    # A feature that never varied, or whose channel was never there, gets no say.
    spread = some.std(axis=0).filled(0)
    gain = np.where(spread > 1e-3, 1 / np.maximum(spread, 1e-3), 0)
    scaling = [part.astype(np.float32) for part in (some.mean(axis=0).filled(0), gain)]
    model = MLPClassifier(
        HIDDEN_UNITS,
        alpha=0.01,
        batch_size=256,
        learning_rate_init=3e-3,
        shuffle=False,
        random_state=random.integers(2**32),
    )
    history = []
    for _ in range(rounds):
        chosen = random.integers(len(features), size=VOXELS_OF_A_ROUND)
        rows = _scaled(features[chosen], scaling)
        rows += NOISE * random.standard_normal(rows.shape, dtype=np.float32)
        _drop_channels(rows, channels - 1, random)
        model.partial_fit(rows, answers[chosen], classes=[False, True])
        history.append([part.copy() for part in (*model.coefs_, *model.intercepts_)])
    mean = [np.mean(parts, axis=0) for parts in zip(*history[rounds // 2 :], strict=True)]
    layers = len(model.coefs_)
    return {"scaling": scaling, "weights": mean[:layers], "biases": mean[layers:]}


def tumor_probability(network: Network, features: Pixels) -> Pixels:
    """The network's answer for each row."""
    logits = np.empty(len(features), dtype=np.float32)
    for start in range(0, len(features), BLOCK):
        values = _scaled(features[start : start + BLOCK], network["scaling"])
        for weights, biases in zip(network["weights"], network["biases"], strict=True):
            sums = values @ weights + biases
            values = np.maximum(sums, 0)
        logits[start : start + BLOCK] = sums[:, 0]
    return (1 + np.tanh(logits / 2)) / np.float32(2)  # The logistic function, with no overflow.


def _scaled(features: NDArray[np.floating], scaling: list[Pixels]) -> Pixels:
    """Standard scores. An absent channel's are 0, like those of one that was left out."""
    mean, gain = scaling
    scores = (features.astype(np.float32) - mean) * gain
    scores[np.isnan(scores)] = 0
    return scores


def _drop_channels(rows: Pixels, optional: int, random: Generator) -> None:
    kept = random.random((len(rows), optional)) > DROPPED_SHARE
    kept &= random.random((len(rows), 1)) > LEAD_ONLY_SHARE
    first = rows.shape[1] - optional * FEATURES_OF_A_CHANNEL
    rows[:, first:] *= kept.repeat(FEATURES_OF_A_CHANNEL, axis=1)
