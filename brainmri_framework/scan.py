"""What image steps work on: a scan, and one slice of one of its channels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from brainmri_framework.errors import InputError, unknown

Pixels = NDArray[np.float32]
Mask = NDArray[np.bool_]
Range = tuple[float, float]

LEAD_CHANNEL = "flair"


@dataclass(frozen=True, eq=False)
class Slice:
    """One slice of one channel. Its arrays are (rows, columns) and read-only."""

    pixels: Pixels
    source: Pixels
    region: Mask
    tissues: NDArray[np.uint8] | None
    intensity_range: Range
    spacing: tuple[float, float] | None


@dataclass(frozen=True, eq=False)
class Scan:
    """A stack of slices with named channels. Its arrays are contiguous and read-only.

    A scan holds no name, path, label or true mask, since each can give the answer away.
    """

    pixels: Pixels
    """As filtered so far: (channels, slices, rows, columns)."""
    source: Pixels
    """As read, on the same grid."""
    channels: tuple[str, ...]
    intensity_ranges: tuple[Range, ...]
    """The darkest and brightest value of each channel's scale."""
    region: Mask
    """Where to look: (slices, rows, columns). Everywhere, until a segmenter sets it."""
    spacing: tuple[float, float, float] | None = None
    """Millimetres between slices, rows and columns, where known."""
    file_type: str = ""
    tissues: NDArray[np.uint8] | None = None
    """A segmenter's tissue labels, from 1 (darkest) up; 0 outside what it labelled."""
    tumor_scores: NDArray[np.float64] | None = None
    """A segmenter's belief, from 0 to 1, that each slice shows tumour. From 0.5 it is abnormal."""
    given_region: Mask | None = None
    """The dataset's box or mask. Only a step with `uses_given_region` receives it."""

    def __post_init__(self) -> None:
        for name, dtype in _ARRAY_TYPES.items():
            if (array := getattr(self, name)) is not None:
                view: NDArray[Any] = np.ascontiguousarray(array, dtype=dtype).view()
                view.flags.writeable = False
                object.__setattr__(self, name, view)
        if self.pixels.ndim != 4 or len(self.pixels) != len(self.channels):
            raise ValueError(
                f"pixels must be ({len(self.channels)} channels, slices, rows, columns), "
                f"but have the shape {self.pixels.shape}"
            )
        for name in ("region", "tissues"):
            if (array := getattr(self, name)) is not None and array.shape != self.shape:
                raise ValueError(f"the {name} must have the shape {self.shape}, not {array.shape}")

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Unpickled arrays are writeable again.
        vars(self).update(state)
        self.__post_init__()

    @classmethod
    def from_array(
        cls,
        array: ArrayLike,
        channels: Sequence[str] | None = None,
        spacing: tuple[float, float, float] | None = None,
        file_type: str = "",
    ) -> Scan:
        """Make a scan from (rows, columns), (slices, rows, columns) or (channels, slices, ...)."""
        stored = np.asarray(array)
        stored = stored.reshape((1,) * (4 - stored.ndim) + stored.shape)
        pixels = stored.astype(np.float32, copy=False)
        if channels is None:
            channels = ["grey"] if len(stored) == 1 else [f"c{n + 1}" for n in range(len(stored))]
        ranges = tuple(_intensity_range(channel) for channel in stored)
        region = np.ones(pixels.shape[1:], dtype=bool)
        return cls(pixels, pixels, tuple(channels), ranges, region, spacing, file_type)

    @property
    def shape(self) -> tuple[int, ...]:
        """(slices, rows, columns)."""
        return self.pixels.shape[1:]

    def channel_index(self, name: str | None = None) -> int:
        """Find a channel. With no name: `flair` where there is one, or else the first."""
        if name is None:
            return self.channels.index(LEAD_CHANNEL) if LEAD_CHANNEL in self.channels else 0
        if name not in self.channels:
            raise InputError(unknown("channel", name, self.channels))
        return self.channels.index(name)

    def slices(self, channel: int) -> list[Slice]:
        """Every slice of one channel."""
        return [
            Slice(
                self.pixels[channel, index],
                self.source[channel, index],
                self.region[index],
                None if self.tissues is None else self.tissues[index],
                self.intensity_ranges[channel],
                None if self.spacing is None else self.spacing[1:],
            )
            for index in range(self.shape[0])
        ]

    def with_pixels(
        self, pixels: ArrayLike, intensity_ranges: Sequence[Range] | None = None
    ) -> Scan:
        """The scan with new pixels, and new ranges if their scale has changed.

        Pixels of another size must cover the same field of view; the source, the region and
        the spacing follow them.
        """
        new = np.asarray(pixels, dtype=np.float32)
        ranges = self.intensity_ranges if intensity_ranges is None else tuple(intensity_ranges)
        changes: dict[str, Any] = {"pixels": new, "intensity_ranges": ranges}
        if new.ndim == 4 and new.shape[1:] != self.shape:
            for name in ("source", "region", "tissues"):
                if (array := getattr(self, name)) is not None:
                    changes[name] = resize_nearest(array, new.shape[1:])
            if self.spacing is not None:
                scaled = np.multiply(self.spacing, self.shape) / new.shape[1:]
                changes["spacing"] = tuple(scaled.tolist())
        return replace(self, **changes)

    def with_region(
        self,
        region: ArrayLike,
        tissues: ArrayLike | None = None,
        tumor_scores: ArrayLike | None = None,
    ) -> Scan:
        """The scan with a new region. Tissues and scores stay unless new ones are given."""
        changes: dict[str, Any] = {"tissues": tissues, "tumor_scores": tumor_scores}
        given = {name: value for name, value in changes.items() if value is not None}
        return replace(self, region=np.asarray(region, dtype=bool), **given)


_ARRAY_TYPES = {
    "pixels": np.float32,
    "source": np.float32,
    "region": np.bool_,
    "tissues": np.uint8,
    "tumor_scores": np.float64,
    "given_region": np.bool_,
}


def resize_nearest(array: NDArray[Any], shape: Sequence[int]) -> NDArray[Any]:
    """Bring the last axes of an array to `shape`, taking the nearest value."""
    for axis, size in enumerate(shape, start=array.ndim - len(shape)):
        if array.shape[axis] != size:
            centres = (np.arange(size) + 0.5) * array.shape[axis] / size
            array = array.take(centres.astype(np.intp), axis=axis)
    return array


def _intensity_range(channel: NDArray[Any]) -> Range:
    """0 to 255 for 8-bit values, whatever type stores them; otherwise the extremes."""
    if channel.dtype == np.uint8:
        return (0.0, 255.0)
    low, high = float(channel.min()), float(channel.max())
    if low >= 0 and high <= 255 and np.array_equal(channel, channel.astype(np.uint8)):
        return (0.0, 255.0)
    return (low, high if high > low else low + max(1.0, abs(low)))
