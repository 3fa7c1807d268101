"""A study's result, in memory and as a folder."""

from __future__ import annotations

import html
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from brainmri_framework.errors import InputError, unknown
from brainmri_framework.evaluation.comparison import Comparison
from brainmri_framework.evaluation.verdict import verdict
from brainmri_framework.results.files import read_csv, read_json, write_csv, write_json
from brainmri_framework.results.provenance import FORMAT, read_provenance
from brainmri_framework.results.run import Result, open_run

_TEXT_COLUMNS = [
    "recipe",
    "dataset",
    "base_recipe",
    "variant",
    "folder",
    "error",
    "first",
    "second",
]


@dataclass(frozen=True, eq=False)
class StudyResult:
    """What a study found."""

    summary: dict[str, Any] = field(repr=False)
    """The content of `study.json`."""
    leaderboard: pd.DataFrame = field(repr=False)
    comparisons: pd.DataFrame = field(repr=False)
    folder: Path | None = None
    up_to_date: bool = False

    @classmethod
    def of(cls, comparison: Comparison, folder: Path | None) -> StudyResult:
        summary = {
            "format": FORMAT,
            "study": comparison.study.name,
            "metrics": comparison.metrics,
            "verdict": verdict(comparison),
            "friedman": comparison.friedman,
            "notes": _notes(comparison),
        }
        return cls(summary, comparison.leaderboard(), comparison.differences, folder)

    @property
    def verdict(self) -> str:
        """The answer in plain words."""
        said = self.summary["verdict"]
        return "\n".join(
            (f"{dataset}: " if dataset and len(said) > 1 else "") + " ".join(sentences)
            for dataset, sentences in said.items()
        )

    @property
    def failed(self) -> pd.DataFrame:
        return self.leaderboard[self.leaderboard["status"] == "failed"]

    def cell(self, recipe: str, dataset: str | None = None) -> Result:
        """Open one cell's run folder."""
        rows = self.leaderboard[self.leaderboard["folder"] != ""]
        rows = rows if dataset is None else rows[rows["dataset"] == dataset]
        if self.folder is None:
            raise InputError("cells are kept only when the study is given `out`.")
        if len(found := rows["folder"][rows["recipe"] == recipe]) > 1:
            raise InputError(f"'{recipe}' ran on several datasets. Name one.")
        if found.empty:
            raise InputError(unknown("cell", recipe, set(rows["recipe"])))
        return open_run(self.folder / found.iloc[0])

    def _short_table(self) -> pd.DataFrame:
        ends = [metric + end for metric in self.summary["metrics"] for end in ("", "_low", "_high")]
        return self.leaderboard.filter(["recipe", "dataset", "role", *ends]).round(3)

    def __repr__(self) -> str:
        return f"{self.verdict}\n{self._short_table().to_string(index=False)}"

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(self.verdict)}</p>{self._short_table().to_html(index=False)}"


def _notes(comparison: Comparison) -> list[str]:
    several = len(comparison.datasets) > 1
    notes = list(comparison.study.notes)
    for entrant in comparison.entrants:
        if entrant.role == "external" and not entrant.error:
            notes.append(
                f"{entrant.name} is external: its samples match the splits, but how it was "
                "trained cannot be checked."
            )
        if entrant.role == "method":
            prefix = f"{entrant.dataset}: " * several
            notes += [prefix + note for note in entrant.summary.get("notes", [])]
    return list(dict.fromkeys(notes))


def write_study(result: StudyResult, folder: Path) -> None:
    write_json(result.summary, folder / "study.json")
    write_csv(result.leaderboard, folder / "leaderboard.csv")
    write_csv(result.comparisons, folder / "comparisons.csv")


def open_study(folder: str | Path) -> StudyResult:
    """Open a folder that `compare` wrote."""
    folder = Path(folder)
    read_provenance(folder, "compare")
    return StudyResult(
        read_json(folder / "study.json"),
        read_csv(folder / "leaderboard.csv", _TEXT_COLUMNS),
        read_csv(folder / "comparisons.csv", _TEXT_COLUMNS),
        folder,
    )
