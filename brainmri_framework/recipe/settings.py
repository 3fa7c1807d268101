"""Validates a mapping against a pydantic model, with errors that point at the line."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ValidationError

from brainmri_framework.components import explain, in_any_case
from brainmri_framework.errors import InputError, unknown
from brainmri_framework.recipe.document import fault, key_in, plain

Metric = Literal["balanced_accuracy", "accuracy", "f1", "auc", "mcc", "dice"]
Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], given: Any, what: str) -> Model:
    """Build the model. A key whose value is null takes its default."""
    if not isinstance(given, Mapping):
        raise InputError(f"expected `key: value` pairs here, but found {plain(given)!r:.200}.")
    allowed = [field.alias or name for name, field in model.model_fields.items()]
    for key in given:
        if key not in allowed:
            raise fault(key, unknown(what, key, allowed))
    try:
        present = {key: value for key, value in plain(given).items() if value is not None}
        return in_any_case(model.model_validate, present)
    except ValidationError as error:
        faults = error.errors()
        if not faults[0]["loc"]:
            raise InputError(explain(faults)) from None
        name = str(faults[0]["loc"][0])
        if given.get(name) is None:
            raise InputError(f"the key '{name}' is missing.") from None
        reasons = explain([one for one in faults if one["loc"][0] == name])
        message = f"{name} cannot be {plain(given[name])!r:.200}: {reasons}"
        raise fault(key_in(given, name), message) from None
