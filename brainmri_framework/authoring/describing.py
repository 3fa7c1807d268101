"""Describes components and recipes from their own code and files."""

from __future__ import annotations

import inspect
import re
import typing
from collections.abc import Iterable
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal

from brainmri_framework.components import REQUIRED, Parameter, doc_sections, parameters_of
from brainmri_framework.kinds import KINDS
from brainmri_framework.recipe.document import plain, read_document
from brainmri_framework.recipe.loading import is_study
from brainmri_framework.recipe.study import value_text
from brainmri_framework.registry import Entry

_BOUNDS = {"gt": ">", "ge": ">=", "lt": "<", "le": "<="}
_WORDS = {int: "integer", float: "number", str: "text", bool: "true or false", type(None): "null"}


def describe_recipe(entry: Entry) -> dict[str, Any]:
    document = read_document(Path(str(entry.target)))
    return {
        "name": entry.name,
        "kind": "study" if is_study(document) else "recipe",
        "plugin": entry.plugin,
        "description": plain(document.get("description", "")),
    }


def describe_component(entry: Entry) -> dict[str, Any]:
    component = entry.load()
    sections = doc_sections(component)
    return {
        "name": entry.name,
        "kind": entry.kind,
        "plugin": entry.plugin,
        "description": sections[""],
        "parameters": [_describe_parameter(one) for one in parameters_of(component).values()],
        "references": inspect.cleandoc(sections.get("References", "")).splitlines(),
    }


def _describe_parameter(parameter: Parameter) -> dict[str, str]:
    default = plain(parameter.default)
    is_data = isinstance(default, str | int | float | list | dict | None)
    shown = value_text(default) if is_data else getattr(default, "__name__", type(default).__name__)
    return {
        "name": parameter.name,
        "takes": f"a {parameter.nested_kind}"
        if parameter.nested_kind
        else in_words(parameter.annotation),
        "default": "required" if parameter.default is REQUIRED else shown,
        "help": parameter.help,
    }


def in_words(annotation: Any) -> str:
    """An annotation as a recipe's author would say it."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Annotated:
        bounds = [
            f"{sign} {getattr(mark, name):g}"
            for mark in arguments[1:]
            for name, sign in _BOUNDS.items()
            if getattr(mark, name, None) is not None
        ]
        return " ".join(filter(None, [in_words(arguments[0]), " and ".join(bounds)]))
    if origin is Literal:
        return ", ".join(map(value_text, arguments))
    if origin in (UnionType, typing.Union):
        return " or ".join(dict.fromkeys(map(in_words, arguments)))
    if isinstance(origin, type) and issubclass(origin, Iterable) and origin is not dict:
        return f"list of ({in_words(arguments[0])})" if arguments else "list"
    return _WORDS.get(annotation) or getattr(annotation, "__name__", str(annotation)).lower()


def reference_page(entries: list[Entry]) -> str:
    """The component reference, in Markdown."""
    lines = ["# Component reference", "", "Made from the code by `brainmri describe --markdown`."]
    for kind in KINDS:
        if own := [describe_component(entry) for entry in entries if entry.kind == kind]:
            links = ", ".join(f"[`{one['name']}`](#{one['name']})" for one in own)
            lines += ["", f"## {kind.capitalize()}s", "", links]
            lines += [line for one in own for line in _markdown(one)]
    return "\n".join(lines) + "\n"


def _markdown(one: dict[str, Any]) -> Iterable[str]:
    yield from ["", f"### {one['name']}", "", one["description"], "", f"Plugin `{one['plugin']}`."]
    if one["parameters"]:
        yield from ["", "| Parameter | Takes | Default | Meaning |", "|---|---|---|---|"]
    for parameter in one["parameters"]:
        name, takes, default, meaning = (re.sub(r"\|", r"\\|", text) for text in parameter.values())
        yield f"| `{name}` | {takes} | `{default}` | {meaning} |"
    if one["references"]:
        yield from ["", *(f"- {line}" for line in one["references"] if line)]
