"""Shows what a recipe's image steps give, with no model."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

import pandas as pd

from brainmri_framework.api.session import Data, Machine, OnRead, open_data, with_data
from brainmri_framework.engine.method import measure_all
from brainmri_framework.engine.pipeline import Pipeline, column_named
from brainmri_framework.errors import InputError, import_extra
from brainmri_framework.recipe.changes import Changes
from brainmri_framework.recipe.loading import RecipeSource, load_recipe
from brainmri_framework.results.files import write_csv
from brainmri_framework.results.folder import check_file_destination, new_file
from brainmri_framework.runtime.workers import Workers


def features(
    recipe: RecipeSource,
    data: Data | None = None,
    out: str | Path | None = None,
    *,
    changes: Changes | None = None,
    channels: Sequence[str] | None = None,
    overwrite: bool = False,
    on_read: OnRead | None = None,
    **machine: Unpack[Machine],
) -> pd.DataFrame:
    """The table of `sample`, `patient`, `label`, `group` and features; `out` is CSV or Parquet.

    Clinical columns come as they are, since filling and encoding them is part of training.
    """
    recipe = load_recipe(recipe, with_data(changes, data, channels))
    path = None if out is None else Path(out)
    if path:
        if path.suffix.lower() not in (".csv", ".parquet"):
            raise InputError(f"{path}: the table's name must end in .csv or .parquet.")
        if path.suffix.lower() == ".parquet":
            import_extra("pyarrow", "parquet", "Writing Parquet")
        check_file_destination(path, overwrite)
    pipeline = Pipeline.of(recipe)
    if not (pipeline.extractors or pipeline.columns):
        raise InputError(f"recipe {recipe.name} has no `features`.")
    tuned = [one.key for one in recipe.tuned if one.key.startswith(("image.", "features."))]
    if pipeline.features_learn or tuned:
        raise InputError(
            f"the features of recipe {recipe.name} come from a step that learns or is tuned, so "
            "one table for all samples would leak into any later split. Use `brainmri run`."
        )
    with Workers(**machine) as workers:
        dataset = open_data(data, recipe.data, workers, on_read, labelled=False)
        pipeline.check_inputs(dataset)
        block = measure_all(
            Pipeline(pipeline.image, pipeline.extractors), dataset, workers
        ).features
    parts = [dataset.samples[["sample", "patient", "label", "group"]]]
    parts += [pd.DataFrame(block.values, columns=block.names)] if block else []
    names = [name for step in pipeline.columns for name in step.component.names]
    table = pd.concat([*parts, dataset.columns[[column_named(dataset, n) for n in names]]], axis=1)
    if path:
        with new_file(path, overwrite) as draft:
            if path.suffix.lower() == ".csv":
                write_csv(table, draft)
            else:
                table.to_parquet(draft, index=False)
    return table
