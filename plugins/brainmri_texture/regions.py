"""What extractors share about regions: their bounds, and features of a whole stack."""

from __future__ import annotations

import numpy as np

from brainmri_framework import Extractor, Features, Mask, Pixels, Scan, Slice, name_by_channel


def bounds(region: Mask) -> tuple[slice, ...]:
    """The smallest box around a region; the first pixel if the region is empty."""
    if region.all():
        return tuple(slice(0, size) for size in region.shape)
    box = []
    for axis in range(region.ndim):
        if region.shape[axis] == 1:
            box.append(slice(0, 1))
            continue
        filled = np.flatnonzero(region.any(axis=tuple(set(range(region.ndim)) - {axis})))
        box.append(slice(int(filled[0]), int(filled[-1]) + 1) if len(filled) else slice(0, 1))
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
