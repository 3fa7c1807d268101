"""Writes and reads back tables, JSON and YAML."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import pandas as pd

from brainmri_framework.errors import InputError
from brainmri_framework.recipe.document import as_yaml

_FORMULA_START = r"^(?=[=+\-@\t\r])(?![+-]?\d+(?:\.\d+)?$)"


def as_spreadsheet_text(text: pd.Series) -> pd.Series:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    risky = text.str.startswith(tuple("=+-@\t\r"), na=False)
    return text.mask(risky, text[risky].str.replace(_FORMULA_START, "'", regex=True))


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table in which users' text stays text."""
    safe = table.infer_objects()
    for name in safe.select_dtypes(include="str"):
        safe[name] = as_spreadsheet_text(safe[name])
    header = as_spreadsheet_text(pd.Series(table.columns, dtype="str")).tolist()
    safe.to_csv(path, index=False, header=header, lineterminator="\n")


def read_csv(path: Path, text_columns: list[str]) -> pd.DataFrame:
    """Read back a table that `write_csv` wrote."""
    table = pd.read_csv(
        path,
        dtype=dict.fromkeys(text_columns, "str"),
        keep_default_na=False,
        na_values=[""],
    )
    for name in set(text_columns) & set(table):
        table[name] = table[name].fillna("").str.replace(r"^'([=+\-@\t\r])", r"\1", regex=True)
    return table


def write_json(content: Any, path: Path) -> None:
    text = json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False)
    path.write_text(text + "\n", encoding="utf-8")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {error}") from None


def write_yaml(document: dict[str, Any], path: Path) -> None:
    path.write_text(as_yaml(document), encoding="utf-8")
