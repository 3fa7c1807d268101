"""A study's leaderboard, its paired differences and its ranks across datasets."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from urllib.parse import quote

import pandas as pd

from brainmri_framework.evaluation.comparison import Comparison, Entrant
from brainmri_framework.evaluation.verdict import spoken
from brainmri_framework.report.charts import critical_difference_chart
from brainmri_framework.report.document import Figure
from brainmri_framework.report.svg import Axis
from brainmri_framework.report.tables import Bars, PValue, Table
from brainmri_framework.report.text import Bounds, heading

MOST_COLUMNS = 4
MOST_RANKED = 30


def leaderboard(
    comparison: Comparison, entrants: Sequence[Entrant], prefix: str
) -> Iterator[Table]:
    ranked, metric = [e for e in entrants if not e.error], comparison.metrics[0]
    wanted = {heading(name): ("metrics", name) for name in comparison.metrics}
    wanted["One vote a patient"] = ("patient_level", metric)
    wanted["Optimistic: split by sample"] = ("optimistic", metric)
    wanted |= {heading(name): ("metrics", name) for name in ("auc", "accuracy", "iou")}
    found = {
        title: [entrant.summary.get(block, {}).get(name) for entrant in ranked]
        for title, (block, name) in wanted.items()
    }
    columns = dict([(title, cells) for title, cells in found.items() if any(cells)][:MOST_COLUMNS])
    if not ranked:
        return
    caption = "With 95% intervals."
    baselines = [number for number, entrant in enumerate(ranked) if entrant.role == "baseline"]
    if baselines:
        caption += " The baselines, in grey, ignore the tumour."
    scored = [bounds for bounds in found[heading(metric)] if bounds]
    yield Table(
        f"{prefix}leaderboard",
        f"Methods ranked by {spoken(metric)}",
        caption + " A name leads to that method's own report.",
        ["Method", *columns],
        list(zip(map(_name, ranked), *columns.values(), strict=True)),
        Bars(1, _axis_for(heading(metric), scored)) if scored else None,
        greyed=baselines,
        links={n: f"{quote(e.folder)}/report.html" for n, e in enumerate(ranked) if e.folder},
    )


def _name(entrant: Entrant) -> str:
    return entrant.name + " (external)" * (entrant.role == "external")


def _axis_for(title: str, scores: Sequence[Bounds], *more: float) -> Axis:
    ends = [end for bounds in scores for end in bounds.values() if end is not None]
    return Axis.over(title, [*ends, *more])


def differences(
    comparison: Comparison, entrants: Sequence[Entrant], prefix: str
) -> Iterator[Table]:
    """The reference, or else the best method, against each of the others."""
    for metric in comparison.metrics:
        methods = [e for e in entrants if e.role != "baseline" and e.value(metric) is not None]
        if not methods:
            continue
        best = max(methods, key=lambda entrant: entrant.value(metric) or 0)
        lead, pairs = comparison.study.keys.reference or best.name, comparison.differences
        pairs = pairs[(pairs["dataset"] == best.dataset) & (pairs["metric"] == metric)]
        pairs = pairs.sort_values("against", ascending=False, kind="stable")
        rows, baselines = list[tuple[str, Bounds, float, str]](), list[int]()
        for pair in pairs[(pairs["first"] == lead) | (pairs["second"] == lead)].itertuples():
            sign, other = (1, pair.second) if pair.first == lead else (-1, pair.first)
            ends = (
                [None, None] if pd.isna(pair.low) else sorted([sign * pair.low, sign * pair.high])
            )
            bounds = {"value": sign * pair.difference, "low": ends[0], "high": ends[1]}
            verdict = ("Better" if sign > 0 else "Worse") if pair.significant else "Could be chance"
            baselines += [len(rows)] * (pair.against == "baseline")
            rows.append((other, bounds, PValue(pair.p_holm), verdict))
        if rows:
            axis = _axis_for(f"Difference in {spoken(metric)}", [row[1] for row in rows], 0)
            yield Table(
                f"{prefix}differences-{metric}",
                f"The lead of {lead} in {spoken(metric)}",
                "Paired differences with 95% intervals. The verdict rests on p, which also allows "
                "for the draw of training patients and for the number of comparisons.",
                ["Against", "Difference", "p (Holm)", "Verdict"],
                rows,
                Bars(1, axis, guide=0),
                greyed=baselines,
                folded=len(rows) > 12,
            )


def failures(entrants: Sequence[Entrant], prefix: str) -> Iterator[Table]:
    if rows := [(entrant.name, entrant.error) for entrant in entrants if entrant.error]:
        caption = "They are not ranked."
        yield Table(f"{prefix}failed", "Methods that failed", caption, ["Method", "Cause"], rows)


def across_datasets(comparison: Comparison) -> Iterator[Figure | Table]:
    """Each method on each dataset, with the critical-difference diagram where there is one."""
    if len(comparison.datasets) < 2:
        return
    metric, friedman = comparison.metrics[0], comparison.friedman or {}
    if (ranks := friedman.get("ranks", {})) and len(ranks) <= MOST_RANKED:
        chart = critical_difference_chart(ranks, friedman["critical_difference"])
        caption = (
            f"By {spoken(metric)}; 1 is the best. A thick bar joins methods that are not shown to "
            "differ (Nemenyi's test, 5%)."
        )
        yield Figure("critical-difference", "Mean ranks", caption, chart)
    methods = [entrant for entrant in comparison.entrants if entrant.role != "baseline"]
    scores = {(e.name, e.dataset): e.summary.get("metrics", {}).get(metric) for e in methods}
    rows = [
        [
            name,
            *[ranks.get(name)] * bool(ranks),
            *(scores.get((name, d)) for d in comparison.datasets),
        ]
        for name in dict.fromkeys([*ranks, *(entrant.name for entrant in methods)])
    ]
    header = ["Method", *["Mean rank"] * bool(ranks), *comparison.datasets]
    yield Table(
        "datasets", f"{heading(metric)} on each dataset", "With 95% intervals.", header, rows
    )
