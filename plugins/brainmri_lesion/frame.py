"""Puts every head in one frame: the same size, upright, with its midline down the middle.

A pixel of the frame is about 2 mm, whatever the scan's size, and flipping the columns gives the
other side of the head.
"""

from __future__ import annotations

import itertools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from brainmri_framework import Mask, Pixels
from brainmri_imaging.head import head_mask
from brainmri_lesion.stacks import Stack, areas, blur, resize, warp

HEAD_RADIUS = 44  # of a disk with the area of the widest slice
LONGEST_REACH = 96  # from the centre; it bounds the work on pictures that show no head
SEARCH_SIDE = 256
MARGIN = 4

Matrix = NDArray[np.floating]


@dataclass(frozen=True, eq=False)
class Frame:
    """The way between a scan's grid and the frame."""

    scan_shape: tuple[int, ...]
    shape: tuple[int, ...]
    to_scan: Matrix
    """Takes (column, row, 1) of the frame to the scan."""

    def enter(self, stack: Stack, outside: float = 0) -> Pixels:
        """Bring a stack from the scan's grid into the frame."""
        pixel_size = np.sqrt(np.linalg.det(self.to_scan))
        return warp(blur(stack, 0.35 * pixel_size), self.to_scan, self.shape, outside)

    def leave(self, stack: Stack) -> Pixels:
        """Bring a stack back to the scan's grid."""
        return warp(stack, np.linalg.inv(self.to_scan), self.scan_shape)


def find_frame(pixels: Pixels, aspect: float = 1) -> tuple[Frame, Mask] | None:
    """The frame of a stack and the head within it, or None if it shows nothing.

    `aspect` is a pixel's height over its width.
    """
    extent = np.multiply(pixels.shape[1:], (aspect, 1))
    shape = np.ceil(extent * SEARCH_SIDE / extent.max()).astype(int).tolist()
    square = resize(pixels, shape)
    head = head_mask(square)
    if not head.any():
        return None
    pose = _fit_pose(square, head)
    rows, columns = np.nonzero(head.any(axis=0))
    reach = np.abs(np.linalg.solve(pose, [columns, rows, np.ones_like(rows)])[:2]).max(axis=1)
    shrink = max(1, reach.max() / LONGEST_REACH)
    half_width, half_height = np.ceil(reach / shrink).astype(int) + MARGIN
    size = (2 * int(half_height), 2 * int(half_width))
    to_square = pose @ placement(scale=shrink) @ _centring(size)
    stretch = np.diag([*np.divide(pixels.shape[1:], shape)[::-1], 1])
    to_scan = np.linalg.inv(_centring(pixels.shape[1:])) @ stretch @ _centring(shape) @ to_square
    return Frame(pixels.shape[1:], size, to_scan), warp(head, to_square, size) > 0.5


def placement(column: float = 0, row: float = 0, angle: float = 0, scale: float = 1) -> Matrix:
    """Scale and turn about the origin, then move it to (column, row)."""
    cos, sin = scale * np.cos(angle), scale * np.sin(angle)
    return np.array([[cos, -sin, column], [sin, cos, row], [0, 0, 1]])


def _centring(shape: tuple[int, ...] | list[int]) -> Matrix:
    return placement((1 - shape[1]) / 2, (1 - shape[0]) / 2)


def _fit_pose(pixels: Pixels, head: Mask) -> Matrix:
    """The placement, about the head's centre, under which the wide slices are most symmetric."""
    area = areas(head)
    wide = np.flatnonzero(area >= 0.7 * area.max())
    wide = wide[:: max(1, len(wide) // 6)]
    scale = np.sqrt(area.max() / np.pi) / HEAD_RADIUS
    _, row, column = np.mean(np.nonzero(head[wide]), axis=1)
    # Clipped, so that a bright tumour does not pull the midline through itself.
    images = np.minimum(blur(pixels[wide], 0.8 * scale), np.quantile(pixels[wide][head[wide]], 0.6))
    coarse = (64, 52)
    to_pose, air = placement(scale=2) @ _centring(coarse), images.min()

    def pose(angle: float, shift: float) -> Matrix:
        return placement(column + shift * scale, row, np.radians(angle), scale)

    def asymmetry(guess: tuple[float, ...]) -> float:
        seen = warp(images, pose(*guess) @ to_pose, coarse, air)
        return float(np.abs(seen - seen[..., ::-1]).mean())

    angle, shift = min(((float(angle), 0.0) for angle in range(-28, 29, 4)), key=asymmetry)
    for step in (1, 1, 0.5, 0.25):
        moves = itertools.product((0, -step, step), repeat=2)
        angle, shift = min(((angle + 2 * a, shift + b) for a, b in moves), key=asymmetry)
    return pose(angle, shift)
