"""Solves the LS-SVM's linear system, for one value of gamma or many.

    [ 0   1'    ] [ b ]   [ 0 ]
    [ 1   H     ] [ a ] = [ y ]      H = K + diag(1 / (gamma * weight))

With `H u = 1` and `H v = y`, the answer is `b = sum(v) / sum(u)` and `a = v - b u`. Each column
of `y` is one class against the rest, and one factorisation of H serves them all.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import linalg
from scipy.linalg import blas, lapack

from brainmri_framework import InputError
from brainmri_lssvm.kernels import BLOCK_ROWS, Kernel, Matrix

Solution = tuple[Matrix, Matrix]
"""The coefficients `a`, (basis, columns), and the biases `b`."""

MANY_GAMMAS = 10  # One tridiagonal reduction costs about as much as this many Cholesky solves.
TOLERANCE = 1e-10
SINGLE_FLOOR = 1e-12  # Added to the float32 copy, whose products would otherwise underflow.


def solve_exact(
    kernel: Kernel, samples: Matrix, targets: Matrix, weights: Matrix, gammas: Sequence[float]
) -> list[Solution]:
    """A solution for each gamma."""
    size = len(samples)
    # Only one triangle is ever filled or read: LAPACK's lower one, which is NumPy's upper.
    gram = np.zeros((size, size))
    for part, block in kernel.blocks(samples, samples, triangle=True):
        gram[part, part.start :] = block
    sides = np.vstack([np.ones(size), targets.T])
    if len(gammas) >= MANY_GAMMAS:
        return [_with_bias(x) for x in _by_tridiagonal(gram, sides, weights, gammas)]
    diagonal, solutions = gram.diagonal().copy(), []
    for gamma in gammas:
        np.fill_diagonal(gram, diagonal + 1 / (gamma * weights))
        solved = _by_cholesky(gram, sides)
        solutions.append(_with_bias(_by_pivoting(gram, sides) if solved is None else solved))
    return solutions


def _with_bias(solved: Matrix) -> Solution:
    bias = solved[1:].sum(axis=1) / solved[0].sum()
    return solved[1:].T - np.outer(solved[0], bias), bias


def _by_cholesky(matrix: Matrix, sides: Matrix) -> Matrix | None:
    """Factorise in float32, which is twice as fast, and refine the answer to float64 accuracy.

    Gives None if the matrix is not positive definite, or too ill-conditioned for that.
    """
    single = np.empty(matrix.shape, dtype=np.float32)
    for first in range(0, len(matrix), BLOCK_ROWS):
        part = slice(first, first + BLOCK_ROWS), slice(first, None)
        with np.errstate(over="ignore"):
            np.add(matrix[part], SINGLE_FLOOR, out=single[part], casting="same_kind")
    factor, failed = lapack.spotrf(single.T, lower=True, clean=False, overwrite_a=True)
    if failed:
        return None
    solved = np.zeros(sides.shape)
    for side, solution in zip(sides, solved, strict=True):
        residual, error = side, 1.0
        while error > TOLERANCE:
            half = blas.strsv(factor, residual, lower=True)
            solution += blas.strsv(factor, half, lower=True, trans=True)
            residual = side - blas.dsymv(1.0, matrix.T, solution, lower=True)
            before, error = error, np.abs(residual).max()
            if not error < before / 2:
                return None
    return solved


def _by_pivoting(matrix: Matrix, sides: Matrix) -> Matrix:
    """The symmetric indefinite factorisation, in float64, as the sigmoid kernel may need."""
    work, _ = lapack.dsysv_lwork(len(matrix), lower=True)
    *_, solved, failed = lapack.dsysv(matrix.T, sides.T, lwork=int(work), lower=True)
    if failed or not np.isfinite(solved).all():
        raise InputError(
            "lssvm's linear system is singular or overflows. "
            "Lower gamma, or scale the features with standardize."
        )
    return solved.T


def _by_tridiagonal(
    gram: Matrix, sides: Matrix, weights: Matrix, gammas: Sequence[float]
) -> Iterator[Matrix]:
    """Reduce `sqrt(W) K sqrt(W)` to `Q T Q'` once. Each gamma then only shifts T's diagonal."""
    root = np.sqrt(weights)
    gram *= root
    gram *= root[:, None]
    work, _ = lapack.dsytrd_lwork(len(gram), lower=True)
    packed, diagonal, beside, tau, _ = lapack.dsytrd(gram.T, True, int(work), overwrite_a=True)
    reflectors = np.asfortranarray(packed[1:, :-1])

    def rotate(vectors: Matrix, transposed: str) -> Matrix:
        rest = lapack.dormqr("L", transposed, reflectors, tau, vectors[1:], vectors.shape[1])[0]
        return np.vstack([vectors[:1], rest])

    rotated = rotate((sides * root).T, "T")
    for gamma in gammas:
        bands = np.array([np.append(0, beside), diagonal + 1 / gamma, np.append(beside, 0)])
        yield rotate(linalg.solve_banded((1, 1), bands, rotated), "N").T * root
