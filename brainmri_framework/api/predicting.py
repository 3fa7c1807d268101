"""Uses a saved model: on new scans, or on another labelled set."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from brainmri_framework.api.running import fill_run_folder
from brainmri_framework.api.session import Data, Machine, OnRead, open_data, with_data
from brainmri_framework.contracts import Split
from brainmri_framework.data.channels import UnknownChannelError
from brainmri_framework.data.dataset import Dataset
from brainmri_framework.data.naming import GREY
from brainmri_framework.engine.method import Prediction
from brainmri_framework.errors import InputError, some
from brainmri_framework.evaluation.evaluate import Evaluation
from brainmri_framework.evaluation.notes import notes_on_scores
from brainmri_framework.evaluation.scoring import Scorer
from brainmri_framework.evaluation.summary import predictions_table
from brainmri_framework.recipe.changes import Changes
from brainmri_framework.recipe.recipe import Recipe
from brainmri_framework.report.overlays import write_overlays
from brainmri_framework.results.files import write_csv
from brainmri_framework.results.folder import check_destination, new_folder
from brainmri_framework.results.model import Model
from brainmri_framework.results.model_file import load_model
from brainmri_framework.results.outlines import tumor_sizes, write_outlines
from brainmri_framework.results.provenance import write_provenance
from brainmri_framework.results.run import Result, write_excluded
from brainmri_framework.runtime.workers import Workers

ModelSource = str | Path | Model | Result


def predict(
    model: ModelSource,
    data: Data,
    out: str | Path | None = None,
    *,
    changes: Changes | None = None,
    channels: Sequence[str] | None = None,
    overwrite: bool = False,
    on_read: OnRead | None = None,
    **machine: Unpack[Machine],
) -> pd.DataFrame:
    """Label and outline new scans: a row for each sample, with scores and the tumour's size.

    With `out`, it also writes `predictions.csv`, masks and overlay pictures. `changes` may set
    `data` keys.
    """
    # Labels are not needed, so neither are the keys that say how to read them.
    unlabelled = dict.fromkeys(["data.label", "data.classes", "data.normal", "data.positive"])
    model, recipe = open_model(model, data, out, overwrite, changes, channels, unlabelled)
    with Workers(**machine) as workers:
        dataset = data_for_model(model, recipe, data, workers, on_read, labelled=False)
        prediction = model.predict(dataset, workers)
        table = predictions_table([prediction], dataset, model.trained_on.classes)
        table = table.drop(columns=["split", "truth"])
        if prediction.outlines:
            table = table.join(tumor_sizes(prediction.outlines, dataset))
        if out is not None:
            with new_folder(Path(out), overwrite) as draft:
                write_csv(table, draft / "predictions.csv")
                write_excluded(dataset, draft)
                write_outlines(prediction.outlines, dataset, draft / "outlines", workers.jobs)
                write_overlays(prediction.outlines, dataset, draft / "overlays", workers.jobs)
                write_provenance(draft, "predict", recipe=recipe.name, data_digest=dataset.digest)
    return table


def evaluate(
    model: ModelSource,
    data: Data,
    out: str | Path | None = None,
    *,
    changes: Changes | None = None,
    channels: Sequence[str] | None = None,
    other_patients: bool = False,
    overwrite: bool = False,
    on_read: OnRead | None = None,
    **machine: Unpack[Machine],
) -> Result:
    """Score a model on another labelled set, without the patients and copies that it has seen.

    `other_patients` says that equal IDs in the two sets name different people.
    """
    defaults = dict.fromkeys(["data.normal", "data.positive"])
    model, recipe = open_model(model, data, out, overwrite, changes, channels, defaults)
    with Workers(**machine) as workers:
        dataset = _in_classes_of(model, data_for_model(model, recipe, data, workers, on_read))
        rows, left_out = _unseen_rows(model, dataset, other_patients)
        prediction = _restricted(model.predict(dataset, workers), rows, dataset)
        known = model.trained_on
        scorer = Scorer.of(dataset, model.pipeline.uses_given_region, recipe.protocol.seed)
        if prediction.scores is not None:
            positive = known.positive if len(known.classes) == 2 else None
            scorer = replace(scorer, classes=known.classes, positive=positive)
        scores = scorer.score([prediction])
        note = (
            "Left out, as the model was trained on them: {samples} samples, of which "
            "{same_patient} have a training patient's ID and {copies} are copies."
        ).format(**left_out)
        notes = [note] * bool(left_out["samples"]) + notes_on_scores(scores)
        splits = [Split(np.arange(0), rows)]
        evaluation = Evaluation(recipe, dataset, splits, [prediction], scores, notes)
        result = Result.of(evaluation, None if out is None else Path(out))
        result.summary.update(_counts(dataset.samples.iloc[rows]), left_out=left_out)
        if out is not None:
            with new_folder(Path(out), overwrite) as draft:
                fill_run_folder(draft, result, evaluation, workers, digest="", kind="evaluate")
    return result


def open_model(
    source: ModelSource,
    data: Data,
    out: str | Path | None,
    overwrite: bool,
    changes: Changes | None,
    channels: Sequence[str] | None,
    defaults: Changes,
) -> tuple[Model, Recipe]:
    """The model, and its recipe with the `data` keys for the new data."""
    if fixed := [key for key in changes or {} if key.split(".")[0] != "data"]:
        raise InputError(f"a fitted model takes only `data` keys, and not {some(fixed)}.")
    if out is not None:
        inputs = [one for one in (data, source) if isinstance(one, str | Path)]
        # Predictions may be kept inside the run's folder, but never in its place.
        inputs = [Path(p, "model.skops") if p is source and Path(p).is_dir() else p for p in inputs]
        check_destination(Path(out), overwrite, inputs)
    model = source.model if isinstance(source, Result) else source
    model = model if isinstance(model, Model) else load_model(model)
    trained = model.trained_on.channels
    if model.recipe.data.channels is None and trained not in ([], ["grey"]):
        defaults = {**defaults, "data.channels": trained}
    return model, model.recipe.changed({**defaults, **with_data(changes, data, channels)})


def data_for_model(
    model: Model,
    recipe: Recipe,
    data: Data,
    workers: Workers,
    on_read: OnRead | None,
    labelled: bool = True,
) -> Dataset:
    stacked = None if labelled else model.trained_on.stacked
    options, own = recipe.data, model.trained_on.channels
    try:
        dataset = open_data(data, options, workers, None, labelled, stacked)
    except UnknownChannelError as error:
        if options.channels not in (own, model.recipe.data.channels) or options.align_to:
            raise
        if error.available != [GREY] or len(own) > 1:
            raise model.other_channels(options.path, error.available) from None
        # Plain pictures do not say which sequence they show.
        options = options.model_copy(update={"channels": None})
        dataset = open_data(data, options, workers, None, labelled, stacked)
    dataset = model.accept(dataset)
    dataset = replace(dataset, notes=[*dataset.notes, *model.notes])
    if on_read:
        on_read(dataset)
    return dataset


def _in_classes_of(model: Model, dataset: Dataset) -> Dataset:
    """Spell the labels as the model does: `no` and `yes` can be its `normal` and `abnormal`."""
    known = model.trained_on
    if not (model.pipeline.model or model.pipeline.outline_learns):
        return dataset
    if model.pipeline.model and not dataset.classes:
        raise InputError(f"{dataset.name} has no labels to score against. Use `brainmri predict`.")
    spelt = {name.casefold(): name for name in known.classes}
    names = {name: spelt.get(name.casefold()) for name in dataset.classes}
    if dataset.normal and known.normal:
        abnormal = [name for name in known.classes if name != known.normal]
        if len(abnormal) == 1:
            names = {name: found or abnormal[0] for name, found in names.items()}
        names[dataset.normal] = known.normal
    if strange := [name for name, found in names.items() if found is None]:
        if not model.pipeline.model and len(known.classes) != 2:
            return dataset
        raise InputError(
            f"the model knows the classes {some(known.classes)}, but {dataset.name} has "
            f"{some(strange)}. Map them with `--set data.classes=...`, or choose with data.where."
        )
    samples = dataset.samples.assign(label=dataset.samples["label"].replace(names))
    return replace(dataset, samples=samples, normal=known.normal, positive=known.positive)


def _unseen_rows(
    model: Model, dataset: Dataset, other_patients: bool
) -> tuple[np.ndarray, dict[str, int]]:
    same_id, copied = model.seen_in_training(dataset)
    same_id &= not other_patients
    groups = dataset.samples["group"].to_numpy()
    seen = np.isin(groups, groups[same_id | copied])
    if seen.all():
        hint = "" if copied.all() else " If equal IDs name other people, pass --other-patients."
        raise InputError(
            f"the model was trained on all {len(seen)} samples of {dataset.name}, or on their "
            f"patients, so none is left to score.{hint}"
        )
    counts = _counts(dataset.samples[seen])
    return np.flatnonzero(~seen), {
        "samples": counts["samples"],
        "patients": counts["patients"] or 0,
        "same_patient": int(same_id.sum()),
        "copies": int(copied.sum()),
    }


def _counts(samples: pd.DataFrame) -> dict:
    labels = samples["label"][samples["label"] != ""].value_counts().sort_index()
    return {
        "samples": len(samples),
        "patients": len(set(samples["patient"]) - {""}) or None,
        "groups": int(samples["group"].nunique()),
        "classes": labels.to_dict(),
    }


def _restricted(prediction: Prediction, rows: np.ndarray, dataset: Dataset) -> Prediction:
    scans = set(dataset.samples["scan"].iloc[rows])
    return Prediction(
        rows,
        None if prediction.labels is None else prediction.labels[rows],
        None if prediction.scores is None else prediction.scores[rows],
        {scan: mask for scan, mask in prediction.outlines.items() if scan in scans},
    )
