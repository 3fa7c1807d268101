"""The report of one run."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from brainmri_framework.data.findings import count
from brainmri_framework.evaluation.evaluate import Evaluation
from brainmri_framework.evaluation.scoring import Scores
from brainmri_framework.evaluation.verdict import spoken
from brainmri_framework.recipe.study import value_text
from brainmri_framework.report import galleries, methods, performance
from brainmri_framework.report.data_section import audit_findings
from brainmri_framework.report.document import Block, Prose, Section, write_report
from brainmri_framework.report.svg import Axis
from brainmri_framework.report.tables import Bars, Table
from brainmri_framework.report.text import Bounds, decimal, heading, p_value, span
from brainmri_framework.runtime.cache import Cache

Summary = Mapping[str, Any]
_AUDIT_HINT = "The commands audit and compare also measure what shortcuts score on this data."


def write_run_report(evaluation: Evaluation, summary: Summary, folder: Path, cache: Cache) -> None:
    """Write `report.html`, `tables/` and `figures/` into a run's folder."""
    scores, recipe, dataset = evaluation.scores, evaluation.recipe, evaluation.dataset
    sections = [
        Section("Scores", _score_tables(summary)),
        Section(
            "Classification",
            performance.confusion_figure(scores, "confusion"),
            performance.curve_figures(performance.by_class(scores)),
            _class_tables(summary),
            galleries.mistakes_gallery(evaluation, cache),
        ),
        Section("Outlines", galleries.outlines_gallery(evaluation, cache)),
        Section("Patients" if summary["patients"] else "Scans", _patients(scores, summary)),
        Section(
            "Pipeline",
            galleries.steps_gallery(evaluation, cache),
            [methods.steps_table(recipe, dataset.table is not None)],
            _tuning(summary),
        ),
        Section("Data", audit_findings(dataset, cache), [Prose([_AUDIT_HINT])]),
        Section("Timings", _timings(evaluation.seconds)),
        Section("Methods", [_methods(evaluation, summary)]),
    ]
    write_report(
        folder,
        sections,
        kind="evaluation of a saved model" if "left_out" in summary else "run",
        title=f"{summary['recipe']} on {summary['dataset']}",
        subtitle=[recipe.protocol.description, f"{methods.what_was_read(summary)}."],
        answers={"": list(_answer(summary))},
        notes=summary["notes"],
    )


def _answer(summary: Summary) -> Iterator[str]:
    metrics, name = summary["metrics"], summary["recipe"]
    if balanced := metrics.get("balanced_accuracy"):
        chance = 1 / np.count_nonzero(np.sum(summary["confusion"]["counts"], axis=1))
        unseen = "patients" if summary["patients"] else f"{summary['unit']}s"
        yield (
            f"On {unseen} that it was not trained on, {name} has a balanced accuracy of "
            f"{_stated(balanced)}."
        )
        is_above = balanced["low"] is not None and balanced["low"] > chance
        if chance < 1:
            yield f"That is {'' if is_above else 'not shown to be '}above guessing ({chance:.3f})."
        if len(summary["confusion"]["classes"]) == 2 and summary["positive"] and chance < 1:
            yield (
                f"It recognises {metrics['sensitivity']['value']:.0%} of the {summary['unit']}s "
                f"labelled {summary['positive']}, and {metrics['specificity']['value']:.0%} of "
                "the others."
            )
    if dice := metrics.get("dice"):
        whose = "Its outlines" if balanced else f"The outlines of {name}"
        yield f"{whose} match the true masks with a mean Dice of {_stated(dice)}."
    if not (balanced or dice):
        yield f"{name} outlined {count(summary['samples'], summary['unit'])}."
        yield "There is no true tumour to score the outlines against."
    if optimistic := summary.get("optimistic"):
        value = optimistic["balanced_accuracy"]["value"]
        yield (
            f"Split by sample, which lets {'a patient' if summary['patients'] else 'copies'} be on "
            f"both sides, the balanced accuracy is {value:.3f}; that figure is optimistic."
        )
    if test := summary.get("permutation_test"):
        p = p_value(test["p"])
        yield (
            f"With permuted labels the {spoken(test['metric'])} is {test['chance']:.3f} "
            f"(p {'= ' * p[0].isdigit()}{p}, {count(test['rounds'], 'round')})."
        )
    if summary["excluded"]:
        yield f"{count(summary['excluded'], 'faulty input')} had to be left out."


def _stated(bounds: Bounds) -> str:
    return decimal(bounds["value"]) + f" (95% interval {span(bounds)})" * bool(span(bounds))


def _score_tables(summary: Summary) -> Iterator[Table]:
    titles = {"metrics": "Score", "patient_level": "One vote a patient"}
    titles["optimistic"] = "Optimistic: split by sample"
    blocks = {title: summary[key] for key, title in titles.items() if summary.get(key)}
    if not blocks:
        return
    names = list(dict.fromkeys(name for block in blocks.values() for name in block))
    rows = [[_labelled(n, summary), *(block.get(n) for block in blocks.values())] for n in names]
    # A bar to the right means better, from 0 to 1.
    without = [
        number
        for number, name in enumerate(names)
        if name in ("mcc", "rmse", "hausdorff95", "false_alarm_rate")
    ]
    bars = Bars(1, Axis.unit("Score"), without=without) if len(without) < len(names) else None
    caption = "With 95% intervals."
    if "confusion" in summary:
        is_binary = len(summary["confusion"]["classes"]) == 2 and summary["positive"]
        about = f"are for {summary['positive']}" if is_binary else "are means over the classes"
        caption += f" Sensitivity, specificity, F1 and AUC {about}."
    yield Table("scores", "Scores on the test samples", caption, ["Metric", *blocks], rows, bars)
    if held_out := summary.get("held_out"):
        names = [n for n in ("balanced_accuracy", "auc", "dice") if n in summary["metrics"]]
        rows = [[name, *(own.get(n) for n in names)] for name, own in held_out.items()]
        bars = Bars(1, Axis.unit(heading(names[0]))) if names else None
        header = ["Held out", *map(heading, names)]
        caption = "Each was tested by models that never saw it."
        yield Table("held-out", "Scores by what was held out", caption, header, rows, bars)


def _labelled(metric: str, summary: Summary) -> str:
    return heading(metric) + f" ({summary.get('distance_unit')})" * (metric == "hausdorff95")


def _class_tables(summary: Summary) -> Iterator[Table]:
    if "confusion" not in summary:
        return
    classes, counts = summary["confusion"]["classes"], summary["confusion"]["counts"]
    if len(classes) > 2 or not summary["positive"]:
        names = [n for n in ("sensitivity", "specificity", "f1", "auc") if n in summary["metrics"]]
        rows = [
            [name, summary["classes"].get(name, 0), *(own.get(n) for n in names)]
            for name, own in summary["per_class"].items()
        ]
        header = ["Class", "Samples", *map(heading, names)]
        yield Table("classes", "Scores for each class", "Against all the others.", header, rows)
    rows = [[name, *row] for name, row in zip(classes, counts, strict=True)]
    caption = "True classes down, predicted ones across."
    yield Table(
        "confusion", "Confusion counts", caption, ["True class", *classes], rows, folded=True
    )


def _patients(scores: Scores, summary: Summary) -> Iterator[Block]:
    table = performance.patient_scores(scores)
    if table.empty:
        return
    yield from performance.patient_figures({performance.Subject("", scores): table})
    table = table.sort_values([name for name in performance.PATIENT_SCORES if name in table])
    who = "Patient" if summary["patients"] else "Scan"
    header = [who, *(performance.PATIENT_SCORES.get(n) or _labelled(n, summary) for n in table)]
    rows = list(table.itertuples(name=None))
    title = f"Scores for each {who.lower()}"
    yield Table("patients", title, "The worst first.", header, rows, folded=len(rows) > 12)


def _tuning(summary: Summary) -> Iterator[Table]:
    if tuning := summary.get("tuning"):
        choices = {f"Split {number}": choice for number, choice in enumerate(tuning["splits"])}
        choices |= {"Saved model": tuning["final"]} if tuning["final"] else {}
        rows = [
            [name, *(f"{v:.4g}" if isinstance(v, float) else value_text(v) for v in c.values())]
            for name, c in choices.items()
        ]
        header = ["Fit", *tuning["splits"][0]]
        caption = "Each was chosen inside its own training side."
        yield Table("tuning", "Tuned values", caption, header, rows, folded=len(rows) > 12)


def _timings(seconds: Mapping[str, float]) -> Iterator[Table]:
    if seconds:
        rows = [(stage.capitalize(), float(taken)) for stage, taken in seconds.items()]
        caption = "By the clock. What came from the cache took next to no time."
        yield Table("timings", "Time for each stage", caption, ["Stage", "Seconds"], rows)


def _methods(evaluation: Evaluation, summary: Summary) -> Prose:
    citations, recipe = methods.Citations(), evaluation.recipe
    sentences = [
        methods.on_data(summary),
        methods.on_recipe(recipe, evaluation.dataset.table is not None, citations),
        methods.on_protocol(evaluation, summary, citations),
        methods.on_software(recipe.protocol.seed),
    ]
    return Prose([" ".join(sentences)], references=citations.sources)
