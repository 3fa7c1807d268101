"""Datasets from arrays in memory, for notebooks and tests."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from brainmri_framework.data.dataset import Dataset
from brainmri_framework.data.geometry import Grid
from brainmri_framework.data.inspection import Facts, tumour_in
from brainmri_framework.data.masks import PackedMask
from brainmri_framework.data.sources import Opened, write_outline
from brainmri_framework.errors import InputError
from brainmri_framework.reading import Image
from brainmri_framework.runtime.cache import digest
from brainmri_framework.runtime.code_digest import code_digest
from brainmri_framework.scan import Mask, Scan


@dataclass(frozen=True, eq=False)
class ArraySource:
    """A scan held in memory, in the type that it came in."""

    name: str
    values: NDArray[Any]
    channels: tuple[str, ...] | None
    spacing: tuple[float, float, float] | None

    @property
    def grid(self) -> Grid:
        return Grid(self.values.shape[1:], None, self.spacing)

    def load(self) -> Scan:
        return Scan.from_array(self.values, self.channels, self.spacing, "array")

    def write_outline(self, outline: Mask, folder: Path) -> None:
        write_outline(outline, folder, [self.name], self.grid, "axial")


def dataset_from_arrays(
    images: Sequence[ArrayLike] | NDArray[Any],
    labels: Sequence[Any] | NDArray[Any] | None = None,
    *,
    patients: Sequence[Any] | NDArray[Any] | None = None,
    masks: Sequence[ArrayLike] | NDArray[Any] | None = None,
    channels: Sequence[str] | None = None,
    spacing: Sequence[float] | None = None,
    unit: Literal["slice", "scan"] = "slice",
    name: str = "arrays",
    normal: Any = None,
    positive: Any = None,
) -> Dataset:
    """Make a dataset of scans that are already in memory.

    Parameters
    ----------
    images
        Each is (rows, columns), (slices, rows, columns) or (channels, slices, rows, columns).
        With several `channels`, (channels, rows, columns) is one slice.
    labels
        One for each scan, or for each a list with one for each slice. By default, the masks tell.
    patients
        One for each scan. Without them, scores may be too high.
    masks
        One for each scan, of its size; tumour is what is not zero.
    spacing
        Millimetres between slices, rows and columns.
    """
    # Workers import this module for `ArraySource`, and need no pandas.
    import pandas as pd

    from brainmri_framework.data.assembly import assemble, labels_from_masks, samples_of
    from brainmri_framework.data.labels import one_spelling

    if unit not in ("slice", "scan"):
        raise InputError(f"unit must be 'slice' or 'scan', not {unit!r}.")
    if not len(images):
        raise InputError("images is empty. Give at least one scan.")
    for key, given in {"labels": labels, "patients": patients, "masks": masks}.items():
        if given is not None and len(given) != len(images):
            raise InputError(
                f"there are {len(images)} images but {len(given)} {key}. Give one for each."
            )
    if spacing is not None and not (len(spacing) == 3 and all(0 < s < np.inf for s in spacing)):
        raise InputError("spacing needs three positive numbers: between slices, rows and columns.")
    steps: Any = None if spacing is None else tuple(map(float, spacing))
    names = (
        None if channels is None else tuple([channels] if isinstance(channels, str) else channels)
    )
    code = code_digest(ArraySource)
    records, prints, notes = [], [], list[str]()
    for number, (image, mask) in enumerate(
        zip(images, [None] * len(images) if masks is None else masks, strict=True)
    ):
        values = _checked(f"images[{number}]", image, len(names or ()))
        if len(values) != len(names or values):
            raise InputError(
                f"images[{number}] has {len(values)} channels, and not those of {names}."
            )
        source = ArraySource(f"{name}/{number}", values, names, steps)
        scan = source.load()
        names = scan.channels
        facts = Facts.of(scan, list(range(len(names))), unit, source.grid)
        if mask is not None:
            region = tumour_in(_checked(f"masks[{number}]", mask, 1), (), notes)
            if region.shape != (1, *scan.shape):
                raise InputError(
                    f"masks[{number}] has the shape {np.shape(mask)}, not {scan.shape}."
                )
            facts = replace(facts, mask=PackedMask.of(region[0]))
        content = hashlib.sha256(values.data).hexdigest()
        key = digest(content, values.shape, values.dtype.str, names, steps, code)
        records.append(facts.record(source.name, source, key))
        prints.append(facts.fingerprints)
    samples = samples_of(records, [[record.name] for record in records], unit).assign(side="")
    counts = np.bincount(samples["scan"])
    for key, given in {"label": labels, "patient": patients}.items():
        texts = [""] * len(samples) if given is None else _for_samples(key, list(given), counts)
        samples[key] = one_spelling(pd.Series(texts, dtype=str), numbers=key == "label")
    if labels is None:
        samples["label"] = labels_from_masks(samples)
    draft = Dataset(
        name=name,
        samples=samples,
        columns=pd.DataFrame(index=samples.index),
        scans=records,
        digest="",
        unit=unit,
        channels=names or (),
        stacked=any(record.shape[0] > 1 for record in records),
        fingerprints=np.concatenate(prints),
        normal=None if normal is None else str(normal),
        positive=None if positive is None else str(positive),
        notes=list(dict.fromkeys(notes)),
        layout="arrays",
    )
    return assemble(draft, labelled=labels is not None or masks is not None)


def _checked(name: str, array: ArrayLike, channels: int) -> NDArray[Any]:
    """A copy as (channels, slices, rows, columns), safe from the caller's later changes."""
    values = np.asarray(array)
    if values.ndim == 3 and values.shape[-1] in (3, 4) and min(values.shape[:2]) > 16:
        raise InputError(
            f"{name} has the shape {values.shape}, with colours or channels last. "
            "Put them first with np.moveaxis(image, -1, 0), and name them in `channels`."
        )
    if values.ndim == 3 and channels > 1:
        values = values[:, None]
    try:
        return np.array(Opened.of(name, Image(values), "axial").values, order="C")
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


def _for_samples(key: str, given: list[Any], counts: NDArray[np.intp]) -> list[str]:
    texts: list[str] = []
    for number, (entry, samples) in enumerate(zip(given, counts, strict=True)):
        values = list(entry) if np.ndim(entry) else [entry] * samples
        if len(values) != samples:
            raise InputError(f"{key}s[{number}] has {len(values)} entries for {samples} samples.")
        texts += map(str, values)
        if {*map(str, values)} & {"", "nan", "<NA>"} or any(value is None for value in values):
            raise InputError(f"{key}s[{number}] is missing. Give every scan a {key}.")
    return texts
