"""A run's result, in memory and as a folder."""

from __future__ import annotations

import functools
import html
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from brainmri_framework.data.dataset import Dataset
from brainmri_framework.errors import InputError
from brainmri_framework.evaluation.evaluate import Evaluation
from brainmri_framework.evaluation.splits import splits_table
from brainmri_framework.evaluation.summary import predictions_table, summarize
from brainmri_framework.results import model_file
from brainmri_framework.results.files import read_csv, read_json, write_csv, write_json, write_yaml
from brainmri_framework.results.model import Model
from brainmri_framework.results.outlines import first_outlines, write_outlines
from brainmri_framework.results.provenance import FORMAT, read_provenance

_TEXT_COLUMNS = ["sample", "patient", "truth", "predicted", "side"]


@dataclass(frozen=True, eq=False)
class Result:
    """What a run found."""

    summary: dict[str, Any] = field(repr=False)
    """The content of `metrics.json`."""
    predictions: pd.DataFrame = field(repr=False)
    splits: pd.DataFrame = field(repr=False)
    outline_scores: pd.DataFrame | None = field(repr=False)
    """A row for each tested patient, where outlines were scored."""
    folder: Path | None = None
    up_to_date: bool = False
    """Whether the folder already held this result, so that nothing was run."""
    fitted: Model | None = field(default=None, repr=False)

    @classmethod
    def of(cls, evaluation: Evaluation, folder: Path | None = None) -> Result:
        dataset, scores = evaluation.dataset, evaluation.scores
        overlaps = scores.overlaps
        if overlaps is not None:
            overlaps = overlaps.drop(columns=["group", "false_alarm_rate"])
        return cls(
            {"format": FORMAT, **summarize(evaluation)},
            predictions_table(evaluation.predictions, dataset, scores.scorer.classes),
            splits_table(evaluation.splits, dataset).reset_index(drop=True),
            overlaps,
            folder,
            fitted=Model.of(evaluation) if evaluation.fitted else None,
        )

    @property
    def metrics(self) -> pd.DataFrame:
        """A row for each metric: its value and its 95% interval."""
        return pd.DataFrame.from_dict(self.summary["metrics"], orient="index", dtype=float)

    @property
    def notes(self) -> list[str]:
        return self.summary["notes"]

    @functools.cached_property
    def model(self) -> Model:
        """The recipe, refitted on every sample."""
        if self.fitted is None and self.folder is None:
            raise InputError("this result has no model.")
        return self.fitted or model_file.load_model(self.folder or "")

    def __repr__(self) -> str:
        return "\n".join([self._title(), self.metrics.round(3).to_string(), *self.notes])

    def _repr_html_(self) -> str:
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self.notes)
        return f"<p><b>{html.escape(self._title())}</b></p>{self.metrics.round(3).to_html()}{notes}"

    def _title(self) -> str:
        return "{recipe} on {dataset}: {samples:,} samples in {groups:,} groups".format(
            **self.summary
        )


def write_run(result: Result, evaluation: Evaluation, folder: Path, threads: int) -> None:
    """Write a run's scores, tables, outlines and model into an existing folder."""
    write_json(result.summary, folder / "metrics.json")
    write_csv(result.predictions, folder / "predictions.csv")
    write_csv(result.splits, folder / "splits.csv")
    if result.outline_scores is not None:
        write_csv(result.outline_scores, folder / "outline_scores.csv")
    write_excluded(evaluation.dataset, folder)
    write_yaml(evaluation.recipe.written(), folder / "recipe.yaml")
    outlines = first_outlines(evaluation.predictions)
    write_outlines(outlines, evaluation.dataset, folder / "outlines", threads)
    if result.fitted:
        model_file.save_model(result.fitted, folder / model_file.FILE_NAME)


def write_excluded(dataset: Dataset, folder: Path) -> None:
    if dataset.excluded:
        table = pd.DataFrame(dataset.excluded, columns=["sample", "cause"])
        write_csv(table, folder / "excluded.csv")


def open_run(folder: str | Path) -> Result:
    """Open a folder that `run` or `evaluate` wrote, or a study's cell."""
    folder = Path(folder)
    read_provenance(folder, "run", "evaluate")
    outline_scores = folder / "outline_scores.csv"
    return Result(
        read_json(folder / "metrics.json"),
        read_csv(folder / "predictions.csv", _TEXT_COLUMNS),
        read_csv(folder / "splits.csv", _TEXT_COLUMNS),
        read_csv(outline_scores, _TEXT_COLUMNS) if outline_scores.exists() else None,
        folder,
    )
