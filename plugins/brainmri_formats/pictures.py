"""PNG, JPEG, BMP and TIFF, at 8 or 16 bits."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from brainmri_framework import Image, InputError, Reader, check_size

if TYPE_CHECKING:
    from PIL.ImageFile import ImageFile

# Files are often misnamed, so the content decides among these. Pillow's other formats stay shut.
FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP")
SEQUENCES = ("pre", "flair", "post")
_DIRECT_MODES = ("1", "L", "I", "F", "RGB", "RGBA", "I;16", "I;16B", "I;16L", "I;16N")
_ORIENTATION_TAG = 274


class PictureReader(Reader):
    """PNG, JPEG and BMP pictures, turned as a viewer shows them. Transparency is ignored."""

    suffixes: Any = (".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".webp")

    def read(self, path: Path) -> Image:
        with _opened(path) as picture:
            return _decoded(picture, path)

    def read_mask(self, path: Path) -> Image:
        with _opened(path) as picture:
            # In a label picture the palette only colours the labels, which start from black.
            if picture.mode == "P" and not any((picture.getpalette() or [])[:3]):
                return Image(np.asarray(picture))
            return _decoded(picture, path)

    def write_mask(self, mask: Image, path: Path) -> None:
        import PIL.Image

        PIL.Image.fromarray(mask.values[0] * np.uint8(255)).save(path, "PNG", compress_level=1)


class TiffReader(PictureReader):
    """TIFF pictures, and stacks with a page for each slice.

    In a patient's folder, three planes are the sequences `pre`, `flair` and `post`.
    """

    suffixes = (".tif", ".tiff")

    def read(self, path: Path) -> Image:
        import tifffile

        if not _is_tiff(path):
            return super().read(path)
        with tifffile.TiffFile(path) as file:
            page = file.pages.first
            colour = page.photometric == tifffile.PHOTOMETRIC.RGB
            plain = colour or page.photometric == tifffile.PHOTOMETRIC.MINISBLACK
            decodable = page.compression in (1, 8, 32946) and page.predictor in (1, 2)
            upright = page.tags.valueof(_ORIENTATION_TAG, 1) == 1
            if not (plain and decodable and upright and page.bitspersample % 8 == 0):
                return super().read(path)
            series = file.series[0]
            axes = series.axes.replace("C", "S") if "S" not in series.axes else series.axes
            sizes = dict(zip(axes, series.shape, strict=True))
            check_size(
                [n for axis, n in sizes.items() if axis not in "YX"] + [sizes["Y"], sizes["X"]]
            )
            if (
                sum(one.size for one in file.series) > series.size
                and not file.series[1].keyframe.is_reduced
            ):
                raise InputError("its pages differ in size. Save each as a file of its own.")
            values = series.asarray(maxworkers=1)
        if "S" in axes:
            values = np.moveaxis(values, axes.index("S"), 0)
        planes = values.reshape(sizes.get("S", 1), -1, sizes["Y"], sizes["X"])
        return Image(planes, colour=colour, file_type="tiff")

    def read_mask(self, path: Path) -> Image:
        image = self.read(path)
        return super().read_mask(path) if image.colour and image.values.dtype == np.uint8 else image

    def plane_names(self, path: Path) -> tuple[str, ...]:
        import tifffile

        if not _is_tiff(path):
            return ()
        with tifffile.TiffFile(path) as file:
            return SEQUENCES if file.pages.first.samplesperpixel == len(SEQUENCES) else ()


def _is_tiff(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) in (b"II", b"MM")


def _opened(path: Path) -> ImageFile:
    import PIL.Image

    try:
        return PIL.Image.open(path, formats=FORMATS)
    except PIL.UnidentifiedImageError:
        raise InputError("it cannot be read as a picture. It may be damaged or misnamed.") from None
    except PIL.Image.DecompressionBombError as error:
        raise InputError(f"its size is past the limit. {error}") from None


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
