"""Masks small enough to keep for a whole dataset."""

from __future__ import annotations

import math
import zlib
from dataclasses import dataclass

import numpy as np

from brainmri_framework.scan import Mask


@dataclass(frozen=True)
class PackedMask:
    """A compressed (slices, rows, columns) mask, with the pixel count of each slice."""

    shape: tuple[int, ...]
    bits: bytes
    areas: tuple[int, ...]

    @classmethod
    def of(cls, mask: Mask) -> PackedMask:
        areas = tuple(int(np.count_nonzero(one)) for one in mask)
        return cls(mask.shape, zlib.compress(np.packbits(mask).tobytes(), 1), areas)

    def unpack(self) -> Mask:
        bits = np.frombuffer(zlib.decompress(self.bits), dtype=np.uint8)
        return np.unpackbits(bits, count=math.prod(self.shape)).reshape(self.shape).view(bool)
