"""NRRD and MetaImage volumes, through SimpleITK."""

from __future__ import annotations

import re
from pathlib import Path
from typing import ClassVar

import numpy as np

from brainmri_framework import Image, InputError, Reader, check_size, import_extra

LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])
HEADER_BYTES = 1 << 20


class _ItkReader(Reader):
    volumes = True
    format_name: ClassVar[str]
    data_file: ClassVar[re.Pattern[bytes]]

    def read(self, path: Path) -> Image:
        itk = import_extra("SimpleITK", "itk", f"Reading {self.format_name} files")
        reader = itk.ImageFileReader()
        reader.SetImageIO(f"{self.format_name.removesuffix('Image')}ImageIO")
        reader.SetFileName(str(path))
        self.companions(path)
        try:
            reader.ReadImageInformation()
            check_size([reader.GetNumberOfComponents(), *reader.GetSize()[::-1]])
            volume = reader.Execute()
        except RuntimeError as error:
            # The last line has the cause; those before it place it in ITK's source.
            raise ValueError(str(error).strip().splitlines()[-1]) from error
        dimensions = volume.GetDimension()
        spatial = min(dimensions, 3)
        axes = np.reshape(volume.GetDirection(), (dimensions, -1)) * volume.GetSpacing()
        affine = np.eye(4)
        affine[:spatial, :spatial] = axes[:spatial, :spatial]
        affine[:spatial, 3] = volume.GetOrigin()[:spatial]
        values = itk.GetArrayFromImage(volume)
        if volume.GetNumberOfComponentsPerPixel() > 1:
            values = np.moveaxis(values, -1, 0)
        shape = (*volume.GetSize(), 1)[2::-1]
        affine = (LPS_TO_RAS @ affine)[:, [2, 1, 0, 3]]
        return Image(values.reshape(-1, *shape), affine, file_type=self.format_name.lower())

    def companions(self, path: Path) -> list[Path]:
        with path.open("rb") as file:
            header = re.split(rb"\r?\n\r?\n", file.read(HEADER_BYTES), maxsplit=1)[0]
        named = self.data_file.search(header)
        name = named[1].decode().strip() if named else "LOCAL"
        if name.startswith("LIST") or "%" in name:
            raise InputError("its voxels are spread over a list of files. Save it as one file.")
        return [] if name.upper() == "LOCAL" else [path.parent / name]


class NrrdReader(_ItkReader):
    """NRRD volumes. They need the extra `itk`."""

    suffixes = (".nrrd", ".nhdr")
    format_name = "Nrrd"
    data_file = re.compile(rb"^data ?file: *(.+)", re.M | re.I)


class MetaImageReader(_ItkReader):
    """MetaImage volumes. They need the extra `itk`."""

    suffixes = (".mha", ".mhd")
    format_name = "MetaImage"
    data_file = re.compile(rb"^ElementDataFile *= *(.+)", re.M)
