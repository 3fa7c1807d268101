"""How much the left of a picture differs from the right."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from annotated_types import Interval, MinLen

from brainmri_framework import Extractor, Features, Pixels, Slice
from brainmri_texture.views import Box, Head, relative

SIZE = 32
SLACK = 2


def mirror_difference(picture: Pixels) -> dict[str, float]:
    """Compare a picture with its mirror image, about the best axis near its middle."""
    # Dropping one column from an edge moves the axis by half a pixel.
    trials = [picture, *(picture[:, n:] for n in range(1, SLACK + 1))]
    trials += [picture[:, :-n] for n in range(1, SLACK + 1)]
    differences = [np.abs(trial - trial[:, ::-1]) for trial in trials]
    best = int(np.argmin([difference.mean() for difference in differences]))
    difference, variance = differences[best], float(trials[best].var())
    return {
        "correlation": 1 - float((difference**2).mean()) / (2 * variance + 1e-6),
        "mean_difference": float(difference.mean()),
        "largest_difference": float(difference.max()),
    }


@dataclass
class Asymmetry(Extractor):
    """How a square of the slice differs from its mirror image about an upright axis.

    It gives their correlation, and their mean and largest difference, on the square root of the
    intensity relative to the head's median. The square is reduced to 32 pixels, and the axis may
    move by one of those to fit best. A flat square has correlation 1 and no difference.

    Parameters
    ----------
    about
        The square's centre: the `head`'s, which compares the hemispheres, or the `region`'s,
        which tells whether the region lies on the midline.
    spans
        The sides of the squares, in percent of the head's size.
    """

    about: Literal["head", "region"] = "head"
    spans: Annotated[tuple[Annotated[int, Interval(ge=1, le=200)], ...], MinLen(1)] = (60, 100)

    def extract_slice(self, image: Slice) -> Features:
        head = Head.find(image.pixels)
        centre = head.box if self.about == "head" else Box.around(image.region)
        features: dict[str, float] = {}
        for span in self.spans:
            box = head.box.square(span / 100)._replace(row=centre.row, column=centre.column)
            compared = mirror_difference(np.sqrt(relative(image.pixels, head, box, SIZE)))
            features |= {f"{name}_{span}": value for name, value in compared.items()}
        return features
