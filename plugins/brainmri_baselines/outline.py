"""The shape of the head, which gives away the plane, the level and the scanner."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from brainmri_framework import Count, Extractor, Features, Mask, Scan
from brainmri_imaging.brain import head_mask

SIZE = 128


def outline_features(head: Mask, directions: int) -> dict[str, float | NDArray[np.float64]]:
    """The area, centre and reach of a square mask's convex hull, as shares of the frame.

    The hull hides the gaps that a dark tumour at the surface would leave in the mask.
    """
    if not head.any():
        return {"area": 0.0, "centre": np.full(2, 0.5), "reach": np.zeros(directions)}
    hull = cv2.convexHull(cv2.findNonZero(head.astype(np.uint8)))
    corners = (hull.reshape(-1, 2) + 0.5) / len(head)
    centre = (corners.min(axis=0) + corners.max(axis=0)) / 2
    angles = np.arange(directions) * 2 * np.pi / directions
    reach = ((corners - centre) @ [np.cos(angles), np.sin(angles)]).max(axis=0)
    return {"area": cv2.contourArea(hull) / head.size, "centre": centre, "reach": reach}


@dataclass
class HeadOutline(Extractor):
    """The head's size, place and shape in the lead channel, and nothing of what is inside it.

    Parameters
    ----------
    directions
        In how many directions to measure how far the head reaches from its centre.
    """

    directions: Count = 16

    def extract(self, scan: Scan) -> Features:
        rows = []
        for pixels in scan.source[scan.channel_index()]:
            small = cv2.resize(pixels, (SIZE, SIZE), interpolation=cv2.INTER_AREA)
            rows.append(outline_features(head_mask(small), self.directions))
        return {name: np.array([row[name] for row in rows]) for name in rows[0]}
