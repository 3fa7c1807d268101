"""Numbers as people write them in tables: decimal commas, separators and typographic signs."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from brainmri_framework.errors import InputError

NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"

_SPACES = " '\xa0\u202f\u2009\u2019"
_MINUS = "\u2212"
_WIDE = "".join(chr(0xFF10 + digit) for digit in range(10))


def _style(decimal: str, grouping: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{grouping}{_SPACES}]\d{{3}})+|\d*)"
    return re.compile(rf"[-+{_MINUS}]?{whole}(?:[{decimal}]\d*)?(?<=[\d.])(?:[eE][-+]?\d+)?")


_POINT, _COMMA = _style(".", ","), _style(",", ".")
_FROM_POINT = str.maketrans(_WIDE + _MINUS, "0123456789-", "," + _SPACES)
_FROM_COMMA = str.maketrans(_WIDE + _MINUS + ",", "0123456789-.", "." + _SPACES)
_UNUSUAL = re.compile(rf"[,{_SPACES}{_MINUS}{_WIDE}]")
_DIGIT = re.compile(r"\d")


def is_number(text: str) -> bool:
    return bool(_POINT.fullmatch(text) or _COMMA.fullmatch(text))


def with_plain_numbers(
    path: Path, lines: Sequence[int], columns: dict[str, Sequence[str]]
) -> dict[str, Sequence[str]]:
    """Rewrite the columns of numbers as Python reads them, and refuse what could be either."""
    unusual = [name for name, cells in columns.items() if _UNUSUAL.search("".join(cells))]
    styles = {name: _styles(columns[name]) for name in unusual}
    if [_COMMA] in styles.values():
        # Beside decimal commas, a point may mark thousands.
        styles = {name: _styles(cells) for name, cells in columns.items()}
    plain = dict(columns)
    for name, fitting in styles.items():
        cells = columns[name]
        unclear = [n for n, cell in enumerate(cells) if re.search(r"\d[.,]", cell)]
        if len(fitting) == 2 and unclear:
            certain = {found[0] for found in styles.values() if len(found) == 1}
            # Another column settles only what its own mark means.
            fitting = [_COMMA if "," in cells[unclear[0]] else _POINT]
            if certain != set(fitting):
                raise InputError(
                    f"{path}, line {lines[unclear[0]]}: '{cells[unclear[0]]}' in the column "
                    f"'{name}' could have decimals or thousands. Save numbers with a decimal "
                    "point and no thousands separator, or save the table as xlsx."
                )
        if fitting:
            change = _FROM_POINT if fitting[0] is _POINT else _FROM_COMMA
            plain[name] = [c.translate(change) if _DIGIT.search(c) else c for c in cells]
    return plain


def _styles(cells: Sequence[str]) -> list[re.Pattern[str]]:
    """The ways of writing numbers that fit every cell that has a digit."""
    written = [cell for cell in set(cells) if _DIGIT.search(cell)]
    return [style for style in (_POINT, _COMMA) if written and all(map(style.fullmatch, written))]
