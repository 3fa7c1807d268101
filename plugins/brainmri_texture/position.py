"""Where a region lies in the head."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from brainmri_framework import Extractor, Features, Scan
from brainmri_texture.views import Box, Head


def place_in_head(box: Box, head: Box) -> dict[str, float]:
    size = max(head.height, head.width)
    down, across = box.row - head.row, box.column - head.column
    return {
        "down": down / size,
        "across": across / size,
        "off_centre_down": abs(down) / size,
        "off_centre_across": abs(across) / size,
        "eccentricity": 2 * math.hypot(down / head.height, across / head.width),
        "log_height": math.log(box.height / size),
        "log_width": math.log(box.width / size),
        "log_aspect": math.log(box.height / box.width),
        "head_aspect": head.width / head.height,
    }


@dataclass
class Position(Extractor):
    """The place and size of the region's box in each slice, in units of the head's size.

    `eccentricity` runs from 0 at the head's centre to about 1 at the scalp. An empty region is
    taken as the whole slice.

    Parameters
    ----------
    channel
        The channel in which to find the head. By default `flair`, or else the first.
    """

    channel: str | None = None

    def extract(self, scan: Scan) -> Features:
        images = scan.slices(scan.channel_index(self.channel))
        rows = [place_in_head(Box.around(i.region), Head.find(i.pixels).box) for i in images]
        return {name: np.array([row[name] for row in rows]) for name in rows[0]}
