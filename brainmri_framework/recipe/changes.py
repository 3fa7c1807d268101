"""The one way to change a recipe: a dotted key and a value."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping
from typing import Any

from brainmri_framework.components import name_and_parameters, parameters_of
from brainmri_framework.errors import InputError, unknown
from brainmri_framework.recipe.document import PlacedError, Text, at, fault, parse
from brainmri_framework.registry import registry

SECTIONS = {
    "image": ("filter", "segmenter"),
    "features": ("extractor",),
    "model": ("transformer", "classifier"),
    "outline": ("filter", "segmenter"),
}
"""Each list of steps, with the kinds of component that it takes."""

Changes = Mapping[str, Any]


class NoSuchStepError(PlacedError):
    """A key addresses a step that the recipe lacks. In a study, another recipe may have it."""


def parse_settings(settings: Iterable[str], option: str = "--set") -> dict[str, Any]:
    """Read the `KEY=VALUE` texts of `--set`."""
    changes: dict[str, Any] = {}
    for setting in settings:
        key, equals, value = setting.partition("=")
        place = f"{option} {setting}"
        if not equals:
            raise InputError(f"{place}: write KEY=VALUE, such as model.lssvm.gamma=5.")
        changes.pop(key.strip(), None)
        changes[Text(key.strip(), place)] = parse(value, place)
    return changes


def step_id(step: object) -> str:
    """What a step is addressed by: its `id`, or else its name without the plugin's."""
    name, parameters = name_and_parameters(step)
    return str(parameters.get("id") or name.rpartition(".")[2])


def changed(tree: Mapping[str, Any], changes: Changes) -> dict[str, Any]:
    """A copy of a recipe's document with the changes made, in order."""
    result = copy.deepcopy(dict(tree))
    for key, value in changes.items():
        with at(key):
            place = getattr(key, "place", "")
            path: list[str] = [Text(part, place) for part in str(key).split(".")]
            _change(result, path, copy.deepcopy(value))
    return result


def _change(tree: dict[str, Any], path: list[str], value: Any) -> None:
    top, *rest = path
    if isinstance(value, Mapping) and not rest and top in (*SECTIONS, "data", "tuning"):
        for key, entry in value.items():
            with at(key):
                parts = [Text(part, getattr(key, "place", "")) for part in key.split(".")]
                _change(tree, [top, *parts], entry)
    elif rest and top in SECTIONS:
        _change_steps(tree.get(top) or [], top, rest, value)
    elif rest and top == "resampler":
        step = tree.get(top) or "kfold"
        addressed = rest[0] == step_id(step)
        tree[top] = _changed_step(step, rest[1:] if addressed else rest, value)
    else:
        _put(tree, path, value)


def _change_steps(steps: Any, section: str, path: list[str], value: Any) -> None:
    address, *rest = path
    if not isinstance(steps, list):
        raise InputError(f"`{section}` must be a list of steps, each after a dash.")
    ids = [step_id(step) for step in steps]
    if section == "model" and address == "classifier" and steps:
        found = [len(steps) - 1]
    else:
        found = [index for index, name in enumerate(ids) if name == address]
    if not found:
        message = (
            f"in `{section}`: {unknown('step', address, ids)} To add one, give the whole list."
        )
        raise NoSuchStepError(str(fault(address, message)))
    if len(found) > 1:
        raise InputError(f"`{section}` has several '{address}' steps. Give each an `id`.")
    if value is None and not rest:
        del steps[found[0]]
    else:
        steps[found[0]] = _changed_step(steps[found[0]], rest, value)


def _changed_step(step: Any, path: list[str], value: Any) -> Any:
    name, parameters = name_and_parameters(step)
    if path:
        _put(parameters, path, value)
    elif isinstance(value, Mapping) and not _names_a_step(name, value):
        for key, entry in value.items():
            _put(parameters, [key], entry)
    else:
        return value
    return {step if isinstance(step, str) else next(iter(step)): parameters}


def _names_a_step(current: str, value: Mapping[str, Any]) -> bool:
    """Tell `{svm: {...}}`, which replaces a step, from `{gamma: 5}`, which changes it."""
    if len(value) != 1 or not isinstance(next(iter(value.values())), Mapping | None):
        return False
    return next(iter(value)) not in parameters_of(registry().find(current).load())


def _put(mapping: dict[str, Any], path: list[str], value: Any) -> None:
    key, *rest = path
    if rest:
        if not isinstance(mapping.get(key), dict):
            mapping[key] = {}
        _put(mapping[key], rest, value)
    else:
        # The new key brings its own place.
        mapping.pop(key, None)
        mapping[key] = value
