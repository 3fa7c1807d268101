"""What a reader must do. The smallest is a suffix and one method:

    class NumpyText(Reader):
        suffixes = (".txt",)

        def read(self, path):
            return Image(np.loadtxt(path))

The core finds the files, pairs them with masks, turns volumes, checks the values and caches.
Any exception from a reader becomes a message that names the file. Every reader's module is
imported when a folder is searched, so import a heavy library inside the method that needs it.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from brainmri_framework.errors import InputError

MOST_PIXELS = 8192 * 8192
MOST_VOXELS = 512 * 512 * 1024


@dataclass(frozen=True, eq=False)
class Image:
    """The content of a file or a series, in its stored orientation."""

    values: NDArray[Any]
    """(rows, columns), (slices, rows, columns) or (planes, slices, rows, columns)."""
    affine: NDArray[np.float64] | None = None
    """The 4x4 map from (slice, row, column) to millimetres right, anterior and superior."""
    spacing: tuple[float, float, float] | None = None
    """Millimetres between slices, rows and columns, for a file that has no `affine`."""
    colour: bool = False
    """Whether the planes are red, green and blue, unless the user names them otherwise."""
    lossy: bool = False
    """Whether compression has changed the values, which matters in a mask."""
    file_type: str = ""
    """The format's name, where it is not the first of the reader's suffixes."""
    mask: NDArray[Any] | None = None
    """The tumour mask, for a file that holds its own."""


@dataclass(frozen=True)
class Header:
    """What a file says about itself."""

    volume: bool = False
    """Whether it is a volume, or a part of one, and not a picture."""
    series: str = ""
    """Files of one folder that share this go to `read_series` together."""
    description: str = ""
    """Tells the sequence, and is matched by `data.channels`. It is never shown or saved."""
    patient: str = ""
    label: str = ""
    has_mask: bool = False


class Reader:
    """Opens a file format. Set `suffixes` and write `read`; the rest is optional."""

    suffixes: ClassVar[tuple[str, ...]] = ()
    """Lower case, with the dot. The longest suffix that fits a file picks its reader."""
    volumes: ClassVar[bool] = False
    """Whether its files are volumes and not pictures. `header` can say so file by file."""

    def read(self, path: Path) -> Image:
        """Decode a file. Call `check_size` before allocating its pixels."""
        raise NotImplementedError("a reader needs read(path)")

    def read_mask(self, path: Path) -> Image:
        """Decode a file that holds labels and not intensities."""
        return self.read(path)

    def read_series(self, paths: Sequence[Path]) -> Image:
        """Decode several files whose headers name one `series`."""
        raise NotImplementedError("a reader whose headers name a series needs read_series(paths)")

    def header(self, path: Path) -> Header | None:
        """Describe a file without decoding it. None means that it holds no image."""
        return Header(volume=self.volumes)

    def recognises(self, path: Path) -> bool:
        """Whether a file with no known suffix is in this format."""
        return False

    def companions(self, path: Path) -> list[Path]:
        """The other files that `read` opens, such as a header's raw data."""
        return []

    def plane_names(self, path: Path) -> tuple[str, ...]:
        """The sequences that this picture's planes hold by custom, in a patient's folder."""
        return ()

    def write_mask(self, mask: Image, path: Path) -> None:
        """Save an outline. The core asks this of the readers of `.png` and `.nii.gz`."""
        raise NotImplementedError("this reader cannot write masks")


def check_size(shape: Sequence[int]) -> None:
    """Refuse an image, given as (..., rows, columns), that is empty or past the limits."""
    sizes = [int(size) for size in shape]
    shown = " x ".join(map(str, sizes))
    if min(sizes, default=0) < 1:
        raise InputError(f"it holds no pixels: its size is {shown or 'not given'}.")
    if math.prod(sizes[-2:]) > MOST_PIXELS or math.prod(sizes) > MOST_VOXELS:
        raise InputError(
            f"its size, {shown}, is past the limit of {MOST_PIXELS:,} pixels a slice and "
            f"{MOST_VOXELS:,} in all. Crop or downsample it."
        )
