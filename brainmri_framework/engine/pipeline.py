"""A recipe's built steps, and what they need of a dataset."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from brainmri_framework.contracts import ColumnExtractor
from brainmri_framework.engine.scans import ScanJob
from brainmri_framework.engine.steps import LiveStep
from brainmri_framework.errors import InputError, some, unknown
from brainmri_framework.runtime.cache import Cache, digest
from brainmri_framework.runtime.code_digest import code_digest, package_digest

if TYPE_CHECKING:
    from brainmri_framework.data.dataset import Dataset
    from brainmri_framework.recipe.recipe import Recipe
    from brainmri_framework.recipe.steps import Step


@dataclass(frozen=True, eq=False)
class Pipeline:
    """The steps of each section, fitted or not."""

    image: tuple[LiveStep, ...] = ()
    extractors: tuple[LiveStep, ...] = ()
    columns: tuple[LiveStep, ...] = ()
    model: tuple[LiveStep, ...] = ()
    outline: tuple[LiveStep, ...] = ()

    @classmethod
    def of(cls, recipe: Recipe, for_table: bool = False) -> Pipeline:
        """Build the steps. On a table, only `model` and extractors of columns apply."""
        live = {
            section: tuple(live_step(step, recipe.protocol.seed) for step in steps)
            for section, steps in recipe.steps.items()
        }
        columns = tuple(s for s in live["features"] if isinstance(s.component, ColumnExtractor))
        if for_table:
            return cls(columns=columns, model=live["model"])
        extractors = tuple(step for step in live["features"] if step not in columns)
        return cls(live["image"], extractors, columns, live["model"], live["outline"])

    @property
    def steps(self) -> tuple[LiveStep, ...]:
        return self.image + self.extractors + self.columns + self.model + self.outline

    @property
    def key(self) -> str:
        return digest([[(s.id, s.key) for s in steps] for steps in vars(self).values()])

    @property
    def features_learn(self) -> bool:
        return any(step.learns for step in self.image + self.extractors)

    @property
    def outline_learns(self) -> bool:
        return any(step.learns for step in self.image + self.outline)

    @property
    def uses_given_region(self) -> bool:
        return any(step.uses_given_region for step in self.steps)

    def fixed_part(self) -> Pipeline:
        """The extractors and outline steps that come after nothing that learns."""
        return Pipeline(
            self.image,
            () if self.features_learn else self.extractors,
            outline=() if self.outline_learns else self.outline,
        )

    def without_classifier(self) -> Pipeline:
        return replace(self, model=self.model[:-1])

    def scan_job(self, dataset: Dataset, cache: Cache) -> ScanJob:
        return ScanJob(self.image, self.extractors, self.outline, dataset.unit == "scan", cache)

    def check_inputs(self, dataset: Dataset) -> None:
        """Refuse, before any work, a dataset that lacks what a step reads."""
        for step in self.columns:
            _check_columns(step, dataset)
        if self.uses_given_region:
            _check_given_regions(dataset)


def live_step(step: Step, seed: int) -> LiveStep:
    """Build a step, and key it by all that decides its results."""
    component = step.build(seed)
    entries = step.entries()
    is_seeded = len(entries) > 1 or hasattr(component, "seed") or hasattr(component, "random_state")
    key = digest(
        step.entry.qualified_name,
        step.parameters,
        seed if is_seeded else None,
        [code_digest(entry.load()) for entry in entries],
        package_digest("brainmri_framework"),
        component.cache_token() if hasattr(component, "cache_token") else None,
    )
    return LiveStep(step.id, step.entry.kind, step.entry.plugin, step.entry.name, key, component)


def _check_columns(step: LiveStep, dataset: Dataset) -> None:
    reserved = {name.casefold() for name in (*dataset.reserved_columns, "label", "patient")}
    for name in step.component.names:
        if name.casefold() in reserved:
            raise InputError(
                f"step '{step.id}' may not read the column '{name}': it is the label or an ID, "
                "and would give the answer away."
            )
        if dataset.columns.columns.empty:
            raise InputError(
                f"step '{step.id}' reads the column '{name}', but {dataset.name} has no columns. "
                "Give a table that has it: --set data.table=FILE."
            )
        if column_named(dataset, name) is None:
            raise InputError(f"step '{step.id}': {unknown('column', name, dataset.columns)}")


def column_named(dataset: Dataset, name: str) -> str | None:
    """The dataset's spelling of a column's name."""
    if name in dataset.columns:
        return name
    return next((own for own in dataset.columns if own.casefold() == name.casefold()), None)


def _check_given_regions(dataset: Dataset) -> None:
    lacking = []
    for sample, scan, index in dataset.samples[["sample", "scan", "slice"]].to_numpy():
        given = dataset.scans[scan].box or dataset.scans[scan].mask
        if given is None or not np.any(given.areas if index < 0 else given.areas[index]):
            lacking.append(sample)
    if lacking:
        raise InputError(
            f"given_region needs a box or mask for every sample, since having one would give the "
            f"label away, but {len(lacking)} of {len(dataset.samples)} have none: "
            f"{some(lacking, 5)}. Use a recipe that finds the region itself, or data.unit: scan."
        )
