"""Digests of code, so that an edited plugin never gets a result of its earlier self."""

from __future__ import annotations

import functools
import hashlib
import importlib.util
import re
import sys
import sysconfig
import time
from importlib import metadata
from pathlib import Path
from typing import Any

import cloudpickle

from brainmri_framework.runtime.cache import digest

_STARTED = time.time()
_IMPORTS = re.compile(rb"^[ \t]*(?:from[ \t]+(\w+)[\w.]*[ \t]+import|import[ \t]+([\w., ]+))", re.M)


def code_digest(component: type) -> str:
    """Covers the class's package, the other source that it imports, and libraries' versions."""
    parts: list[object] = []
    for base in component.__mro__[:-1]:
        package = base.__module__.partition(".")[0]
        if package == "__main__" or "<locals>" in base.__qualname__:
            # Such a class may be redefined at any time, so its live code counts.
            parts.append(hashlib.sha256(cloudpickle.dumps(base)).hexdigest())
        parts.append(package_digest(package))
    return digest(parts)


def look_again() -> None:
    """Forget the digests, since source may have been edited and reloaded in a long session."""
    package_digest.cache_clear()
    _own_digest.cache_clear()


@functools.cache
def package_digest(package: str) -> str:
    """Covers a top-level package or module and all that it imports."""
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
    found = hashlib.sha256(source).hexdigest()
    if package in sys.modules and max(file.stat().st_mtime for file in files) > _STARTED:
        # This process may hold the earlier code, so no other may share its results, and a
        # reload, which gives a module a new spec, must change the key again.
        own = [m for name, m in list(sys.modules.items()) if name.partition(".")[0] == package]
        edited = [m for m in own if getattr(m, "__file__", None) and _is_edited(m.__file__)]
        found = digest(found, _STARTED, [id(module.__spec__) for module in edited])
    return found, frozenset(imported)


def _is_edited(file: Any) -> bool:
    return Path(file).exists() and Path(file).stat().st_mtime > _STARTED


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
