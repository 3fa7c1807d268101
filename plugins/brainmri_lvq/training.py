"""The one training loop behind every LVQ."""

from __future__ import annotations

from typing import Literal, NamedTuple

import numpy as np
from numba import njit

from brainmri_framework import InputError
from brainmri_lvq.competition import (
    BATCH,
    Floats,
    Integers,
    aligned_zeros,
    fetch,
    measure,
    read_only,
    rounded_winner,
    transposed,
)
from brainmri_lvq.lanes import pull_vector

Decay = Literal["linear", "inverse", "constant"]

FARTHEST = 1e150
"""Beyond this a squared distance overflows."""


class Rule(NamedTuple):
    """What tells the members of the LVQ family apart. The defaults are LVQ1."""

    own_rates: bool = False
    """Each vector has its own rate, `a <- a / (1 + s a)`, capped at the first."""
    in_pairs: bool = False
    """The two nearest vectors learn, instead of the winner alone."""
    only_mistakes: bool = False
    """A pair learns only if the nearer of the two is wrong."""
    window: float = 0.0
    epsilon: float = 0.0


def rate_schedule(rate: float, steps: int, decay: Decay) -> Floats:
    """The rate at step t of T: `a (1 - t/T)`, `a / (1 + 100 t/T)` or `a`."""
    if decay == "linear":
        rates = np.arange(steps, 0, -1.0)
        return np.multiply(rates, rate / steps, out=rates)
    if decay == "inverse":
        return rate / (1 + np.arange(steps) * (100 / steps))
    return np.full(steps, float(rate))


def train(
    vectors: Floats,
    vector_labels: Integers,
    rows: Floats,
    labels: Integers,
    order: Integers,
    rates: Floats,
    rule: Rule,
    decimals: int | None = None,
    tie_draws: Floats | None = None,
) -> Floats:
    """Show `rows[order]` to the vectors, one at each rate, and return the moved vectors.

    With `decimals`, distances compete rounded. A tie goes to the lowest index, or is settled
    by `tie_draws`: a number in [0, 1) for each step.
    """
    codebook = _train(
        read_only(vectors),
        vector_labels,
        read_only(rows),
        labels,
        order,
        rates,
        rule.own_rates,
        rule.in_pairs and len(vectors) > 1,
        rule.only_mistakes,
        ((1 - rule.window) / (1 + rule.window)) ** 2,
        float(rule.epsilon),
        0.0 if decimals is None else 10.0**-decimals,
        np.empty(0) if tie_draws is None else tie_draws,
    )
    moved = np.ascontiguousarray(codebook[: rows.shape[1], : len(vectors)].T)
    if not np.abs(moved).max() < FARTHEST:
        raise InputError(
            "the codebook flew apart, since its vectors were repelled more often than attracted. "
            "Use more vectors, a lower rate or fewer iterations, and scale the features."
        )
    return moved


@njit(cache=True, nogil=True, fastmath={"contract"}, error_model="numpy")
def _train(
    start: Floats,
    vector_labels: Integers,
    rows: Floats,
    labels: Integers,
    order: Integers,
    rates: Floats,
    own_rates: bool,
    in_pairs: bool,
    only_mistakes: bool,
    least_ratio: float,
    epsilon: float,
    rounding: float,
    tie_draws: Floats,
) -> Floats:
    codebook = transposed(start)
    features, vectors = len(codebook), len(start)
    batch = np.zeros((BATCH, features))
    batch_labels = np.empty(BATCH, np.intp)
    squares = aligned_zeros(codebook.shape[1])
    vector_rates = np.full(vectors, rates[0])
    for step in range(len(order)):
        place = step % BATCH
        if place == 0:
            fetch(rows, order, step, batch)
            for ahead in range(min(BATCH, len(order) - step)):
                batch_labels[ahead] = labels[order[step + ahead]]
        measure(codebook, batch, place, squares)

        draw = tie_draws[step] if len(tie_draws) else 0.0
        first = second = rounded_winner(squares, vectors, rounding, draw, -1)
        first_pull = 1.0 if vector_labels[first] == batch_labels[place] else -1.0
        second_pull = 0.0
        if in_pairs:
            # The draw's later digits are as good as a second draw.
            draw = draw * 2**20 - int(draw * 2**20)
            second = rounded_winner(squares, vectors, rounding, draw, first)
            second_pull = 1.0 if vector_labels[second] == batch_labels[place] else -1.0
            near, far = min(squares[first], squares[second]), max(squares[first], squares[second])
            if first_pull > 0 and second_pull > 0:
                first_pull = second_pull = epsilon
            elif first_pull == second_pull or near <= least_ratio * far:
                continue
            if only_mistakes and first_pull > 0:
                continue

        for turn in range(2):
            vector = np.uintp(second if turn else first)
            pull = second_pull if turn else first_pull
            if pull != 0:
                stride = pull * (vector_rates[vector] if own_rates else rates[step])
                pull_vector(codebook, batch, place, vector, stride)
                if own_rates:
                    vector_rates[vector] = min(rates[0], vector_rates[vector] / (1 + stride))
    return codebook
