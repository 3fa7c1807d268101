"""Lays labelled panels out in one picture."""

from __future__ import annotations

import math
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

from brainmri_framework.report.stages import Panel
from brainmri_framework.report.svg import INK, SOFT
from brainmri_framework.report.text import clipped

PANEL = 320
MOST_ACROSS = 5
_GAP, _HEADING, _LABELS = 16, 56, 48


def contact_sheet(title: str, panels: Sequence[Panel]) -> Image.Image:
    down = math.ceil(len(panels) / MOST_ACROSS)
    across = max(2, math.ceil(len(panels) / down))
    width, height = PANEL + _GAP, PANEL + _LABELS + _GAP
    sheet = Image.new("RGB", (across * width + _GAP, down * height + _HEADING), "white")
    draw = ImageDraw.Draw(sheet)
    large, medium, small = (ImageFont.load_default(size) for size in (20, 17, 14))
    draw.text((_GAP, _GAP), clipped(title, sheet.width // 12, "..."), INK, large)
    for number, panel in enumerate(panels):
        left, top = _GAP + number % across * width, _HEADING + number // across * height
        picture = Image.fromarray(panel.picture[..., ::-1])
        sheet.paste("black", (left, top, left + PANEL, top + PANEL))
        sheet.paste(
            picture, (left + (PANEL - picture.width) // 2, top + (PANEL - picture.height) // 2)
        )
        draw.text((left, top + PANEL + 7), clipped(panel.title, 32, "..."), INK, medium)
        draw.text((left, top + PANEL + 29), clipped(panel.detail, 40, "..."), SOFT, small)
    return sheet
