"""A small SVG writer, with axes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from brainmri_framework.report.text import shown

INK, SOFT, RULE, GREY = "#1c2127", "#59636e", "#e6e9ed", "#8a939d"
# The palette of Okabe and Ito, which survives colour blindness.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", INK)
LETTER_WIDTH = 6.6


class Drawing:
    """Elements on a white sheet, measured in pixels from the top left."""

    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self._elements: list[str] = []

    def add(self, tag: str, content: str = "", **attributes: Any) -> None:
        """Add an element. Its content is text; `stroke_width` is written `stroke-width`."""
        written = "".join(
            f' {name.replace("_", "-")}="{escape(_short(value))}"'
            for name, value in attributes.items()
            if value != ""
        )
        self._elements.append(f"<{tag}{written}>{escape(shown(content))}</{tag}>")

    def line(self, x: ArrayLike, y: ArrayLike, stroke: str, **style: Any) -> None:
        places = np.column_stack(np.broadcast_arrays(x, y)).tolist()
        points = " ".join(f"{across:.1f},{down:.1f}" for across, down in places)
        self.add("polyline", points=points, fill="none", stroke=stroke, **style)

    def dot(self, x: float, y: float, fill: str, radius: float = 3) -> None:
        self.add("circle", cx=x, cy=y, r=radius, fill=fill)

    def text(
        self, x: float, y: float, text: str, anchor: str = "middle", turn: int = 0, **style: Any
    ) -> None:
        """Write a label whose middle lies at the height `y`."""
        turned = f"rotate({turn} {x:.1f} {y:.1f})" if turn else ""
        self.add("text", text, x=x, y=y + 4, text_anchor=anchor, transform=turned, **style)

    def svg(self, title: str) -> str:
        """A whole document, which can also stand inside HTML."""
        width, height = math.ceil(self.width), math.ceil(self.height)
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" role="img" aria-label="{escape(shown(title))}" '
            f'font-family="Helvetica, Arial, sans-serif" font-size="12" fill="{INK}" '
            f'stroke-linejoin="round"><rect width="{width}" height="{height}" fill="#fff"></rect>'
            f"{''.join(self._elements)}</svg>"
        )


def _short(value: Any) -> str:
    return f"{value:.1f}" if isinstance(value, float) else str(value)


def width_of(labels: Sequence[str]) -> float:
    return LETTER_WIDTH * max(map(len, labels))


@dataclass(frozen=True)
class Axis:
    """A range of values with its labelled ticks."""

    title: str
    low: float
    high: float
    ticks: dict[float, str]
    logarithmic: bool = False

    @classmethod
    def over(cls, title: str, values: Sequence[float], least_step: float = 0.01) -> Axis:
        """The tightest axis with round ticks that holds the values."""
        rough = max((max(values) - min(values)) / 5, least_step)
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * 0.999)
        last = math.ceil(max(values) / step - 1e-9)
        first = min(math.floor(min(values) / step + 1e-9), last - 1)
        ticks = {n * step: f"{n * step:g}" for n in range(first, last + 1)}
        return cls(title, first * step, last * step, ticks)

    @classmethod
    def unit(cls, title: str) -> Axis:
        return cls.over(title, [0, 1])

    @classmethod
    def of_ratios(cls, title: str, values: Sequence[float]) -> Axis:
        """A logarithmic axis, with ticks at those of the values that have room."""
        margin, ticks = (max(values) / min(values)) ** 0.04, [min(values)]
        for value in sorted(values):
            ticks += [value] * (value > ticks[-1] * margin**2.5)
        labels = {tick: f"{tick:g}" for tick in ticks}
        return cls(title, min(values) / margin, max(values) * margin, labels, logarithmic=True)

    def place(self, values: Any, start: float = 0, end: float = 100) -> Any:
        """Where values lie, if the axis runs from `start` to `end`."""
        scaled: Any = np.log if self.logarithmic else np.asarray
        low, high = scaled(self.low), scaled(self.high)
        return start + (scaled(values) - low) / (high - low) * (end - start)
