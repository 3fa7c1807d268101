"""The paper gives its constants on a scale of 0 to 255, whatever the scan's own range."""

from __future__ import annotations

from typing import Annotated

from annotated_types import Interval

Range = tuple[float, float]
Grey = Annotated[float, Interval(ge=0, le=255)]


def grey_steps(count: float, intensity_range: Range) -> float:
    """A difference of `count` grey levels, in the scan's units."""
    low, high = intensity_range
    return count * (high - low) / 255


def grey_value(level: float, intensity_range: Range) -> float:
    """A grey level, in the scan's units."""
    return intensity_range[0] + grey_steps(level, intensity_range)
