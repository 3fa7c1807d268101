"""One step of a recipe, checked against its component."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from brainmri_framework.components import (
    ParameterError,
    build,
    checked_parameters,
    name_and_parameters,
    parameters_of,
)
from brainmri_framework.recipe.changes import step_id
from brainmri_framework.recipe.document import at, fault, key_in, plain
from brainmri_framework.registry import Entry, registry


@dataclass(frozen=True)
class Step:
    """A registered component with every parameter filled in, as plain data."""

    id: str
    name: str
    entry: Entry
    parameters: dict[str, Any]

    def build(self, seed: int) -> Any:
        return build({self.entry.qualified_name: self.parameters}, [self.entry.kind], seed)

    def written(self) -> str | dict[str, Any]:
        """The step as a recipe would have it."""
        parameters = ({} if self.id == self.entry.name else {"id": self.id}) | self.parameters
        return {self.name: parameters} if parameters else self.name

    def entries(self) -> list[Entry]:
        """Its component, and any that it wraps."""
        found = [self.entry]
        for name, parameter in parameters_of(self.entry.load()).items():
            if parameter.nested_kind and self.parameters.get(name):
                found += read_step(self.parameters[name], [parameter.nested_kind]).entries()
        return found


def first_word(step: Any) -> Any:
    """The step's name as it was written, which knows its place."""
    return next(iter(step), None) if isinstance(step, Mapping) else step


def read_step(written: Any, kinds: Collection[str]) -> Step:
    """Check a step that has no tuned parameter, by building it."""
    word = first_word(written)
    with at(word):
        name, given = name_and_parameters(written)
        given.pop("id", None)
        entry = registry().find(name, kinds)
        component = entry.load()
        try:
            checked = checked_parameters(name, component, plain(given))
        except ParameterError as error:
            raise fault(key_in(given, error.parameter, word), str(error)) from None
        filled = {}
        for key, parameter in parameters_of(component).items():
            value = checked.get(key, parameter.default)
            if parameter.nested_kind and isinstance(value, str | Mapping):
                value = read_step(given.get(key) or value, [parameter.nested_kind]).written()
            if _is_data(plain(value)):
                filled[key] = plain(value)
            elif key in given:
                filled[key] = plain(given[key])
        step = Step(step_id(written), name, entry, filled)
        step.build(seed=0)
        return step


def _is_data(value: Any) -> bool:
    if isinstance(value, dict):
        return all(map(_is_data, [*value, *value.values()]))
    if isinstance(value, list):
        return all(map(_is_data, value))
    if isinstance(value, float):
        return value - value == 0
    return value is None or type(value) in (str, int, bool)
