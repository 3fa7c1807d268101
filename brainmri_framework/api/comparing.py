"""Runs a study: every cell on the same splits."""

from __future__ import annotations

import contextlib
import re
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from brainmri_framework.api.running import fill_run_folder
from brainmri_framework.api.session import Data, Machine, OnRead, open_data, with_data
from brainmri_framework.contracts import Split
from brainmri_framework.data.dataset import Dataset
from brainmri_framework.errors import BrainMRIError
from brainmri_framework.evaluation.baselines import applicable_baselines
from brainmri_framework.evaluation.comparison import Comparison, Entrant
from brainmri_framework.evaluation.evaluate import evaluate_recipe
from brainmri_framework.evaluation.external import read_external
from brainmri_framework.evaluation.scoring import Scorer
from brainmri_framework.evaluation.splits import plan_splits
from brainmri_framework.recipe.changes import Changes
from brainmri_framework.recipe.loading import RecipeSource, is_study, load_recipe, open_document
from brainmri_framework.recipe.recipe import Recipe
from brainmri_framework.recipe.study import RECIPES_OWN_DATA, Cell, Study, under_protocol
from brainmri_framework.report.study_page import write_study_report
from brainmri_framework.results import provenance
from brainmri_framework.results.files import write_yaml
from brainmri_framework.results.folder import check_destination, new_folder
from brainmri_framework.results.run import Result
from brainmri_framework.results.study import StudyResult, open_study, write_study
from brainmri_framework.runtime.cache import digest
from brainmri_framework.runtime.workers import Workers

# Stands for the path of a dataset that was passed as an object.
_IN_MEMORY = "<dataset {}>"


def compare(
    recipes: RecipeSource | Sequence[RecipeSource],
    data: Data | Sequence[Data] | None = None,
    out: str | Path | None = None,
    *,
    changes: Changes | None = None,
    channels: Sequence[str] | None = None,
    overwrite: bool = False,
    on_read: OnRead | None = None,
    on_cell: Callable[[Entrant], None] | None = None,
    **machine: Unpack[Machine],
) -> StudyResult:
    """Compare recipes, or run a study, on identical splits.

    `changes` sets the study's keys (`vary`, `reference`, `seed`, ...) and its recipes' steps.
    A cell that fails is listed in the result's `failed`, and the others finish.
    """
    listed = [data] if isinstance(data, Data) else list(data or [])
    given = {_IN_MEMORY.format(n): d for n, d in enumerate(listed) if isinstance(d, Dataset)}
    changes = with_data(changes, next(iter(given.values()), None), channels)
    if listed:
        changes["data.path"] = None
        changes["datasets"] = [
            {"name": one.name, "path": _IN_MEMORY.format(n)}
            if isinstance(one, Dataset)
            else with_data({}, one)["data.path"]
            for n, one in enumerate(listed)
        ]
    study = load_study(recipes, changes)
    folder = None if out is None else Path(out)
    if folder:
        inputs = [cell.recipe.data.path for cell in study.cells]
        check_destination(folder, True, [*inputs, *study.keys.external.values()])
    with Workers(**machine) as workers:
        runner = _Runner(study, workers, given, on_read)
        cells = [*study.cells, *runner.baselines()]
        wanted = runner.digest(cells)
        if folder and not overwrite and provenance.is_up_to_date(folder, wanted):
            return replace(open_study(folder), up_to_date=True)
        with new_folder(folder, overwrite) if folder else contextlib.nullcontext() as draft:
            entrants = []
            for entrant in runner.entrants(cells, draft):
                entrants.append(entrant)
                if on_cell:
                    on_cell(entrant)
            comparison = Comparison.of(study, runner.first_datasets, entrants)
            result = StudyResult.of(comparison, folder)
            if draft:
                _fill_study_folder(draft, result, comparison, workers, wanted)
        return result


def load_study(
    source: RecipeSource | Sequence[RecipeSource], changes: Changes | None = None
) -> Study:
    """Load a study from a bundled name, a file or a dict, or make one of several recipes."""
    sources = [source] if isinstance(source, str | Path | Mapping | Recipe) else list(source)
    if len(sources) == 1 and not isinstance(sources[0], Recipe):
        name, document = open_document(sources[0])
        if is_study(document):
            return Study.of(name, document, changes or {})
    return Study.of("study", {"recipes": sources}, changes or {})


class _Runner:
    """Reads each dataset and plans each set of splits once, and runs the cells on them."""

    def __init__(
        self, study: Study, workers: Workers, given: dict[str, Dataset], on_read: OnRead | None
    ) -> None:
        self.study, self.workers, self.given, self.on_read = study, workers, given, on_read
        self._datasets: dict[str, Dataset] = {}
        self._same_samples: dict[str, Dataset] = {}
        self._folders: set[str] = set()
        self._first = {cell.dataset: cell for cell in reversed(study.cells)}
        self.first_datasets = {name: self._dataset(self._first[name]) for name in study.shared}
        for cell in self._first.values():
            # Splits that cannot be made are the study's fault, and not each cell's.
            plan_splits(cell.recipe, self._dataset(cell))

    def baselines(self) -> Iterator[Cell]:
        """The shortcuts that apply, unless the study only outlines."""
        for name, dataset in self.first_datasets.items():
            own = [cell.recipe for cell in self.study.cells if cell.dataset == name]
            classifies = any(r.steps["model"] or _learns(r) for r in own)
            if not (self.study.keys.baselines and (classifies or self.study.keys.external)):
                continue
            # They read the first cell's channels, so that the data is not read once more.
            data = own[0].document["data"]
            protocol = {
                **self.study.shared[name],
                "data": data,
                "split_by": None,
                "permutations": 0,
            }
            for baseline in applicable_baselines(dataset):
                if all(recipe.name != baseline for recipe in own):
                    yield Cell(
                        name, under_protocol(load_recipe(baseline), protocol), role="baseline"
                    )

    def digest(self, cells: list[Cell]) -> str:
        external = [provenance.file_text(Path(path)) for path in self.study.keys.external.values()]
        runs = []
        for cell in cells:
            with contextlib.suppress(BrainMRIError):
                runs.append(provenance.run_digest(cell.recipe, self._dataset(cell)))
        return digest(self.study.written(), runs, external)

    def entrants(self, cells: list[Cell], draft: Path | None) -> Iterator[Entrant]:
        # A file that does not match the splits stops the study before any cell has run.
        yield from [self._external(n, Path(path)) for n, path in self.study.keys.external.items()]
        for cell in cells:
            entrant = Entrant(cell.recipe.name, cell.dataset, cell.role, cell=cell)
            folder = self._folder_of(cell) if draft else ""
            try:
                yield self._run(entrant, cell, draft and draft / folder, folder)
            except BrainMRIError as error:
                if draft:
                    shutil.rmtree(draft / folder, ignore_errors=True)
                yield replace(entrant, error=str(error))

    def _run(self, entrant: Entrant, cell: Cell, path: Path | None, folder: str) -> Entrant:
        dataset = self._dataset(cell)
        splits = plan_splits(cell.recipe, dataset)
        evaluation = evaluate_recipe(cell.recipe, dataset, self.workers, splits, refit=bool(path))
        result = Result.of(evaluation)
        if path:
            path.mkdir(parents=True)
            wanted = provenance.run_digest(cell.recipe, dataset)
            fill_run_folder(path, result, evaluation, self.workers, wanted)
        return replace(
            entrant,
            splits_digest=_splits_digest(cell.recipe, dataset, splits),
            scores=evaluation.scores,
            evaluation=replace(evaluation, fitted=None),
            summary=result.summary,
            folder=folder,
        )

    def _external(self, name: str, path: Path) -> Entrant:
        cell = self.study.cells[0]
        dataset = self._dataset(cell)
        splits = plan_splits(cell.recipe, dataset)
        scorer = Scorer.of(dataset, given_region=False, seed=cell.recipe.protocol.seed)
        scores = scorer.score(read_external(path, dataset, splits))
        summary: dict[str, Any] = {"metrics": scores.intervals()}
        summary["confusion"] = {"classes": scorer.classes, "counts": scores.confusion()}
        if by_patient := scores.by_patient():
            summary["patient_level"] = by_patient.intervals()
        same = _splits_digest(cell.recipe, dataset, splits)
        return Entrant(name, cell.dataset, "external", same, scores, summary=summary)

    def _dataset(self, cell: Cell) -> Dataset:
        options = cell.recipe.data
        if (key := digest(cell.dataset, options.model_dump_json())) not in self._datasets:
            dataset = open_data(self.given.get(options.path or ""), options, self.workers, None)
            dataset = replace(dataset, name=cell.dataset)
            choice = digest(cell.dataset, options.model_dump_json(exclude=set(RECIPES_OWN_DATA)))
            first = self._same_samples.setdefault(choice, dataset)
            if first is dataset and self.on_read:
                self.on_read(dataset)
            if first is not dataset and first.samples["sample"].equals(dataset.samples["sample"]):
                # Other channels may show other copies, but the splits must stay the same.
                samples = dataset.samples.assign(group=first.samples["group"])
                dataset = replace(
                    dataset, samples=samples, digest=digest(dataset.digest, first.digest)
                )
            self._datasets[key] = dataset
        return self._datasets[key]

    def _folder_of(self, cell: Cell) -> str:
        names = [cell.dataset] * (len(self.study.shared) > 1) + [cell.recipe.name]
        slugs = [re.sub(r"[^\w.=+-]+", "-", name).strip("-.")[:60] or "cell" for name in names]
        folder = "/".join(["cells", *slugs])
        if folder.casefold() in self._folders:
            folder += f"-{len(self._folders)}"
        self._folders.add(folder.casefold())
        return folder


def _learns(recipe: Recipe) -> bool:
    return any(hasattr(step.entry.load(), "fit") for step in recipe.all_steps)


def _splits_digest(recipe: Recipe, dataset: Dataset, splits: list[Split]) -> str:
    samples = dataset.samples[["sample", "label", "group"]].to_numpy().tolist()
    return digest(samples, recipe.protocol.seed, [split.test.tolist() for split in splits])


def _fill_study_folder(
    folder: Path, result: StudyResult, comparison: Comparison, workers: Workers, wanted: str
) -> None:
    write_study(result, folder)
    write_yaml(comparison.study.written(), folder / "study.yaml")
    done = [entrant for entrant in comparison.entrants if entrant.folder]
    if len({entrant.splits_digest for entrant in done}) == 1:
        shutil.copy(folder / done[0].folder / "splits.csv", folder)
    write_study_report(comparison, result.summary, folder, workers.cache)
    provenance.write_provenance(
        folder,
        "compare",
        seed=comparison.study.keys.seed,
        data_digest={name: dataset.digest for name, dataset in comparison.datasets.items()},
        digest=wanted,
        files=sorted([*(path.name for path in folder.iterdir()), *(e.folder for e in done)]),
    )
