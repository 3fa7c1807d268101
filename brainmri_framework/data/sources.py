"""Loads a scan from its files and writes its outline back. Workers import this: no pandas."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brainmri_framework.data.files import Readers, Stored, UnreadableError, blamed_on_file
from brainmri_framework.data.geometry import Grid, Turn, resample
from brainmri_framework.data.naming import GREY
from brainmri_framework.errors import InputError
from brainmri_framework.reading import Image, check_size
from brainmri_framework.scan import Mask, Scan

LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)


class FileFault(InputError):
    """A fault with the name of the file that has it."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(name, cause)
        self.name, self.cause = name, cause

    def __str__(self) -> str:
        return f"{self.name}: {self.cause}"


@dataclass(frozen=True)
class Part:
    """The files of a volume, a picture, or one slice of a numbered series."""

    name: str
    images: dict[str, Stored]
    """By channel. One file that gives every channel stands under the empty name."""
    mask: Stored | None = None
    box: tuple[int, ...] | None = None


@dataclass(frozen=True)
class Settings:
    """How every scan of a dataset is read."""

    channels: tuple[str, ...] = (GREY,)
    planes: tuple[str, ...] = ()
    align_to: str | None = None
    plane: str = "axial"


@dataclass(frozen=True, eq=False)
class Opened:
    """An image turned to the dataset's plane, as (planes, slices, rows, columns)."""

    name: str
    image: Image
    values: NDArray[Any]
    grid: Grid
    stored_grid: Grid

    @classmethod
    def of(cls, name: str, image: Image, plane: str) -> Opened:
        values = np.asarray(image.values)
        if not 2 <= values.ndim <= 4 or values.dtype.kind not in "biuf":
            raise InputError(
                f"it holds {values.ndim}-D values of type {values.dtype}, and a scan has real "
                "numbers in 2 to 4 dimensions. Save one magnitude image in each file."
            )
        check_size(values.shape)
        if values.dtype.kind == "f":
            with np.errstate(over="ignore"):
                values = values.astype(np.float32, copy=False)
            if broken := values.size - np.count_nonzero(np.isfinite(values)):
                raise InputError(
                    f"{broken:,} of its values are NaN or infinite. Replace them, for instance "
                    "with the background's value."
                )
        values = values.reshape((1,) * (4 - values.ndim) + values.shape)
        grid = Grid(values.shape[1:], image.affine, image.spacing)
        turn = Turn.to_plane(grid, plane)
        return cls(name, image, turn.apply(values), turn.of_grid(grid), grid)

    def on_grid_of(self, other: Opened, align: bool, *, labels: bool = False) -> NDArray[Any]:
        """The values on another image's grid, if they lie there or may be moved there."""
        if self.grid.coincides(other.grid):
            return self.values
        placed = self.grid.affine is not None and other.grid.affine is not None
        if placed and align:
            moved = resample(self.values, self.grid, other.grid, labels=labels)
            if moved.any() or not self.values.any():
                return moved
            remedy = "By their headers they do not overlap. Register them first."
        elif placed:
            remedy = "To bring them together by their headers, set data.align_to to a channel."
        else:
            remedy = "Save them at the same size and in the same kind of file."
        raise FileFault(
            self.name, f"it has {self.grid}, but {other.name} has {other.grid}. {remedy}"
        )


def open_stored(stored: Stored, plane: str, *, labels: bool = False) -> Opened:
    reader, paths = stored.reader(), [Path(path) for path in stored.paths]
    try:
        with blamed_on_file():
            if len(paths) > 1:
                image = reader.read_series(paths)
            else:
                image = reader.read_mask(paths[0]) if labels else reader.read(paths[0])
            if not image.file_type and reader.suffixes:
                image = replace(image, file_type=reader.suffixes[0].lstrip("."))
            return Opened.of(stored.name, image, plane)
    except UnreadableError as error:
        raise FileFault(stored.name, str(error)) from error


def open_part(part: Part, settings: Settings) -> Opened:
    """The part's channels on one grid: all the planes of one file, or else those chosen."""
    if "" in part.images:
        return _with_planes(open_stored(part.images[""], settings.plane), settings.planes)
    lead = settings.align_to or settings.channels[0]
    opened = {
        channel: _with_planes(open_stored(part.images[channel], settings.plane), ())
        for channel in dict.fromkeys([lead, *settings.channels])
    }
    align = settings.align_to is not None
    values = [opened[name].on_grid_of(opened[lead], align) for name in settings.channels]
    return replace(opened[lead], values=_joined(values, axis=0))


def _with_planes(opened: Opened, names: Sequence[str]) -> Opened:
    values, colour = opened.values, opened.image.colour
    if len(values) == max(len(names), 1):
        return opened
    if colour and len(names) in (0, 3):
        return replace(opened, values=values[:3] if names else _grey(values[:3]))
    if names:
        cause = (
            f"the dataset's planes are {', '.join(names)}, but this file has {len(values)}. "
            "Set data.planes to what the files hold, or to grey."
        )
    else:
        cause = (
            f"it is 4-D, with {len(values)} volumes or planes. Name them with data.planes and "
            "choose with data.channels, or save the one to use as a file of its own."
        )
    raise FileFault(opened.name, cause)


def _grey(colours: NDArray[Any]) -> NDArray[Any]:
    red, green, blue = colours
    if np.array_equal(red, green) and np.array_equal(red, blue):
        return colours[:1]
    grey = LUMA[0] * red + LUMA[1] * green + LUMA[2] * blue
    return (grey if colours.dtype.kind == "f" else np.rint(grey).astype(colours.dtype))[None]


def _joined(arrays: list[NDArray[Any]], axis: int) -> NDArray[Any]:
    if len(arrays) == 1:
        return arrays[0]
    # Left to itself, NumPy would keep a picture's interleaved planes and need a second copy.
    shape = list(arrays[0].shape)
    shape[axis] = sum(array.shape[axis] for array in arrays)
    dtype = np.result_type(*{array.dtype for array in arrays})
    return np.concatenate(arrays, axis=axis, out=np.empty(shape, dtype))


def scan_of(parts: Sequence[Opened], settings: Settings, channels: Sequence[str]) -> Scan:
    """Stack opened parts, keeping some of their channels."""
    held = settings.planes or settings.channels
    chosen: Any = slice(None) if tuple(channels) == held else [held.index(c) for c in channels]
    values = _joined([part.values[chosen] for part in parts], axis=1)
    first = parts[0]
    return Scan.from_array(
        np.ascontiguousarray(values), channels, first.grid.spacing, first.image.file_type
    )


@dataclass(frozen=True, eq=False)
class FileSource:
    """A scan on disk: one part, or one for each slice of a numbered series."""

    parts: tuple[Part, ...]
    settings: Settings
    stored_grid: Grid

    def load(self) -> Scan:
        opened = [open_part(part, self.settings) for part in self.parts]
        return scan_of(opened, self.settings, self.settings.channels)

    def write_outline(self, outline: Mask, folder: Path) -> None:
        names = [part.name for part in self.parts]
        write_outline(outline, folder, names, self.stored_grid, self.settings.plane)


def write_outline(
    outline: Mask, folder: Path, names: Sequence[str], grid: Grid, plane: str
) -> None:
    """Write a picture for each name, or one volume on the grid that the scan was stored on."""
    suffix = ".png" if grid.is_picture else ".nii.gz"
    writer = Readers().by_suffix.get(suffix)
    if writer is None:
        raise InputError(f"no installed plugin writes {suffix} files. See `brainmri plugins`.")
    # A manifest may point above its own folder, and an outline must stay inside this one.
    paths = [
        folder.joinpath(*("__" if part == ".." else part for part in (name + suffix).split("/")))
        for name in names
    ]
    for parent in {path.parent for path in paths}:
        parent.mkdir(parents=True, exist_ok=True)
    turn, affine = Turn.to_plane(grid, plane), None if grid.is_picture else grid.placed()
    for path, mask in zip(paths, np.split(outline, len(names)), strict=True):
        writer().write_mask(Image(turn.undo(mask), affine), path)
