"""DICOM series, enhanced multi-frame files and Siemens mosaics, through pydicom."""

from __future__ import annotations

import contextlib
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from brainmri_framework import Header, Image, InputError, Reader, check_size

REFUSED = {
    "SEG": "DICOM-SEG",
    "1.2.840.10008.5.1.4.1.1.66.4": "DICOM-SEG",
    "RTSTRUCT": "DICOM RTSTRUCT",
    "1.2.840.10008.5.1.4.1.1.481.3": "DICOM RTSTRUCT",
}
HEADER_TAGS = [
    *("SOPClassUID", "Modality", "PatientID", "Rows", "NumberOfFrames", "SeriesInstanceUID"),
    *("SeriesNumber", "EchoNumbers", "SeriesDescription", "ProtocolName"),
]
PREAMBLE = 128


class DicomReader(Reader):
    """DICOM files, with any suffix or none. Slices are ordered by position, and rescaled.

    Some compressed files need the extra `dicom`.
    """

    suffixes = (".dcm", ".dicom", ".ima")
    volumes = True

    def recognises(self, path: Path) -> bool:
        with path.open("rb") as file:
            start = file.read(PREAMBLE + 4)
        # Old files have no preamble, and begin with an element of group 0008.
        return start[PREAMBLE:] == b"DICM" or (start[:2] == b"\x08\x00" and start[3:4] == b"\x00")

    def header(self, path: Path) -> Header | None:
        if not self.recognises(path):
            raise InputError("it cannot be read as DICOM. It may be damaged or misnamed.")
        file = _opened(path, stop_before_pixels=True, specific_tags=HEADER_TAGS)
        if kind := REFUSED.get(file.get("SOPClassUID")) or REFUSED.get(file.get("Modality")):
            raise InputError(
                f"{kind} files are not read. Convert it to a NIfTI or NRRD label volume, and "
                "move it away or list it in data.exclude."
            )
        if "Rows" not in file:
            stored_as = file.get("SOPClassUID") or file.file_meta.get("MediaStorageSOPClassUID")
            if not stored_as or "Image" in stored_as.name:
                raise InputError("its header ends early. Copy or export it again.")
            return None
        patient = str(file.get("PatientID") or "").strip()
        series = ""
        if int(file.get("NumberOfFrames") or 1) == 1 and file.get("SeriesInstanceUID"):
            parts = [file.get(tag) for tag in ("SeriesInstanceUID", "SeriesNumber", "EchoNumbers")]
            series = hashlib.sha256(repr([patient, *parts]).encode()).hexdigest()
        description = str(file.get("SeriesDescription") or file.get("ProtocolName") or "")
        return Header(volume=True, series=series, description=description, patient=patient)

    def read(self, path: Path) -> Image:
        return self.read_series([path])

    def read_series(self, paths: Sequence[Path]) -> Image:
        from brainmri_formats.dicom_frames import frames_of, stacked

        frames = []
        for path in paths:
            try:
                file = _opened(path)
                count = int(file.get("NumberOfFrames") or 1) * len(paths)
                check_size((count, file.Rows, file.Columns))
                frames += frames_of(file, path.name)
            except (ValueError, AttributeError, EOFError, RuntimeError, OSError) as error:
                if len(paths) == 1 or isinstance(error.__cause__, ImportError):
                    raise
                kind = InputError if isinstance(error, InputError) else ValueError
                raise kind(f"in {path.name}: {error}") from error
        return stacked(frames)


def _opened(path: Path, **choices: Any) -> Any:
    import pydicom

    file = pydicom.dcmread(path, force=True, **choices)
    with contextlib.suppress(AttributeError):
        if "TransferSyntaxUID" not in file.file_meta:
            implicit = file.original_encoding[0]
            uid = pydicom.uid
            syntax = uid.ImplicitVRLittleEndian if implicit else uid.ExplicitVRLittleEndian
            file.file_meta.TransferSyntaxUID = syntax
    return file
