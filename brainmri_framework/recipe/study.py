"""A validated study: recipes x datasets x alternatives, expanded into cells."""

from __future__ import annotations

import itertools
import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from brainmri_framework.errors import InputError, some, unknown
from brainmri_framework.recipe.changes import SECTIONS, Changes, NoSuchStepError, changed
from brainmri_framework.recipe.document import at, fault, key_in, plain
from brainmri_framework.recipe.loading import is_study, load_recipe, open_document
from brainmri_framework.recipe.recipe import Protocol, Recipe
from brainmri_framework.recipe.settings import Metric, validated

MOST_CELLS = 500
OWNED_KEYS = ("resampler", "seed", "split_by", "permutations")
# These leave the choice of samples alone, so each recipe of a study may have its own.
RECIPES_OWN_DATA = ("channels", "planes")


class StudyKeys(Protocol):
    """The keys of a study file."""

    extends: str | None = Field(None, description="The study or file to start from.")
    set: dict[str, Any] = Field({}, description="Dotted keys to change in every recipe.")
    recipes: list[Any] = Field(min_length=1, description="Bundled names, files or whole recipes.")
    datasets: list[Any] | dict[str, Any] = Field([], description="Paths or `data` keys, by name.")
    vary: dict[str, list[Any]] = Field({}, description="Dotted keys, each with its alternatives.")
    variants: dict[str, dict[str, Any] | None] = Field({}, description="Named sets of changes.")
    reference: str | None = Field(None, description="The cell that the others are compared with.")
    metric: Metric = Field("balanced_accuracy", description="What the leaderboard ranks by.")
    external: dict[str, str] = Field({}, description="Names, each with a predictions.csv.")
    baselines: bool = Field(True, description="Add the majority class and the shortcuts.")


@dataclass(frozen=True, eq=False)
class Cell:
    """One method on one dataset. `recipe.name` is the method's name in the study."""

    dataset: str
    recipe: Recipe
    base: str = ""
    variant: str = ""
    varied: dict[str, Any] = field(default_factory=dict)
    role: Literal["method", "baseline"] = "method"


@dataclass(frozen=True, eq=False)
class Study:
    """Cells that share splits. `shared` holds the changes that each dataset's cells all get."""

    name: str
    keys: StudyKeys
    shared: dict[str, Changes]
    cells: list[Cell]
    notes: list[str]

    @classmethod
    def of(cls, name: str, document: Mapping[str, Any], changes: Changes) -> Study:
        """Validate a study's document. Changes to steps go to each recipe that has the step."""
        changes = {**document.get("set", {}), **changes}
        for_recipes = {k: v for k, v in changes.items() if k.split(".")[0] in (*SECTIONS, "tuning")}
        own = {key: value for key, value in changes.items() if key not in for_recipes}
        document = changed({**document, "set": for_recipes}, own)
        keys = validated(StudyKeys, _printable(document), "study key")
        _check_size(keys)
        recipes = _recipes(document, for_recipes)
        shared: dict[str, Changes] = {
            dataset: {"data": data, **{key: document.get(key) for key in OWNED_KEYS}}
            for dataset, data in _datasets(document, recipes).items()
        }
        cells = [
            cell
            for dataset, protocol in shared.items()
            for cell in _cells(dataset, [under_protocol(r, protocol) for r in recipes], document)
        ]
        names = {cell.recipe.name for cell in cells} | set(keys.external)
        if keys.reference and keys.reference not in names:
            raise fault(key_in(document, "reference"), unknown("cell", keys.reference, names))
        if keys.external and len(shared) > 1:
            raise fault(key_in(document, "external"), "external predictions need a single dataset.")
        return cls(name, keys, shared, cells, list(_overridden(recipes, cells)))

    def written(self) -> dict[str, Any]:
        """The study as plain data."""
        written = self.keys.model_dump(exclude={"extends", "data"}, exclude_none=True)
        return written | {"datasets": {name: plain(s["data"]) for name, s in self.shared.items()}}


def load_without_data(source: str | Path, changes: Changes | None = None) -> Recipe | Study:
    """Validate a file of either kind. A study may leave its data to the command line."""
    name, document = open_document(source)
    if is_study(document):
        return Study.of(name, document, changes or {})
    return load_recipe(source, changes)


def under_protocol(recipe: Recipe, protocol: Changes) -> Recipe:
    """The recipe with a study's data, resampler and seed in place of its own."""
    own = {k: v for k, v in (recipe.document.get("data") or {}).items() if k in RECIPES_OWN_DATA}
    document = {**recipe.document, **protocol, "data": own | protocol["data"]}
    return Recipe.of(recipe.name, document)


def _printable(document: Mapping[str, Any]) -> dict[str, Any]:
    """The document with any `Recipe` objects written out."""
    recipes = document["recipes"]
    if not isinstance(recipes, list):
        return dict(document)
    listed = [{"name": r.name, **r.written()} if isinstance(r, Recipe) else r for r in recipes]
    return {**document, "recipes": listed}


def _check_size(keys: StudyKeys) -> None:
    if empty := [key for key, alternatives in keys.vary.items() if not alternatives]:
        raise InputError(f"`vary` lists no alternatives for {empty[0]}.")
    factors = {
        "recipes": len(keys.recipes),
        "datasets": len(keys.datasets) or 1,
        "variants": len(_variants(keys.variants)),
        "alternatives": math.prod(map(len, keys.vary.values())),
    }
    if (size := math.prod(factors.values())) > MOST_CELLS:
        product = " x ".join(f"{count:,} {name}" for name, count in factors.items())
        raise InputError(
            f"the study has {size:,} cells ({product}), and the limit is {MOST_CELLS}. "
            "Split it, or let `{tune: ...}` search the values."
        )


def _variants(variants: Mapping[str, Any]) -> dict[str, Changes]:
    """The unchanged recipe runs too, unless a variant with no changes names it."""
    named = {name: changes or {} for name, changes in variants.items()}
    return named if {} in named.values() else {"": {}, **named}


def _recipes(document: Mapping[str, Any], changes: Changes) -> list[Recipe]:
    with at(key_in(document, "recipes")):
        for source in document["recipes"]:
            if not isinstance(source, str | Path | Mapping | Recipe):
                raise InputError(f"a recipe is a name, a file or a mapping, not {source!r}.")
        recipes = [load_recipe(source) for source in document["recipes"]]
        names = [recipe.name for recipe in recipes]
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError(f"two recipes are named '{twice[0]}'. Rename one, or list it once.")
    for key, value in changes.items():
        found = _each_changed(recipes, {key: value})
        recipes = [new or old for old, new in zip(recipes, found, strict=True)]
    return recipes


def _each_changed(recipes: list[Recipe], changes: Changes) -> list[Recipe | None]:
    """Each recipe changed, or None if it lacks the step. At least one must have it."""
    found: list[Recipe | None] = []
    for recipe in recipes:
        try:
            found.append(recipe.changed(changes))
        except NoSuchStepError:
            found.append(None)
            if len(found) == len(recipes) and not any(found):
                raise
    return found


def _datasets(document: Mapping[str, Any], recipes: list[Recipe]) -> dict[str, dict[str, Any]]:
    """Each dataset's keys: those that all recipes agree on, then its own, then the study's."""
    first, *others = [recipe.document.get("data") or {} for recipe in recipes]
    agreed = {k: v for k, v in first.items() if all(other.get(k) == v for other in others)}
    listed = document.get("datasets") or [{}]
    found: dict[str, dict[str, Any]] = {}
    for name, data in (
        listed.items() if isinstance(listed, Mapping) else ((None, d) for d in listed)
    ):
        own = dict(data) if isinstance(data, Mapping) else {"path": plain(data)}
        name = own.pop("name", name)
        for_all = {k: v for k, v in (document.get("data") or {}).items() if v is not None}
        own = agreed | own | for_all
        path = Path(str(own.get("path") or "data"))
        if name is None:
            name = path.parent.name if path.stem.lower() == "manifest" else path.name
            name = f"{path.parent.name}-{name}" if name in found else name
        if name in found:
            raise InputError(f"two datasets are named '{name}'. Give each a `name`.")
        found[plain(str(name))] = own
    return found


def _cells(dataset: str, recipes: list[Recipe], document: Mapping[str, Any]) -> Iterator[Cell]:
    vary = document.get("vary") or {}
    seen = set()
    for variant, changes in _variants(document.get("variants") or {}).items():
        present = [recipe for recipe in _each_changed(recipes, changes) if recipe]
        for values in itertools.product(*vary.values()):
            current, varied = present, [dict[str, Any]() for _ in present]
            for key, value in zip(vary, values, strict=True):
                found = _each_changed(current, {key: value})
                current = [new or old for old, new in zip(current, found, strict=True)]
                for own, new in zip(varied, found, strict=True):
                    own |= {plain(key): plain(value)} if new else {}
            for recipe, own in zip(current, varied, strict=True):
                labels = [variant] * bool(variant) + [_label(key, own[key], vary) for key in own]
                name = f"{recipe.name} ({', '.join(labels)})" if labels else recipe.name
                if name not in seen:
                    seen.add(name)
                    yield Cell(dataset, recipe.changed({}, name), recipe.name, plain(variant), own)


def _label(key: str, value: Any, keys: Mapping[str, Any]) -> str:
    short = key.rpartition(".")[2]
    is_clear = sum(other.rpartition(".")[2] == short for other in keys) == 1
    return f"{short if is_clear else key}={value_text(value)}"


def value_text(value: Any) -> str:
    """A varied value, as it would be typed."""
    return value if isinstance(value, str) else json.dumps(value).replace('"', "")


def _overridden(recipes: list[Recipe], cells: list[Cell]) -> Iterator[str]:
    for recipe in recipes:
        used = next((c.recipe.written() for c in cells if c.base == recipe.name), None)
        if used is None:
            continue
        own = recipe.written()
        keys = [key for key in OWNED_KEYS if key in recipe.document and own[key] != used[key]]
        keys += [f"data.{k}" for k, value in own["data"].items() if used["data"].get(k) != value]
        if keys:
            yield f"The study overrode the {some(keys)} of the recipe {recipe.name}."
