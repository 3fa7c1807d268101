"""The four kernels.

linear       x . z
polynomial   (x . z / sigma2 + offset) ^ degree
rbf          exp(-|| x - z ||^2 / sigma2)
sigmoid      tanh(x . z / sigma2 + offset)
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args

import cv2
import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]
KernelName = Literal["rbf", "linear", "polynomial", "sigmoid"]
KERNEL_NAMES = get_args(KernelName)

BLOCK_ROWS = 64
LEAST_EXPONENT = -200.0  # Arithmetic on numbers near underflow is many times slower.


class Kernel(NamedTuple):
    name: KernelName
    sigma2: float
    degree: int
    offset: float

    def blocks(
        self, rows: Matrix, columns: Matrix, height: int = BLOCK_ROWS, triangle: bool = False
    ) -> Iterator[tuple[slice, Matrix]]:
        """Yield the kernel matrix a few rows at a time; with `triangle`, from the diagonal on."""
        left, right = self._factors(rows, columns)
        for first in range(0, len(rows), height):
            part = slice(first, first + height)
            block = left[part] @ right[first if triangle else 0 :].T
            if self.name == "rbf":
                # As exact as NumPy's exponential, and several times faster without AVX-512.
                block = cv2.exp(block.clip(LEAST_EXPONENT, 0, out=block), block)
            elif self.name == "polynomial":
                block **= self.degree
            elif self.name == "sigmoid":
                np.tanh(block, out=block)
            yield part, block

    def _factors(self, rows: Matrix, columns: Matrix) -> tuple[Matrix, Matrix]:
        """Two matrices whose product is the whole argument of the exponential, power or tanh."""
        if self.name == "linear":
            return rows, columns
        row_ones, column_ones = np.ones(len(rows)), np.ones(len(columns))
        if self.name != "rbf":
            left = np.column_stack([rows / self.sigma2, self.offset * row_ones])
            return left, np.column_stack([columns, column_ones])
        # Far from the origin, 2 x.z - x.x - z.z would cancel to noise.
        centre, scale = columns.mean(axis=0), self.sigma2**-0.5
        x, z = (rows - centre) * scale, (columns - centre) * scale
        return (
            np.column_stack([2 * x, -np.einsum("ij,ij->i", x, x), row_ones]),
            np.column_stack([z, column_ones, -np.einsum("ij,ij->i", z, z)]),
        )


def mean_squared_distance(samples: Matrix) -> float:
    """The mean of `|| x - z ||^2` over all pairs, or 1 if the samples are all alike."""
    return 2 * float((samples - samples[0]).var(axis=0).sum()) or 1.0
