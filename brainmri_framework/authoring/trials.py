"""Small inputs of each kind, and how a component of that kind is fitted and used on them."""

from __future__ import annotations

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from brainmri_framework.contracts import ColumnExtractor, Example, Samples
from brainmri_framework.engine import estimators
from brainmri_framework.engine.steps import LiveStep, extract_features, feature_block
from brainmri_framework.scan import Scan
from brainmri_framework.splitting import checked_splits

Arrays = list[NDArray[Any]]
ORDINARY = "ordinary input"


class Trial:
    """One input. `fit` returns a fitted step, and `use` all that the step gives, as arrays."""

    def inputs(self) -> Arrays:
        return []

    def fit(self, step: LiveStep) -> LiveStep:
        return step

    def use(self, step: LiveStep) -> Arrays:
        raise NotImplementedError


def trials_for(step: LiveStep) -> dict[str, Trial]:
    """Fresh inputs for a step of this kind. The first is `ORDINARY`."""
    if isinstance(step.component, ColumnExtractor):
        return {ORDINARY: ColumnsTrial(list(step.component.names))}
    if step.kind in ("transformer", "classifier"):
        values = np.random.default_rng(0).normal(size=(120, 5))
        return {
            ORDINARY: RowsTrial(values, 2),
            "three classes": RowsTrial(values.copy(), 3),
            "a constant column": RowsTrial(values * [1, 1, 0, 1, 1], 2),
        }
    if step.kind == "resampler":
        return {ORDINARY: SplitsTrial()}
    if step.kind == "reader":
        return {ORDINARY: DamagedFileTrial()}
    return {
        ORDINARY: ScanTrial.of(),
        "a blank scan": ScanTrial.of(scale=0),
        "a tiny scan": ScanTrial.of(size=2, slices=1),
        "a 16-bit scan": ScanTrial.of(scale=250),
        "a scan with negative values": ScanTrial.of(scale=0.013, offset=-1.5),
        "a scan of three channels": ScanTrial.of(channels=3),
        "an empty region": ScanTrial.of(region=False),
    }


@dataclass(frozen=True, eq=False)
class ScanTrial(Trial):
    examples: list[Example]

    @classmethod
    def of(
        cls,
        size: int = 64,
        slices: int = 4,
        channels: int = 1,
        scale: float = 1,
        offset: float = 0,
        region: bool = True,
    ) -> ScanTrial:
        """Four noisy discs for heads, each with a bright spot on the first half of its slices."""
        generator = np.random.default_rng(0)
        rows, columns = (np.indices((size, size)) + 0.5) / size - 0.5
        examples = []
        for patient in range(4):
            spot = np.hypot(rows - 0.05 * patient + 0.1, columns - 0.15) < 0.12
            mask = spot & (np.arange(slices) < slices / 2)[:, None, None]
            noise = generator.integers(20, size=(channels, *mask.shape))
            pixels = (np.hypot(rows, columns) < 0.42) * (90 + 100 * mask + noise) * scale + offset
            scan = Scan.from_array(pixels, spacing=(4.0, 2.0, 2.0))
            scan = scan.with_region(np.full(scan.shape, region))
            labels = tuple("abnormal" if one.any() else "normal" for one in mask)
            examples.append(Example(scan, mask, labels, patient))
        return cls(examples)

    def inputs(self) -> Arrays:
        return [
            a for e in self.examples for a in (e.scan.pixels, e.scan.region, np.asarray(e.mask))
        ]

    def fit(self, step: LiveStep) -> LiveStep:
        if step.learns:
            summarize = getattr(step.component, "summarize", lambda example: example)
            step.component.fit([summarize(example) for example in self.examples[1:]])
        return step

    def use(self, step: LiveStep) -> Arrays:
        scan, mask = self.examples[0].scan, self.examples[0].mask
        if step.kind == "extractor":
            return [extract_features(step, scan, "it", whole).values for whole in (False, True)]
        result = step.component.apply(
            replace(scan, given_region=mask if step.uses_given_region else None)
        )
        given = (result.pixels, result.region, result.tissues, result.tumor_scores)
        return [np.array(result.intensity_ranges), *(one for one in given if one is not None)]


@dataclass(frozen=True, eq=False)
class RowsTrial(Trial):
    values: NDArray[np.float64]
    classes: int

    def inputs(self) -> Arrays:
        return [self.values]

    def _side(self) -> estimators.TrainingSide:
        names = np.array(["glioma", "normal", "other"])
        edges = np.quantile(self.values[:, 0], [0.3, 0.7][: self.classes - 1])
        labels = names[np.searchsorted(edges, self.values[:, 0])]
        return estimators.TrainingSide(self.values, labels, np.arange(len(labels)) // 6)

    def fit(self, step: LiveStep) -> LiveStep:
        if step.kind == "classifier":
            return estimators.fit_estimator(step, self._side())
        return next(iter(estimators.fit_transformers([step], self._side())[0]), step)

    def use(self, step: LiveStep) -> Arrays:
        if step.kind == "classifier":
            return list(estimators.classify(step, self.values, sorted(set(self._side().labels))))
        if not step.fitted:
            return [estimators.fit_transformers([step], self._side())[1].values]
        return [estimators.transform([step], self.values)]


@dataclass(frozen=True)
class ColumnsTrial(Trial):
    names: list[str]

    def _table(self) -> pd.DataFrame:
        return pd.DataFrame({name: ["41", "", "67", "52"] for name in self.names})

    def fit(self, step: LiveStep) -> LiveStep:
        step.component.fit(self._table())
        return step

    def use(self, step: LiveStep) -> Arrays:
        return [feature_block(step, step.component.transform(self._table()), 4).values]


class SplitsTrial(Trial):
    def __init__(self) -> None:
        groups = np.arange(120) // 4
        columns = {
            "sample": np.arange(120),
            "patient": groups,
            "side": np.where(groups < 20, "train", "test"),
            "site": groups % 3,
        }
        labels = np.where(groups % 2, "normal", "abnormal")
        self.samples = Samples(labels, groups, pd.DataFrame(columns).astype(str))

    def inputs(self) -> Arrays:
        return [self.samples.labels, self.samples.groups]

    def use(self, step: LiveStep) -> Arrays:
        return [
            side for split in checked_splits(step.component, self.samples) for side in split[:2]
        ]


class DamagedFileTrial(Trial):
    """Nothing here can write a file in the reader's format, but it must refuse one that is not."""

    def use(self, step: LiveStep) -> Arrays:
        suffixes = step.component.suffixes
        if isinstance(suffixes, str) or not all(s[:1] == "." and s == s.lower() for s in suffixes):
            raise ValueError('`suffixes` must be a tuple such as (".abc",), in lower case')
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "damaged" + "".join(suffixes[:1]))
            path.write_bytes(b"this is no image")
            try:
                step.component.read(path)
            except NotImplementedError:
                raise
            except Exception:
                return []
        raise ValueError("`read` accepted a damaged file; it must raise an error")
