"""Contract checks for plugin authors' tests.

from brainmri_framework.testing import check_component

def test_contracts():
    check_component("sharpen", amount=2)
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from brainmri_framework.authoring.checks import Failure, check_entry
from brainmri_framework.errors import BrainMRIError, InputError, unknown
from brainmri_framework.local_plugins import register
from brainmri_framework.recipe.study import load_without_data
from brainmri_framework.registry import registry

__all__ = ["Failure", "check_component", "check_plugin", "plugin_failures"]


def check_component(component: str | type, /, **parameters: Any) -> None:
    """Raise `AssertionError` with each contract that a component, by name or class, breaks."""
    if isinstance(component, str):
        _assert_none(check_entry(registry().find(component), parameters))
    else:
        before = list(registry().entries)
        try:
            register(component, component.__name__)
            _assert_none(check_entry(registry().entries[-1], parameters))
        finally:
            registry().entries[:] = before


def check_plugin(name: str) -> None:
    """Raise `AssertionError` with each fault of a plugin's hooks, components and recipes."""
    _assert_none([failure for _, failures in plugin_failures(name) for failure in failures])


def plugin_failures(name: str) -> Iterator[tuple[str, list[Failure]]]:
    """Check a plugin part by part, and yield each part's name with its failures."""
    known = registry()
    spellings = (
        name,
        name.replace("-", "_"),
        name.removeprefix("brainmri_").removeprefix("brainmri-"),
    )
    plugin = next((known.plugins[one] for one in spellings if one in known.plugins), None)
    if plugin is None:
        raise InputError(unknown("plugin", name, known.plugins) + " Is it installed?")
    yield "hooks", [Failure(plugin.name, "hooks", problem) for problem in plugin.problems]
    for entry in [entry for entry in known.entries if entry.plugin == plugin.name]:
        failures = []
        if entry.kind != "recipe":
            failures = check_entry(entry, {})
        else:
            try:
                load_without_data(entry.qualified_name)
            except BrainMRIError as error:
                failures = [Failure(entry.name, "valid recipe", str(error))]
        yield f"{entry.kind} {entry.name}", failures


def _assert_none(failures: list[Failure]) -> None:
    if failures:
        raise AssertionError("\n".join(dict.fromkeys(map(str, failures))))
