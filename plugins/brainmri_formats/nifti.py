"""NIfTI volumes, through nibabel."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from brainmri_framework import Image, InputError, Reader, check_size

MILLIMETRES = {"meter": 1000.0, "micron": 0.001}
# NIfTI's first index runs fastest, so the transposed array is (slices, rows, columns).
REVERSED = [2, 1, 0, 3]


class NiftiReader(Reader):
    """NIfTI-1 and NIfTI-2 volumes, with their scaling applied."""

    suffixes = (".nii", ".nii.gz", ".hdr")
    volumes = True

    def read(self, path: Path) -> Image:
        import nibabel

        volume: Any = nibabel.load(path, mmap=False)
        if not isinstance(volume, nibabel.Nifti1Pair):
            raise InputError("Analyze files do not tell left from right. Convert it to NIfTI.")
        shape = (*volume.shape, 1, 1)[: max(3, len(volume.shape))]
        check_size(shape[::-1])
        values = np.asanyarray(volume.dataobj).reshape(*shape[:3], -1, order="F")
        affine = volume.affine[:, REVERSED]
        affine[:3] *= MILLIMETRES.get(volume.header.get_xyzt_units()[0], 1.0)
        return Image(values.T, affine, file_type="nifti")

    def companions(self, path: Path) -> list[Path]:
        return [path.with_suffix(".img")] if path.suffix == ".hdr" else []

    def write_mask(self, mask: Image, path: Path) -> None:
        import nibabel

        # The header is new, so no text of the source's can reach it.
        affine = None if mask.affine is None else mask.affine[:, REVERSED]
        volume = nibabel.Nifti1Image(mask.values.T.astype(np.uint8), affine)
        volume.set_qform(affine, code="scanner")
        volume.set_sform(affine, code="scanner")
        volume.header.set_xyzt_units("mm")
        nibabel.save(volume, path)
