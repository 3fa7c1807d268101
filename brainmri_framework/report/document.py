"""What a report is made of, and writing it with its tables and figures."""

from __future__ import annotations

import base64
import functools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from markupsafe import Markup

from brainmri_framework.report.charts import interval_chart
from brainmri_framework.report.pages import write_page
from brainmri_framework.report.svg import Drawing
from brainmri_framework.report.tables import Table


@dataclass(frozen=True, eq=False)
class Figure:
    """A chart. Figures that follow each other stand side by side."""

    kind: ClassVar[str] = "figure"
    name: str
    title: str
    caption: str
    drawing: Drawing

    @functools.cached_property
    def svg(self) -> Markup:
        return Markup(self.drawing.svg(self.title))

    def export(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        (folder / f"{self.name}.svg").write_text(self.svg, encoding="utf-8")


@dataclass(frozen=True)
class Tile:
    """A picture of a slice, with its labels."""

    jpeg: bytes
    title: str
    detail: str = ""
    source: str = ""

    @property
    def address(self) -> Markup:
        return Markup("data:image/jpeg;base64," + base64.b64encode(self.jpeg).decode())


@dataclass(frozen=True)
class Gallery:
    kind: ClassVar[str] = "gallery"
    title: str
    caption: str
    tiles: Sequence[Tile]

    @property
    def across(self) -> int:
        """How many tiles stand in a row of a wide page, so that the rows are about even."""
        return max(5, math.ceil(len(self.tiles) / math.ceil(len(self.tiles) / 7)))


@dataclass(frozen=True)
class Prose:
    """Paragraphs, a list of terms, and numbered references; each may be absent."""

    kind: ClassVar[str] = "prose"
    paragraphs: Sequence[str] = ()
    facts: Mapping[str, str] | None = None
    references: Sequence[str] = ()


Block = Table | Figure | Gallery | Prose


class Section:
    """A heading with its blocks. One without blocks is left out of the page."""

    def __init__(self, title: str, *blocks: Iterable[Block], within: str = "") -> None:
        self.title, self.within = title, within
        self.blocks = [block for some in blocks for block in some]

    def runs(self) -> Iterator[list[Block]]:
        """The blocks, with neighbouring figures in one list."""
        start = 0
        for end, block in enumerate(self.blocks, 1):
            after = self.blocks[end : end + 1]
            if not (after and block.kind == after[0].kind == "figure"):
                yield self.blocks[start:end]
                start = end


def write_report(folder: Path, sections: Sequence[Section], **opening: object) -> None:
    """Write `report.html`, `tables/` and `figures/`. See `report.html` for the opening's keys."""
    for block in (block for section in sections for block in section.blocks):
        if isinstance(block, Figure):
            block.export(folder / "figures")
        elif isinstance(block, Table):
            block.export(folder / "tables")
            _export_bars(block, folder / "figures")
    filled = [section for section in sections if section.blocks]
    write_page("report.html", folder / "report.html", sections=filled, **opening)


def _export_bars(table: Table, folder: Path) -> None:
    if table.bars:
        rows = [
            (row[0], bounds, number in table.greyed)
            for number, row in enumerate(table.rows)
            if (bounds := table.bounds(number))
        ]
        chart = interval_chart(rows, table.bars.axis, table.bars.guide)
        Figure(table.name, table.title, "", chart).export(folder)
