import zlib

import nibabel
import numpy as np
import PIL.Image
import pydicom
import pytest

from brainmri_framework.data.loading import read_dataset
from brainmri_framework.data.options import DataOptions
from brainmri_framework.runtime.workers import Workers

SHAPE = (5, 12, 10)


class Disk:
    """Writes small scans under one folder, each with content of its own, and reads them back."""

    def __init__(self, root):
        self.root = root

    def path(self, name):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def noise(self, name, shape, dtype=np.uint8):
        return (
            np.random.default_rng(zlib.crc32(name.encode())).integers(1, 250, shape).astype(dtype)
        )

    def picture(self, name, values=None, shape=SHAPE[1:], **saving):
        values = self.noise(name, shape) if values is None else values
        PIL.Image.fromarray(values).save(self.path(name), **saving)
        return values

    def blob(self, shape=SHAPE[1:], value=255, dtype=np.uint8):
        """A block in the middle; in a volume, on the slices 1 and 2."""
        mask = np.zeros(shape, dtype)
        mask[(slice(1, 3),) * (len(shape) - 2) + (slice(3, 7), slice(2, 5))] = value
        return mask

    def volume(self, name, values=None, spacing=(1, 1, 1), origin=(0, 0, 0)):
        """A NIfTI file whose axial slices are `values`."""
        if values is None:
            is_mask = any(word in name.lower() for word in ("seg", "mask", "label", ".ot."))
            values = self.blob(SHAPE, 1) if is_mask else self.noise(name, SHAPE, np.int16)
        affine = np.diag([-spacing[2], -spacing[1], spacing[0], 1.0])
        affine[:3, 3] = origin
        nibabel.save(nibabel.Nifti1Image(values.T, affine), self.path(name))
        return values

    def series(self, name, values=None, positions=None, **tags):
        """A DICOM file for each axial slice, named and numbered against their order."""
        values = self.noise(name, SHAPE, np.int16) if values is None else values
        uid = pydicom.uid.generate_uid()
        for index, pixels in enumerate(values):
            file = pydicom.Dataset()
            file.SOPClassUID = pydicom.uid.MRImageStorage
            file.set_pixel_data(pixels, "MONOCHROME2", 8 * pixels.itemsize)
            file.update({"SeriesInstanceUID": uid, "PatientName": "Secret^Name", "Modality": "MR"})
            file.InstanceNumber = (index * 2) % len(values)
            file.ImagePositionPatient = [0, 0, index if positions is None else positions[index]]
            file.ImageOrientationPatient = [1, 0, 0, 0, 1, 0]
            file.PixelSpacing = [1, 1]
            file.update(tags)
            file.save_as(self.path(f"{name}{9 - index}"), enforce_file_format=True)
        return values

    def text(self, name, text):
        self.path(name).write_bytes(text.encode())
        return self.root / name

    def read(self, name=".", labelled=True, stacked=None, **options):
        with Workers(jobs=1) as workers:
            keys = DataOptions(path=str(self.root / name), **options)
            return read_dataset(keys, workers, labelled=labelled, stacked=stacked)

    def pixels(self, name=".", **options):
        return self.read(name, labelled=False, **options).scans[0].source.load().pixels

    def error(self, name=".", **options):
        with pytest.raises(ValueError) as caught:
            self.read(name, **options)
        assert caught.value.exit_status == 2
        return str(caught.value)


@pytest.fixture
def disk(tmp_path):
    (tmp_path / "set").mkdir()
    return Disk(tmp_path / "set")


@pytest.fixture
def shared(real_data):
    return Disk(real_data)
