"""What extractors share about regions: their bounds, and features of a whole stack."""

from __future__ import annotations

import numpy as np

from brainmri_framework import Extractor, Features, Mask, Pixels, Scan, Slice, name_by_channel


def bounds(region: Mask, margin: int = 0) -> tuple[slice, ...]:
    """The smallest box around a region, and a margin where there is room.

    An empty region is taken as the first pixel.
    """
    if region.all():
        return tuple(slice(0, size) for size in region.shape)
    box = []
    for axis, size in enumerate(region.shape):
        others = tuple(other for other in range(region.ndim) if other != axis)
        filled = np.flatnonzero(region.any(axis=others) if size > 1 else False)
        first, last = (int(filled[0]), int(filled[-1])) if len(filled) else (0, 0)
        box.append(slice(max(first - margin, 0), min(last + 1 + margin, size)))
    return tuple(box)


class StackExtractor(Extractor):
    """An extractor whose definition holds in 3-D, so that a slice is a stack of one."""

    def extract_stack(
        self, pixels: Pixels, region: Mask, intensity_range: tuple[float, float]
    ) -> Features:
        """Return the features of one channel, given as (slices, rows, columns)."""
        raise NotImplementedError("a stack extractor needs extract_stack")

    def extract_slice(self, image: Slice) -> Features:
        return self._cropped(image.pixels[None], image.region[None], image.intensity_range)

    def extract_volume(self, scan: Scan) -> Features:
        channels = zip(scan.pixels, scan.intensity_ranges, strict=True)
        return name_by_channel(
            scan, [self._cropped(pixels, scan.region, limits) for pixels, limits in channels]
        )

    def _cropped(self, pixels: Pixels, region: Mask, limits: tuple[float, float]) -> Features:
        box = bounds(region)
        return self.extract_stack(_frozen(pixels[box]), _frozen(region[box]), limits)


def _frozen(array: np.ndarray) -> np.ndarray:
    """Contiguous and read-only like a scan's own arrays, so that kernels compile only once."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
