"""How well the label is predicted with no look at the tumour."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from brainmri_framework.contracts import Split
from brainmri_framework.data.dataset import Dataset
from brainmri_framework.data.numbers import is_number
from brainmri_framework.errors import InputError, some, unknown
from brainmri_framework.evaluation.baselines import applicable_baselines
from brainmri_framework.evaluation.bootstrap import FEW_GROUPS
from brainmri_framework.evaluation.evaluate import evaluate_recipe
from brainmri_framework.evaluation.splits import plan_splits
from brainmri_framework.recipe.loading import load_recipe
from brainmri_framework.recipe.recipe import Recipe
from brainmri_framework.runtime.workers import Workers

COLUMN_RECIPE = "shortcut-column"
FOLDS = 5
MOST_COLUMNS = 20
MOST_CODES = 10
METRICS = ("accuracy", "balanced_accuracy", "auc")


def measure_shortcuts(
    dataset: Dataset, workers: Workers, columns: Sequence[str] = ()
) -> tuple[dict[str, Any], list[str]]:
    """Score each baseline and each column on the same folds, and say what was not measured."""
    recipes = {name: load_recipe(name) for name in applicable_baselines(dataset)}
    columns, notes = _chosen_columns(dataset, columns)
    if not recipes or dataset.groups < 2:
        return {}, ["No shortcuts were measured: that takes two classes and two patients."]
    folds = {"resampler": {"sklearn.kfold": {"folds": min(FOLDS, dataset.groups)}}}
    splits = plan_splits(next(iter(recipes.values())).changed(folds), dataset)
    for column in columns:
        changes: dict[str, Any] = {
            "description": f"Predicts the label from the column '{column}' alone.",
            "features.columns.names": [column],
            "features.columns.categorical": [] if _is_measurement(dataset, column) else [column],
        }
        recipes[f"{COLUMN_RECIPE}:{column}"] = load_recipe(COLUMN_RECIPE, changes)
    if dataset.groups < FEW_GROUPS:
        notes.append(f"With only {dataset.groups} groups, the shortcuts' intervals are rough.")
    shortcuts = {}
    for name, recipe in recipes.items():
        try:
            shortcuts[name] = _measure(recipe, dataset, workers, splits)
        except InputError as error:
            notes.append(f"{name} was not measured: {error}")
    return shortcuts, notes


def _measure(
    recipe: Recipe, dataset: Dataset, workers: Workers, splits: list[Split]
) -> dict[str, Any]:
    scores = evaluate_recipe(recipe, dataset, workers, splits, refit=False).scores.intervals()
    lowest = scores["balanced_accuracy"]["low"]
    return {
        "description": recipe.protocol.description,
        "metrics": {name: scores[name] for name in METRICS if name in scores},
        "above_chance": lowest is not None and lowest > 1 / len(dataset.classes),
    }


def _chosen_columns(dataset: Dataset, asked: Sequence[str]) -> tuple[list[str], list[str]]:
    """By default: those that vary, but for text that names each sample."""
    known = list(dataset.columns) if dataset.table is None else []
    for name in asked:
        if name not in known:
            raise InputError(f"--column: {unknown('column', name, known)}")
    if asked:
        return list(asked), []
    apt = [
        name
        for name in known
        if dataset.columns[name].nunique() > 1
        and (not dataset.columns[name].is_unique or _is_measurement(dataset, name))
    ]
    rest = apt[MOST_COLUMNS:]
    note = f"These columns were not tried as shortcuts: {some(rest)}. Name them with --column."
    return apt[:MOST_COLUMNS], [note] if rest else []


def _is_measurement(dataset: Dataset, column: str) -> bool:
    """Whether it holds many different numbers, as age does, and not codes or text."""
    values = dataset.columns[column].unique()
    return sum(map(is_number, values)) > max(MOST_CODES, len(values) / 2)
