"""A report's table, and its exports as CSV, Markdown and LaTeX."""

from __future__ import annotations

import functools
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd

from brainmri_framework.report.svg import Axis
from brainmri_framework.report.text import Bounds, decimal, p_value, shown, span
from brainmri_framework.results.files import write_csv

_MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]|~$!]")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_LATEX = str.maketrans(
    {sign: "\\" + sign for sign in "&%$#_{}"}
    # After the end of a row, a bare [ or * would be read as part of it.
    | {sign: "{" + sign + "}" for sign in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


class PValue(float):
    """A number that is written as a p-value."""


@dataclass(frozen=True)
class Bars:
    """Draws the scores of one column as intervals, beside their numbers."""

    column: int
    axis: Axis
    guide: float | None = None
    without: Collection[int] = ()
    """Rows whose scores have another scale."""


@dataclass(frozen=True, eq=False)
class Table:
    """A cell is text, a number, a score with its interval, or None."""

    kind: ClassVar[str] = "table"
    name: str
    title: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    bars: Bars | None = None
    greyed: Collection[int] = ()
    links: Mapping[int, str] = field(default_factory=dict)
    """For some rows, the page that the first cell leads to."""
    folded: bool = False
    most_shown: int = 100
    """The exports have every row."""

    @functools.cached_property
    def numeric(self) -> list[bool]:
        return [not any(isinstance(c, str) for c in column) for column in self._columns]

    @property
    def dense(self) -> bool:
        """Whether intervals must stand below their values for the table to fit."""
        scores = sum(any(isinstance(cell, dict) for cell in column) for column in self._columns)
        return scores + 2 * bool(self.bars) > 4

    @functools.cached_property
    def _columns(self) -> list[tuple[Any, ...]]:
        return list(zip(*self.rows, strict=True))

    @functools.cached_property
    def texts(self) -> list[list[tuple[str, str]]]:
        """Each cell as its value and its interval."""
        return [[_written(cell) for cell in row] for row in self.rows]

    def bounds(self, row: int) -> Bounds | None:
        """What `bars` draws in this row."""
        drawn = self.bars and row not in self.bars.without
        return self.rows[row][self.bars.column] if self.bars and drawn else None

    def export(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        write_csv(self._frame(), folder / f"{self.name}.csv")
        lines = [[shown(name) for name in self.header]]
        lines += [[f"{a} ({b})" if b else a for a, b in row] for row in self.texts]
        for suffix, write in (("md", _markdown), ("tex", _latex)):
            text = "\n".join(write(lines, self.numeric)) + "\n"
            (folder / f"{self.name}.{suffix}").write_text(text, encoding="utf-8")

    def _frame(self) -> pd.DataFrame:
        """Unrounded numbers, with the ends of intervals in columns of their own."""
        columns: dict[str, list[Any]] = {}
        for name, cells in zip(map(shown, self.header), self._columns, strict=True):
            # A class or a method may be named like a column of ours.
            while name in columns:
                name += "_"
            if any(isinstance(cell, dict) for cell in cells):
                ends = {name: "value", f"{name} low": "low", f"{name} high": "high"}
                columns |= {key: [c and c[end] for c in cells] for key, end in ends.items()}
            else:
                columns[name] = [shown(c) if isinstance(c, str) else c for c in cells]
        return pd.DataFrame(columns)


def _written(cell: Any) -> tuple[str, str]:
    if isinstance(cell, str):
        return shown(cell), ""
    if isinstance(cell, dict):
        return decimal(cell["value"]), span(cell)
    if cell is None or cell != cell:
        return "", ""
    if isinstance(cell, float):
        return (p_value if isinstance(cell, PValue) else decimal)(cell), ""
    return f"{cell:,}", ""


def _markdown(lines: list[list[str]], numeric: list[bool]) -> list[str]:
    header, *rows = (
        [_MARKDOWN_SPECIAL.sub(r"\\\g<0>", cell).translate(_ENTITIES) for cell in line]
        for line in lines
    )
    rule = ["---:" if right else ":---" for right in numeric]
    return [f"| {' | '.join(cells)} |" for cells in (header, rule, *rows)]


def _latex(lines: list[list[str]], numeric: list[bool]) -> list[str]:
    header, *rows = (" & ".join(cell.translate(_LATEX) for cell in line) + r" \\" for line in lines)
    columns = "".join("r" if right else "l" for right in numeric)
    return [
        r"% Needs \usepackage{booktabs}",
        rf"\begin{{tabular}}{{{columns}}}",
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}",
    ]
