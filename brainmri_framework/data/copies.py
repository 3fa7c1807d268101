"""Finds the samples whose fingerprints match."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray


def find_copies(fingerprints: NDArray[np.uint8]) -> NDArray[np.intp]:
    """Pairs of rows that show one picture: enough of them to connect each set of copies."""
    pairs = copies_between(fingerprints, fingerprints)[:, ::-1]
    return pairs[pairs[:, 0] < pairs[:, 1]]


def copies_between(fingerprints: NDArray[np.uint8], others: NDArray[np.uint8]) -> NDArray[np.intp]:
    """Pairs of a row of `fingerprints` and a row of `others` that show one picture."""
    first: dict[bytes, int] = {}
    for row, code in enumerate(others):
        if code.any():
            first.setdefault(code.tobytes(), row)
    codes = (code.tobytes() for code in fingerprints)
    pairs = [(row, first[code]) for row, code in enumerate(codes) if code in first]
    return np.array(pairs, dtype=np.intp).reshape(-1, 2)
