"""Where voxels lie: turning volumes to a plane and back, and bringing grids together."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brainmri_framework.errors import InputError

# Which way slices, rows and columns run, as (right, anterior, superior): as radiologists look.
DIRECTIONS = {
    "axial": np.array([[0, 0, 1], [0, -1, 0], [-1, 0, 0]]),
    "coronal": np.array([[0, -1, 0], [0, 0, -1], [-1, 0, 0]]),
    "sagittal": np.array([[-1, 0, 0], [0, 0, -1], [0, -1, 0]]),
}
SAME_PLACE_VOXELS = 0.1


@dataclass(frozen=True, eq=False)
class Grid:
    """A (slices, rows, columns) lattice, with its place in the scanner where that is known."""

    shape: tuple[int, ...]
    affine: NDArray[np.float64] | None = None
    given_spacing: tuple[float, float, float] | None = None

    def __post_init__(self) -> None:
        if self.affine is not None and not (
            np.isfinite(self.affine).all() and np.linalg.matrix_rank(self.affine[:3, :3]) == 3
        ):
            raise InputError("its header gives no usable voxel size or orientation. Mend that.")

    @property
    def is_picture(self) -> bool:
        return self.affine is None and self.shape[0] == 1

    @property
    def spacing(self) -> tuple[float, float, float] | None:
        if self.affine is None:
            return self.given_spacing
        # Formats keep geometry at different precisions, and must give the same features. The
        # nudge keeps common sizes such as 0.859375 off the edge where rounding turns.
        return tuple((np.linalg.norm(self.affine[:3, :3], axis=0) + 1e-6).round(5).tolist())

    def placed(self) -> NDArray[np.float64]:
        """The affine; without one, the slices are taken as axial."""
        if self.affine is not None:
            return self.affine
        affine = np.eye(4)
        affine[:3, :3] = DIRECTIONS["axial"].T * (self.given_spacing or 1.0)
        return affine

    def coincides(self, other: Grid) -> bool:
        if self.shape != other.shape:
            return False
        if self.affine is None or other.affine is None:
            # With no header, the order of a volume's axes cannot be told.
            return self.affine is other.affine or self.shape[0] == 1
        corners = np.array([*itertools.product(*((0, n - 1) for n in self.shape), [1])]).T
        moved = np.linalg.solve(other.affine, self.affine @ corners)
        return bool(np.abs(moved - corners).max() < SAME_PLACE_VOXELS)

    def __str__(self) -> str:
        slices, rows, columns = self.shape
        if self.is_picture:
            return f"{columns} x {rows} pixels"
        size = f"{columns} x {rows} x {slices} voxels"
        if self.affine is None:
            return f"{size} with no position"
        steps = np.linalg.norm(self.affine[:3, :3], axis=0)
        return (
            f"{size} of {_shown(steps[::-1], ' x ')} mm from ({_shown(self.affine[:3, 3])}), rows "
            f"along ({_shown(self.affine[:3, 2] / steps[2])}) and slices along "
            f"({_shown(self.affine[:3, 0] / steps[0])})"
        )


def _shown(numbers: NDArray[np.float64], separator: str = ", ") -> str:
    return separator.join(f"{number:g}" for number in numbers.round(3) + 0.0)


@dataclass(frozen=True)
class Turn:
    """Swaps and flips the axes of a stored grid. It never interpolates."""

    order: tuple[int, ...] = (0, 1, 2)
    flipped: tuple[int, ...] = ()

    @classmethod
    def to_plane(cls, grid: Grid, plane: str) -> Turn:
        """The turn that comes nearest to a plane. A lone slice stays in its own."""
        if grid.is_picture:
            return cls()
        axes = grid.placed()[:3, :3]
        axes = axes / np.linalg.norm(axes, axis=0)
        if 1 in grid.shape:
            normal = axes[:, grid.shape.index(1)]
            plane = max(DIRECTIONS, key=lambda name: abs(DIRECTIONS[name][0] @ normal))
        cosines = DIRECTIONS[plane] @ axes
        order = max(
            itertools.permutations(range(3)), key=lambda o: np.abs(cosines[range(3), o]).sum()
        )
        return cls(order, tuple(axis for axis in range(3) if cosines[axis, order[axis]] < 0))

    def apply(self, values: NDArray[Any]) -> NDArray[Any]:
        """Turn (planes, slices, rows, columns)."""
        turned = values.transpose(0, *(axis + 1 for axis in self.order))
        return np.flip(turned, tuple(axis + 1 for axis in self.flipped))

    def undo(self, values: NDArray[Any]) -> NDArray[Any]:
        """Bring (slices, rows, columns) back to the stored grid."""
        return np.flip(values, self.flipped).transpose(np.argsort(self.order))

    def of_grid(self, grid: Grid) -> Grid:
        if self == Turn():
            return grid
        shape = tuple(grid.shape[axis] for axis in self.order)
        if grid.affine is None:
            spacing: Any = grid.spacing and tuple(grid.spacing[axis] for axis in self.order)
            return Grid(shape, None, spacing)
        affine = grid.affine[:, [*self.order, 3]]
        for axis in self.flipped:
            affine[:, 3] += affine[:, axis] * (shape[axis] - 1)
            affine[:, axis] *= -1
        return Grid(shape, affine)


def resample(values: NDArray[Any], grid: Grid, target: Grid, *, labels: bool) -> NDArray[Any]:
    """Bring planes onto another grid by the headers: linearly, or by the nearest of `labels`."""
    from scipy import ndimage

    mapping = np.linalg.solve(grid.placed(), target.placed())

    def moved(plane: NDArray[Any], order: int, mode: str) -> NDArray[Any]:
        return ndimage.affine_transform(
            plane, mapping, output_shape=target.shape, order=order, mode=mode
        )

    if labels:
        return np.stack([moved(plane, 0, "grid-constant") for plane in values])
    # An edge voxel reaches half a step past its centre, and must not fade towards zero there.
    inside = moved(np.ones(grid.shape, np.uint8), 0, "grid-constant")
    return np.stack([moved(plane.astype(np.float32), 1, "nearest") * inside for plane in values])
