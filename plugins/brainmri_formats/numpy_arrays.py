"""NumPy's own files. Pickled objects in them are refused, since loading one runs code."""

from __future__ import annotations

import contextlib
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from brainmri_framework import Header, Image, InputError, Reader, check_size

IMAGE_KEYS = ("image", "img", "volume", "data", "arr_0")
MASK_KEYS = ("mask", "seg", "segmentation")


class NumpyReader(Reader):
    """An array of (rows, columns), (slices, rows, columns) or (planes, slices, rows, columns).

    A last axis of up to four entries holds planes or colours. An .npz file holds one array,
    or `image` and optionally `mask`.
    """

    suffixes = (".npy", ".npz")

    def header(self, path: Path) -> Header:
        with _members(path) as (image, mask):
            shape = _shape(image)
            volume = len(shape) - _planes_last(shape) > 2
            return Header(volume=volume, has_mask=mask is not None)

    def read(self, path: Path) -> Image:
        with _members(path) as (image, mask):
            values = _array(image)
            colour = values.ndim == 3 and values.shape[2] in (3, 4) and _planes_last(values.shape)
            own_mask = None if mask is None else _planes_first(_array(mask))
            return Image(_planes_first(values), colour=colour, mask=own_mask, file_type="numpy")


@contextlib.contextmanager
def _members(path: Path) -> Iterator[tuple[IO[bytes], IO[bytes] | None]]:
    """The image's bytes and the mask's."""
    with contextlib.ExitStack() as stack:
        if path.suffix.lower() == ".npy":
            yield stack.enter_context(path.open("rb")), None
            return
        archive = stack.enter_context(zipfile.ZipFile(path))
        names = {name.removesuffix(".npy").lower(): name for name in archive.namelist()}
        image = next((key for key in names if key in IMAGE_KEYS or len(names) == 1), None)
        if image is None or "arr_1" in names:
            raise InputError(f"it holds the arrays {', '.join(names)}. Name the scan `image`.")
        mask = next((names[key] for key in MASK_KEYS if key in names and key != image), None)
        yield (
            stack.enter_context(archive.open(names[image])),
            stack.enter_context(archive.open(mask)) if mask else None,
        )


def _shape(file: IO[bytes]) -> tuple[int, ...]:
    first_version = npy.read_magic(file) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0)(
        file
    )
    if dtype.kind not in "biuf":
        raise InputError(f"it holds values of type {dtype}, and not real numbers.")
    return shape


def _array(file: IO[bytes]) -> NDArray[Any]:
    shape = _shape(file)
    check_size((shape[-1], *shape[:-1]) if _planes_last(shape) else shape)
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)


def _planes_last(shape: tuple[int, ...]) -> bool:
    return len(shape) > 2 and shape[-1] <= 4 < min(shape[-3:-1])


def _planes_first(values: NDArray[Any]) -> NDArray[Any]:
    if not _planes_last(values.shape):
        return values
    return np.moveaxis(values, -1, 0).reshape(values.shape[-1], -1, *values.shape[-3:-1])
