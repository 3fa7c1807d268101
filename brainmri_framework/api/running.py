"""Runs one recipe."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from brainmri_framework.api.session import Data, Machine, OnRead, open_data, with_data
from brainmri_framework.evaluation.evaluate import Evaluation, evaluate_recipe
from brainmri_framework.recipe.changes import Changes
from brainmri_framework.recipe.loading import RecipeSource, load_recipe
from brainmri_framework.report.run_page import write_run_report
from brainmri_framework.results.folder import check_destination, new_folder
from brainmri_framework.results.provenance import is_up_to_date, run_digest, write_provenance
from brainmri_framework.results.run import Result, open_run, write_run
from brainmri_framework.runtime.workers import Workers


def run(
    recipe: RecipeSource,
    data: Data | None = None,
    out: str | Path | None = None,
    *,
    changes: Changes | None = None,
    channels: Sequence[str] | None = None,
    overwrite: bool = False,
    on_read: OnRead | None = None,
    **machine: Unpack[Machine],
) -> Result:
    """Evaluate a recipe on patients that it has not seen, then refit it on everything.

    `recipe` is a bundled name, a file, a dict or a `Recipe`, and `changes` sets its dotted keys.
    With `out`, the run folder is written; if it holds this very result, that is returned.
    """
    folder = None if out is None else Path(out)
    with Workers(**machine) as workers:
        recipe = load_recipe(recipe, with_data(changes, data, channels))
        if folder:
            check_destination(folder, overwrite=True, inputs=[recipe.data.path])
        dataset = open_data(data, recipe.data, workers, on_read)
        if folder is None:
            return Result.of(evaluate_recipe(recipe, dataset, workers))
        digest = run_digest(recipe, dataset)
        if not overwrite and is_up_to_date(folder, digest):
            return replace(open_run(folder), up_to_date=True)
        check_destination(folder, overwrite)
        evaluation = evaluate_recipe(recipe, dataset, workers)
        result = Result.of(evaluation, folder)
        with new_folder(folder, overwrite) as draft:
            fill_run_folder(draft, result, evaluation, workers, digest)
        return result


def fill_run_folder(
    folder: Path,
    result: Result,
    evaluation: Evaluation,
    workers: Workers,
    digest: str,
    kind: str = "run",
) -> None:
    """Write all that a run leaves."""
    write_run(result, evaluation, folder, workers.jobs)
    write_run_report(evaluation, result.summary, folder, workers.cache)
    write_provenance(
        folder,
        kind,
        seed=evaluation.recipe.protocol.seed,
        data_digest=evaluation.dataset.digest,
        digest=digest,
        seconds=evaluation.seconds,
        files=sorted(path.name for path in folder.iterdir()),
    )
