"""Reads a component's constructor and docstring, and builds components from checked values."""

from __future__ import annotations

import functools
import inspect
import re
import typing
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import ConfigDict, TypeAdapter, ValidationError

from brainmri_framework.contracts import Nested
from brainmri_framework.errors import InputError, unknown
from brainmri_framework.kinds import KINDS
from brainmri_framework.registry import registry

REQUIRED: Any = inspect.Parameter.empty
SEED_PARAMETERS = ("seed", "random_state")
Valid = TypeVar("Valid")


class ParameterError(InputError):
    """A wrong parameter. It keeps the name, so that a recipe can point at the line."""

    def __init__(self, message: str, parameter: str = "") -> None:
        super().__init__(message)
        self.parameter = parameter


@dataclass(frozen=True)
class Parameter:
    """One parameter of a component's constructor."""

    name: str
    annotation: Any
    default: Any
    help: str

    @property
    def nested_kind(self) -> str | None:
        """The kind of component that this parameter holds, if it holds one."""
        marks = getattr(self.annotation, "__metadata__", ())
        return next((mark.kind for mark in marks if isinstance(mark, Nested)), None)

    @functools.cached_property
    def adapter(self) -> TypeAdapter[Any]:
        config = ConfigDict(
            arbitrary_types_allowed=True, allow_inf_nan=False, coerce_numbers_to_str=True
        )
        return TypeAdapter(self.annotation, config=config)

    def accepts(self, value: Any) -> bool:
        return self.adapter.validator.isinstance_python(value)


def doc_sections(component: type) -> dict[str, str]:
    """Split a numpydoc docstring by heading. The text before the first one is under ''."""
    parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.getdoc(component) or "", flags=re.M)
    return {"": parts[0].strip(), **dict(zip(parts[1::2], parts[2::2], strict=True))}


@functools.cache
def parameters_of(component: type) -> dict[str, Parameter]:
    """The constructor's named parameters."""
    described: dict[str, str] = {}
    for owner in reversed(component.__mro__[:-1]):
        section = doc_sections(owner).get("Parameters", "") + "\n"
        for names, text in re.findall(r"^(\w[\w, ]*)(?::.*)?\n((?: +.*\n|\n)+)", section, re.M):
            described |= dict.fromkeys(re.findall(r"\w+", names), " ".join(text.split()))
    hints = _constructor_hints(component)
    return {
        name: Parameter(name, hints.get(name, Any), parameter.default, described.get(name, ""))
        for name, parameter in inspect.signature(component).parameters.items()
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    }


def _constructor_hints(component: type) -> dict[str, Any]:
    # A dataclass may inherit fields from another module, which only the class's hints resolve.
    owner = next(base for base in component.__mro__ if "__init__" in vars(base))
    holder = owner if "__dataclass_fields__" in vars(owner) else vars(owner)["__init__"]
    return typing.get_type_hints(holder, include_extras=True)


def name_and_parameters(step: object) -> tuple[str, dict[str, Any]]:
    """Read a step as recipes write it: `name` or `{name: {parameter: value}}`."""
    if isinstance(step, str):
        return step, {}
    if isinstance(step, Mapping) and len(step) == 1:
        ((name, given),) = step.items()
        if given is None or isinstance(given, Mapping):
            return str(name), dict(given or {})
    raise InputError(
        f"a step is written `name` or `name: {{parameter: value}}`, but this is {step!r:.200}. "
        "Check that the parameters are indented under the name."
    )


def checked_parameters(name: str, component: type, given: Mapping[str, Any]) -> dict[str, Any]:
    """Validate the given values against the constructor."""
    parameters = parameters_of(component)
    for key in given:
        if key not in parameters:
            raise ParameterError(f"{name}: {unknown('parameter', key, parameters)}", key)
    for parameter in parameters.values():
        if parameter.default is REQUIRED and parameter.name not in given:
            raise ParameterError(f"{name} needs a value for '{parameter.name}'. {parameter.help}")
    return {key: _checked_value(name, parameters[key], value) for key, value in given.items()}


def _checked_value(name: str, parameter: Parameter, value: Any) -> Any:
    if value is None and parameter.default is not REQUIRED and not parameter.accepts(None):
        return parameter.default
    try:
        return in_any_case(parameter.adapter.validate_python, value)
    except ValidationError as error:
        raise ParameterError(
            f"{name}.{parameter.name} cannot be {value!r:.200}: {explain(error.errors())}",
            parameter.name,
        ) from None


def in_any_case(validate: Callable[[Any], Valid], value: Any) -> Valid:
    """Validate, taking `RBF` for the choice `rbf`."""
    try:
        return validate(value)
    except ValidationError as error:
        spellings = {
            fault["input"]: choice
            for fault in error.errors()
            for choice in _choices(fault)
            if isinstance(fault["input"], str) and fault["input"].lower() == choice.lower()
        }
        return validate(_respelled(value, spellings))


def _respelled(value: Any, spellings: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _respelled(entry, spellings) for key, entry in value.items()}
    if isinstance(value, list):
        return [_respelled(entry, spellings) for entry in value]
    return spellings.get(value, value) if isinstance(value, str) else value


def _choices(fault: Any) -> list[str]:
    if fault["type"] != "literal_error":
        return []
    return [choice.strip("'") for choice in re.split(", | or ", fault["ctx"]["expected"])]


def explain(faults: Iterable[Any]) -> str:
    """Say what pydantic would have allowed."""
    reasons = []
    for fault in faults:
        if allowed := _choices(fault):
            reasons.append(unknown("value", fault["input"], allowed).rstrip("."))
        else:
            reasons.append(
                fault["msg"]
                .replace("Input should", "it should")
                .removeprefix("Value error, ")
                .rstrip(".")
            )
    return "; or ".join(dict.fromkeys(reasons)) + "."


def build(step: object, kinds: Collection[str] = KINDS, seed: int | None = None) -> Any:
    """Build a component from a recipe's step, with any components that it wraps."""
    name, given = name_and_parameters(step)
    component = registry().find(name, kinds).load()
    values = checked_parameters(name, component, given)
    for key, parameter in parameters_of(component).items():
        value = values.get(key, parameter.default)
        if parameter.nested_kind and isinstance(value, str | Mapping):
            values[key] = build(value, [parameter.nested_kind], seed)
        elif key in SEED_PARAMETERS and value is None and not _in_fixed_order(component, values):
            values[key] = seed
    try:
        return component(**values)
    except ValueError as error:
        raise InputError(f"{name}: {error}") from error


def _in_fixed_order(component: type, values: Mapping[str, Any]) -> bool:
    """A scikit-learn splitter that does not shuffle refuses a seed."""
    shuffle = parameters_of(component).get("shuffle")
    is_splitter = hasattr(component, "get_n_splits")
    return is_splitter and shuffle is not None and not values.get("shuffle", shuffle.default)


def create(name: str, /, **parameters: Any) -> Any:
    """Build any registered component by name: `create("glcm", levels=32)`."""
    return build({name: parameters})
