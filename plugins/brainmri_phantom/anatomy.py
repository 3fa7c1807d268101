"""A healthy head on axial FLAIR: fluid is dark, and grey matter is brighter than white."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from brainmri_phantom.space import Field, Space, ellipsoid_depth, paint

FLUID, BONE, MARROW, WHITE, GREY, SCALP = 0.07, 0.05, 0.25, 0.36, 0.49, 0.62
CORTEX_THICKNESS = 2.9
SULCI = 17


class Head(NamedTuple):
    """A head without noise."""

    image: Field
    depth: Field
    """Millimetres under the brain's outer surface; negative outside."""
    tissue: Field
    """The share of each pixel that is grey or white matter."""


def draw_head(space: Space) -> Head:
    """Draw scalp, skull, folded cortex, deep nuclei and ventricles."""
    age = space.random.uniform(0, 1)
    # One gentle warp makes the two hemispheres differ.
    x, y = space.x + 0.9 * space.noise(16), space.y + 1.2 * space.noise(16)
    depth = _brain_depth(space)
    image = _draw_skull(space, depth)

    fluid_width = 0.25 + 0.5 * age
    to_surface = _distance_to_surface(space, x, y, depth)
    to_ventricle = -_ventricle_depth(space, np.abs(x), y, 0.75 + 0.6 * age)
    grey = np.maximum(
        space.inside(CORTEX_THICKNESS + fluid_width - to_surface, softness=1.0),
        0.55 * space.inside(_nuclei_depth(np.abs(x), y, space.z), softness=2.0),
    )
    brain = WHITE + (GREY - WHITE) * grey + 0.008 * space.noise(4)
    brain += 0.1 * age * space.inside(1.5 - to_ventricle, softness=1.5)
    tissue = space.inside(np.minimum(to_surface - fluid_width, to_ventricle))
    paint(image, tissue, brain)
    return Head(image, depth, tissue)


def _brain_depth(space: Space) -> Field:
    """An egg, narrower at the brow, that shrinks towards the crown."""
    width, length = space.random.uniform(63, 71), space.random.uniform(79, 87)
    across = space.x / (width * (1 + 0.1 * np.tanh(space.y / 45)))
    radius = (np.abs(across) ** 2.2 + np.abs(space.y / length) ** 2.2) ** (1 / 2.2)
    millimetres = (np.hypot(space.x, space.y) + 1e-3) / (radius + 1e-3 / width)
    section = np.sqrt(1 - np.square((space.z - 4) / 76))
    return (section - radius) * millimetres + 0.5 * space.noise(30)


def _draw_skull(space: Space, depth: Field) -> Field:
    bone, skin = space.random.uniform(6.5, 8.5), space.random.uniform(4, 6)
    uneven = space.noise(9)
    image = space.inside(depth + bone + skin + 0.25 * uneven) * (0.6 * SCALP)
    fat = space.inside(0.3 * skin - np.abs(depth + bone + 0.5 * skin), softness=0.5)
    paint(image, fat, SCALP + 0.05 * uneven)
    paint(image, space.inside(depth + bone), BONE)
    marrow = space.inside(0.7 + 0.4 * uneven - np.abs(depth + 0.6 * bone), softness=0.8)
    paint(image, marrow, MARROW)
    paint(image, space.inside(depth + 1.5), FLUID)
    return image


def _distance_to_surface(space: Space, x: Field, y: Field, depth: Field) -> Field:
    """Millimetres to the nearest of the outer surface, a sulcus and the midline fissure."""
    # The corpus callosum joins the hemispheres in the middle of the lower slices.
    bridge = 42 * np.sqrt(np.clip(1 - np.square(np.maximum(space.z - 8, 0) / 26), 0, 1))
    fissure = _length(space.x + 0.4 * (x - space.x), np.maximum(bridge - np.abs(y), 0))
    under = np.minimum(depth, 1.7 * fissure + 0.3 * bridge)

    # Sulci are the level lines of a phase that winds round each hemisphere, so they run inwards.
    outwards = np.abs(space.x) - 22
    angle = np.arctan2(space.y, np.minimum(1.3 * outwards, 2.6 * outwards))
    phase = angle * (SULCI / (2 * np.pi)) + 0.2 * space.noise(7) + 0.3 * space.noise(22)
    wave = np.sin(np.pi * phase)
    sideways = np.abs(phase - np.rint(phase)) / (_slope(wave, np.cos(np.pi * phase), space) + 0.02)
    reach = 16 + 5.5 * space.noise(9)
    sulcus = _length(sideways, np.maximum(under - reach, 0)) + 0.02 * under
    return _rounded_minimum(sulcus, np.minimum(depth, fissure), rounding=3.5)


def _slope(sine: Field, cosine: Field, space: Space) -> Field:
    """A phase's turns per millimetre, taken from its sine and cosine, which have no seam."""
    steps = [np.gradient(part, axis=axis) for part in (sine, cosine) for axis in (1, 2)]
    return np.sqrt(sum(np.square(step) for step in steps)) / (np.pi * space.pixel)


def _ventricle_depth(space: Space, side: Field, y: Field, size: float) -> Field:
    """Two bows, back to back, whose middles lie higher than their horns; and the third's slit."""
    bow = 4 + 2 * size + 0.011 * np.square(y + 5)
    arch = 21 - 0.017 * np.square(y - 2)
    lateral = ellipsoid_depth(
        (side - bow, np.square(y - 5) / 38, space.z - arch), (6 * size, 38, 15)
    )
    third = ellipsoid_depth((side, y - 3, space.z + 4), (2 * size, 13, 11))
    return np.maximum(np.minimum(lateral, side - 0.4), third)


def _nuclei_depth(side: Field, y: Field, z: Field) -> Field:
    thalamus = ellipsoid_depth((side - 11, y - 11, z), (9, 15, 13))
    putamen = ellipsoid_depth((side - 26 - 0.2 * y, y + 7, z + 2), (6, 17, 14))
    caudate = ellipsoid_depth((side - 14, y + 19, z - 5), (5, 9, 14))
    return np.maximum(np.maximum(thalamus, putamen), caudate)


def _length(first: Field, second: Field) -> Field:
    return np.sqrt(first * first + second * second)


def _rounded_minimum(first: Field, second: Field, rounding: float) -> Field:
    closeness = np.maximum(rounding - np.abs(first - second), 0)
    return np.minimum(first, second) - np.square(closeness) / (4 * rounding)
