"""Writes a new plugin package from the templates."""

from __future__ import annotations

import re
from pathlib import Path

import jinja2

from brainmri_framework.errors import InputError
from brainmri_framework.hookspecs import API_VERSION
from brainmri_framework.registry import registry
from brainmri_framework.results.folder import new_folder


def write_plugin(name: str, kind: str, parent: Path) -> Path:
    """Write an installable package with one working component, and return its folder."""
    component = name.replace("-", "_").lower()
    class_name = "".join(word.capitalize() for word in component.split("_"))
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", name):
        raise InputError(f"'{name}' cannot name a plugin. Use letters, digits, - and _: my-method.")
    taken = {*registry().plugins, *(entry.name for entry in registry().entries), "framework"}
    if taken & {name, component}:
        raise InputError(f"'{name}' is the name of an installed plugin, component or recipe.")
    if (folder := parent / name).exists():
        raise InputError(f"{folder} exists. Choose another name, or move it away.")
    package = f"brainmri_{component}"
    facts = {
        "name": name,
        "kind": kind,
        "component": component,
        "package": package,
        # The suffix keeps the class apart from keywords and from the names that it imports.
        "class_name": class_name + kind.capitalize(),
        "api_version": API_VERSION,
    }
    files = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        f"{package}/__init__.py": "hooks.py",
        f"{package}/method.py": f"{kind}.py",
        f"{package}/recipes/{name}.yaml": "recipe.yaml",
        f"tests/test_{component}.py": "test.py",
    }
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
    )
    with new_folder(folder) as draft:
        for path, template in files.items():
            (draft / path).parent.mkdir(parents=True, exist_ok=True)
            text = templates.get_template(f"{template}.jinja").render(facts)
            (draft / path).write_text(text, encoding="utf-8")
    return folder
