"""A refitted recipe, with what it must know to serve new scans."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from brainmri_framework.data.copies import copies_between
from brainmri_framework.data.dataset import Dataset
from brainmri_framework.engine import estimators
from brainmri_framework.engine.method import Prediction, measure_all, predict
from brainmri_framework.engine.pipeline import Pipeline
from brainmri_framework.errors import InputError, some
from brainmri_framework.evaluation.evaluate import Evaluation
from brainmri_framework.recipe.recipe import Recipe
from brainmri_framework.results.adapting import Scale, adapted
from brainmri_framework.runtime.cache import digest
from brainmri_framework.runtime.workers import Workers

# These say which files and samples were used for training, and nothing about new ones.
_KEYS_OF_ONE_DATASET = ("path", "layout", "table", "sheet", "where", "exclude", "on_error")


class TrainedOn(BaseModel):
    """The kind of data that a model was fitted on. Patients' IDs are kept as digests."""

    unit: str
    channels: list[str]
    stacked: bool
    classes: list[str]
    normal: str | None
    positive: str | None
    table_columns: list[str]
    scale: Scale
    patients: list[str]


@dataclass(frozen=True, eq=False)
class Model:
    """A recipe that was fitted on a whole dataset."""

    recipe: Recipe
    pipeline: Pipeline = field(repr=False)
    trained_on: TrainedOn = field(repr=False)
    fingerprints: NDArray[np.uint8] = field(repr=False)
    notes: list[str] = field(default_factory=list, repr=False)

    @classmethod
    def of(cls, evaluation: Evaluation) -> Model:
        dataset, fitted = evaluation.dataset, evaluation.fitted
        assert fitted is not None
        trained_on = TrainedOn(
            unit=dataset.unit,
            channels=list(dataset.channels),
            stacked=dataset.stacked,
            classes=dataset.classes,
            normal=dataset.normal,
            positive=dataset.positive,
            table_columns=[] if dataset.table is None else list(dataset.table.columns),
            scale=Scale.of(dataset.scans),
            patients=sorted({_anonymous(name) for name in set(dataset.samples["patient"]) - {""}}),
        )
        recipe = evaluation.recipe
        changes = {f"data.{key}": None for key in _KEYS_OF_ONE_DATASET} | {"resampler": None}
        chosen = evaluation.choices[-1] if evaluation.choices else {}
        return cls(recipe.changed(changes | chosen), fitted, trained_on, _fingerprints(dataset))

    def predict(self, dataset: Dataset, workers: Workers) -> Prediction:
        """Classify and outline every sample of a dataset that `accept` has returned."""
        self.pipeline.check_inputs(dataset)
        measured = measure_all(self.pipeline, dataset, workers)
        if measured.features:
            estimators.refuse_missing_values(measured.features, self.pipeline.model)
        rows, known = np.arange(len(dataset.samples)), self.trained_on
        return predict(self.pipeline, measured, dataset, rows, known.classes, known.normal)

    def accept(self, dataset: Dataset) -> Dataset:
        """Refuse data that the model cannot serve, and present the rest as it was trained."""
        known = self.trained_on
        if dataset.unit != known.unit:
            units = {"slice": "slices", "scan": "whole scans", "row": "a table's rows"}
            raise InputError(
                f"the model was trained on {units[known.unit]}, but {dataset.name} is read as "
                f"{units[dataset.unit]}."
            )
        if dataset.table is not None:
            if missing := [name for name in known.table_columns if name not in dataset.table]:
                raise InputError(f"{dataset.name} lacks the model's columns {some(missing)}.")
            return replace(dataset, table=dataset.table[known.table_columns])
        if len(dataset.channels) != len(known.channels):
            raise self.other_channels(dataset.name, dataset.channels)
        if known.stacked and not dataset.stacked and (cause := self._why_stacks()):
            raise InputError(
                f"the model was trained on stacks of slices, and {cause}, but {dataset.name} holds "
                "single pictures. Give it a volume, or a patient's folder of numbered slices."
            )
        return adapted(dataset, tuple(known.channels), known.scale)

    def other_channels(self, data: object, channels: Sequence[str]) -> InputError:
        """The refusal of data whose channels are not the model's."""
        own = self.trained_on.channels
        remedy = "If some show the same, list them in the model's order with --channels."
        if len(channels) < len(own):
            remedy = "Train a model on the channels that both have, with --channels."
        return InputError(
            f"the model was trained on the channels {some(own)}, but {data} has "
            f"{some(channels)}. {remedy}"
        )

    def seen_in_training(self, dataset: Dataset) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Which samples have a training patient's ID, and which are copies of training samples."""
        known = set(self.trained_on.patients)
        same_id = np.array([_anonymous(name) in known for name in dataset.samples["patient"]])
        theirs, copied = _fingerprints(dataset), np.zeros(len(same_id), dtype=bool)
        if dataset.table is None:
            copied[copies_between(theirs, self.fingerprints)[:, 0]] = True
        else:
            copied = np.isin(theirs.view(np.uint64), self.fingerprints.view(np.uint64))[:, 0]
        return same_id, copied

    def _why_stacks(self) -> str:
        if self.trained_on.unit == "scan":
            return "it labels whole stacks"
        for step in self.pipeline.steps:
            if getattr(step.component, "needs_stack", False):
                return f"its step '{step.id}' looks across slices"
        return ""


def _anonymous(patient: str) -> str:
    return digest("patient", patient.casefold())[:16]


def _fingerprints(dataset: Dataset) -> NDArray[np.uint8]:
    if dataset.table is None:
        assert dataset.fingerprints is not None
        return dataset.fingerprints
    rows = dataset.table.to_numpy(dtype=float).tolist()
    digests = b"".join(bytes.fromhex(digest(row)[:16]) for row in rows)
    return np.frombuffer(digests, dtype=np.uint8).reshape(-1, 8)
