"""Features that need no pixels."""

from __future__ import annotations

import zlib
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from brainmri_framework import Extractor, Features, Scan


@dataclass
class FileProperties(Extractor):
    """The picture's size and file type, which give away a class that came from its own source.

    `file_type` is an arbitrary number for each type, so it suits trees and not linear models.
    """

    def extract(self, scan: Scan) -> Features:
        slices, rows, columns = scan.shape
        properties = {
            "rows": rows,
            "columns": columns,
            "aspect": columns / rows,
            "file_type": zlib.crc32(scan.file_type.encode()) % 2**16,
        }
        return {name: np.full(slices, value) for name, value in properties.items()}

    def extract_volume(self, scan: Scan) -> Features:
        properties = {name: np.asarray(values)[0] for name, values in self.extract(scan).items()}
        return {**properties, "slices": scan.shape[0]}


@dataclass
class StackPosition(Extractor):
    """Where a slice lies in its stack, from 0 to 1. Tumours are rare near either end."""

    needs_stack: ClassVar[bool] = True

    def extract(self, scan: Scan) -> Features:
        slices = scan.shape[0]
        return {"position": (np.arange(slices) + 0.5) / slices}
