"""Chooses samples by the `where` and `exclude` keys."""

from __future__ import annotations

import operator
import re
from collections.abc import Mapping, Sequence

import pandas as pd

from brainmri_framework.data import naming
from brainmri_framework.data.labels import label_key
from brainmri_framework.data.numbers import NUMBER
from brainmri_framework.data.tables import named_column, without_missing
from brainmri_framework.errors import InputError, some

HAS_TUMOR = "has_tumor"
_ORDERS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}


class Exclusions:
    """The patterns of `data.exclude`, and which of them have fitted nothing yet."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self.patterns = patterns
        self.unused = set(patterns)

    def fit(self, name: str) -> bool:
        fitting = {pattern for pattern in self.patterns if name and _excludes(pattern, name)}
        self.unused -= fitting
        return bool(fitting)

    def among(self, rows: pd.DataFrame) -> pd.Series:
        """Which rows have an excluded name in any column."""
        hit = pd.Series(False, index=rows.index)
        for _, names in rows.items() if self.patterns else ():
            hit |= names.isin(list(filter(self.fit, names.unique().tolist())))
        return hit


def _excludes(pattern: str, name: str) -> bool:
    """Whether a pattern names a sample, a patient, or a file or folder on the sample's path."""
    pattern = pattern.replace("\\", "/").strip("/").removeprefix("./")
    if re.search(r"[*?]", pattern):
        return naming.matches(pattern, name) or naming.matches(pattern + "/*", name)
    return f"/{pattern}/".casefold() in f"/{name}/".casefold()


def passing(table: pd.DataFrame, where: Mapping[str, list[str]], path: object) -> pd.Series:
    """Which rows have one of each column's listed values, and meet all its comparisons."""
    passed = pd.Series(True, index=table.index)
    for name, conditions in where.items():
        cells = without_missing(table[named_column(table, name, "where", path)])
        keys = cells.map({cell: label_key(cell) for cell in cells.unique()})
        values = []
        for condition in conditions:
            sign, value = re.findall(r"^\s*([<>]=?|!=|)\s*(.*)", condition)[0]
            if sign in _ORDERS:
                passed &= _ORDERS[sign](_numbers(cells, name, value), float(value))
            elif sign:
                passed &= keys != label_key(value)
            else:
                values.append(label_key(value))
        if values:
            if not keys.isin(values).any():
                raise InputError(
                    f"{path}: data.where: no sample has {name} = {' or '.join(conditions)}. "
                    f"Found: {some(sorted(set(cells) - {''}))}."
                )
            passed &= keys.isin(values)
    return passed


def _numbers(cells: pd.Series, name: str, bound: str) -> pd.Series:
    others = [
        text for text in [bound, *cells[cells != ""].unique()] if not re.fullmatch(NUMBER, text)
    ]
    if others:
        raise InputError(f"data.where compares {name} as numbers, but '{others[0]}' is not one.")
    return cells.replace("", "nan").astype(float)
