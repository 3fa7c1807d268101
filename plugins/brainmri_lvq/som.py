"""The self-organizing map, as a classifier."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Interval
from numba import njit

from brainmri_framework import Positive
from brainmri_lvq.codebook import CodebookClassifier, Iterations, Rate
from brainmri_lvq.competition import (
    BATCH,
    Floats,
    Integers,
    aligned_zeros,
    fetch,
    measure,
    nearest,
    read_only,
    transposed,
    winners,
)
from brainmri_lvq.training import Rule, rate_schedule, train

Side = Annotated[int, Interval(ge=1, le=256)]

NEGLIGIBLE = 1e-30
"""Smaller pulls count as 0, long before they become slow subnormal numbers."""


def organize(
    units: Floats, width: int, rows: Floats, order: Integers, rates: Floats, radii: Floats
) -> Floats:
    """Show `rows[order]` to a hexagonal map, and return its moved units.

    Every unit learns, `w += a exp(-g^2 / (2 r^2)) (x - w)`, where g is its distance on the map
    from the winner. Units are listed line by line, and odd lines are shifted by half a unit.
    """
    falloffs = np.exp(-1 / (8 * radii**2))
    codebook = _organize(read_only(units), width, read_only(rows), order, rates, falloffs)
    return np.ascontiguousarray(codebook[: rows.shape[1], : len(units)].T)


@njit(cache=True, nogil=True, fastmath={"contract"}, error_model="numpy")
def _organize(
    start: Floats, width: int, rows: Floats, order: Integers, rates: Floats, falloffs: Floats
) -> Floats:
    codebook = transposed(start)
    features, units = len(codebook), len(start)
    height = units // width
    batch = np.zeros((BATCH, features))
    squares, pulls = aligned_zeros(codebook.shape[1]), np.empty(units)
    gaussian = np.empty(max(2 * width, height))
    for step in range(len(order)):
        place = step % BATCH
        if place == 0:
            fetch(rows, order, step, batch)
        measure(codebook, batch, place, squares)
        winner_line, winner_column = divmod(nearest(squares, units), width)

        # k half-units across and n lines down, 4 g^2 = k^2 + 3 n^2. So one table of falloff^(k^2)
        # serves both directions, and products fill it.
        value, factor = 1.0, falloffs[step]
        for halves in range(len(gaussian)):
            gaussian[halves] = value
            if value * factor < NEGLIGIBLE:
                value = factor = 0.0
            value *= factor
            factor *= falloffs[step] ** 2
        for line in range(height):
            down = rates[step] * gaussian[np.uintp(abs(line - winner_line))] ** 3
            shift = line % 2 - winner_line % 2 - 2 * winner_column
            for column in range(width):
                across = gaussian[np.uintp(abs(2 * column + shift))]
                pulls[np.uintp(line * width + column)] = down * across

        for feature in range(features):
            value = batch[place, feature]
            for unit in range(units):
                codebook[feature, unit] += pulls[unit] * (value - codebook[feature, unit])
    return codebook


@dataclass(eq=False, repr=False, kw_only=True)
class SOM(CodebookClassifier):
    """A hexagonal self-organizing map, trained without labels. Its units then vote.

    A unit takes the commonest label among the training samples that it wins; one that wins none
    takes no part. A sample's scores are its nearest unit's votes, with one more vote that is
    shared among the classes by distance.

    Parameters
    ----------
    width, height
        The map's size in units.
    iterations
        How many training samples are shown, drawn with replacement.
    rate
        The first learning rate. It falls linearly.
    radius
        The Gaussian neighbourhood's first width, in units; by default half the longer side.
    final_radius
        The width that it shrinks to, linearly.
    lvq_iterations
        Steps of LVQ1 that tune the labelled units afterwards. Scores then come from distances.
    lvq_rate
        The first learning rate of those steps.
    random_state
        Decides the start and the order of samples.

    References
    ----------
    Kohonen (1990). The self-organizing map. Proceedings of the IEEE 78(9).
    """

    width: Side = 8
    height: Side = 6
    iterations: Iterations = 10_000
    rate: Rate = 0.3
    radius: Positive | None = None
    final_radius: Positive = 1.0
    lvq_iterations: Iterations | None = None
    lvq_rate: Rate = 0.1
    random_state: int | None = None

    def _learn(self, rows: Floats, labels: Integers, random: np.random.Generator) -> None:
        count = self.width * self.height
        radius = self.radius or max(self.width / 2, self.height / 2, self.final_radius)
        self.map_ = organize(
            rows[random.choice(len(rows), count, replace=count > len(rows))],
            self.width,
            rows,
            random.integers(len(rows), size=self.iterations, dtype=np.intp),
            rate_schedule(self.rate, self.iterations, "linear"),
            np.linspace(radius, self.final_radius, self.iterations),
        )
        classes = len(self.classes_)
        ballots = winners(rows, self.map_) * classes + labels
        votes = np.bincount(ballots, minlength=count * classes).reshape(count, classes)
        voting = votes.any(axis=1)
        self.vectors_, self.votes_ = self.map_[voting], votes[voting]
        self.vector_labels_ = self.votes_.argmax(axis=1)
        if self.lvq_iterations:
            order = random.integers(len(rows), size=self.lvq_iterations, dtype=np.intp)
            rates = rate_schedule(self.lvq_rate, self.lvq_iterations, "linear")
            self.vectors_ = train(
                self.vectors_, self.vector_labels_, rows, labels, order, rates, Rule()
            )
            self.votes_ = np.zeros_like(self.votes_)

    def _scores(self, rows: Floats) -> Floats:
        votes = self.votes_[winners(rows, self.vectors_)] + super()._scores(rows)
        return votes / votes.sum(axis=1, keepdims=True)
