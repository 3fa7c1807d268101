"""Turns each kind of table file into rows of text, each with its line number."""

from __future__ import annotations

import contextlib
import csv
import datetime
import re
import zipfile
from collections import Counter
from pathlib import Path
from typing import Any

from brainmri_framework.data.files import blamed_on_file
from brainmri_framework.errors import InputError, import_extra, unknown

Row = tuple[int, list[str]]

MOST_CELLS = 100_000_000
_INVISIBLE = " \t\r\n\xa0\u200b\ufeff\u202f\u3000\x1a"
_ATTRIBUTE = re.compile(r"""@attribute\s+(?:'([^']*)'|"([^"]*)"|([^\s{]+))""", re.I)


def delimited_rows(lines: list[str], suffix: str) -> list[Row]:
    """Rows of a CSV file, split by the separator that gives the most rows of one length."""
    if lines and (stated := re.fullmatch(r'"?sep=(.)"?\s*', lines[0], re.I)):
        return _split(["\n", *lines[1:]], delimiter=stated[1])

    def regularity(separator: str) -> tuple[int, int]:
        with contextlib.suppress(csv.Error):
            rows = csv.reader(lines[:200], delimiter=separator, skipinitialspace=True)
            widths = Counter(len(row) for row in rows if len(row) > 1)
            return max(((times, width) for width, times in widths.items()), default=(0, 0))
        return (0, 0)

    separator = max(",\t;|", key=regularity)
    if regularity(separator)[0] < 2 and suffix in (".data", ".test", ".txt"):
        return _split([line.strip() for line in lines], delimiter=" ")
    return _split(lines, delimiter=separator)


def _split(lines: list[str], **dialect: Any) -> list[Row]:
    reader = csv.reader(lines, skipinitialspace=True, **dialect)
    rows, line = [], 1
    try:
        for cells in reader:
            rows.append((line, [cell.strip(_INVISIBLE) for cell in cells]))
            if reader.line_num > line and "".join(lines[line - 1 : reader.line_num]).count('"') % 2:
                raise csv.Error("the quote never ends")
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line}: {error}. Close or remove a stray quote there.") from error
    return rows


def arff_rows(lines: list[str]) -> list[Row]:
    """The attributes' names as a header, then the data."""
    names = []
    for number, line in enumerate(lines, 1):
        if attribute := _ATTRIBUTE.match(line.strip()):
            names.append("".join(attribute.groups("")))
        elif line.strip().lower().startswith("@data") and names:
            data = ["" if text.lstrip().startswith("%") else text for text in lines[number:]]
            if any(text.lstrip().startswith("{") for text in data):
                raise InputError("sparse ARFF is not read. Save it with Weka's SparseToNonSparse.")
            quote = max("'\"", key="".join(data).count)
            return [
                (number, names),
                *_split([""] * number + data, quotechar=quote, escapechar="\\"),
            ]
    raise InputError("an ARFF file needs @attribute lines and then @data, and this has not both.")


def parquet_rows(path: Path) -> list[Row]:
    parquet = import_extra("pyarrow.parquet", "parquet", "Reading a Parquet file")
    with blamed_on_file():
        table = parquet.read_table(path)
        columns = [[_text(value) for value in column.to_pylist()] for column in table.columns]
    return [(0, table.column_names), *enumerate(map(list, zip(*columns, strict=True)), 1)]


def sheet_rows(path: Path, sheet: str | None, most_bytes: int) -> list[Row]:
    """Rows of the named sheet, or of the only one that holds a table."""
    import openpyxl

    with blamed_on_file():
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > most_bytes:
                raise InputError(f"unpacked, it is past the limit of {most_bytes:,} bytes.")
        with contextlib.closing(
            openpyxl.load_workbook(path, read_only=True, data_only=True)
        ) as book:
            if sheet is not None:
                return _cells(_named_sheet(book.worksheets, sheet))
            sheets = {one.title: _cells(one) for one in book if one.sheet_state == "visible"}
    tables = {
        title: rows
        for title, rows in sheets.items()
        if sum(sum(map(bool, cells)) > 1 for _, cells in rows) > 1
    }
    if len(tables) > 1:
        raise InputError(f"it has the sheets {', '.join(tables)}. Choose one with data.sheet.")
    return next(iter((tables or sheets).values()), [])


def _named_sheet(sheets: list[Any], name: str) -> Any:
    choices = {str(number): sheet for number, sheet in enumerate(sheets, 1)}
    choices |= {sheet.title.strip().casefold(): sheet for sheet in sheets}
    if name.strip().casefold() not in choices:
        raise InputError("data.sheet: " + unknown("sheet", name, [one.title for one in sheets]))
    return choices[name.strip().casefold()]


def _cells(sheet: Any) -> list[Row]:
    # Some programs record a wrong size, and formatting alone can make a sheet look huge.
    sheet.reset_dimensions()
    rows = []
    for line, cells in enumerate(sheet.iter_rows(), 1):
        texts = [_text(cell.value, cell.number_format) for cell in cells]
        while texts and not texts[-1]:
            texts.pop()
        if texts:
            rows.append((line, texts))
    width = max((len(texts) for _, texts in rows), default=0)
    if width * len(rows) > MOST_CELLS:
        raise InputError(f"it is past the limit of {MOST_CELLS:,} cells. Remove stray ones.")
    return [(line, texts + [""] * (width - len(texts))) for line, texts in rows]


def _text(value: object, number_format: str | None = None) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float) and abs(value) < 1e15 and value == int(value):
        # A sheet shows the ID 007 by storing 7 with the format 000.
        padded = number_format and set(number_format) == {"0"}
        return str(int(value)).zfill(len(number_format or "") if padded else 0)
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return str(value).strip(_INVISIBLE)
