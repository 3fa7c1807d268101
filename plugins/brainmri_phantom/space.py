"""The head's coordinates, and the soft shapes and smooth noise that it is drawn with."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Field = NDArray[np.floating]
"""A value for each voxel, or an array that broadcasts to (slices, rows, columns)."""

FIELD_OF_VIEW = 216.0
LOWEST, HIGHEST = -12.0, 58.0


class Space:
    """Millimetres from the middle of a head that lies a little off centre and askew.

    `x` runs across the head, `y` from the brow to the back, and `z` up.
    """

    def __init__(self, random: np.random.Generator, slices: int, size: int) -> None:
        self.random = random
        self.pixel = FIELD_OF_VIEW / size
        self.thickness = (HIGHEST - LOWEST) / slices
        self._across = (np.arange(size, dtype=np.float32) - (size - 1) / 2) * self.pixel
        self._up = LOWEST + (np.arange(slices, dtype=np.float32) + 0.5) * self.thickness
        columns = self._across[None, None, :] + random.uniform(-3, 3)
        rows = self._across[None, :, None] + random.uniform(-3, 3)
        tilt = np.float32(random.uniform(-0.09, 0.09))
        self.x = columns * np.cos(tilt) + rows * np.sin(tilt)
        self.y = rows * np.cos(tilt) - columns * np.sin(tilt)
        self.z = self._up[:, None, None]

    def noise(self, scale: float) -> Field:
        """A random field of unit variance whose hills are about `scale` millimetres wide."""
        across, up = _bumps(self._across, FIELD_OF_VIEW / 2, scale), _bumps(self._up, 60, scale)
        shape = (up.shape[1], across.shape[1], across.shape[1])
        heights = self.random.standard_normal(shape, dtype=np.float32)
        return across @ np.tensordot(up, heights, axes=1) @ across.T

    def inside(self, depth: Field, softness: float = 0.0) -> Field:
        """The share of each pixel that lies inside a shape, from its depth in the shape."""
        return np.clip(depth / (self.pixel + softness) + 0.5, 0, 1)


def ellipsoid_depth(offsets: Sequence[Field], radii: Sequence[float]) -> Field:
    """Roughly how far inside an ellipsoid each point is; negative outside."""
    squares = [np.square(offset / radius) for offset, radius in zip(offsets, radii, strict=True)]
    return (1 - np.sqrt(squares[0] + squares[1] + squares[2])) * min(radii)


def paint(image: Field, share: Field, intensity: Field | float) -> None:
    """Lay a tissue over the image, in place."""
    image += share * (intensity - image)


def _bumps(positions: Field, reach: float, scale: float) -> Field:
    centres = np.arange(-reach - scale, reach + 2 * scale, scale, dtype=np.float32)
    # The floor keeps far bumps from becoming subnormal numbers, which multiply slowly.
    bumps = np.exp(-np.minimum(np.square((positions[:, None] - centres) / scale), 20))
    return bumps / np.linalg.norm(bumps, axis=1, keepdims=True)
