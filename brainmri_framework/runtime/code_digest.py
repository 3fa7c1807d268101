"""Digests of code, so that an edited plugin never gets a result of its earlier self."""

from __future__ import annotations

import functools
import hashlib
import importlib.util
import re
import sys
import sysconfig
from importlib import metadata
from pathlib import Path

import cloudpickle

from brainmri_framework.runtime.cache import digest

_IMPORTS = re.compile(rb"^[ \t]*(?:from[ \t]+(\w+)[\w.]*[ \t]+import|import[ \t]+([\w., ]+))", re.M)


def code_digest(component: type) -> str:
    """Covers the class's package, the other source that it imports, and libraries' versions."""
    parts = []
    for base in component.__mro__[:-1]:
        package = base.__module__.partition(".")[0]
        by_value = package in cloudpickle.list_registry_pickle_by_value()
        if package == "__main__" or by_value or "<locals>" in base.__qualname__:
            # Such a class may be redefined at any time, so its live code counts.
            parts.append(hashlib.sha256(cloudpickle.dumps(base)).hexdigest())
        parts.append(package_digest(package))
    return digest(parts)


@functools.cache
def package_digest(package: str) -> str:
    """Covers a top-level package or module and all that it imports, as this process found it."""
    digests: dict[str, str] = {}
    waiting = {package}
    while waiting:
        name = waiting.pop()
        digests[name], imported = _own_digest(name)
        waiting |= imported - digests.keys()
    return digest(sorted(digests.items()))


@functools.cache
def _own_digest(package: str) -> tuple[str, frozenset[str]]:
    origin = None if package in sys.stdlib_module_names else _origin(package)
    if origin is None:
        return "", frozenset()
    installed = any(origin.is_relative_to(sysconfig.get_path(k)) for k in ("purelib", "platlib"))
    if installed and package not in _plugin_packages():
        # Any upgrade rewrites this file, and looking at it needs no import.
        return str(origin.stat().st_mtime_ns), frozenset()
    files = sorted(origin.parent.rglob("*.py")) if origin.name == "__init__.py" else [origin]
    source = b"\0".join(file.read_bytes() for file in files)
    imported = {
        name.decode()
        for single, several in _IMPORTS.findall(source)
        for name in re.findall(rb"(?:^|,) *(\w+)", single or several)
    }
    return hashlib.sha256(source).hexdigest(), frozenset(imported)


def _origin(package: str) -> Path | None:
    if package in sys.modules:
        file = getattr(sys.modules[package], "__file__", None)
    else:
        file = getattr(importlib.util.find_spec(package), "origin", None)
    return Path(file) if file and Path(file).is_file() else None


@functools.cache
def _plugin_packages() -> set[str]:
    points = metadata.entry_points(group="brainmri")
    return {"brainmri_framework", *(point.module.partition(".")[0] for point in points)}
