"""The report of a study."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from brainmri_framework.data.findings import count
from brainmri_framework.evaluation.comparison import Comparison, Entrant
from brainmri_framework.evaluation.summary import dataset_summary
from brainmri_framework.recipe.study import value_text
from brainmri_framework.report import galleries, methods, performance, ranking
from brainmri_framework.report.charts import MOST_SERIES
from brainmri_framework.report.data_section import audit_findings
from brainmri_framework.report.document import Block, Prose, Section, write_report
from brainmri_framework.report.performance import Subject
from brainmri_framework.report.sweeps import sweep_figures
from brainmri_framework.report.tables import Table
from brainmri_framework.report.text import listed
from brainmri_framework.runtime.cache import Cache

# Beyond this, curves and pictures are left to the cells' own reports.
MOST_DETAILED_DATASETS = 6


def write_study_report(
    comparison: Comparison, summary: Mapping[str, Any], folder: Path, cache: Cache
) -> None:
    """Write `report.html`, `tables/` and `figures/` into a study's folder."""
    study, several = comparison.study, len(comparison.datasets) > 1
    sections = [Section("Across datasets", ranking.across_datasets(comparison))]
    for number, name in enumerate(comparison.datasets, 1):
        prefix = f"{number}-{re.sub(r'[^A-Za-z0-9]+', '-', name)[:40]}-" if several else ""
        for section in _dataset_sections(comparison, name, prefix, cache):
            section.within = name if several else ""
            sections.append(section)
    sections.append(Section("Timings", _timings(comparison.entrants, several)))
    sections.append(Section("Methods", [_methods(comparison)]))
    first = next(iter(comparison.datasets))
    where = count(len(comparison.datasets), "dataset") if several else first
    compared = {entrant.name for entrant in comparison.entrants if entrant.role != "baseline"}
    read = methods.what_was_read(dataset_summary(comparison.datasets[first]))
    verdict, unnamed = summary["verdict"], study.name in ("study", "recipe")
    write_report(
        folder,
        sections,
        kind="study",
        title=f"{count(len(compared), 'method') if unnamed else study.name} on {where}",
        subtitle=[study.keys.description, "" if several else f"{read}."],
        answers={name * several: verdict[name] for name in sorted(verdict, key=bool)},
        notes=summary["notes"],
    )


def _dataset_sections(
    comparison: Comparison, name: str, prefix: str, cache: Cache
) -> Iterator[Section]:
    entrants = [entrant for entrant in comparison.entrants if entrant.dataset == name]
    yield Section(
        "Leaderboard",
        ranking.leaderboard(comparison, entrants, prefix),
        ranking.differences(comparison, entrants, prefix),
        ranking.failures(entrants, prefix),
    )
    vary = comparison.study.keys.vary
    yield Section("Sweeps", sweep_figures(entrants, vary, comparison.metrics[0], prefix))
    if len(comparison.datasets) <= MOST_DETAILED_DATASETS:
        subjects = _subjects(entrants)
        ran = [e.evaluation for e in entrants if e.evaluation and e.role == "method"]
        classifying = [evaluation for evaluation in ran if evaluation.scores.answers]
        outlining = [evaluation for evaluation in ran if evaluation.predictions[0].outlines]
        outlining.sort(key=lambda one: -one.scores.estimates.get("dice", [0])[0])
        yield Section("Curves", performance.curve_figures(subjects, prefix))
        yield Section(
            "Mistakes",
            *(
                performance.confusion_figure(one.scores, f"{prefix}confusion-{number}", one.name)
                for number, one in enumerate(subjects, 1)
                if one.style is not None
            ),
            *(galleries.mistakes_gallery(best, cache, prefix) for best in classifying[:1]),
        )
        yield Section("Outlines", *(galleries.outlines_gallery(e, cache) for e in outlining[:2]))
        yield Section("Patients", _patients(subjects, prefix))
        yield Section("Pipeline", *(galleries.steps_gallery(best, cache) for best in ran[:3]))
    yield Section("Data", audit_findings(comparison.datasets[name], cache))


def _subjects(entrants: Sequence[Entrant]) -> list[Subject]:
    """The best methods, as many as there are colours, and the best baseline."""
    scored = [(e.name, e.scores, e.role == "baseline") for e in entrants if e.scores]
    best = [(name, scores) for name, scores, baseline in scored if not baseline][:MOST_SERIES]
    subjects = [Subject(name, scores, style) for style, (name, scores) in enumerate(best)]
    return subjects + [Subject(name, own, None) for name, own, baseline in scored if baseline][:1]


def _patients(subjects: Sequence[Subject], prefix: str) -> Iterator[Block]:
    tables = {subject: performance.patient_scores(subject.scores) for subject in subjects}
    yield from performance.patient_figures(tables, prefix)
    for column, title in performance.PATIENT_SCORES.items():
        if own := {s.name: table[column] for s, table in tables.items() if column in table}:
            table = pd.DataFrame(own).sort_values(next(iter(own)))
            yield Table(
                f"{prefix}patients-{column}",
                f"{title} for each patient",
                f"The worst for {next(iter(own))} first.",
                ["Patient", *own],
                list(table.itertuples(name=None)),
                folded=True,
            )


def _timings(entrants: Sequence[Entrant], several: bool) -> Iterator[Table]:
    timed = [(entrant, entrant.evaluation.seconds) for entrant in entrants if entrant.evaluation]
    stages = list(dict.fromkeys(stage for _, seconds in timed for stage in seconds))
    rows = [[e.name, *[e.dataset] * several, *map(seconds.get, stages)] for e, seconds in timed]
    header = ["Method", *["Dataset"] * several, *(stage.capitalize() for stage in stages)]
    caption = "Seconds by the clock. A step that is shared or cached costs only its first user."
    if rows:
        yield Table("timings", "Time for each stage", caption, header, rows, folded=len(rows) > 12)


def _methods(comparison: Comparison) -> Prose:
    citations, paragraphs = methods.Citations(), []
    ran = [e for e in comparison.entrants if e.evaluation and e.cell and e.role == "method"]
    for dataset in comparison.datasets:
        if first := next((entrant for entrant in ran if entrant.dataset == dataset), None):
            assert first.evaluation
            protocol = methods.on_protocol(first.evaluation, first.summary, citations)
            if len({e.splits_digest for e in ran if e.dataset == dataset}) > 1:
                protocol = f"The splits varied; these are those of {first.name}. {protocol}"
            paragraphs.append(f"{methods.on_data(first.summary)} {protocol}")
    described: dict[tuple[str, str], None] = {}
    for entrant in ran:
        cell, evaluation = entrant.cell, entrant.evaluation
        assert cell and evaluation
        # Cells that differ only in their values are told once, and without values.
        is_table, brief = evaluation.dataset.table is not None, bool(cell.varied)
        name = f"{cell.base} ({cell.variant})" if cell.variant else cell.base
        described[name, methods.on_recipe(cell.recipe, is_table, citations, brief)] = None
    paragraphs += [f"{name}: {text}" for name, text in described]
    paragraphs.append(" ".join(_on_comparison(comparison, citations)))
    return Prose(paragraphs, references=citations.sources)


def _on_comparison(comparison: Comparison, citations: methods.Citations) -> Iterator[str]:
    for key, values in comparison.study.keys.vary.items():
        yield f"{key} took the values {listed([value_text(value) for value in values])}."
    if names := list(dict.fromkeys(e.name for e in comparison.entrants if e.role == "baseline")):
        yield f"Baselines that ignore the tumour ran too: {listed(names)}."
    if len(comparison.differences):
        yield (
            "Only methods that were tested on the same splits were compared. A difference had to "
            "pass both a paired bootstrap over patients and, with several splits, the corrected "
            f"resampled t-test{citations.cite(methods.CORRECTED_T_TEST)}, at the 5% level after "
            f"Holm's correction{citations.cite(methods.HOLM)}."
        )
    if comparison.friedman:
        yield (
            "Ranks across datasets were compared by Friedman's test, with Nemenyi's critical "
            f"difference{citations.cite(methods.RANKS)}."
        )
    yield methods.on_software(comparison.study.keys.seed)
