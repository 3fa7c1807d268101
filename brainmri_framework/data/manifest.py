"""Lists the scans that a manifest names."""

from __future__ import annotations

import math
import os
import re
import unicodedata
from dataclasses import replace
from pathlib import Path

import pandas as pd

from brainmri_framework.data import naming
from brainmri_framework.data.channels import chosen_channels
from brainmri_framework.data.files import Readers, Stored, headers_of, images_among, walk
from brainmri_framework.data.findings import Findings
from brainmri_framework.data.labels import described_by_columns
from brainmri_framework.data.listing import Listing
from brainmri_framework.data.numbers import NUMBER
from brainmri_framework.data.options import ColumnRole, DataOptions
from brainmri_framework.data.roles import NO_MASKS
from brainmri_framework.data.sources import Part
from brainmri_framework.data.tables import find_column, named_column, without_missing
from brainmri_framework.errors import InputError, some
from brainmri_framework.reading import Header
from brainmri_framework.runtime.workers import Workers

PATH_COLUMNS = (
    *("path", "file", "filename", "file name", "filepath", "file path"),
    *("image", "image path", "image file", "image name", "img", "scan"),
)
BOX: dict[ColumnRole, tuple[str, ...]] = {
    "x0": ("x0", "xmin", "x min"),
    "y0": ("y0", "ymin", "y min"),
    "x1": ("x1", "xmax", "x max"),
    "y1": ("y1", "ymax", "y max"),
}


def file_columns(table: pd.DataFrame, folder: Path, readers: Readers) -> list[str]:
    """The columns that name scans or masks."""
    found = []
    for name in table.columns:
        cells = [cell.replace("\\", "/") for cell in table[name].iloc[:20] if cell]
        if not cells or all(re.fullmatch(NUMBER, cell) for cell in cells):
            continue
        telling = naming.spaced(name) in PATH_COLUMNS or naming.sequence_named(name)
        if any(readers.for_name(c) or (telling and os.path.exists(folder / c)) for c in cells):  # noqa: PTH110
            found.append(name)
    return found


def list_manifest(
    path: Path,
    table: pd.DataFrame,
    options: DataOptions,
    workers: Workers,
    findings: Findings,
    labelled: bool,
) -> Listing:
    """A scan for each row. Paths are relative to the manifest."""
    readers = Readers()
    images, mask = _file_roles(path, table, options, readers, labelled)
    channels: tuple[str, ...] = ()
    lead = next(iter(images.values()))
    if "" not in images:
        chosen, align_to = chosen_channels(list(images), options)
        channels = tuple(dict.fromkeys(filter(None, [*chosen, align_to])))
    used = {channel: images[channel] for channel in channels or [""]}
    columns = [*used.values(), *([mask] if mask else [])]
    cells = {column: without_missing(table[column]).tolist() for column in [lead, *columns]}
    wanted = {cell for column in columns for cell in cells[column] if cell}
    stored = _locate(path.parent, wanted, readers, workers, findings)
    boxes, box_columns = _boxes(path, table, options)
    rows, seen = [], dict[str, int]()
    for index, line in enumerate(table.index):
        found = {channel: stored.get(cells[column][index]) for channel, column in used.items()}
        files = {channel: one for channel, one in found.items() if isinstance(one, Stored)}
        masks = stored.get(cells[mask][index]) if mask else None
        box = boxes[index]
        causes = [one for one in (*found.values(), box) if isinstance(one, str)]
        causes += [masks] if isinstance(masks, str) and labelled else []
        causes += [f"its {used[c]} is empty." for c, one in found.items() if one is None]
        cell = cells[lead][index] or next(filter(None, (cells[c][index] for c in columns)), "")
        name = _relative(path.parent, cell)[0] if cell else f"{path.name}#{index}"
        if (first := seen.setdefault(name, line)) != line:
            causes.append(f"line {first} lists it too. Keep one row for each scan.")
        headers = (one.header for one in files.values())
        header = max(headers, key=lambda one: bool(one.patient), default=Header())
        part = Part(
            name,
            files,
            masks if isinstance(masks, Stored) else None,
            box if isinstance(box, tuple) else None,
        )
        fault = f"line {line}: {' '.join(causes)}" if causes else ""
        row = {"name": name, "patient": header.patient, "label": header.label}
        rows.append({**row, "line": line, "fault": fault, "part": part})
    listing = Listing.of("manifest", rows, table.reset_index(drop=True))
    listing.channels = channels
    listing.reserved += [*images.values(), *([mask] if mask else []), *box_columns]
    listing.reserved += file_columns(table, path.parent, readers)
    described_by_columns(listing, path, options, labelled)
    return listing


def _file_roles(
    path: Path, table: pd.DataFrame, options: DataOptions, readers: Readers, labelled: bool
) -> tuple[dict[str, str], str | None]:
    """The column of each channel, and the masks' column."""
    mapped = options.columns or {}
    candidates = file_columns(table, path.parent, readers)
    masks = [name for name in candidates if naming.is_mask_name(name, volume=True)]
    scans = [name for name in candidates if name not in masks]
    masks = [name for name in masks if not naming.is_brain_mask(name)]
    mask = find_column(table, ["mask"]) or next(iter(masks), None)
    if options.mask == NO_MASKS:
        mask = None
    elif given := options.mask or mapped.get("mask"):
        mask = named_column(table, given, "mask", path) if labelled else find_column(table, [given])
    elif len(masks) > 1 and naming.spaced(mask or "") != "mask":
        raise InputError(
            f"{path} has masks in the columns {some(masks)}. Choose one with data.mask."
        )
    scans = [name for name in scans if name != mask]
    if isinstance(options.channels, dict):
        pairs = options.channels.items()
        return {name: named_column(table, c, f"channels.{name}", path) for name, c in pairs}, mask
    if "path" in mapped:
        return {"": named_column(table, mapped["path"], "columns.path", path)}, mask
    plain = find_column(table[scans], PATH_COLUMNS) or find_column(table, ["path"])
    if plain or (len(scans) == 1 and not naming.sequence_named(scans[0])):
        return {"": plain or scans[0]}, mask
    channels = {naming.sequence_named(n) or naming.spaced(n).replace(" ", "_"): n for n in scans}
    if not scans or len(channels) < len(scans):
        raise InputError(
            f"{path} needs a column `path`, or one for each sequence. It has "
            f"{some(list(table.columns))}. Name the right one with data.columns: {{path: NAME}}, "
            "or each channel's with data.channels."
        )
    return channels, mask


def _relative(folder: Path, cell: str) -> tuple[str, str]:
    """A cell's path relative to the manifest, with forward slashes, and its absolute path."""
    text = cell.replace("\\", "/")
    spellings = [text, *(unicodedata.normalize(form, text) for form in ("NFC", "NFD"))]
    if re.match(r"[a-zA-Z]:/|//", text):
        # The manifest was written on Windows, and has moved here along with its scans.
        parts = text.split("/")
        spellings += ["/".join(parts[start:]) for start in range(1, len(parts))]
    paths = [os.path.normpath(folder / spelling) for spelling in dict.fromkeys(spellings)]
    path = next(filter(os.path.exists, paths), paths[0]) if len(paths) > 1 else paths[0]
    inside = path.removeprefix(f"{folder}{os.sep}")
    return (inside if inside != path else os.path.relpath(path, folder)).replace(os.sep, "/"), path


def _locate(
    folder: Path, cells: set[str], readers: Readers, workers: Workers, findings: Findings
) -> dict[str, Stored | str]:
    """The image that each cell names, or the reason why there is none."""
    found: dict[str, Stored | str] = {}
    files: dict[str, Stored] = {}
    for cell in sorted(cells):
        name, path = _relative(folder, cell)
        if os.path.isdir(path):  # noqa: PTH112
            found[cell] = _series_in(name, Path(path), readers, workers)
        elif not os.path.isfile(path):  # noqa: PTH113
            found[cell] = f"there is no file {cell}. Paths start from the manifest's folder."
        elif reader := readers.for_file(path):
            files[cell] = Stored(name, (path,), reader, Header(volume=reader.volumes))
        else:
            found[cell] = f"{cell} is no known kind of scan. {readers.listed()}"
    headers = headers_of(list(files.values()), workers)
    for (cell, image), header in zip(files.items(), headers, strict=True):
        if isinstance(header, Header):
            found[cell] = replace(image, header=header)
        else:
            found[cell] = f"{image.name}: {header or 'it holds no image.'}"
    return found


def _series_in(name: str, folder: Path, readers: Readers, workers: Workers) -> Stored | str:
    inside = Findings()
    images = images_among(walk(folder, inside), readers, workers, inside)
    if inside.faults:
        return f"{name}/{inside.faults[0][0]}: {inside.faults[0][1]}"
    if len(images) != 1:
        return f"the folder {name} must hold one series, and has {len(images)} images or series."
    return replace(images[0], name=name, named_after_folder=True)


def _boxes(
    path: Path, table: pd.DataFrame, options: DataOptions
) -> tuple[list[tuple[int, ...] | str | None], list[str]]:
    """Each row's box or what is wrong with it, and the columns that hold the boxes."""
    mapped = options.columns or {}
    found = [
        named_column(table, mapped[role], f"columns.{role}", path)
        if role in mapped
        else find_column(table, customary)
        for role, customary in BOX.items()
    ]
    columns = [name for name in found if name]
    if len(columns) < len(BOX):
        if found[0] and found[1]:
            raise InputError(
                f"{path} has {some(columns)}, but a box needs {', '.join(BOX)}. "
                "Name the other columns in data.columns."
            )
        return [None] * len(table), []
    corners = zip(*(without_missing(table[name]) for name in columns), strict=True)
    return [_box(cells) if any(cells) else None for cells in corners], columns


def _box(cells: tuple[str, ...]) -> tuple[int, ...] | str:
    try:
        x0, y0, x1, y1 = map(float, cells)
        if max(x1, y1) <= 1 and not all(side.is_integer() for side in (x0, y0, x1, y1)):
            return f"its box ({', '.join(cells)}) is in fractions of the picture. Give pixels."
        return (math.floor(x0), math.floor(y0), math.ceil(x1), math.ceil(y1))
    except (ValueError, OverflowError):
        return f"its box ({', '.join(cells)}) needs four numbers."
