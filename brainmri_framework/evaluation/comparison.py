"""Ranks a study's cells and says which differences are real."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

from brainmri_framework.data.dataset import Dataset
from brainmri_framework.evaluation import statistics
from brainmri_framework.evaluation.evaluate import Evaluation
from brainmri_framework.evaluation.scoring import METRICS, Scores
from brainmri_framework.recipe.study import Cell, Study, value_text

COMPARISON_COLUMNS = [
    *("dataset", "metric", "first", "second", "against", "difference", "low", "high"),
    *("p_patients", "p_splits", "p", "p_holm", "significant"),
]


@dataclass(frozen=True, eq=False)
class Entrant:
    """One row of the leaderboard: a cell, or external predictions. A failed one has no scores."""

    name: str
    dataset: str
    role: Literal["method", "baseline", "external"]
    splits_digest: str = ""
    """Only entrants that share it were tested on the same samples and splits."""
    scores: Scores | None = None
    cell: Cell | None = None
    evaluation: Evaluation | None = None
    summary: dict[str, Any] = field(default_factory=dict)
    """The content of its `metrics.json`."""
    folder: str = ""
    error: str = ""

    def value(self, metric: str) -> float | None:
        return self.summary.get("metrics", {}).get(metric, {}).get("value")


@dataclass(frozen=True, eq=False)
class Comparison:
    """All that a study found."""

    study: Study
    datasets: dict[str, Dataset]
    entrants: list[Entrant]
    """By dataset, the best first."""
    metrics: list[str]
    """What is compared: the study's metric, then Dice, where any method has them."""
    differences: pd.DataFrame
    """Pairs on the same splits, the better one `first`. See `COMPARISON_COLUMNS`."""
    friedman: dict[str, Any] | None

    @classmethod
    def of(cls, study: Study, datasets: dict[str, Dataset], entrants: list[Entrant]) -> Comparison:
        methods = [entrant for entrant in entrants if entrant.role != "baseline"]
        wanted: dict[str, None] = dict.fromkeys([study.keys.metric, "dice"])
        metrics = [m for m in wanted if any(entrant.value(m) is not None for entrant in methods)]
        metrics = metrics or [study.keys.metric]

        def rank(entrant: Entrant) -> tuple[float, ...]:
            values = [entrant.value(metric) for metric in metrics]
            return (
                list(study.shared).index(entrant.dataset),
                *(2 if v is None else -v for v in values),
            )

        ranked = sorted(entrants, key=rank)
        rows = [
            row for metric in metrics for row in _differences(ranked, metric, study.keys.reference)
        ]
        table = pd.DataFrame(
            [(e.dataset, e.name, e.value(metrics[0])) for e in methods],
            columns=["on", "of", "value"],
        )
        across = statistics.friedman(table.pivot(index="on", columns="of", values="value"))
        differences = pd.DataFrame(rows, columns=COMPARISON_COLUMNS)
        return cls(study, datasets, ranked, metrics, differences, across)

    def leaderboard(self) -> pd.DataFrame:
        """The rows of `leaderboard.csv`."""
        rows = []
        for entrant in self.entrants:
            row: dict[str, Any] = {"recipe": entrant.name, "dataset": entrant.dataset}
            row |= {"role": entrant.role, "status": "failed" if entrant.error else "ok"}
            for prefix, block in (
                ("", "metrics"),
                ("patient_", "patient_level"),
                ("optimistic_", "optimistic"),
            ):
                for name, bounds in entrant.summary.get(block, {}).items():
                    if not prefix or name in (self.metrics[0], "accuracy", "best_split_accuracy"):
                        row[prefix + name] = bounds["value"]
                        row |= {f"{prefix}{name}_{end}": bounds[end] for end in ("low", "high")}
            if cell := entrant.cell:
                row |= {"base_recipe": cell.base or entrant.name, "variant": cell.variant}
                row |= {key: value_text(value) for key, value in cell.varied.items()}
            if entrant.evaluation:
                row["seconds"] = round(sum(entrant.evaluation.seconds.values()), 2)
            rows.append(row | {"folder": entrant.folder, "error": entrant.error})
        table = pd.DataFrame(rows)
        scores = [f"{m}{end}" for m in (*self.metrics, *METRICS) for end in ("", "_low", "_high")]
        last = ["seconds", "folder", "error"]
        order = [*table.columns[:4], *scores, *table.columns.difference(last, sort=False), *last]
        return table[[name for name in dict.fromkeys(order) if name in table]]


def _differences(
    ranked: list[Entrant], metric: str, reference: str | None
) -> Iterator[dict[str, Any]]:
    """Holm's correction treats method against method, and against baseline, as two families."""
    scored = [entrant for entrant in ranked if entrant.value(metric) is not None]
    scored.sort(key=lambda entrant: -(entrant.value(metric) or 0))
    families: dict[tuple[str, str, str], list[dict[str, Any]]] = {}
    for first, second in itertools.combinations(scored, 2):
        baselines = [first.role, second.role].count("baseline")
        if (first.dataset, first.splits_digest) != (second.dataset, second.splits_digest):
            continue
        if baselines == 2 or (not baselines and reference not in (None, first.name, second.name)):
            continue
        assert first.scores and second.scores
        against = "baseline" if baselines else "method"
        row = {
            "dataset": first.dataset,
            "metric": metric,
            "first": first.name,
            "second": second.name,
        }
        row |= {
            "against": against,
            **statistics.paired_difference(first.scores, second.scores, metric),
        }
        families.setdefault((first.dataset, first.splits_digest, against), []).append(row)
    for rows in families.values():
        for row, p in zip(rows, statistics.holm([row["p"] for row in rows]), strict=True):
            yield row | {"p_holm": float(p), "significant": bool(p < statistics.SIGNIFICANCE)}
