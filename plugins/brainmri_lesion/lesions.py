"""From each voxel's probability to lesions, and to a score for each slice.

A lesion is a connected set of voxels above 0.5. Its confidence is the highest probability within
it after averaging over about a centimetre in each direction, which specks and streaks do not
survive. Each lesion is judged on its own, so a scan may have none or several.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from brainmri_framework import Pixels
from brainmri_imaging.regions import fill_holes
from brainmri_lesion.stacks import areas, blur, morph, neighbours

BORDER = 0.4  # Next to a lesion this will do: on an unfamiliar scanner, borders come out tight.
LEAST_AREA = 10  # pixels of the frame that make a slice abnormal: about 0.4 square centimetres


def lesion_belief(probability: Pixels, step: int, least_confidence: float) -> Pixels:
    """The smoothed probability, held under 0.5 in each lesion that is not confident enough.

    `step` is the number of slices in about 5 mm.
    """
    probability = ndimage.uniform_filter1d(probability, step | 1, axis=0)
    belief = blur(probability, 0.7)
    labels, count = ndimage.label(inside := belief > 0.5)
    spread = blur(belief, 2)
    spread = (spread + neighbours(spread, step).sum(axis=0)) / 3
    confidence = np.zeros(count + 1, dtype=np.float32)
    np.maximum.at(confidence, labels[inside], spread[inside])
    ceiling = np.interp(confidence, [0, least_confidence, 1], [0, 0.5, 1]).astype(np.float32)

    found = (ceiling > 0.5)[labels]
    belief = np.where(inside & ~found, ceiling[labels], belief)
    found &= (areas(found) >= LEAST_AREA)[:, None, None]
    belief += morph(found, "dilate", 3) * (1 - belief) * ((0.5 - BORDER) / (1 - BORDER))
    # A dead core or a cyst looks like fluid, but belongs to the tumour that encloses it.
    whole = np.stack([fill_holes(image) for image in morph(found, "closing", 2)])
    return np.where(whole, np.maximum(belief, 0.55), belief)


def slice_scores(belief: Pixels) -> NDArray[np.float64]:
    """The belief that `LEAST_AREA` pixels of each slice reach."""
    return np.sort(belief.reshape(len(belief), -1))[:, -LEAST_AREA].clip(0, 1).astype(np.float64)
