"""Finds plugins and looks their components up by name."""

from __future__ import annotations

import functools
import pkgutil
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any

import pluggy

from brainmri_framework import hookspecs
from brainmri_framework.errors import InputError, PluginError, unknown
from brainmri_framework.kinds import KINDS

HOOKS = {f"brainmri_{kind}s": kind for kind in (*KINDS, "recipe")}


@dataclass(frozen=True)
class Entry:
    """A component or bundled recipe, not yet imported."""

    name: str
    kind: str
    plugin: str
    target: type | str | Path

    @property
    def qualified_name(self) -> str:
        return f"{self.plugin}.{self.name}"

    def load(self) -> type:
        """Import the component's class."""
        if isinstance(self.target, type):
            return self.target
        try:
            return pkgutil.resolve_name(str(self.target))
        except InputError:
            raise
        except Exception as error:
            raise PluginError(
                f"plugin '{self.plugin}' cannot load its {self.kind} '{self.name}' "
                f"from {self.target}: {type(error).__name__}: {error}"
            ) from error


@dataclass
class Plugin:
    """Where a plugin came from, and what is wrong with it."""

    name: str
    distribution: str = ""
    version: str = ""
    problems: list[str] = field(default_factory=list)


class Registry:
    """The known plugins. A broken one is recorded with its cause and harms no other."""

    def __init__(self) -> None:
        self.manager = pluggy.PluginManager("brainmri")
        self.manager.add_hookspecs(hookspecs)
        self.plugins: dict[str, Plugin] = {}
        self.entries: list[Entry] = []

    def add_installed(self) -> None:
        """Add each plugin in the `brainmri` entry-point group."""
        origins: dict[int, tuple[str, str]] = {}
        for point in sorted(metadata.entry_points(group="brainmri"), key=lambda p: p.name):
            if point.dist and id(point.dist) not in origins:
                about = point.dist.metadata
                origins[id(point.dist)] = (about["Name"], about["Version"])
            self.add(Plugin(point.name, *origins.get(id(point.dist), ("", ""))), point.load)

    def add(self, plugin: Plugin, load: Callable[[], object]) -> None:
        """Import a plugin and collect what its hooks return."""
        if plugin.name in self.plugins:
            plugin.name = f"{plugin.name}-{plugin.distribution or len(self.plugins)}"
        self.plugins[plugin.name] = plugin
        try:
            module = load()
            made_for = getattr(module, "BRAINMRI_API", hookspecs.API_VERSION)
            if made_for != hookspecs.API_VERSION:
                plugin.problems.append(
                    f"it was made for API version {made_for}, and this brainmri has version "
                    f"{hookspecs.API_VERSION}. Upgrade the older of the two."
                )
                return
            self.manager.register(module, plugin.name)
        except (Exception, SystemExit) as error:
            plugin.problems.append(f"it failed to load: {type(error).__name__}: {error}")
            return
        self._check_hook_names(plugin, module)
        for hook, kind in HOOKS.items():
            for implementation in getattr(self.manager.hook, hook).get_hookimpls():
                if implementation.plugin is module:
                    self._collect(plugin, kind, implementation.function)

    def _check_hook_names(self, plugin: Plugin, module: object) -> None:
        hooks = [name for name in vars(hookspecs) if name.startswith("brainmri_")]
        for name in dir(module):
            marked = self.manager.parse_hookimpl_opts(module, name) is not None
            if name in hooks and not marked:
                plugin.problems.append(f"its hook {name} lacks the @hookimpl decorator.")
            elif marked and name not in hooks:
                plugin.problems.append(unknown("hook", name, hooks))

    def _collect(self, plugin: Plugin, kind: str, hook: Callable[[], Any]) -> None:
        try:
            self.entries += [Entry(name, kind, plugin.name, to) for name, to in hook().items()]
        except Exception as error:
            plugin.problems.append(
                f"its hook brainmri_{kind}s must return a dict of names, but failed: "
                f"{type(error).__name__}: {error}"
            )

    def of_kind(self, *kinds: str) -> list[Entry]:
        """The entries of these kinds, by name."""
        return sorted((e for e in self.entries if e.kind in kinds), key=lambda e: e.name)

    def find(self, name: str, kinds: Collection[str] = KINDS) -> Entry:
        """Look up `name` or `plugin.name`."""
        named = [entry for entry in self.entries if name in (entry.name, entry.qualified_name)]
        matches = [entry for entry in named if entry.kind in kinds]
        if len(matches) == 1:
            return matches[0]
        if matches:
            choices = " or ".join(f"'{entry.qualified_name}'" for entry in matches)
            raise InputError(f"several plugins have a '{name}'. Write {choices} to pick one.")
        what = "component" if len(kinds) >= len(KINDS) else " or ".join(kinds)
        message = unknown(what, name, {entry.name for entry in self.of_kind(*kinds)})
        if named:
            message = f"'{name}' is a {named[0].kind}, and a {what} belongs here. " + message
        raise InputError("\n".join([message, *self.problems()]))

    def problems(self) -> list[str]:
        """Each fault of each plugin, in a sentence."""
        return [
            f"Plugin '{plugin.name}': {problem}"
            for plugin in self.plugins.values()
            for problem in plugin.problems
        ]

    def clashes(self) -> list[list[Entry]]:
        """The entries that share a name, and so need `plugin.name`."""
        by_name: dict[tuple[str, bool], list[Entry]] = {}
        for entry in self.entries:
            by_name.setdefault((entry.name, entry.kind == "recipe"), []).append(entry)
        return [entries for entries in by_name.values() if len(entries) > 1]


@functools.cache
def registry() -> Registry:
    """The process's registry, holding the installed plugins."""
    installed = Registry()
    installed.add_installed()
    return installed
