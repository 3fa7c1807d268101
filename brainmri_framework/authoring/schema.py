"""The JSON Schema of recipes and studies, with the installed components in it."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from pydantic import BaseModel, PydanticUserError

from brainmri_framework.components import REQUIRED, Parameter, doc_sections, parameters_of
from brainmri_framework.data.options import DataOptions
from brainmri_framework.errors import BrainMRIError
from brainmri_framework.kinds import KINDS
from brainmri_framework.recipe.changes import SECTIONS
from brainmri_framework.recipe.document import plain
from brainmri_framework.recipe.recipe import RecipeKeys
from brainmri_framework.recipe.study import StudyKeys
from brainmri_framework.recipe.tuning import Span, Tuning
from brainmri_framework.registry import Entry, registry

Schema = dict[str, Any]
NULL = {"type": "null"}


def recipe_schema() -> Schema:
    """A file is a study if it has `recipes`, and otherwise a recipe."""
    names = {"type": "string", "examples": [e.name for e in registry().of_kind("recipe")]}
    shared = {
        "data": _any_of({"type": "string"}, _of_model(DataOptions), NULL),
        "resampler": _any_of(_ref("resampler"), {"type": "string", "pattern": r"\.csv$"}, NULL),
        "extends": names,
    }
    recipe, study = _of_model(RecipeKeys), _of_model(StudyKeys)
    steps = {
        section: _any_of(
            {"type": "array", "items": _any_of(*map(_ref, kinds))}, {"type": "object"}, NULL
        )
        for section, kinds in SECTIONS.items()
    }
    _refine(recipe, {**shared, **steps, "tuning": _of_model(Tuning)})
    _refine(
        study, {**shared, "recipes": {"type": "array", "items": _any_of(names, _ref("recipe"))}}
    )
    recipe["properties"]["name"] = {"type": "string", "description": "Its name in results."}
    # With `extends`, a dotted key may stand at the top.
    recipe["patternProperties"] = {r"^[a-z]+\.": {}}
    tune = _object({"tune": _any_of({"type": "array", "minItems": 1}, _of_model(Span))}, ["tune"])
    kinds = {kind: _of_kind(kind) for kind in KINDS if kind != "reader"}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "brainmri recipe or study",
        "if": {"required": ["recipes"]},
        "then": _ref("study"),
        "else": _ref("recipe"),
        "$defs": {"recipe": recipe, "study": study, "tune": tune, **kinds},
    }


def _refine(schema: Schema, properties: Schema) -> None:
    for name, finer in properties.items():
        schema["properties"][name] = finer | {
            "description": schema["properties"][name]["description"]
        }


def _of_model(model: type[BaseModel]) -> Schema:
    return model.model_json_schema()


def _ref(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}


def _any_of(*schemas: Schema) -> Schema:
    return {"anyOf": list(schemas)}


def _object(properties: Schema, required: Collection[str] = ()) -> Schema:
    closed = {"type": "object", "properties": properties, "additionalProperties": False}
    return closed | {"required": list(required)}


def _of_kind(kind: str) -> Schema:
    """A step: a bare name, or one name with its parameters."""
    steps = {}
    for entry in registry().of_kind(kind):
        try:
            steps[entry.name] = _of_component(entry)
        except BrainMRIError:
            # `brainmri plugins` reports it; the others still complete.
            continue
        steps[entry.qualified_name] = {
            **_ref(f"{kind}/anyOf/1/properties/{entry.name}"),
            "doNotSuggest": True,
        }
    return _any_of({"enum": list(steps)}, _object(steps) | {"minProperties": 1, "maxProperties": 1})


def _of_component(entry: Entry) -> Schema:
    component = entry.load()
    parameters = parameters_of(component)
    properties = {name: _of_parameter(parameter) for name, parameter in parameters.items()}
    properties["id"] = {"type": "string", "description": "Tells apart steps of one name."}
    required = [name for name, parameter in parameters.items() if parameter.default is REQUIRED]
    summary = doc_sections(component)[""].partition("\n\n")[0]
    return _any_of(_object(properties, required), NULL) | {"description": summary}


def _of_parameter(parameter: Parameter) -> Schema:
    try:
        own = (
            _ref(parameter.nested_kind)
            if parameter.nested_kind
            else parameter.adapter.json_schema()
        )
    except PydanticUserError:
        own = {}
    # Definitions inside a parameter's schema would not resolve from the root.
    schema = _any_of({} if "$defs" in own else own, _ref("tune"), NULL)
    default = plain(parameter.default)
    if isinstance(default, str | int | list) or (
        isinstance(default, float) and default - default == 0
    ):
        schema["default"] = default
    return schema | {"description": parameter.help}
