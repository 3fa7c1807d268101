"""A study's score against each key that it varies."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from brainmri_framework.evaluation.comparison import Entrant
from brainmri_framework.recipe.study import value_text
from brainmri_framework.report.charts import MOST_SERIES, Series, line_chart
from brainmri_framework.report.document import Figure
from brainmri_framework.report.svg import Axis
from brainmri_framework.report.text import Bounds, heading

WIDEST_LINEAR_RATIO = 30
# The optimistic lines join a chart that has room for them.
MOST_LINES_WITH_OPTIMISTIC = 2


def sweep_figures(
    entrants: Sequence[Entrant], vary: dict[str, list[Any]], metric: str, prefix: str
) -> Iterator[Figure]:
    """A chart for each key, with a line for each setting of the others."""
    for number, (key, values) in enumerate(vary.items(), 1):
        texts = [value_text(value) for value in values]
        lines = _lines(entrants, key, metric)
        if len(texts) < 2 or not lines:
            continue
        numeric = all(type(value) in (int, float) for value in values)
        x = _numeric_axis(key, values) if numeric else _named_axis(key, texts)
        places = dict(zip(texts, values if numeric else range(len(texts)), strict=True))
        series = []
        for style, (name, points) in enumerate(list(lines.items())[:MOST_SERIES]):
            order = sorted(points, key=places.__getitem__)
            bounds = [points[text] for text in order]
            across, heights = [places[text] for text in order], [one["value"] for one in bounds]
            label = name if len(lines) > 1 else ""
            series.append(Series(label, across, heights, style, True, numeric, bounds))
        ends = [end for one in series for b in one.bounds for end in b.values() if end is not None]
        caption = "With 95% intervals."
        if len(lines) > MOST_SERIES:
            caption += f" The best {MOST_SERIES} of {len(lines)} lines are drawn."
        chart = line_chart(series, x, Axis.over(heading(metric), ends), width=440)
        yield Figure(f"{prefix}sweep-{number}", f"{heading(metric)} against {key}", caption, chart)


def _lines(entrants: Sequence[Entrant], key: str, metric: str) -> dict[str, dict[str, Bounds]]:
    """For each line's name, the score at each value of the key."""
    lines: dict[str, dict[str, Bounds]] = {}
    optimistic: dict[str, dict[str, Bounds]] = {}
    for entrant in entrants:
        cell = entrant.cell
        if cell is None or key not in cell.varied or entrant.value(metric) is None:
            continue
        others = [
            f"{k.rpartition('.')[2]}={value_text(v)}" for k, v in cell.varied.items() if k != key
        ]
        name, at = (
            ", ".join(filter(None, [cell.base, cell.variant, *others])),
            value_text(cell.varied[key]),
        )
        lines.setdefault(name, {})[at] = entrant.summary["metrics"][metric]
        for own, label in (
            (metric, "split by sample"),
            ("best_split_accuracy", "best split's accuracy"),
        ):
            if bounds := entrant.summary.get("optimistic", {}).get(own):
                optimistic.setdefault(f"{name}, {label} (optimistic)", {})[at] = bounds
    return lines | optimistic if len(lines) <= MOST_LINES_WITH_OPTIMISTIC else lines


def _numeric_axis(key: str, values: list[float]) -> Axis:
    if min(values) > 0 and max(values) / min(values) > WIDEST_LINEAR_RATIO:
        return Axis.of_ratios(key, values)
    return Axis.over(key, values, 1 if all(type(value) is int for value in values) else 1e-12)


def _named_axis(key: str, texts: list[str]) -> Axis:
    return Axis(key, -0.5, len(texts) - 0.5, dict(enumerate(texts)))
