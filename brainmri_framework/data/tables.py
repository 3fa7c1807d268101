"""Reads CSV, TSV, xlsx, ARFF and Parquet files as people save them, into a table of text."""

from __future__ import annotations

import csv
import io
import re
import statistics
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import pandas as pd

from brainmri_framework.data.naming import spaced
from brainmri_framework.data.numbers import is_number, with_plain_numbers
from brainmri_framework.data.table_formats import (
    Row,
    arff_rows,
    delimited_rows,
    parquet_rows,
    sheet_rows,
)
from brainmri_framework.errors import InputError, some, unknown

MOST_TABLE_BYTES = 1_000_000_000
TABLE_SUFFIXES = (
    *(".csv", ".tsv", ".tab", ".txt", ".data", ".test", ".arff", ".parquet"),
    *(".xlsx", ".xlsm", ".xls", ".ods"),
)
MISSING = frozenset({"", "?", "-", "--", "na", "n/a", "n.a.", "#n/a", "nan", "null", "<na>"})
LABEL_COLUMNS = ("label", "class", "target", "diagnosis", "labels", "class label")
PATIENT_COLUMNS = tuple(
    f"{who}{what}"
    for who in ("patient", "subject", "participant", "case", "pid")
    for what in ("", " id", "id", " no", " number")
)

_KEPT_AS_TEXT = re.compile(r"^'(?='*[=+\-@])")
_COMMENT = ("#", "%", ";;", "//", "```")


def read_table(
    path: Path | str,
    sheet: str | None = None,
    on_fault: Callable[[str, str], None] | None = None,
) -> pd.DataFrame:
    """Read a table as text. Its index is each row's line in the file, for messages.

    Titles and empty rows are dropped, and numbers get a decimal point and no separators.
    A damaged row is an error, or goes to `on_fault(place, cause)` and is left out.
    `attrs["label"]` names the class column where the format itself tells it.
    """
    path = Path(path)
    rows = _rows_of(path, sheet)
    if rows and path.suffix.lower() not in (".arff", ".parquet"):
        rows = _from_header(rows)
    if len(rows) < 2:
        raise InputError(f"{path} has no rows below a header. Check that it is the right file.")
    names, body, label = _named(path, rows)
    sound, faults = _sound_rows(names, body)
    if faults and (on_fault is None or not sound):
        listed = some([f"line {line}: {cause}" for line, cause in faults], separator="\n  ")
        raise InputError(f"{path} has damaged rows:\n  {listed}")
    for line, cause in faults:
        if on_fault:
            on_fault(f"{path.name}, line {line}", cause)
    lines = [line for line, _ in sound]
    cells = zip(*(row for _, row in sound), strict=True)
    columns = with_plain_numbers(path, lines, _columns(path, names, cells))
    table = pd.DataFrame(columns, index=lines, dtype=str)
    table.attrs["label"] = label
    return table


def _rows_of(path: Path, sheet: str | None) -> list[Row]:
    suffix = path.suffix.lower()
    try:
        if path.stat().st_size > MOST_TABLE_BYTES:
            raise InputError(f"it is past the limit of {MOST_TABLE_BYTES:,} bytes for a table.")
        if suffix in (".xls", ".ods"):
            raise InputError(f"{suffix} files are not read. Save it as xlsx or CSV.")
        if suffix in (".xlsx", ".xlsm"):
            rows = sheet_rows(path, sheet, MOST_TABLE_BYTES)
        elif suffix == ".parquet":
            rows = parquet_rows(path)
        else:
            text = path.read_text(encoding="utf-8-sig")
            if "\0" in text:
                raise UnicodeError
            lines = io.StringIO(text).readlines()
            rows = arff_rows(lines) if suffix == ".arff" else delimited_rows(lines, suffix)
        return [(line, cells) for line, cells in rows if any(cells)]
    except UnicodeError:
        cause = "it is not UTF-8 text. Save it as 'CSV UTF-8', or as xlsx."
    except OSError as error:
        cause = f"it cannot be read: {error.strerror or error}."
    except (InputError, csv.Error) as error:
        cause = str(error)
    raise InputError(f"{path}: {cause}")


def _from_header(rows: list[Row]) -> list[Row]:
    """Drop the titles and comments above the header."""
    filled = [sum(map(bool, cells)) for _, cells in rows[:200]]
    usual = statistics.median_high(filled)
    for index, (_, cells) in enumerate(rows[: len(filled) - 1]):
        names_follow = not any(map(is_number, rows[index + 1][1]))
        # A header may lack one name, that of the row numbers or of a UCI file's class.
        if filled[index] < min(usual, max(usual - 1, 2)):
            continue
        comment = cells[0].startswith(_COMMENT) and len(cells[0]) > 1
        if not ((filled[index] < usual or comment) and names_follow):
            return rows[index:]
    return rows[-1:]


def _named(path: Path, rows: list[Row]) -> tuple[list[str], list[Row], str | None]:
    """The columns' names, the rows below them, and the class column if the format tells it."""
    names, body = rows[0][1], rows[1:]
    if path.suffix.lower() == ".arff":
        return names, body, names[-1]
    first = body[0][1]
    like_data = any(map(is_number, names)) and [*map(is_number, names)] == [*map(is_number, first)]
    # Whole numbers may well be the names of columns.
    if like_data and (re.search(r"\d\.\d", " ".join(names)) or path.suffix in (".data", ".test")):
        numbered = [f"column {number}" for number in range(1, len(names) + 1)]
        text = [name for name, cell in zip(numbered, first, strict=True) if not is_number(cell)]
        return numbered, rows, text[0] if len(text) == 1 else None
    longer = [cells[0] for _, cells in body if len(cells) == len(names) + 1 and cells[-1]]
    if 2 * len(longer) > len(body):
        # UCI files leave the class unnamed, and R leaves the row names so.
        if len(set(longer)) < len(longer) and is_number(first[-1]) and not is_number(first[0]):
            return ["class", *names], body, "class"
        if all(name.isdigit() for name in longer):
            return ["", *names], body, None
    return names, body, None


def _sound_rows(names: list[str], body: list[Row]) -> tuple[list[Row], list[tuple[int, str]]]:
    width = len(names)
    named = max(number for number, name in enumerate(names, 1) if name)
    sound, faults = [], []
    for line, cells in body:
        if len(cells) < named or any(cells[width:]):
            if not (cells[0].startswith(_COMMENT) and len(cells) < named):
                remedy = "Complete or remove it" if len(cells) < named else "Quote any separators"
                cause = f"the row has {len(cells)} values, but there are {named} columns. {remedy}."
                faults.append((line, cause))
        elif cells[:named] != names[:named]:  # Files that were joined repeat their header.
            sound.append((line, cells if len(cells) == width else (cells + [""] * width)[:width]))
    return sound, faults


def _columns(
    path: Path, names: list[str], cells: Iterable[Sequence[str]]
) -> dict[str, Sequence[str]]:
    twice = [name for name, times in Counter(names).items() if name and times > 1]
    if twice:
        raise InputError(f"{path} has several columns named '{twice[0]}'. Rename or remove one.")
    columns = {}
    for number, (name, column) in enumerate(zip(names, cells, strict=False), 1):
        if "'" in "".join(column):
            column = [_KEPT_AS_TEXT.sub("", cell) for cell in column]
        if name or any(column):
            columns[_KEPT_AS_TEXT.sub("", name) or f"unnamed {number}"] = column
    return columns


def find_column(table: pd.DataFrame, customary: Iterable[str]) -> str | None:
    """The first of these columns that the table has, in any case and with any punctuation."""
    by_spelling = {spaced(name): name for name in reversed(table.columns)}
    for name in customary:
        if name in table.columns:
            return name
        if spaced(name) in by_spelling:
            return by_spelling[spaced(name)]
    return None


def named_column(table: pd.DataFrame, name: str, key: str, where: object) -> str:
    """The column that the user named under `data.key`."""
    if column := find_column(table, [name]):
        return column
    raise InputError(f"{where}: data.{key}: {unknown('column', name, table.columns[:200])}")


def without_missing(column: pd.Series) -> pd.Series:
    """A column with `NA`, `?` and the like made empty."""
    return column.mask(column.str.lower().isin(MISSING), "")
