"""The kinds of chart: lines, intervals, a confusion matrix and a critical-difference diagram."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from brainmri_framework.report.svg import COLOURS, GREY, INK, RULE, SOFT, Axis, Drawing, width_of
from brainmri_framework.report.text import Bounds, clipped, decimal

MOST_SERIES = len(COLOURS)
# Dashes tell the lines apart in grey print.
_DASHES = ("", "7 2", "2 2", "9 2 2 2", "4 3", "12 3", "1 3")


@dataclass(frozen=True, eq=False)
class Series:
    """Points of one colour. With `bounds`, each gets its interval."""

    name: str
    x: ArrayLike
    y: ArrayLike
    style: int | None = 0
    """Its place in the palette; None is the grey of a baseline."""
    dots: bool = False
    joined: bool = True
    bounds: Sequence[Bounds] = ()

    @property
    def colour(self) -> str:
        return GREY if self.style is None else COLOURS[self.style]

    @property
    def pen(self) -> dict[str, Any]:
        dashes = _DASHES[self.style or 0]
        return {"stroke_width": 1.1 if self.style is None else 1.8, "stroke_dasharray": dashes}


def line_chart(
    series: Sequence[Series], x: Axis, y: Axis, guide: Sequence[float] = (), width: int = 300
) -> Drawing:
    """Lines with a legend below. `guide` holds the heights of a line of reference at both ends."""
    left, right, top, bottom = 50, width - 14, 10, 240
    labels = [clipped(label, 20) for label in x.ticks.values()]
    slanted = width_of(labels) * len(labels) > right - left + 40
    below = bottom + 34 + slanted * width_of(labels) * 0.6
    named = [one for one in series if one.name]
    drawing = Drawing(width, below + 12 + 18 * len(named))
    for value, label in y.ticks.items():
        height = y.place(value, bottom, top)
        drawing.line([left, right], height, RULE)
        drawing.text(left - 6, height, label, "end", fill=SOFT)
    for value, label in zip(x.ticks, labels, strict=True):
        across = x.place(value, left, right)
        drawing.line(across, [bottom, bottom + 4], SOFT)
        anchor, turn = ("end", -40) if slanted else ("middle", 0)
        drawing.text(across, bottom + 14, label, anchor, turn, fill=SOFT)
    drawing.line([left, right], bottom, SOFT)
    drawing.text((left + right) / 2, below, clipped(x.title, 40))
    drawing.text(7, (top + bottom) / 2, y.title, turn=-90)
    if guide:
        drawing.line([left, right], y.place(guide, bottom, top), GREY, stroke_dasharray="1 3")
    for number, one in reversed(list(enumerate(series))):
        # Intervals at one value stand side by side.
        shift = (number - (len(series) - 1) / 2) * 4 if one.bounds else 0
        places = x.place(one.x, left, right) + shift, y.place(one.y, bottom, top)
        for across, bounds in zip(places[0], one.bounds, strict=False):
            if bounds["low"] is not None:
                ends = y.place([bounds["low"], bounds["high"]], bottom, top)
                drawing.line(across, ends, one.colour, stroke_opacity="0.55")
        _draw(drawing, one, *places)
    for number, one in enumerate(named):
        height = below + 22 + 18 * number
        if one.joined:
            drawing.line([left - 22, left + 2], height, one.colour, **one.pen)
        if one.dots:
            drawing.dot(left - 10, height, one.colour)
        drawing.text(left + 9, height, clipped(one.name, (width - left) // 6), "start")
    return drawing


def _draw(drawing: Drawing, series: Series, x: Any, y: Any) -> None:
    if series.joined:
        drawing.line(x, y, series.colour, **series.pen)
    if series.dots:
        for across, down in zip(x, y, strict=True):
            drawing.dot(across, down, series.colour, 2.6)


def interval_chart(rows: Sequence[tuple[str, Bounds, bool]], axis: Axis, guide: Any) -> Drawing:
    """A forest plot. Each row has a name, a score, and whether it is greyed."""
    names = [clipped(name, 60) for name, *_ in rows]
    left, bottom = width_of(names) + 20, 22 * len(rows) + 8
    right = left + 300
    drawing = Drawing(right + 56, bottom + 44)
    for value, label in axis.ticks.items():
        drawing.line(axis.place(value, left, right), [4, bottom], RULE)
        drawing.text(axis.place(value, left, right), bottom + 12, label, fill=SOFT)
    if guide is not None:
        drawing.line(axis.place(guide, left, right), [4, bottom], SOFT, stroke_dasharray="2 3")
    drawing.text((left + right) / 2, bottom + 32, axis.title)
    for number, (name, (_, bounds, greyed)) in enumerate(zip(names, rows, strict=True)):
        height, colour = 17 + 22 * number, GREY if greyed else COLOURS[0]
        drawing.text(left - 12, height, name, "end")
        if bounds["low"] is not None:
            ends = axis.place([bounds["low"], bounds["high"]], left, right)
            drawing.line(ends, height, colour, stroke_width=2)
        drawing.dot(axis.place(bounds["value"], left, right), height, colour, 4)
        drawing.text(right + 50, height, decimal(bounds["value"]), "end")
    return drawing


def confusion_chart(classes: Sequence[str], counts: Sequence[Sequence[int]]) -> Drawing:
    """True classes down and predicted ones across, shaded by the share of each row."""
    names = [clipped(name, 16) for name in classes]
    left = width_of(names) + 30
    cell = float(np.clip((296 - left) / len(names), width_of([f"{np.max(counts):,}"]) + 10, 116))
    slanted = width_of(names) > cell + 6
    size = cell * len(names)
    below = size + 38 + slanted * width_of(names) * 0.6
    drawing = Drawing(max(300, left + size + 4), below + 12)
    drawing.text(7, 4 + size / 2, "True", turn=-90)
    drawing.text(left + size / 2, below, "Predicted")
    for row, (name, numbers) in enumerate(zip(names, counts, strict=True)):
        middle = 4 + (row + 0.5) * cell
        drawing.text(left - 6, middle, name, "end", fill=SOFT)
        anchor, turn = ("end", -40) if slanted else ("middle", 0)
        drawing.text(left + (row + 0.5) * cell, size + 16, name, anchor, turn, fill=SOFT)
        for column, number in enumerate(numbers):
            share, x = number / max(sum(numbers), 1), left + column * cell
            shade = "#" + bytes(round(a + (b - a) * share) for a, b in _SHADES).hex()
            drawing.add(
                "rect", x=x, y=middle - cell / 2, width=cell - 1, height=cell - 1, fill=shade
            )
            ink = "#fff" if share > 0.65 else INK if number else GREY
            lines = [f"{number:,}", f"{share:.0%}"] if cell > 50 else [f"{number:,}"]
            for index, line in enumerate(lines):
                height = middle + (index - (len(lines) - 1) / 2) * 17
                points = "" if len(lines) == 1 else (15, 11)[index]
                drawing.text(x + cell / 2, height, line, fill=ink, font_size=points)
    return drawing


_SHADES = ((243, 0), (247, 90), (250, 150))


def critical_difference_chart(ranks: Mapping[str, float], difference: float) -> Drawing:
    """Demsar's diagram: mean ranks, the best first, with bars over those that do not differ."""
    names = [f"{clipped(name, 36)} ({rank:.2f})" for name, rank in ranks.items()]
    values, groups = list(ranks.values()), tied_groups(list(ranks.values()), difference)
    axis = Axis("", 1, len(names), {})
    half = (len(names) + 1) // 2
    left = width_of(names[:half]) + 20
    right, first_row = left + 280, 78 + 8 * len(groups)
    ruler_end = axis.place(1 + difference, left, right)
    drawing = Drawing(max(right + width_of(names[half:]), ruler_end) + 20, first_row + 19 * half)
    drawing.line(
        [left, left, left, ruler_end, ruler_end, ruler_end], [18, 26, 22, 22, 18, 26], SOFT
    )
    drawing.text(left, 8, f"Critical difference {difference:.2f}", "start", fill=SOFT)
    drawing.line([left, right], 56, INK)
    for tick in range(1, len(names) + 1, math.ceil(len(names) / 12)):
        drawing.line(axis.place(tick, left, right), [51, 56], INK)
        drawing.text(axis.place(tick, left, right), 42, str(tick))
    for number, (name, rank) in enumerate(zip(names, values, strict=True)):
        across, is_left = axis.place(rank, left, right), number < half
        height = first_row + 19 * (number if is_left else len(names) - 1 - number)
        edge, gap, anchor = (left - 8, -5, "end") if is_left else (right + 8, 5, "start")
        drawing.line([across, across, edge], [56, height, height], SOFT)
        drawing.text(edge + gap, height, name, anchor)
    for number, (first, last) in enumerate(groups):
        ends = axis.place([values[first], values[last]], left, right) + np.array([-3, 3])
        drawing.line(ends, 66 + 8 * number, COLOURS[0], stroke_width=4)
    return drawing


def tied_groups(ranks: Sequence[float], difference: float) -> list[tuple[int, int]]:
    """The first and last position of each longest run of rising ranks within the difference."""
    firsts: dict[int, int] = {}
    for first, rank in enumerate(ranks):
        firsts.setdefault(int(np.searchsorted(ranks, rank + difference)) - 1, first)
    return [(first, last) for last, first in firsts.items() if last > first]
