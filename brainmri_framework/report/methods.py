"""The methods paragraph, with citations from the components that ran."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from brainmri_framework.components import doc_sections
from brainmri_framework.contracts import ColumnExtractor
from brainmri_framework.data.findings import count
from brainmri_framework.evaluation.bootstrap import RESAMPLES
from brainmri_framework.evaluation.evaluate import Evaluation
from brainmri_framework.evaluation.verdict import spoken
from brainmri_framework.recipe.recipe import Recipe
from brainmri_framework.recipe.steps import Step
from brainmri_framework.recipe.study import value_text
from brainmri_framework.report.tables import Table
from brainmri_framework.report.text import listed
from brainmri_framework.runtime.versions import DISTRIBUTION

BOOTSTRAP = (
    "Hesterberg (2015). What teachers should know about the bootstrap. "
    "The American Statistician 69(4)."
)
CORRECTED_T_TEST = (
    "Nadeau and Bengio (2003). Inference for the generalization error. Machine Learning 52."
)
HOLM = (
    "Holm (1979). A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics 6(2)."
)
RANKS = "Demšar (2006). Statistical comparisons of classifiers over multiple data sets. JMLR 7."


class Citations:
    """Numbers sources in the order of their first mention."""

    def __init__(self) -> None:
        self.sources: list[str] = []

    def cite(self, *sources: str) -> str:
        self.sources = list(dict.fromkeys([*self.sources, *sources]))
        numbers = sorted({self.sources.index(source) + 1 for source in sources})
        return f" [{', '.join(map(str, numbers))}]" if numbers else ""

    def mention(self, step: Step, settings: str = "") -> str:
        sources = [line for entry in step.entries() for line in _references(entry.load())]
        return step.id + f" ({settings})" * bool(settings) + self.cite(*sources)


def _references(component: type) -> Iterator[str]:
    """Its own, and those of the classes in its package that it extends."""
    package = component.__module__.partition(".")[0]
    for owner in component.__mro__:
        if owner.__module__.partition(".")[0] == package:
            section = doc_sections(owner).get("References", "").replace("\n ", " ")
            yield from (" ".join(line.split()) for line in section.splitlines() if line.strip())


def what_was_read(summary: Mapping[str, Any]) -> str:
    """`1,047 slices of 35 patients`."""
    samples, patients = count(summary["samples"], summary["unit"]), summary["patients"]
    return (
        f"{samples} of {count(patients, 'patient')}" if patients else f"{samples}, patients unknown"
    )


def on_data(summary: Mapping[str, Any]) -> str:
    classes = [f"{name} ({number:,})" for name, number in summary["classes"].items()]
    said = f"The dataset {summary['dataset']} has {what_was_read(summary)}"
    said += f", in the classes {listed(classes)}." if classes else "."
    if channels := [name for name in summary["channels"] if name != "grey"]:
        said += f" The {'channels were' if channels[1:] else 'channel was'} {listed(channels)}."
    return said


def on_recipe(recipe: Recipe, is_table: bool, citations: Citations, brief: bool = False) -> str:
    """What the steps do, in order. `brief` leaves their settings out."""
    steps = steps_that_ran(recipe, is_table)

    def named(section: str, part: slice = slice(None)) -> str:
        return listed(
            [
                citations.mention(step, "" if brief else _settings(recipe, section, step))
                for step in steps[section][part]
            ]
        )

    sentences = {
        "Each scan went through {}.": named("image"),
        "Features came from {}.": named("features"),
        "The features were prepared by {}.": named("model", slice(-1)),
        "The classifier was {}.": named("model", slice(-1, None)),
        "The tumour was outlined by {}.": named("outline"),
    }
    said = [sentence.format(names) for sentence, names in sentences.items() if names]
    if recipe.tuned:
        said.append(
            f"The values of {listed([str(one.key) for one in recipe.tuned])} were chosen among "
            f"{len(recipe.candidates)} candidates by {spoken(recipe.tuning.metric)}, with "
            f"{recipe.tuning.folds} grouped folds inside each training side."
        )
    return " ".join(said)


def on_protocol(evaluation: Evaluation, summary: Mapping[str, Any], citations: Citations) -> str:
    resampler = evaluation.recipe.resampler
    group = (
        "a patient's samples and all copies" if summary["patients"] else "all copies of a sample"
    )
    if "left_out" in summary:
        said = "The model was trained on other data, and its training samples were not scored."
    elif not len(evaluation.splits[0].train):
        said = "No step learns, so every sample was tested."
    else:
        source = (
            f"the file {resampler.name}"
            if isinstance(resampler, Path)
            else citations.mention(resampler, _settings(evaluation.recipe, "resampler", resampler))
        )
        said = (
            f"Evaluation used {count(summary['splits'], 'split')} from {source}. Each kept {group} "
            "on one side, and all that learns was fitted on the training side alone."
        )
    if "auc" in summary["metrics"] and summary["splits"] > 1:
        said += " AUC was taken within splits and averaged."
    if summary["repeats"] > 1:
        said += f" Scores are means over {summary['repeats']} repeats."
    if summary["metrics"]:
        said += (
            f" Intervals are 95% expanded percentile intervals{citations.cite(BOOTSTRAP)} from "
            f"{RESAMPLES:,} bootstrap resamples that keep {group} together."
        )
    return said


def on_software(seed: int) -> str:
    return f"The analysis used brainmri {metadata.version(DISTRIBUTION)} with the seed {seed}."


def steps_that_ran(recipe: Recipe, is_table: bool) -> dict[str, tuple[Step, ...]]:
    """On a table, only the model and extractors of columns apply."""
    if not is_table:
        return recipe.steps
    columns = [s for s in recipe.steps["features"] if issubclass(s.entry.load(), ColumnExtractor)]
    return recipe.steps | {"image": (), "features": tuple(columns), "outline": ()}


def steps_table(recipe: Recipe, is_table: bool) -> Table:
    rows = [
        (section, step.id, _first_paragraph(step), _settings(recipe, section, step))
        for section, steps in steps_that_ran(recipe, is_table).items()
        for step in steps
    ]
    header = ["Part", "Step", "What it does", "Settings"]
    return Table("steps", "The recipe", "Its steps in order, with their defaults.", header, rows)


def _first_paragraph(step: Step) -> str:
    paragraph = doc_sections(step.entry.load())[""].partition("\n\n")[0]
    return " ".join(paragraph.replace("`", "").split())


def _settings(recipe: Recipe, section: str, step: Step) -> str:
    start = f"{section}.{step.id}."
    tuned = {one.key.removeprefix(start).partition(".")[0] for one in recipe.tuned}
    return ", ".join(
        f"{name} tuned" if name in tuned else f"{name}\u00a0=\u00a0{value_text(value)}"
        for name, value in step.parameters.items()
        if value is not None
    )
