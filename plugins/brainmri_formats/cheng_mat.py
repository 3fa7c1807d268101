"""The MAT-files of Cheng's brain tumour set: a slice with its label, patient and mask."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brainmri_framework import Header, Image, InputError, Reader, check_size

STRUCT = "cjdata"
LABELS = {1: "meningioma", 2: "glioma", 3: "pituitary"}


class ChengMatReader(Reader):
    """MATLAB files, v7.3 or older, with `cjdata.image`, `.label`, `.PID` and `.tumorMask`.

    IDs that differ only by a last letter are taken as one patient.

    References
    ----------
    Cheng J. et al. (2015). Enhanced performance of brain tumor classification via tumor region augmentation and partition. PLoS ONE 10(10), e0140381.
    """  # noqa: E501

    suffixes = (".mat",)

    def header(self, path: Path) -> Header | None:
        names, fields = _fields(path, ("label", "PID"))
        if "image" not in names:
            return None
        label = patient = ""
        if "label" in fields:
            number = int(fields["label"].item())
            if number not in LABELS:
                raise InputError(f"its label is {number}, and this set's are 1, 2 and 3.")
            label = LABELS[number]
        if "PID" in fields:
            # Version 7.3 stores text as UTF-16 code units.
            units = fields["PID"].ravel().tolist()
            text = "".join(map(chr, units) if fields["PID"].dtype == np.uint16 else map(str, units))
            patient = re.sub(r"(?<=\d)[A-Za-z]$", "", text.strip())
        return Header(patient=patient, label=label, has_mask="tumorMask" in names)

    def read(self, path: Path) -> Image:
        _, fields = _fields(path, ("image", "tumorMask"))
        return Image(fields["image"], mask=fields.get("tumorMask"))


def _fields(path: Path, wanted: Sequence[str]) -> tuple[set[str], dict[str, NDArray[Any]]]:
    """The names of the struct's fields, and the wanted ones with rows first as in MATLAB."""
    import h5py

    if not h5py.is_hdf5(path):
        from scipy.io import loadmat

        struct = loadmat(path, variable_names=[STRUCT], simplify_cells=True).get(STRUCT, {})
        return set(struct), {name: np.asarray(struct[name]) for name in wanted if name in struct}
    with h5py.File(path, "r") as file:
        group = file.get(STRUCT, {})
        present = [name for name in wanted if name in group]
        for name in present:
            check_size(group[name].shape or (1,))
        return set(group), {name: np.asarray(group[name]).T for name in present}
