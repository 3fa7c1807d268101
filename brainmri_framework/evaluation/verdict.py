"""A study's answer in plain words."""

from __future__ import annotations

from collections.abc import Iterator

from brainmri_framework.errors import some
from brainmri_framework.evaluation.comparison import Comparison, Entrant
from brainmri_framework.evaluation.statistics import SIGNIFICANCE

_SPOKEN = {"auc": "AUC", "mcc": "MCC", "f1": "F1", "rmse": "RMSE", "dice": "Dice", "iou": "IoU"}
_SPOKEN |= {"hausdorff95": "95% Hausdorff distance"}


def spoken(metric: str) -> str:
    """A metric's name within a sentence."""
    return _SPOKEN.get(metric, metric.replace("_", " "))


def verdict(comparison: Comparison) -> dict[str, list[str]]:
    """The sentences for each dataset, and under '' those on all of them."""
    said = {}
    for dataset in comparison.study.shared:
        entrants = [entrant for entrant in comparison.entrants if entrant.dataset == dataset]
        sentences = [s for metric in comparison.metrics for s in _on(comparison, entrants, metric)]
        if failed := [entrant.name for entrant in entrants if entrant.error]:
            sentences.append(f"These failed and are not ranked: {some(failed, 5)}.")
        said[dataset] = sentences
    if across := comparison.friedman:
        shown = "differ" if across["p"] < SIGNIFICANCE else "are not shown to differ"
        said[""] = [
            f"Across {across['datasets']} datasets {next(iter(across['ranks']))} has the best mean "
            f"rank. The methods' ranks {shown} (Friedman p = {across['p']:.2g})."
        ]
    return said


def _on(comparison: Comparison, entrants: list[Entrant], metric: str) -> Iterator[str]:
    scored = [entrant for entrant in entrants if entrant.value(metric) is not None]
    scored.sort(key=lambda entrant: -(entrant.value(metric) or 0))
    methods = [entrant for entrant in scored if entrant.role != "baseline"]
    if not methods:
        return
    best = methods[0]
    bounds = best.summary["metrics"][metric]
    span = (
        "" if bounds["low"] is None else " (95% interval {low:.3f} to {high:.3f})".format(**bounds)
    )
    has = f"the highest {spoken(metric)}:" if len(methods) > 1 else f"a mean {spoken(metric)} of"
    yield f"{best.name} has {has} {bounds['value']:.3f}{span}."
    pairs = comparison.differences
    pairs = pairs[(pairs["dataset"] == best.dataset) & (pairs["metric"] == metric)]
    leads = pairs[(pairs["first"] == best.name) & (pairs["against"] == "method")]
    if beaten := leads["second"][leads["significant"]].tolist():
        yield f"Its lead over {some(beaten, 5)} is real: more than chance would give."
    if close := leads["second"][~leads["significant"]].tolist():
        yield f"Its lead over {some(close, 5)} could be chance."
    baselines = [
        e for e in scored if e.role == "baseline" and e.splits_digest == best.splits_digest
    ]
    if not baselines:
        return
    won = set(pairs["second"][(pairs["first"] == best.name) & pairs["significant"]])
    unbeaten = [baseline for baseline in baselines if baseline.name not in won]
    if not unbeaten:
        yield "It beats every baseline that ignores the tumour."
        return
    value = unbeaten[0].value(metric) or 0
    how = "does no better than" if value >= bounds["value"] else "is not shown to beat"
    yield (
        f"It {how} {unbeaten[0].name} ({value:.3f}), which ignores the tumour, so this score is "
        "no proof that it has learned anything about tumours."
    )
