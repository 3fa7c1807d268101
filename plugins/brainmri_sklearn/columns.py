"""Clinical variables as features."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar, Self

import numpy as np
import pandas as pd
from annotated_types import MinLen

from brainmri_framework import ColumnExtractor, Count, Features, InputError, some, unknown

MISSING = ["", "-", "--", ".", "?", "#n/a", "<na>", "n.a.", "n/a", "na", "nan", "null", "missing"]
# In a column of text these may be real answers.
MISSING_NUMBER = ["none", "unknown", "not available", "not reported"]


@dataclass
class Columns(ColumnExtractor):
    """Columns of the manifest or clinical table, such as age and site.

    A column of numbers gives one feature; a missing value becomes the training side's median.
    A column of text gives a feature `column=value`, 0 or 1, for each value on the training side,
    whatever its case. A missing or new value has 0 in all of them.

    Parameters
    ----------
    names
        The columns to use. The label and the ID are refused.
    categorical
        Those of them to read as text although they hold numbers, such as a site's code.
    most_values
        The most features that a column of text gives. Rarer values count as new.
    """

    example_parameters: ClassVar = {"names": ["age", "site"]}

    names: Annotated[list[str], MinLen(1)]
    categorical: Sequence[str] = ()
    most_values: Count = 100

    def __post_init__(self) -> None:
        for name in self.categorical:
            if name not in self.names:
                raise InputError(f"categorical: {unknown('column', name, self.names)}")

    def fit(self, table: pd.DataFrame) -> Self:
        self.medians_: dict[str, float] = {}
        self.values_: dict[str, list[str]] = {}
        for name in self.names:
            text = _tidy(table[name])
            kinds = text[~text.isin(MISSING_NUMBER)].dropna().drop_duplicates()
            if name in self.categorical or _parse(kinds).notna().sum() * 2 < len(kinds):
                counts = text.value_counts().sort_index().nlargest(self.most_values)
                self.values_[name] = sorted(counts.index)
            else:
                self.medians_[name] = float(_numbers(name, text).median()) if len(kinds) else 0.0
        return self

    def transform(self, table: pd.DataFrame) -> Features:
        features = {}
        for name in self.names:
            text = _tidy(table[name])
            if name in self.medians_:
                features[name] = _numbers(name, text).fillna(self.medians_[name]).to_numpy()
            for value in self.values_.get(name, []):
                features[f"{name}={value}"] = (text == value).to_numpy(dtype=float)
        return features


def _tidy(column: pd.Series) -> pd.Series:
    text = column.astype(str).str.strip().str.casefold()
    return text.mask(text.isin(MISSING))


def _parse(text: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(text.str.replace(",", "."), errors="coerce").astype(float)
    return numbers.where(np.isfinite(numbers))


def _numbers(name: str, text: pd.Series) -> pd.Series:
    """Read a column of numbers, with a decimal point or comma. Name whatever else it holds."""
    numbers = _parse(text)
    wrong = text[numbers.isna() & text.notna() & ~text.isin(MISSING_NUMBER)]
    if len(wrong):
        raise InputError(
            f"the column '{name}' holds numbers, but also {some([*map(repr, wrong.unique())], 5)}. "
            "Correct or empty those cells, or list the column under features.columns.categorical."
        )
    commas = text[text.str.contains(",")]
    if len(commas) and commas.str.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}").all():
        raise InputError(
            f"the column '{name}' holds '{commas.iloc[0]}', whose comma may mark decimals or "
            "thousands. Save the numbers with a decimal point and no thousands separator."
        )
    return numbers
