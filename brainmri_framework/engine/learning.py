"""Fits the image steps that learn, on training scans alone."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from brainmri_framework.contracts import Example
from brainmri_framework.engine.scans import chain_key, scan_after
from brainmri_framework.engine.steps import LiveStep
from brainmri_framework.runtime.cache import Cache, digest
from brainmri_framework.scan import resize_nearest

if TYPE_CHECKING:
    from brainmri_framework.data.dataset import Dataset, ScanRecord

Rows = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class TrainingScan:
    """A scan with the answers that a learning step may see."""

    record: ScanRecord
    labels: tuple[str, ...]
    group: int

    @property
    def answers(self) -> str:
        mask = self.record.mask
        return digest(self.labels, self.group, mask and mask.bits.hex())


def training_scans(dataset: Dataset, rows: Rows) -> list[TrainingScan]:
    """The scans that hold these samples."""
    found = []
    for index, samples in dataset.samples.iloc[rows].groupby("scan"):
        record = dataset.scans[index]
        labels = np.full(record.shape[0], "", dtype=object)
        labels[slice(None) if dataset.unit == "scan" else samples["slice"]] = samples["label"].array
        found.append(TrainingScan(record, tuple(labels), int(samples["group"].iloc[0])))
    return found


@dataclass(frozen=True, eq=False)
class Lesson:
    """Gives what a step learns from one scan: an example, or the step's summary of it."""

    before: tuple[LiveStep, ...]
    step: LiveStep
    cache: Cache

    def __call__(self, training: TrainingScan) -> Any:
        if not hasattr(self.step.component, "summarize"):
            return self._example(training)

        def summary() -> Any:
            example = self._example(training)
            with self.step.blamed(training.record.name):
                return self.step.component.summarize(example)

        return self.cache.remember(self.key(training), summary)

    def prepare(self, training: TrainingScan) -> None:
        """Fill the cache, so that splits which run side by side do not each do it."""
        self(training)

    def key(self, training: TrainingScan) -> str:
        return chain_key(training.record, (*self.before, self.step), "lesson", training.answers)

    def _example(self, training: TrainingScan) -> Example:
        scan = scan_after(self.before, training.record, self.cache)
        packed = training.record.mask
        mask = None if packed is None else resize_nearest(packed.unpack(), scan.shape)
        labels = resize_nearest(np.array(training.labels), scan.shape[:1])
        return Example(scan, mask, tuple(labels.tolist()), training.group)


class _Lazy(Sequence[Any]):
    def __init__(self, make: Callable[[Any], Any], items: Sequence[Any]) -> None:
        self._make, self._items = make, items

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return _Lazy(self._make, self._items[index])
        return self._make(self._items[index])


def fit_step(
    step: LiveStep, before: tuple[LiveStep, ...], scans: list[TrainingScan], cache: Cache
) -> LiveStep:
    """A fitted copy of the step, or the step itself if it has nothing left to learn."""
    if step.fitted or not step.learns:
        return step
    lesson = Lesson(before, step, cache)
    key = digest("fitted", [lesson.key(scan) for scan in scans])

    def fit() -> Any:
        component = copy.deepcopy(step.component)
        with step.blamed(f"{len(scans)} training scans"):
            component.fit(_Lazy(lesson, scans))
        return component

    return replace(step, key=key, component=cache.remember(key, fit), fitted=True)


def fit_chain(
    steps: Sequence[LiveStep], before: tuple[LiveStep, ...], scans: list[TrainingScan], cache: Cache
) -> tuple[LiveStep, ...]:
    """Fit steps in order, each on what the ones before it give."""
    fitted: tuple[LiveStep, ...] = ()
    for step in steps:
        fitted += (fit_step(step, before + fitted, scans, cache),)
    return fitted
