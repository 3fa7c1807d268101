"""Parameters written as `{tune: ...}`, and the candidates that they make."""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from brainmri_framework.errors import InputError
from brainmri_framework.recipe.document import at, fault, key_in
from brainmri_framework.recipe.settings import Metric, validated

MOST_CANDIDATES = 2_000


class Tuning(BaseModel):
    """How tuned parameters are chosen, inside each training side."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    search: Literal["grid", "random"] = Field("grid", description="Try all, or draw some.")
    trials: int = Field(20, ge=1, le=MOST_CANDIDATES, description="Draws of a random search.")
    folds: int = Field(3, ge=2, description="Inner folds, which keep patients whole.")
    metric: Metric = Field("balanced_accuracy", description="What a candidate is judged by.")


class Span(BaseModel):
    """A range of numbers to tune over."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    low: float
    high: float
    log: bool = Field(False, description="Space the values by ratio.")
    steps: int = Field(5, ge=2, le=MOST_CANDIDATES, description="Values in a grid search.")

    def value(self, fraction: float, whole: bool) -> float:
        """The value a fraction of the way from low to high."""
        if self.log:
            exact = self.low * (self.high / self.low) ** fraction
        else:
            exact = self.low + (self.high - self.low) * fraction
        return round(exact) if whole else float(f"{exact:.6g}")


@dataclass(frozen=True)
class Tuned:
    """One tuned parameter: its dotted key, and a list or range of values."""

    key: str
    values: list[Any] | Span
    whole: bool = False

    def grid(self) -> list[Any]:
        if isinstance(self.values, list):
            return self.values
        last = self.values.steps - 1
        return list(dict.fromkeys(self.values.value(n / last, self.whole) for n in range(last + 1)))

    def draw(self, generator: random.Random) -> Any:
        if isinstance(self.values, list):
            return generator.choice(self.values)
        return self.values.value(generator.random(), self.whole)


def is_tuned(value: Any) -> bool:
    return isinstance(value, Mapping) and "tune" in value


def find_tuned(value: Any, key: str) -> Iterator[tuple[str, Any, list[Any] | Span]]:
    """Yield the dotted key, the placed word `tune` and the values of each tuned parameter."""
    if is_tuned(value):
        word, values = key_in(value, "tune"), value["tune"]
        if isinstance(values, Mapping) and len(value) == 1:
            with at(word):
                values = validated(Span, values, "key of a range")
            if values.low >= values.high or (values.log and values.low <= 0):
                raise fault(word, "a range needs low < high, and with `log` also low > 0.")
        elif not isinstance(values, list) or not values or len(value) > 1:
            raise fault(word, "write {tune: [1, 10]} or {tune: {low: 1, high: 10, log: true}}.")
        yield key, word, values
    elif isinstance(value, Mapping):
        for name, entry in value.items():
            yield from find_tuned(entry, f"{key}.{name}")


def candidates(tuned: list[Tuned], tuning: Tuning, seed: int) -> list[dict[str, Any]]:
    """The choices to try. With nothing tuned, that is one empty choice."""
    keys = [parameter.key for parameter in tuned]
    grids = [parameter.grid() for parameter in tuned]
    size = math.prod(map(len, grids))
    has_range = any(isinstance(parameter.values, Span) for parameter in tuned)
    rows: Any = itertools.product(*grids)
    if tuning.search == "random" and (has_range or size > tuning.trials):
        generator = random.Random(seed)
        drawn: dict[str, list[Any]] = {}
        for _ in range(tuning.trials * 20):
            if len(drawn) < tuning.trials:
                row = [parameter.draw(generator) for parameter in tuned]
                drawn[repr(row)] = row
        rows = drawn.values()
    elif size > MOST_CANDIDATES:
        raise InputError(
            f"the tuning grid has {size:,} candidates, and the limit is {MOST_CANDIDATES:,}. "
            "List fewer values, or set `tuning: {search: random}`."
        )
    return [dict(zip(keys, row, strict=True)) for row in rows]
