"""Multipass LVQ: a quick, rough pass and then a long, fine one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Interval

from brainmri_framework import Fraction
from brainmri_lvq.codebook import Rate
from brainmri_lvq.competition import Floats
from brainmri_lvq.lvq import OLVQ1
from brainmri_lvq.training import Rule, rate_schedule

FINE_PASS_LENGTH = 10


@dataclass(eq=False, repr=False, kw_only=True)
class MultipassLVQ(OLVQ1):
    """Multipass LVQ: OLVQ1 places the vectors, then LVQ1 or LVQ3 tunes them ten times as long.

    Parameters
    ----------
    iterations
        The length of the first pass; 30 to 50 for each vector is usual.
    rate
        The first learning rate of the first pass.
    fine_rule
        The rule of the second pass.
    fine_rate
        The first learning rate of the second pass. It falls linearly.
    window, epsilon
        As in `lvq3`, if that is the second pass.
    """

    iterations: Annotated[int, Interval(ge=1, le=2_000_000)] = 2000
    fine_rule: Literal["lvq1", "lvq3"] = "lvq3"
    fine_rate: Rate = 0.05
    window: Fraction = 0.3
    epsilon: Fraction = 0.1

    def _passes(self) -> list[tuple[Rule, Floats]]:
        rule = Rule(in_pairs=self.fine_rule == "lvq3", window=self.window, epsilon=self.epsilon)
        rates = rate_schedule(self.fine_rate, FINE_PASS_LENGTH * self.iterations, "linear")
        return [*super()._passes(), (rule, rates)]
