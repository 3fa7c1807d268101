"""One synthetic patient: a head, perhaps a tumour, and a scanner's faults."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from brainmri_framework import InputError, Mask
from brainmri_phantom.anatomy import Head, draw_head
from brainmri_phantom.space import Field, Space, ellipsoid_depth, paint

SMALLEST_SIZE = 16
SMALLEST_SECTION = 80.0
"""Square millimetres. A tumour's tip, too small to see, is left out of image and mask alike."""


class Patient(NamedTuple):
    """A synthetic FLAIR stack. The arrays are (slices, rows, columns), from low to high."""

    pixels: NDArray[np.uint8]
    mask: Mask
    """The tumour, with its oedema and core."""
    brain: Mask
    """Everything under the brain's outer surface."""
    spacing: tuple[float, float, float]


def make_patient(
    seed: int | np.random.SeedSequence = 0,
    *,
    slices: int = 12,
    size: int = 128,
    tumor: bool = True,
    noise: float = 0.018,
    bias: float = 0.05,
) -> Patient:
    """Make a patient. A seed gives the same head at any size, with or without the tumour.

    `noise` is the Rician noise's sigma as a share of full scale, and `bias` is the standard
    deviation of the logarithm of the smooth field that multiplies the image.
    """
    if slices < 1 or size < SMALLEST_SIZE:
        raise InputError(
            f"a phantom needs at least 1 slice of {SMALLEST_SIZE} pixels, not {slices} of {size}."
        )
    random = np.random.default_rng(seed)
    scanner = random.spawn(1)[0]
    space = Space(random, slices, size)
    head = draw_head(space)
    gain = random.uniform(0.92, 1.08) * np.exp(bias * space.noise(70))
    mask = _add_tumor(space, head) if tumor else np.zeros(head.image.shape, dtype=bool)

    real, imaginary = noise * scanner.standard_normal((2, *mask.shape), dtype=np.float32)
    magnitude = np.sqrt(np.square(gain * head.image + real) + np.square(imaginary))
    pixels = np.rint(255 * np.minimum(magnitude, 1)).astype(np.uint8)
    return Patient(pixels, mask, head.depth > 0, (space.thickness, space.pixel, space.pixel))


def _add_tumor(space: Space, head: Head) -> Mask:
    """Paint a lobed, mottled, bright mass into one hemisphere; some have a dark core."""
    random = space.random
    # Centred on a slice, so that even a short stack shows it.
    levels = space.z.ravel()
    level = float(levels[np.abs(levels - random.uniform(2, 42)).argmin()])
    room = 1 - max(level - 15, 0) / 90
    x = space.x - float(random.choice([-1, 1])) * random.uniform(24, 40) * room
    y = space.y - random.uniform(-42, 45) * room
    turn = np.float32(random.uniform(0, np.pi))
    offsets = (x * np.cos(turn) + y * np.sin(turn), y * np.cos(turn) - x * np.sin(turn))
    radius = random.uniform(14, 24)
    radii = (radius * random.uniform(1, 1.45), radius, random.uniform(17, 27))
    mottle = space.noise(4.5)
    depth = ellipsoid_depth((*offsets, space.z - level), radii)
    depth += random.uniform(0.1, 0.2) * radius * space.noise(9) + space.noise(4.5)
    depth = np.minimum(depth, np.minimum(head.depth - 1.5, np.abs(space.x) - 2))

    shown = (depth > 0).sum(axis=(1, 2), keepdims=True) * space.pixel**2 >= SMALLEST_SECTION
    share = space.inside(depth, softness=random.uniform(1, 3.5)) * shown
    # Swelling closes the sulci inside the mass, but they still show at its rim.
    swollen: Field = np.maximum(head.tissue, space.inside(depth - 1, softness=2))
    brightness = random.uniform(0.66, 0.78) + 0.035 * mottle + 0.004 * np.clip(depth, 0, 10)
    paint(head.image, share * swollen, brightness)
    if random.uniform() < 0.4:
        core = space.inside(depth - 0.6 * min(radii) + mottle, softness=3)
        paint(head.image, core * shown, 0.34 + 0.04 * mottle)
    return (depth > 0) & shown
