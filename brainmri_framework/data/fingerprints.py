"""A short code for each sample, from which its copies are recognised."""

from __future__ import annotations

import hashlib
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from brainmri_framework.scan import Pixels, Scan

LENGTH = 16


def fingerprint(scan: Scan, unit: Literal["slice", "scan"]) -> NDArray[np.uint8]:
    """A row for each slice, or one for the whole scan. A nearly blank sample's row is zero."""
    pixels = scan.source[scan.channel_index()]
    return np.array([_code(part) for part in (pixels if unit == "slice" else [pixels])])


def _code(pixels: Pixels) -> NDArray[np.uint8]:
    sparse = pixels[..., ::4, ::4]
    if np.mean(sparse > sparse.min()) < 0.03:
        return np.zeros(LENGTH, dtype=np.uint8)
    return np.frombuffer(hashlib.sha256(pixels.data).digest()[:LENGTH], dtype=np.uint8)
