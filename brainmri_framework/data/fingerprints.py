"""A short code for each sample, from which its copies are recognised.

A code describes the fine texture inside the head, which differs between patients even where
their outlines agree. Edges are removed and local contrast is evened out, so brightness does not
matter; of what is left, only the signs of the 32 x 32 lowest cosine frequencies are kept. This is
done for two views: the whole frame, and the head alone, which a crop or a margin does not change.

Saved models hold these codes: a change here makes their training pictures unrecognisable.
"""

from __future__ import annotations

import hashlib
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from brainmri_framework.scan import Pixels, Scan

LAYOUT = np.dtype([("digest", "<u8"), ("has_head", "<u8"), ("signs", "<u8", (2, 4, 4))])
"""`digest` is equal for exact copies, and 0 for a flat picture. `has_head` is 0 for a nearly blank
one. `signs` has 256 bits for each view and each parity of (row, column) frequency, so that
mirroring inverts whole blocks. A view's signs are 0 where they could not tell patients apart."""

THUMBNAIL = 128
VIEW = 64
FREQUENCIES = 32
NOISE = 0.004
LEAST_CONTRAST = 0.04
LEAST_AREA = 0.03
LEAST_AREA_IN_FRAME = 0.15

Outline = NDArray[np.int32]


def fingerprint(scan: Scan, unit: Literal["slice", "scan"]) -> NDArray[np.uint8]:
    """A row for each slice of the lead channel, or one for the middle of the whole scan."""
    channel = scan.channel_index()
    slices = scan.source[channel] if unit == "slice" else [_middle(scan.source[channel])]
    thumbnails = [_shrink(pixels, THUMBNAIL) for pixels in slices]
    levels = np.array([_dark_and_bright(thumbnail) for thumbnail in thumbnails])
    # Beyond 8 bits the range is the extremes, which one hot voxel would decide.
    scale = 255 if scan.intensity_ranges[channel] == (0, 255) else np.ptp(levels, axis=1).max()
    scale = max(scale, np.abs(levels).max() / 1000)  # Resizing leaves rounding errors.
    codes = np.zeros(len(thumbnails), dtype=LAYOUT)
    for code, thumbnail, (dark, bright) in zip(codes, thumbnails, levels, strict=True):
        if thumbnail.min() < thumbnail.max():
            code["digest"] = int.from_bytes(hashlib.sha256(thumbnail.data).digest()[:8])
        if bright - dark > LEAST_CONTRAST * scale:
            _describe((thumbnail - dark) / (bright - dark), len(slices[0]), code)
    return codes.view(np.uint8).reshape(len(codes), -1)


def decode(fingerprints: NDArray[np.uint8]) -> NDArray[np.void]:
    """See each row as the fields of `LAYOUT`."""
    return np.ascontiguousarray(fingerprints).view(LAYOUT)[:, 0]


def _middle(slices: Pixels) -> Pixels:
    """The middle of the slices that show anything, the same from either end."""
    shown = np.flatnonzero(np.ptp(slices, axis=(1, 2)))
    if not len(shown):
        return slices[0]
    return (slices[shown[len(shown) // 2]] + slices[shown[(len(shown) - 1) // 2]]) / 2


def _shrink(pixels: Pixels, size: int) -> Pixels:
    return cv2.resize(pixels, (size, size), interpolation=cv2.INTER_AREA)


def _dark_and_bright(thumbnail: Pixels) -> Pixels:
    ordered = np.sort(thumbnail[::2, ::2], axis=None)
    return ordered[[len(ordered) // 50, -len(ordered) // 50]]


def _describe(picture: Pixels, rows_as_read: int, code: np.void) -> None:
    outline = _head_outline(picture)
    if outline is None:
        return
    code["has_head"] = 1
    head = cv2.fillConvexPoly(np.zeros_like(picture), outline, 1)
    area = cv2.contourArea(outline)
    steps = np.count_nonzero((picture[1:] != picture[:-1]) & (head[1:] > 0))
    if steps < area * min(1, rows_as_read / THUMBNAIL) / 2:
        return  # A drawing in flat tones has no texture.
    if area > LEAST_AREA_IN_FRAME * picture.size:
        code["signs"][0] = _signs(_shrink(picture, VIEW), _shrink(head, VIEW))
    code["signs"][1] = _signs(*_centred([cv2.GaussianBlur(picture, (3, 3), 0), head], outline))


def _head_outline(picture: Pixels) -> Outline | None:
    """The convex hull of what stands out from the background, without lettering and frames."""
    rim = np.sort(np.concatenate([picture[[2, -3]], picture[:, [2, -3]]], axis=None))
    away = np.abs(picture - rim[len(rim) // 4])
    tissue = cv2.mean(away, (away > cv2.mean(away)[0]).view(np.uint8))[0]
    shown = (away > 0.3 * tissue).view(np.uint8)
    shown[:2] = shown[-2:] = shown[:, :2] = shown[:, -2:] = 0
    filled = cv2.drawContours(shown, _contours(shown), -1, 1, cv2.FILLED)
    parts = _contours(cv2.morphologyEx(filled, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)))
    areas = np.array([cv2.contourArea(part) for part in parts])
    if areas.sum() < LEAST_AREA * picture.size:
        return None
    large = np.flatnonzero(areas > areas.max() / 50)
    return cv2.convexHull(np.concatenate([parts[index] for index in large]))


def _contours(mask: NDArray[np.uint8]) -> list[Outline]:
    return cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]


def _centred(pictures: list[Pixels], outline: Outline) -> list[Pixels]:
    """Cut out two standard deviations of the outline's area to each side of its centre."""
    moments = cv2.moments(outline)
    area = moments["m00"]
    across, down = (4 * (moments[name] / area) ** 0.5 / VIEW for name in ("mu20", "mu02"))
    left = moments["m10"] / area - across * (VIEW - 1) / 2
    top = moments["m01"] / area - down * (VIEW - 1) / 2
    grid = np.array([[across, 0, left], [0, down, top]])
    options = {"flags": cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, "borderMode": cv2.BORDER_REPLICATE}
    return [cv2.warpAffine(picture, grid, (VIEW, VIEW), **options) for picture in pictures]


def _signs(view: Pixels, head: Pixels) -> NDArray[np.uint64]:
    texture = view - cv2.medianBlur(view, 5)
    contrast = np.sqrt(cv2.blur(texture * texture, (3, 3)) + NOISE**2)
    inside = cv2.blur(cv2.erode(head, np.ones((7, 7), np.uint8), borderValue=0), (5, 5))
    positive = cv2.dct(texture / contrast * inside)[:FREQUENCIES, :FREQUENCIES] > 0
    half = FREQUENCIES // 2
    by_parity = positive.reshape(half, 2, half, 2).transpose(1, 3, 0, 2)
    return np.packbits(by_parity).view("<u8").reshape(4, 4)
