"""The keys under a recipe's `data`."""

from __future__ import annotations

from pydantic import BaseModel, ConfigDict


class DataOptions(BaseModel):
    """Says where the data is and how to read it. Most data needs only a path."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    path: str | None = None
    channels: list[str] | dict[str, str] | None = None
