"""Finds the brain's edge along rays from its centre, as the best smooth closed path.

Each pixel along a ray is worth something: brain-like tissue gains, while bone, air, fat, the
scalp's depth, and crossing a dark line lose. A path scores what it encloses, plus a reward for
running along a fall in brightness, less the squares of its steps from ray to ray.

The first path is generous, and so keeps tumours and fluid. Where it does not lie against a
skull, as towards the face and neck, a second path keeps close to the solid brain.

Brightness is in units of the brain's own, and lengths are in pixels of about 1.2 mm.
"""

from __future__ import annotations

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from brainmri_framework import Pixels

RAYS, REACH = 96, 104
LONGEST_STEP, STIFFNESS = 8, 0.4
LEVEL = 100
"""The brain's brightness in the 8-bit pictures that this module reads."""

Bytes = NDArray[np.uint8]

_ANGLES = np.arange(RAYS) * 2 * np.pi / RAYS
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]).astype(np.float32)
_OFFSETS = _DIRECTIONS[:, None] * np.arange(REACH, dtype=np.float32)[:, None]


def trace_edge(centre: tuple[float, float], maps: Bytes) -> Pixels:
    """The edge's points (x, y).

    `maps` has four planes: the picture; the depth below the skin, 0 where brain cannot be; 255
    inside thick tissue; and the distance from the solid brain around the centre.
    """
    grid = cv2.add(_OFFSETS, (*centre, 0, 0))
    grey, depth, thick, away = cv2.split(cv2.remap(maps, grid, None, cv2.INTER_LINEAR))
    along = cv2.blur(np.minimum(grey, int(1.6 * LEVEL)), (1, 3))
    thin_valley, wide_valley = (
        cv2.morphologyEx(along, cv2.MORPH_BLACKHAT, np.ones((1, width), dtype=np.uint8))
        for width in (9, 15)
    )
    worth, caution, fall = _weigh(grey, depth, thick, away, thin_valley)
    generous = _best_path(worth, fall)
    doubt = _doubt(generous, depth, fall, wide_valley)
    radii = _best_path(worth - doubt * caution, fall) if doubt.any() else generous
    return (centre + (radii[:, None] + 0.5) * _DIRECTIONS).astype(np.float32)


@njit(cache=True, nogil=True)
def _ramp(value: float, zero_at: float, one_at: float) -> float:
    return min(max((value - zero_at) * (1 / (one_at - zero_at)), 0.0), 1.0)


@njit(cache=True, nogil=True, error_model="numpy")
def _weigh(
    grey: Bytes, depth: Bytes, thick: Bytes, away: Bytes, valley: Bytes
) -> tuple[Pixels, Pixels, Pixels]:
    """Each pixel's worth, what a cautious path takes off that, and the fall just outside it."""
    worth, caution = np.empty((RAYS, REACH), np.float32), np.empty((RAYS, REACH), np.float32)
    fall = np.zeros((RAYS, REACH), np.float32)
    for ray in range(RAYS):
        for step in range(REACH):
            brightness, deep = grey[ray, step] * (1 / LEVEL), float(depth[ray, step])
            dark, fat = _ramp(brightness, 0.65, 0.35), _ramp(brightness, 1.25, 1.6)
            # Near the skin, dark is bone and bright is fat; deeper down they are fluid or tumour.
            shallow, scalp = _ramp(deep, 26.0, 16.0), _ramp(deep, 8.0, 2.0)
            line = max(valley[ray, step] * (1 / LEVEL) - 0.08, 0.0)
            if_thin = 0.5 - dark * (0.8 + 1.2 * shallow) - fat * (0.7 + shallow)
            tissue = if_thin + thick[ray, step] * (1 / 255) * (0.9 - 0.6 * fat - if_thin)
            worth[ray, step] = tissue - 3 * scalp - line * (2 + 7 * shallow)
            outer = (1 - shallow) * _ramp(float(step), 20.0, 40.0)
            stray = _ramp(float(away[ray, step]), 6.0, 20.0)
            caution[ray, step] = 0.7 * stray + outer * (7 * line + 1.2 * dark)
        for step in range(2, REACH - 2):
            before = min(grey[ray, step - 2], 110) + min(grey[ray, step - 1], 110)
            after = min(grey[ray, step + 1], grey[ray, step + 2], 110)
            fall[ray, step] = max(before - 2.0 * after, 0.0) * (0.5 / LEVEL)
    return worth, caution, fall


@njit(cache=True, nogil=True)
def _doubt(radii: NDArray[np.intp], depth: Bytes, fall: Pixels, valley: Bytes) -> Pixels:
    """For each ray, from 0 where the path runs smoothly along a skull to 1 where it does not."""
    on_skull = np.empty(RAYS)
    for ray in range(RAYS):
        radius, contrast = radii[ray], 0.0
        for step in range(max(radius - 2, 0), min(radius + 5, REACH)):
            contrast = max(contrast, fall[ray, step], valley[ray, step] / LEVEL)
        bend = abs(radii[ray - 1] + radii[(ray + 1) % RAYS] - 2.0 * radius)
        shallow = _ramp(float(depth[ray, radius]), 20.0, 15.0)
        on_skull[ray] = _ramp(contrast, 0.15, 0.35) * shallow * _ramp(bend, 3.0, 1.0)
    doubt = np.empty((RAYS, 1), np.float32)
    for ray in range(RAYS):
        share = 0.0
        for other in range(ray - 7, ray + 8):
            share += on_skull[other % RAYS] / 15
        doubt[ray, 0] = _ramp(share, 0.85, 0.6)
    return doubt


@njit(cache=True, nogil=True, fastmath=True)
def _best_path(worth: Pixels, fall: Pixels) -> NDArray[np.intp]:
    """Each ray's radius, by dynamic programming. Going round one and a half times closes it."""
    laps, lead = RAYS + RAYS // 2, RAYS // 4
    best = np.full((laps + 1, REACH + 2 * LONGEST_STEP), np.float32(-1e9))
    best[0, LONGEST_STEP:-LONGEST_STEP] = 0
    scores, row = np.empty((RAYS, REACH), np.float32), np.empty(REACH, np.float32)
    for ray in range(RAYS):
        enclosed = np.float32(0)
        for step in range(REACH):
            enclosed += worth[ray, step]
            scores[ray, step] = enclosed + np.float32(8) * fall[ray, step]
    for lap in range(laps):
        earlier, later, score = best[lap], best[lap + 1, LONGEST_STEP:], scores[lap % RAYS]
        for step in range(len(score)):
            row[step] = earlier[step + LONGEST_STEP]
        for jump in range(1, LONGEST_STEP + 1):
            inner, outer = earlier[LONGEST_STEP - jump :], earlier[LONGEST_STEP + jump :]
            cost = np.float32(STIFFNESS * jump * jump)
            for step in range(len(score)):
                row[step] = max(row[step], max(inner[step], outer[step]) - cost)
        for step in range(len(score)):
            later[step] = row[step] + score[step]
    radii = np.empty(RAYS, np.intp)
    radius = best[laps].argmax() - LONGEST_STEP
    for lap in range(laps - 1, lead - 1, -1):
        radii[lap % RAYS] = radius
        top, step_back = -1e30, 0
        for shift in range(2 * LONGEST_STEP + 1):
            score = best[lap, radius + shift] - STIFFNESS * (shift - LONGEST_STEP) ** 2
            if score > top:
                top, step_back = score, shift - LONGEST_STEP
        radius += step_back
    return radii
