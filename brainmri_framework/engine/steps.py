"""Calls one component on one scan, checks what it returns, and names it when it fails."""

from __future__ import annotations

import contextlib
import traceback
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from brainmri_framework.errors import BrainMRIError, InputError, PluginError
from brainmri_framework.scan import Scan, resize_nearest

if TYPE_CHECKING:
    from brainmri_framework.data.dataset import ScanRecord

# Wider tables, such as pixels, stay in single precision if they come that way.
MOST_DOUBLE_COLUMNS = 1024


@dataclass(frozen=True, eq=False)
class LiveStep:
    """A built component. Its key covers its parameters, its code and what it was fitted on."""

    id: str
    kind: str
    plugin: str
    name: str
    key: str
    component: Any
    fitted: bool = False

    @property
    def learns(self) -> bool:
        return hasattr(self.component, "fit")

    @property
    def uses_given_region(self) -> bool:
        return bool(getattr(self.component, "uses_given_region", False))

    @contextlib.contextmanager
    def blamed(self, on: str) -> Iterator[None]:
        """Name the plugin, the step and its input in any error from the block."""
        try:
            yield
        except BrainMRIError as error:
            if getattr(error, "blamed", False):
                raise
            raise _blamed(type(error)(f"step '{self.id}', on {on}: {error}")) from error
        except Exception as error:
            if type(error).__name__ == "InvalidParameterError":
                raise _blamed(InputError(f"step '{self.id}': {error}")) from error
            frame = traceback.extract_tb(error.__traceback__)[-1]
            message = (
                f"plugin '{self.plugin}', step '{self.id}', failed on {on}: "
                f"{type(error).__name__}: {error} ({frame.filename}, line {frame.lineno})"
            )
            raise _blamed(PluginError(message)) from error


def _blamed(error: BrainMRIError) -> BrainMRIError:
    vars(error)["blamed"] = True
    return error


@dataclass(frozen=True, eq=False)
class FeatureBlock:
    """Rows of features. `layout` has each name with its length, or 0 for a single number."""

    layout: tuple[tuple[str, int], ...]
    values: NDArray[np.floating[Any]]

    @property
    def names(self) -> list[str]:
        return [
            f"{name}_{index}" if length else name
            for name, length in self.layout
            for index in range(length or 1)
        ]

    @classmethod
    def side_by_side(cls, blocks: list[FeatureBlock]) -> FeatureBlock:
        if len(blocks) == 1:
            return blocks[0]
        layout = tuple(entry for block in blocks for entry in block.layout)
        return cls(layout, np.hstack([block.values for block in blocks]))


def apply_step(step: LiveStep, scan: Scan, record: ScanRecord) -> Scan:
    """Run a filter or a segmenter."""
    if step.uses_given_region and (given := record.box or record.mask):
        scan = replace(scan, given_region=resize_nearest(given.unpack(), scan.shape))
    with step.blamed(record.name):
        result = step.component.apply(scan)
        if not isinstance(result, Scan):
            raise TypeError(f"apply must return a Scan, not {type(result).__name__}")
        changed = not np.may_share_memory(result.pixels, scan.pixels)
        if changed and not np.isfinite(result.pixels).all():
            raise ValueError("it returned NaN or infinite pixels")
    return result if result.given_region is None else replace(result, given_region=None)


def extract_features(step: LiveStep, scan: Scan, name: str, whole_scan: bool) -> FeatureBlock:
    """Run an extractor: one row for each slice, or one for the whole scan."""
    with step.blamed(name):
        if not whole_scan:
            return feature_block(step, step.component.extract(scan), scan.shape[0])
        features = step.component.extract_volume(scan)
        return feature_block(step, {key: [value] for key, value in features.items()}, 1)


def feature_block(step: LiveStep, features: Any, rows: int) -> FeatureBlock:
    """Check an extractor's answer and lay it out as a table."""
    arrays = {f"{step.id}.{name}": np.asarray(values) for name, values in features.items()}
    if not arrays:
        raise ValueError("it returned no features")
    for name, array in arrays.items():
        if array.ndim == 0 or len(array) != rows:
            raise ValueError(f"{name} must have {rows} rows, but has the shape {array.shape}")
    layout = tuple((name, 0 if a.ndim == 1 else a[0].size) for name, a in arrays.items())
    values = np.hstack([array.reshape(rows, -1) for array in arrays.values()])
    if values.dtype != np.float32 or values.shape[1] <= MOST_DOUBLE_COLUMNS:
        values = values.astype(np.float64, copy=False)
    block = FeatureBlock(layout, values)
    if not (finite := np.isfinite(values)).all():
        raise ValueError(f"{block.names[finite.all(axis=0).argmin()]} is NaN or infinite")
    return block
