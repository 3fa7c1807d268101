"""Takes the slices out of DICOM files, and stacks them by their positions."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydicom import pixels

from brainmri_formats.itk import LPS_TO_RAS
from brainmri_framework import Image, InputError, import_extra

SAME_POSITION_MM = 0.01
EVEN_GAPS = 0.1
"""How far a slice may lie from its place in an even stack, in gaps."""
ONE_BY_ONE = "To use the slices one by one, list them in a manifest."


@dataclass(frozen=True, eq=False)
class Frame:
    """One slice. Its geometry is in DICOM's millimetres left, posterior and superior."""

    file: str
    number: int
    values: NDArray[Any]
    position: NDArray[np.float64] | None
    directions: NDArray[np.float64] | None
    """The unit vectors along which the row index and the column index grow."""
    spacing: NDArray[np.float64] | None
    gap: float


def frames_of(file: Any, name: str) -> list[Frame]:
    """The slices of a file, with rescaled values that are brighter where they are larger."""
    count = int(file.get("NumberOfFrames") or 1)
    stored = _decoded(file).reshape(count, file.Rows, file.Columns, -1)
    shared = list(file.get("SharedFunctionalGroupsSequence") or [])
    own = file.get("PerFrameFunctionalGroupsSequence")
    frames = []
    for index, values in enumerate(stored):
        groups = [own[index], *shared] if own else shared
        place = _holder(file, groups, "PlanePositionSequence")
        turn = _numbers(
            _holder(file, groups, "PlaneOrientationSequence"), "ImageOrientationPatient"
        )
        measures = _holder(file, groups, "PixelMeasuresSequence")
        gap = measures.get("SpacingBetweenSlices") or file.get("SpacingBetweenSlices")
        frames.append(
            Frame(
                name,
                int(file.get("InstanceNumber") or 0),
                _rescaled(values, file, _holder(file, groups, "PixelValueTransformationSequence")),
                # Without functional groups, the file's position is only its first frame's.
                _numbers(place, "ImagePositionPatient") if own or count == 1 else None,
                None if turn is None else turn.reshape(2, 3)[::-1],
                _numbers(measures, "PixelSpacing"),
                abs(float(gap or measures.get("SliceThickness") or 1)),
            )
        )
    return _tiles(file, frames[0]) if "MOSAIC" in (file.get("ImageType") or ()) else frames


def _decoded(file: Any) -> NDArray[Any]:
    syntax = file.file_meta.TransferSyntaxUID
    try:
        values = pixels.pixel_array(file)
    except RuntimeError:
        if syntax.is_compressed:
            for module in ("pylibjpeg", "libjpeg", "openjpeg", "jpeg_ls"):
                import_extra(module, "dicom", f"Reading DICOM files stored as {syntax.name}")
        raise
    if file.get("PhotometricInterpretation") == "PALETTE COLOR":
        return pixels.apply_color_lut(values, file)
    return values


def _holder(file: Any, groups: list[Any], sequence: str) -> Any:
    """Where an enhanced file keeps some of a frame's attributes; other files keep them on top."""
    return next((group.get(sequence)[0] for group in groups if group.get(sequence)), file)


def _numbers(holder: Any, keyword: str) -> NDArray[np.float64] | None:
    values = holder.get(keyword)
    return np.array(values, dtype=float) if values else None


def _rescaled(values: NDArray[Any], file: Any, scale: Any) -> NDArray[Any]:
    if file.get("PhotometricInterpretation") == "MONOCHROME1":
        # Mirror the stored range, which for signed values runs from -n to n - 1.
        ends = -1 if file.PixelRepresentation else 2**file.BitsStored - 1
        values = ends - values
    slope, intercept = scale.get("RescaleSlope") or 1, scale.get("RescaleIntercept") or 0
    if scale.get("ModalityLUTSequence"):
        return pixels.apply_modality_lut(values, scale)
    if (slope, intercept) == (1, 0):
        return values
    return (values * float(slope) + float(intercept)).astype(np.float32)


def _tiles(file: Any, mosaic: Frame) -> list[Frame]:
    """Cut a Siemens mosaic into its slices."""
    from nibabel.nicom import csareader

    csa = csareader.get_csa_header(file)
    count = csareader.get_n_mosaic(csa) if csa else None
    normal = csareader.get_slice_normal(csa) if csa else None
    if not count or normal is None or mosaic.position is None or mosaic.directions is None:
        raise InputError(
            "it is a Siemens mosaic that has lost the private header which tells its slices' "
            "number and order. Export it again with private tags, or convert it to NIfTI."
        )
    across = math.ceil(math.sqrt(count))
    size = np.array(mosaic.values.shape[:2])
    rows, columns = size // across
    tiles = mosaic.values.reshape(across, rows, across, columns, -1).swapaxes(1, 2)
    # The stated position is the corner of the whole mosaic, centred on the first slice.
    corner = mosaic.position + ((size - (rows, columns)) / 2 * mosaic.spacing) @ mosaic.directions
    return [
        replace(mosaic, values=tiles[divmod(n, across)], position=corner + n * mosaic.gap * normal)
        for n in range(count)
    ]


def stacked(frames: list[Frame]) -> Image:
    """One volume from slices in any order. They must be parallel and evenly spaced."""
    first = frames[0]
    for frame in frames:
        if frame.values.shape != first.values.shape or not (
            _close(frame.directions, first.directions) and _close(frame.spacing, first.spacing)
        ):
            raise InputError(
                f"{first.file} and {frame.file} differ in size or orientation, as a localizer's "
                "slices do. Leave the series out with data.exclude or data.channels."
            )
    affine = spacing = None
    if first.directions is None or any(frame.position is None for frame in frames):
        if len({(frame.number, frame.file) for frame in frames}) > len({f.number for f in frames}):
            raise InputError(
                f"its slices have no positions or numbers to order them by. {ONE_BY_ONE}"
            )
        frames = sorted(frames, key=lambda frame: frame.number)
        if first.spacing is not None:
            spacing = (first.gap, float(first.spacing[0]), float(first.spacing[1]))
    else:
        normal = np.cross(first.directions[1], first.directions[0])
        frames = sorted(frames, key=lambda frame: float(normal @ np.asarray(frame.position)))
        affine = np.eye(4)
        affine[:3, 0] = _step(frames, normal) if len(frames) > 1 else normal * first.gap
        affine[:3, 1:3] = first.directions.T * (1 if first.spacing is None else first.spacing)
        affine[:3, 3] = frames[0].position
        affine = LPS_TO_RAS @ affine
    values = np.moveaxis(np.stack([frame.values for frame in frames]), 3, 0)
    return Image(values, affine, spacing, colour=len(values) > 1, file_type="dicom")


def _close(one: NDArray[np.float64] | None, other: NDArray[np.float64] | None) -> bool:
    if one is None or other is None:
        return one is other
    return bool(np.abs(one - other).max() < 1e-3)


def _step(frames: list[Frame], normal: NDArray[np.float64]) -> NDArray[np.float64]:
    """The way from each slice to the next."""
    positions = np.array([frame.position for frame in frames])
    gaps = np.diff(positions @ normal)
    if gaps.min() < SAME_POSITION_MM:
        index = int(gaps.argmin())
        files = " and ".join(dict.fromkeys([frames[index].file, frames[index + 1].file]))
        raise InputError(
            f"a slice position repeats in {files}, so the series is 4-D or holds copies. "
            "Keep one time point, with each slice once."
        )
    step = (positions[-1] - positions[0]) / (len(frames) - 1)
    even = positions[0] + np.arange(len(frames))[:, None] * step
    if np.linalg.norm(positions - even, axis=1).max() > EVEN_GAPS * gaps.mean():
        index = int(np.abs(gaps - np.median(gaps)).argmax())
        raise InputError(
            f"its slices are unevenly spaced: one may be missing between {frames[index].file} "
            f"and {frames[index + 1].file}. Export the whole series. {ONE_BY_ONE}"
        )
    return step
