"""A validated recipe."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from brainmri_framework.data.options import DataOptions
from brainmri_framework.errors import InputError
from brainmri_framework.recipe.changes import SECTIONS, Changes, changed, step_id
from brainmri_framework.recipe.document import Text, at, fault, key_in, plain
from brainmri_framework.recipe.settings import validated
from brainmri_framework.recipe.steps import Step, first_word, read_step
from brainmri_framework.recipe.tuning import Span, Tuned, Tuning, candidates, find_tuned
from brainmri_framework.registry import registry

MOST_STEPS = 200


class Protocol(BaseModel):
    """The keys that say how a method is evaluated. A study owns them for all its recipes."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    description: str = Field("", description="One line on what it does.")
    data: Any = Field(None, description="Where the data is and how to read it.")
    resampler: Any = Field(None, description="A resampler step, or the path of a splits.csv.")
    seed: int = Field(0, ge=0, lt=2**32, description="Seeds the splits and every step.")
    split_by: Literal["patient", "sample"] = Field(
        "patient", description="`sample` adds an optimistic evaluation that ignores patients."
    )
    permutations: int = Field(
        0, ge=0, le=100_000, description="Rounds of a patient-level permutation test."
    )


class RecipeKeys(Protocol):
    """The keys of a recipe file."""

    extends: str | None = Field(None, description="The recipe or file to start from.")
    set: dict[str, Any] = Field({}, description="Dotted keys to change in the extended recipe.")
    image: list[Any] = Field([], max_length=MOST_STEPS, description="Filters and segmenters.")
    features: list[Any] = Field([], max_length=MOST_STEPS, description="Extractors, side by side.")
    model: list[Any] = Field([], max_length=MOST_STEPS, description="Transformers, a classifier.")
    outline: list[Any] = Field([], max_length=MOST_STEPS, description="Steps that find the tumour.")
    tuning: Any = Field(None, description="How tuned parameters are chosen.")


@dataclass(frozen=True, eq=False)
class Recipe:
    """A method and how to evaluate it. In `steps`, a tuned parameter has its first value."""

    name: str
    document: dict[str, Any] = field(repr=False)
    protocol: Protocol
    data: DataOptions
    steps: dict[str, tuple[Step, ...]]
    resampler: Step | Path
    tuning: Tuning
    tuned: list[Tuned]

    @classmethod
    def of(cls, name: str, document: Mapping[str, Any]) -> Recipe:
        """Validate a document whose `extends` has been resolved."""
        keys = validated(RecipeKeys, document, "key")
        with at(key_in(document, "data")):
            data = validated(DataOptions, document.get("data") or {}, "data key")
        with at(key_in(document, "tuning")):
            tuning = validated(Tuning, document.get("tuning") or {}, "tuning key")
        tuned = _tuned_parameters(document)
        first = changed(document, {parameter.key: parameter.grid()[0] for parameter in tuned})
        steps = {section: _read_section(first, section) for section in SECTIONS}
        _check_shape(name, document, steps)
        with at(key_in(document, "resampler")):
            resampler = read_resampler(document.get("resampler"))
        recipe = cls(name, dict(document), keys, data, steps, resampler, tuning, tuned)
        if tuned:
            _ = recipe.candidates
        return recipe

    def changed(self, changes: Changes, name: str | None = None) -> Recipe:
        """The recipe with dotted keys set, as `--set` does."""
        return Recipe.of(name or self.name, changed(self.document, changes))

    @functools.cached_property
    def candidates(self) -> list[tuple[dict[str, Any], Recipe]]:
        """Each choice of the tuned parameters, with the recipe that it gives."""
        if not self.tuned:
            return [({}, self)]
        choices = candidates(self.tuned, self.tuning, self.protocol.seed)
        return [(plain(choice), self.changed(choice)) for choice in choices]

    @property
    def all_steps(self) -> list[Step]:
        return [step for steps in self.steps.values() for step in steps]

    def written(self) -> dict[str, Any]:
        """The recipe as plain data, with every default filled in."""
        written: dict[str, Any] = {"description": self.protocol.description}
        written["data"] = self.data.model_dump(mode="json", by_alias=True, exclude_defaults=True)
        written |= {key: [s.written() for s in steps] for key, steps in self.steps.items() if steps}
        is_file = isinstance(self.resampler, Path)
        written["resampler"] = self.resampler if is_file else self.resampler.written()  # type: ignore[union-attr]
        written |= self.protocol.model_dump(include={"seed", "split_by", "permutations"})
        if self.tuned:
            written["tuning"] = self.tuning.model_dump()
        searches = {
            t.key: {"tune": t.values.model_dump() if isinstance(t.values, Span) else t.values}
            for t in self.tuned
        }
        return plain(changed(written, searches))


def read_resampler(written: Any) -> Step | Path:
    """A resampler step, five folds by default, or the path of saved splits."""
    if isinstance(written, str | Path) and str(written).lower().endswith(".csv"):
        return Path(written).absolute()
    if isinstance(written, list) and len(written) == 1:
        written = written[0]
    if written:
        return read_step(written, ["resampler"])
    default = read_step("sklearn.kfold", ["resampler"])
    is_ambiguous = any(entries[0].name == "kfold" for entries in registry().clashes())
    return default if is_ambiguous else replace(default, name="kfold")


def _read_section(document: Mapping[str, Any], section: str) -> tuple[Step, ...]:
    written = document.get(section) or []
    with at(key_in(document, section)):
        steps = tuple(read_step(step, SECTIONS[section]) for step in written)
    seen: Counter[str] = Counter()
    for step, original in zip(steps, written, strict=True):
        seen[step.id] += 1
        if section == "features" and seen[step.id] > 1:
            raise fault(
                first_word(original),
                f"'{step.id}' is in `features` twice. Give each an `id`, to name its features.",
            )
    return steps


def _check_shape(name: str, document: Mapping[str, Any], steps: Mapping[str, Any]) -> None:
    for position, step in enumerate(steps["model"]):
        if (step.entry.kind == "classifier") != (position == len(steps["model"]) - 1):
            raise fault(
                first_word(document["model"][position]),
                f"`model` takes transformers and then one classifier, last, but '{step.name}' "
                f"is a {step.entry.kind}.",
            )
    if not (steps["model"] or steps["outline"] or steps["features"]):
        raise InputError(f"recipe {name} does nothing: it needs a `model` or an `outline`.")


def _tuned_parameters(document: Mapping[str, Any]) -> list[Tuned]:
    tuned = []
    for section in SECTIONS:
        for step in document.get(section) or []:
            if not isinstance(step, Mapping) or len(step) != 1:
                continue
            with at(first_word(step)):
                address = f"{section}.{step_id(step)}"
            for key, word, values in find_tuned(next(iter(step.values())), address):
                tuned.append(Tuned(Text(key, getattr(word, "place", "")), values))
    return [
        Tuned(one.key, one.values, whole=not _takes_fractions(document, tuned, one))
        for one in tuned
    ]


def _takes_fractions(document: Mapping[str, Any], tuned: list[Tuned], one: Tuned) -> bool:
    """Whether a tuned range may hold fractions, found by trying one."""
    if not isinstance(one.values, Span):
        return True
    trial = {other.key: other.grid()[0] for other in tuned}
    trial[one.key] = one.values.low + min(0.5, (one.values.high - one.values.low) / 2)
    section, address, *_ = one.key.split(".")
    step = next(s for s in changed(document, trial)[section] if step_id(s) == address)
    try:
        read_step(step, SECTIONS[section])
    except InputError:
        return not (one.values.low.is_integer() and one.values.high.is_integer())
    return True
