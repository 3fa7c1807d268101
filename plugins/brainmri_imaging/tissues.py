"""Turns tissue labels into a region, the same way for every segmenter that makes them.

Labels run from 1 (the darkest tissue) up, and are 0 outside what was labelled.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated, Literal

import numpy as np
from annotated_types import Interval, MinLen
from numpy.typing import ArrayLike, NDArray

from brainmri_framework import Mask, Pixels, Scan

Tissues = NDArray[np.uint8]
TissueCount = Annotated[int, Interval(ge=2, le=255)]
Keep = (
    Literal["foreground", "brightest", "darkest", "all"]
    | Annotated[list[Annotated[int, Interval(ge=1, le=255)]], MinLen(1)]
)
Channels = Literal["all"] | Annotated[list[str], MinLen(1)] | None


def chosen_pixels(scan: Scan, channels: Channels) -> Pixels:
    """The channels to cluster, each rescaled to the width of the first one's intensity range.

    None is the lead channel alone, and `all` puts it first.
    """
    lead = scan.channel_index()
    if channels == "all":
        chosen = sorted(range(len(scan.channels)), key=lambda channel: channel != lead)
    else:
        chosen = [scan.channel_index(name) for name in channels or ()] or [lead]
    if len(chosen) == 1:
        return scan.pixels[chosen[0], None]
    widths = np.diff(scan.intensity_ranges)[chosen].reshape(-1, 1, 1, 1)
    return scan.pixels[chosen] * (widths[0] / widths).astype(np.float32)


def kept_region(tissues: Tissues, keep: Keep) -> Mask:
    """The region that `keep` picks from the labels of one clustering.

    `foreground` is every tissue but the darkest, and a list names labels. A lone tissue counts
    as the darkest, so a flat picture has no foreground and no brightest part.
    """
    match keep:
        case "foreground":
            return tissues > 1
        case "brightest":
            return tissues == max(int(tissues.max(initial=0)), 2)
        case "darkest":
            return tissues == 1
        case "all":
            return tissues > 0
    return np.isin(tissues, keep)


def with_tissues(scan: Scan, tissues: ArrayLike, keep: Keep, *, by_slice: bool) -> Scan:
    """The scan with these labels (slices, rows, columns), and the region that `keep` picks.

    `by_slice` says that each slice was labelled on its own, and so has its own brightest tissue.
    """
    labels = np.asarray(tissues, dtype=np.uint8)
    if by_slice and keep == "brightest":
        return scan.with_region([kept_region(one, keep) for one in labels], labels)
    return scan.with_region(kept_region(labels, keep), labels)


def label_scan(
    scan: Scan, label: Callable[[slice], Tissues], keep: Keep, *, by_slice: bool
) -> Scan:
    """Like `with_tissues`, but gets the labels by calling `label` on runs of slices."""
    if by_slice and scan.shape[0] > 1:
        labels = np.concatenate([label(slice(n, n + 1)) for n in range(scan.shape[0])])
        return with_tissues(scan, labels, keep, by_slice=True)
    return with_tissues(scan, label(slice(None)), keep, by_slice=False)
