"""Components with no package: registered from a notebook, or loaded from one file."""

from __future__ import annotations

import importlib.util
import re
import sys
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle

from brainmri_framework import contracts
from brainmri_framework.errors import InputError, PluginError
from brainmri_framework.reading import Reader
from brainmri_framework.registry import Entry, Plugin, registry

LOCAL_PLUGIN = "local"
Component = TypeVar("Component", bound=type)

_BASES: dict[type, str] = {
    contracts.Filter: "filter",
    contracts.Segmenter: "segmenter",
    contracts.Extractor: "extractor",
    contracts.ColumnExtractor: "extractor",
    contracts.Resampler: "resampler",
    Reader: "reader",
}
_METHODS = {
    "get_n_splits": "resampler",
    "predict": "classifier",
    "fit_resample": "transformer",
    "transform": "transformer",
}


def kind_of(component: object) -> str | None:
    """The kind that a class is, by its base or, for scikit-learn's, by its methods."""
    if not isinstance(component, type):
        return None
    by_base = (kind for base, kind in _BASES.items() if issubclass(component, base))
    by_method = (kind for method, kind in _METHODS.items() if hasattr(component, method))
    return next(by_base, None) or next(by_method, None)


def register(component: Component, name: str | None = None) -> Component:
    """Make a class usable in this process's recipes, and in its workers.

    `MyFilter` is named `my_filter` by default. Registering a name again replaces the class.
    """
    _add(component, name, LOCAL_PLUGIN)
    return component


def _add(component: type, name: str | None, plugin: str) -> None:
    kind = kind_of(component)
    if kind is None:
        raise InputError(
            f"cannot register {component!r}. Pass a class, and not an instance: a subclass of "
            "Filter, Segmenter, Extractor, Resampler or Reader, or a scikit-learn classifier, "
            "transformer or splitter."
        )
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z])", "_", component.__name__)
    entry = Entry(name or words.lower(), kind, plugin, component)
    known = registry()
    known.plugins.setdefault(plugin, Plugin(plugin))
    known.entries[:] = [e for e in known.entries if e.qualified_name != entry.qualified_name]
    known.entries.append(entry)


def load_plugin_file(path: str | Path) -> str:
    """Run a Python file as a plugin named after it, and return that name.

    It may have hooks or call `register`. If it does neither, each component class that it
    defines is registered.
    """
    path = Path(path).absolute()
    name = re.sub(r"\W", "_", path.stem)
    spec = importlib.util.spec_from_file_location(f"brainmri_file_{name}", path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise InputError(f"--plugin needs a Python file, but {path} is none.")
    module: Any = importlib.util.module_from_spec(spec)
    sys.modules[spec.name] = module
    # As for a script, the modules beside it can be imported.
    sys.path.append(str(path.parent))

    def run() -> object:
        assert spec.loader
        spec.loader.exec_module(module)
        return module

    known, plugin = registry(), Plugin(name)
    before = list(known.entries)
    known.add(plugin, run)
    if plugin.problems:
        raise PluginError(f"plugin file {path}: {' '.join(plugin.problems)}")
    # Workers cannot import the file, so its classes travel to them whole.
    cloudpickle.register_pickle_by_value(module)
    if known.entries == before:
        for public, value in list(vars(module).items()):
            if kind_of(value) and value.__module__ == spec.name and not public.startswith("_"):
                _add(value, None, plugin.name)
    if known.entries == before:
        raise InputError(f"{path} defines no component. See `brainmri new-plugin` for an example.")
    return known.entries[-1].plugin
