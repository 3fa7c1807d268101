"""Kohonen's learning vector quantizers, each with the paper's optional round-off distance.

A step shows one training sample x to the codebook. s is +1 where a vector w has x's label, and
-1 where it has another; a is the rate.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from annotated_types import Interval

from brainmri_framework import Fraction
from brainmri_lvq.codebook import (
    CodebookClassifier,
    Iterations,
    Rate,
    Start,
    VectorCount,
    starting_codebook,
)
from brainmri_lvq.competition import Floats, Integers
from brainmri_lvq.training import Decay, Rule, rate_schedule, train


@dataclass(eq=False, repr=False, kw_only=True)
class LVQ(CodebookClassifier):
    """What the family shares.

    Parameters
    ----------
    vectors
        The size of the codebook. Every class gets a vector, and no more than it has samples.
    iterations
        How many training samples are shown, drawn with replacement.
    rate
        The first learning rate.
    start
        The first vectors: training samples, shared among the classes in proportion or evenly;
        each class's k-means centres; or small random values.
    decimals
        In training, distances are rounded to this many decimals, so that near-winners tie. The
        paper has 0; features scaled to 0..1 need 1 or more. By default nothing is rounded.
    ties
        Which of the tied vectors wins: the one with the lowest index, or a random one.
    random_state
        Decides the start, the order of samples and random ties.

    References
    ----------
    Kohonen (1990). The self-organizing map. Proceedings of the IEEE 78(9).
    Abdullah et al. (2016). Round randomized learning vector quantization for brain tumor imaging.
    """

    vectors: VectorCount = 40
    iterations: Iterations = 2000
    rate: Rate = 0.3
    start: Start = "proportional"
    decimals: Annotated[int, Interval(ge=-15, le=15)] | None = None
    ties: Literal["first", "random"] = "first"
    random_state: int | None = None

    def _passes(self) -> list[tuple[Rule, Floats]]:
        """Each pass over the data: its rule, and the rate of each step."""
        raise NotImplementedError

    def _learn(self, rows: Floats, labels: Integers, random: np.random.Generator) -> None:
        self.vectors_, self.vector_labels_ = self._codebook(rows, labels, self.vectors, random)

    def _codebook(
        self, rows: Floats, labels: Integers, size: int, random: np.random.Generator
    ) -> tuple[Floats, Integers]:
        vectors, vector_labels = starting_codebook(rows, labels, size, self.start, random)
        draws_ties = self.decimals is not None and self.ties == "random"
        for rule, rates in self._passes():
            order = random.integers(len(rows), size=len(rates), dtype=np.intp)
            draws = random.random(len(rates)) if draws_ties else None
            vectors = train(
                vectors, vector_labels, rows, labels, order, rates, rule, self.decimals, draws
            )
        return vectors, vector_labels


@dataclass(eq=False, repr=False, kw_only=True)
class LVQ1(LVQ):
    """LVQ1: the nearest vector learns, `w += s a (x - w)`.

    Parameters
    ----------
    decay
        The rate at step t of T: `a (1 - t/T)`, `a / (1 + 100 t/T)`, or `a` throughout.
    """

    decay: Decay = "linear"

    def _rule(self) -> Rule:
        return Rule()

    def _passes(self) -> list[tuple[Rule, Floats]]:
        return [(self._rule(), rate_schedule(self.rate, self.iterations, self.decay))]


@dataclass(eq=False, repr=False, kw_only=True)
class OLVQ1(LVQ):
    """Optimized LVQ1: each vector has its own rate, `a <- a / (1 + s a)`, capped at the first."""

    def _rule(self) -> Rule:
        return Rule(own_rates=True)

    def _passes(self) -> list[tuple[Rule, Floats]]:
        return [(self._rule(), rate_schedule(self.rate, self.iterations, "constant"))]


@dataclass(eq=False, repr=False, kw_only=True)
class LVQ21(LVQ1):
    """LVQ2.1: of the two nearest vectors, the right one is attracted and the wrong one repelled.

    Exactly one must be right, and x must lie in the window between them:
    `d1 / d2 > (1 - window) / (1 + window)`, on distances and not on their squares.

    Parameters
    ----------
    window
        How far from the border between two vectors a sample may lie and still move them.
    """

    window: Fraction = 0.3

    def _rule(self) -> Rule:
        return Rule(in_pairs=True, window=self.window)


@dataclass(eq=False, repr=False, kw_only=True)
class LVQ2(LVQ21):
    """LVQ2: as LVQ2.1, but only where the nearest vector is wrong and the second is right."""

    def _rule(self) -> Rule:
        return Rule(in_pairs=True, only_mistakes=True, window=self.window)


@dataclass(eq=False, repr=False, kw_only=True)
class LVQ3(LVQ1):
    """LVQ3: as LVQ2.1; and where both nearest vectors are right, `w += epsilon a (x - w)`.

    Parameters
    ----------
    window
        How far from the border between two vectors a sample may lie and still move them.
    epsilon
        The share of the rate at which two right vectors are attracted.
    """

    window: Fraction = 0.3
    epsilon: Fraction = 0.1

    def _rule(self) -> Rule:
        return Rule(in_pairs=True, window=self.window, epsilon=self.epsilon)


@dataclass(eq=False, repr=False, kw_only=True)
class OLVQ3(OLVQ1):
    """Optimized LVQ3: LVQ3 with a rate for each vector, `a <- a / (1 + s a)`.

    Where both nearest vectors are right, s is epsilon.

    Parameters
    ----------
    window
        How far from the border between two vectors a sample may lie and still move them.
    epsilon
        The share of its rate at which each of two right vectors is attracted.
    """

    window: Fraction = 0.3
    epsilon: Fraction = 0.1

    def _rule(self) -> Rule:
        return Rule(own_rates=True, in_pairs=True, window=self.window, epsilon=self.epsilon)
