"""Finds a recipe or study by name or path, and resolves `extends`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from brainmri_framework.errors import InputError
from brainmri_framework.recipe.changes import Changes, changed
from brainmri_framework.recipe.document import Text, at, fault, key_in, read_document
from brainmri_framework.recipe.recipe import Recipe
from brainmri_framework.registry import registry

MOST_EXTENDS = 20

RecipeSource = str | Path | Mapping[str, Any] | Recipe


def load_recipe(source: RecipeSource, changes: Changes | None = None) -> Recipe:
    """Load a recipe from a bundled name, a YAML file or a dict, with dotted keys changed."""
    if isinstance(source, Recipe):
        return source.changed(changes) if changes else source
    name, document = open_document(source)
    if is_study(document):
        raise InputError(f"{name} is a study. Run it with `brainmri compare`.")
    return Recipe.of(name, changed(document, changes or {}))


def is_study(document: Mapping[str, Any]) -> bool:
    return "recipes" in document


def open_document(
    source: str | Path | Mapping[str, Any], folder: Path = Path(), parents: tuple[Path, ...] = ()
) -> tuple[str, dict[str, Any]]:
    """The name and the document, with its paths made absolute and `extends` applied."""
    if isinstance(source, Mapping):
        document = changed(source, {})
        name = str(document.pop("name", "recipe"))
    else:
        with at(source):
            path = find_file(source, folder)
        if path.resolve() in parents or len(parents) > MOST_EXTENDS:
            raise fault(source, f"`extends` goes round in a circle, or over {MOST_EXTENDS} deep.")
        name, document = path.stem, read_document(path)
        folder, parents = path.parent, (*parents, path.resolve())
    settings = document.pop(set_key := key_in(document, "set"), None) or {}
    if not isinstance(settings, Mapping):
        raise fault(set_key, "`set` takes dotted keys with values, such as model.lssvm.gamma: 5.")
    parent = document.pop(extends_key := key_in(document, "extends"), None)
    if not isinstance(parent, str | Path | None):
        raise fault(extends_key, "`extends` takes the name or the path of one recipe.")
    document, settings = anchored(document, folder), anchored(settings, folder)
    if parent:
        document = changed(open_document(parent, folder, parents)[1], document)
    if is_study(document):
        # A study's settings may be meant for its recipes, and its paths start from its folder.
        document["set"] = document.get("set", {}) | settings
        return name, _anchored_study(document, folder)
    return name, changed(document, settings)


def _anchored_study(document: dict[str, Any], folder: Path) -> dict[str, Any]:
    def beside(name: Any) -> Any:
        is_file = isinstance(name, str) and (folder / name).is_file()
        return (
            Text(str((folder / name).absolute()), getattr(name, "place", "")) if is_file else name
        )

    def each(entries: Any, change: Callable[[Any], Any]) -> Any:
        if isinstance(entries, Mapping):
            return {key: change(entry) for key, entry in entries.items()}
        return [change(entry) for entry in entries] if isinstance(entries, list) else entries

    changes: dict[str, Callable[[Any], Any]] = {
        "recipes": beside,
        "external": beside,
        "datasets": lambda data: anchored({"data": data}, folder)["data"],
    }
    return {k: each(v, changes[k]) if k in changes else v for k, v in document.items()}


def find_file(source: str | Path, folder: Path) -> Path:
    """A file of that name if there is one, or else the bundled recipe."""
    path = folder / Path(str(source).replace("\\", "/")).expanduser()
    if path.is_file():
        return path
    if path.suffix.lower() in (".yaml", ".yml") or "/" in str(source):
        raise InputError(f"there is no recipe file {path}.")
    return Path(str(registry().find(str(source), ["recipe"]).target))


def anchored(document: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """The document with the paths in it made absolute, starting from its file's folder."""
    result = dict(document)
    for key, value in document.items():
        if key == "data" and isinstance(value, str | Path):
            value = {Text("path", getattr(key, "place", "")): value}
        if key == "data" and isinstance(value, Mapping):
            result[key] = anchored(value, folder)
        elif isinstance(value, str | Path):
            path = (folder / Path(str(value).replace("\\", "/")).expanduser()).absolute()
            if (
                key in ("path", "data.path")
                or (key == "resampler" and path.suffix.lower() == ".csv")
                # A clinical table may also lie in the dataset's folder.
                or (key in ("table", "data.table") and path.is_file())
            ):
                result[key] = Text(str(path), getattr(value, "place", ""))
    return result
