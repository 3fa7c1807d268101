"""Draws one scan after each of a recipe's image steps."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeGuard, Unpack

from brainmri_framework.api.predicting import data_for_model, open_model
from brainmri_framework.api.session import Data, Machine, open_data, with_data
from brainmri_framework.engine.pipeline import Pipeline
from brainmri_framework.errors import InputError
from brainmri_framework.recipe.changes import Changes
from brainmri_framework.recipe.loading import RecipeSource, load_recipe
from brainmri_framework.recipe.recipe import Recipe
from brainmri_framework.report.contact_sheet import PANEL, contact_sheet
from brainmri_framework.report.stages import step_panels, typical_scan
from brainmri_framework.results.folder import check_file_destination, new_file
from brainmri_framework.results.model import Model
from brainmri_framework.results.model_file import FILE_NAME
from brainmri_framework.results.run import Result
from brainmri_framework.runtime.workers import Workers

if TYPE_CHECKING:
    from PIL.Image import Image

SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".pdf")


def preview(
    recipe: RecipeSource | Model | Result,
    data: Data,
    out: str | Path | None = None,
    *,
    slice: int | None = None,
    changes: Changes | None = None,
    channels: Sequence[str] | None = None,
    overwrite: bool = False,
    **machine: Unpack[Machine],
) -> Image:
    """A picture with a labelled panel for each step of `image` and `outline`.

    Steps that learn or are tuned need a fitted model: give a run's folder, result or model as
    `recipe`. Of several scans, a typical one is drawn. `slice` counts from 0; by default it is
    the one with the most tumour.
    """
    path = None if out is None else Path(out)
    if path:
        if path.suffix.lower() not in SUFFIXES:
            raise InputError(
                f"{path}: the picture's name must end in one of {', '.join(SUFFIXES)}."
            )
        check_file_destination(path, overwrite)
    with Workers(**machine) as workers:
        if isinstance(recipe, Model | Result) or _holds_model(recipe):
            model, recipe = open_model(recipe, data, None, False, changes, channels, {})
            pipeline = _with_image_steps(model.pipeline, recipe.name)
            dataset = data_for_model(model, recipe, data, workers, None, labelled=False)
        else:
            recipe = load_recipe(recipe, with_data(changes, data, channels))
            pipeline = _with_image_steps(Pipeline.of(recipe), recipe.name)
            _refuse_unfitted(recipe, pipeline)
            dataset = open_data(data, recipe.data, workers, None, labelled=False)
    if dataset.table is not None:
        raise InputError(f"{dataset.name} is a table, which has no pictures. Give a scan.")
    pipeline.check_inputs(dataset)
    record = typical_scan(dataset)
    last = record.shape[0] - 1
    if slice is not None and not 0 <= slice <= last:
        raise InputError(f"{record.name} has the slices 0 to {last}, and no slice {slice}.")
    index, panels = step_panels(record, pipeline.image, pipeline.outline, PANEL, slice)
    title = f"{recipe.name} on {record.name}" + f", slice {index} (0 to {last})" * bool(last)
    sheet = contact_sheet(title, panels)
    sheet.info |= {"scan": record.name, "slice": index, "panels": [one.title for one in panels]}
    if path:
        with new_file(path, overwrite) as draft:
            sheet.save(draft)
    return sheet


def _holds_model(source: object) -> TypeGuard[str | Path]:
    if not isinstance(source, str | Path):
        return False
    return Path(source).suffix == ".skops" or Path(source, FILE_NAME).is_file()


def _with_image_steps(pipeline: Pipeline, name: str) -> Pipeline:
    if not (pipeline.image or pipeline.outline):
        raise InputError(f"recipe {name} has no `image` or `outline` steps to draw.")
    return Pipeline(pipeline.image, outline=pipeline.outline)


def _refuse_unfitted(recipe: Recipe, pipeline: Pipeline) -> None:
    unfitted = [f"step '{step.id}' learns" for step in pipeline.steps if step.learns]
    unfitted += [
        f"{t.key} is tuned" for t in recipe.tuned if t.key.startswith(("image.", "outline."))
    ]
    if unfitted:
        raise InputError(
            f"in recipe {recipe.name}, {unfitted[0]}, so it needs training first. Use "
            "`brainmri run`, and give its folder in place of the recipe."
        )
