"""How names and numbers are written in pages, figures and tables."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from brainmri_framework.evaluation.verdict import spoken

Bounds = Mapping[str, Any]
"""A score as `metrics.json` has it: `value`, `low` and `high`."""

_ROOT = r"""(?<![^\s'"(=\[])(?:/|[A-Za-z]:[\\/]|\\\\)"""
# A folder's name is one word of any kind, or a few plain ones.
_FOLDERS = re.compile(_ROOT + r"(?:(?:[^\s/\\<>]+|[\w'-]+(?: [\w'()-]+){1,3})[/\\])+")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


def shown(text: str) -> str:
    """Text for a file that will be shared: one line, with absolute paths cut to their last part."""
    return _UNPRINTABLE.sub(" ", _FOLDERS.sub("", text))


def clipped(text: str, letters: int, gap: str = "…") -> str:
    """A label that fits. Both ends stay, since names in a study differ at either."""
    text, half = shown(text), (letters - len(gap)) // 2
    return text if len(text) <= letters else text[:half] + gap + text[-half:]


def heading(metric: str) -> str:
    """A metric's name at the start of a line."""
    name = spoken(metric)
    return name[0].upper() + name[1:]


def decimal(value: float) -> str:
    return f"{value:z.3f}" if abs(value) < 10 else f"{value:.1f}"


def span(bounds: Bounds) -> str:
    """`0.612 to 0.744`; empty where there is no interval."""
    return "" if bounds["low"] is None else f"{decimal(bounds['low'])} to {decimal(bounds['high'])}"


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def listed(items: list[str]) -> str:
    """`a, b and c`."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
