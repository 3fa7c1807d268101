"""Readers for pictures, NIfTI, NRRD, MetaImage, DICOM, the Cheng set's MAT-files and NumPy."""

from brainmri_framework import Components, hookimpl

BRAINMRI_API = 1


@hookimpl
def brainmri_readers() -> Components:
    return {
        "cheng_mat": "brainmri_formats.cheng_mat:ChengMatReader",
        "dicom": "brainmri_formats.dicom:DicomReader",
        "metaimage": "brainmri_formats.itk:MetaImageReader",
        "nifti": "brainmri_formats.nifti:NiftiReader",
        "nrrd": "brainmri_formats.itk:NrrdReader",
        "numpy": "brainmri_formats.numpy_arrays:NumpyReader",
        "picture": "brainmri_formats.pictures:PictureReader",
        "tiff": "brainmri_formats.pictures:TiffReader",
    }
