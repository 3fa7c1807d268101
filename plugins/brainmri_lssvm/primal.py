"""Solves the LS-SVM in feature space, in time that grows linearly with the samples.

    minimise  w'w / gamma + sum of weight_i * (y_i - w . phi(x_i) - b)^2

For the linear kernel `phi(x) = x`, and the answer is exact. For the others, Nystrom's features
stand in: with `K(Z, Z) = U L U'` on landmarks Z, `phi(x) = K(x, Z) U / sqrt(|L|)`. A feature
whose eigenvalue is negative, as the sigmoid kernel's can be, enters `w'w` with that sign.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import linalg
from scipy.linalg import blas

from brainmri_lssvm.exact import Solution
from brainmri_lssvm.kernels import Kernel, Matrix

LEAST_EIGENVALUE = 1e-12  # relative to the largest; below it they are rounding noise
ROUNDING = 1e-13  # Keeps copies of a huge feature, which swamp 1 / gamma, from being singular.


def solve_linear(
    samples: Matrix, targets: Matrix, weights: Matrix, gammas: Sequence[float]
) -> list[Solution]:
    """For each gamma, a coefficient for each feature."""
    centre = np.average(samples, axis=0, weights=weights)
    blocks = [(slice(None), samples - centre)]
    solutions = _ridge(blocks, np.ones(len(centre)), targets, weights, gammas)
    return [(slopes, bias - centre @ slopes) for slopes, bias in solutions]


def solve_low_rank(
    kernel: Kernel,
    landmarks: Matrix,
    samples: Matrix,
    targets: Matrix,
    weights: Matrix,
    gammas: Sequence[float],
) -> list[Solution]:
    """For each gamma, a coefficient for each landmark."""
    gram = np.vstack([block for _, block in kernel.blocks(landmarks, landmarks)])
    values, vectors = linalg.eigh(gram, driver="evd")
    kept = np.abs(values) > LEAST_EIGENVALUE * np.abs(values).max()
    projection = vectors[:, kept] / np.sqrt(np.abs(values[kept]))
    tall_blocks = kernel.blocks(samples, landmarks, height=1024)
    blocks = ((part, block @ projection) for part, block in tall_blocks)
    solutions = _ridge(blocks, np.sign(values[kept]), targets, weights, gammas)
    return [(projection @ slopes, bias) for slopes, bias in solutions]


def _ridge(
    blocks: Iterable[tuple[slice, Matrix]],
    signs: Matrix,
    targets: Matrix,
    weights: Matrix,
    gammas: Sequence[float],
) -> list[Solution]:
    """Sum the normal equations over blocks of features. The last unknown is the bias."""
    size = len(signs) + 1
    normal, sides = np.zeros((size, size), order="F"), np.zeros((size, targets.shape[1]))
    for part, features in blocks:
        root = np.sqrt(weights[part, None])
        design = np.hstack([features * root, root])
        normal = blas.dsyrk(1.0, design.T, beta=1.0, c=normal, overwrite_c=True)
        sides += design.T @ (targets[part] * root)
    # At a unit diagonal, features in very different units do not make the system look singular.
    scale = (normal.diagonal() + 1 / max(gammas))[:, None] ** -0.5
    solutions = []
    for gamma in gammas:
        system = (normal + np.diag(np.append(signs / gamma, 0))) * scale * scale.T
        system[np.diag_indices(size)] += ROUNDING
        solved = scale * linalg.solve(system, sides * scale, assume_a="symmetric")
        solutions.append((solved[:-1], solved[-1]))
    return solutions
