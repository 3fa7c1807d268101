"""PNG, JPEG, BMP and TIFF, at 8 or 16 bits."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from brainmri_framework import Image, InputError, Reader, check_size

if TYPE_CHECKING:
    from PIL.ImageFile import ImageFile

# Files are often misnamed, so the content decides among these. Pillow's other formats stay shut.
FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP")
SEQUENCES = ("pre", "flair", "post")
_DIRECT_MODES = ("1", "L", "I", "F", "RGB", "RGBA", "I;16", "I;16B", "I;16L", "I;16N")
_BITS, _SAMPLES, _SAMPLE_FORMAT = 258, 277, 339  # TIFF tags


class PictureReader(Reader):
    """PNG, JPEG and BMP pictures, turned as a viewer shows them. Transparency is ignored."""

    suffixes: ClassVar[tuple[str, ...]] = (
        ".png",
        ".jpg",
        ".jpeg",
        ".jfif",
        ".bmp",
        ".gif",
        ".webp",
    )

    def read(self, path: Path) -> Image:
        return _read(path, labels=False)

    def read_mask(self, path: Path) -> Image:
        return _read(path, labels=True)

    def write_mask(self, mask: Image, path: Path) -> None:
        import cv2  # Unlike Pillow, it lets other threads run all the while.

        unfiltered = [cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE]
        path.write_bytes(cv2.imencode(".png", mask.values[0] * np.uint8(255), unfiltered)[1])


class TiffReader(PictureReader):
    """TIFF pictures, and stacks with a page for each slice.

    In a patient's folder, three planes are the sequences `pre`, `flair` and `post`.
    """

    suffixes = (".tif", ".tiff")

    def plane_names(self, path: Path) -> tuple[str, ...]:
        if picture := _opened(path):
            with picture:
                planes = picture.tag_v2.get(_SAMPLES, 1) if picture.format == "TIFF" else 1
        else:
            planes = len(_scientific_tiff(path).values)
        return SEQUENCES if planes == len(SEQUENCES) else ()


def _read(path: Path, labels: bool) -> Image:
    if picture := _opened(path):
        with picture:
            # In a label picture the palette only colours the labels, which start from black.
            if labels and picture.mode == "P" and not any(picture.getpalette()[:3]):
                check_size(picture.size[::-1])
                return Image(np.asarray(picture))
            if picture.format != "TIFF" or _suits_pillow(picture):
                return _decoded(picture, path)
    return _scientific_tiff(path)


def _opened(path: Path) -> Any:
    """The picture with its header read, or None for a kind of TIFF that Pillow does not know."""
    import PIL.Image

    try:
        return PIL.Image.open(path, formats=FORMATS)
    except PIL.Image.DecompressionBombError as error:
        raise InputError(f"its size is past the limit. {error}") from None
    except PIL.UnidentifiedImageError:
        with path.open("rb") as file:
            if file.read(2) in (b"II", b"MM"):
                return None
        raise InputError("it cannot be read as a picture. It may be damaged or misnamed.") from None


def _suits_pillow(tiff: Any) -> bool:
    """Pillow is twice as quick as tifffile and has more codecs, but knows only photographs."""
    tags = tiff.tag_v2
    if tags.get(_SAMPLES, 1) > len(tiff.getbands()):
        return False
    if tiff.mode in ("CMYK", "YCbCr", "LAB", "P", "LA"):
        return True
    bits = max(tags.get(_BITS, (1,))) * len(tiff.getbands())
    ordinary = tags.get(_SAMPLE_FORMAT, (1,))[0] == 1 and bits <= 24 and not tiff.is_animated
    return ordinary or tiff.info["compression"] not in ("raw", "tiff_adobe_deflate", "tiff_deflate")


def _scientific_tiff(path: Path) -> Image:
    """A TIFF with pages, more planes than colours have, or deep, signed or float values."""
    import tifffile

    with tifffile.TiffFile(path) as file:
        found = [series for series in file.series if not series.keyframe.is_reduced]
        if not found:
            raise ValueError("the TIFF has no whole page")
        if len({series.shape for series in found}) > 1:
            raise InputError("its pages differ in size. Save each as a file of its own.")
        first = found[0]
        axes = first.axes if "S" in first.axes else first.axes.replace("C", "S")
        sizes = dict(zip(axes, first.shape, strict=True))
        plane = (sizes["Y"], sizes["X"])
        check_size((len(found) * first.size // (plane[0] * plane[1] or 1), *plane))
        values = np.stack([series.asarray(maxworkers=1) for series in found])
        colour = first.keyframe.photometric == tifffile.PHOTOMETRIC.RGB
    if "S" in axes:
        values = np.moveaxis(values, axes.index("S") + 1, 0)
    return Image(values.reshape(sizes.get("S", 1), -1, *plane), colour=colour, file_type="tiff")


def _decoded(picture: ImageFile, path: Path) -> Image:
    from PIL import ImageOps

    kind = (picture.format or "").lower().replace("mpo", "jpeg")
    pages = getattr(picture, "n_frames", 1) if kind == "tiff" else 1
    check_size((pages, picture.height, picture.width))
    deep = picture.mode in ("RGB", "RGBA") and ";16" in str(picture.tile[:1]) and kind != "bmp"
    slices = []
    for page in range(pages):
        picture.seek(page)
        check_size((pages, picture.height, picture.width))
        ImageOps.exif_transpose(picture, in_place=True)
        direct = picture if picture.mode in _DIRECT_MODES else picture.convert("RGB")
        slices.append(_deep_colour(path, page) if deep else np.asarray(direct))
    values = slices[0][None] if pages == 1 else np.stack(slices)
    if colour := values.ndim == 4:
        values = np.moveaxis(values, 3, 0)
    elif values.dtype == bool:
        values = values * np.uint8(255)
    return Image(values, colour=colour, lossy=kind in ("jpeg", "webp"), file_type=kind)


def _deep_colour(path: Path, page: int) -> NDArray[Any]:
    """Pillow would keep only the high byte of 16-bit colours."""
    import cv2

    flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR
    pages = cv2.imdecodemulti(np.fromfile(path, np.uint8), flags, range=(page, page + 1))[1]
    return pages[0][..., ::-1]
