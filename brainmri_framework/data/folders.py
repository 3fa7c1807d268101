"""Lists the scans of a folder, or one file."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from brainmri_framework.data import layouts, naming
from brainmri_framework.data.channels import chosen_channels, has_custom_planes
from brainmri_framework.data.files import Readers, Stored, images_among, walk
from brainmri_framework.data.findings import Findings, count
from brainmri_framework.data.listing import Listing
from brainmri_framework.data.options import DataOptions
from brainmri_framework.data.pairing import Bundle, Pairing, grouped, series_names
from brainmri_framework.data.preparation import Preparation
from brainmri_framework.data.roles import Item, with_roles
from brainmri_framework.data.sources import Part
from brainmri_framework.data.tables import TABLE_SUFFIXES
from brainmri_framework.errors import InputError, some
from brainmri_framework.runtime.workers import Workers


def list_folder(
    path: Path, preparation: Preparation, workers: Workers, stacked: bool | None
) -> Listing:
    """Find the scans, with their masks and whatever the folders say about them."""
    options, findings, labelled = preparation.options, preparation.findings, preparation.labelled
    images = _images(path, options, workers, findings)
    if path.is_file() and not isinstance(options.channels, dict):
        # A file that the user points at is a scan, whatever its name.
        items = [Item(images[0], False, naming.sequence_named(_told(images[0])), "", [], "")]
    else:
        items = with_roles(images, options, findings, labelled)
    items = _not_excluded(items, preparation)
    several = len({item.channel for item in items} - {""}) > 1
    channels = _choose_channels(items, options)
    layout = _arrange(path, items, options, findings, labelled, stacked)
    depth = layouts.patient_depth(layout, items)
    pairing = _paired(items, depth, apart=options.layout == "files" or not labelled)
    home = (path if path.is_dir() else path.parent).name
    rows = [_row(bundle, layout, depth, home, several, labelled) for bundle in pairing.bundles]
    listing = Listing.of(layout, sorted(rows, key=lambda row: naming.natural(row["name"])))
    listing.channels = channels
    _choose_patients(listing, findings)
    if options.layout != "files" and _has_series(listing, options, labelled, stacked):
        _number_series(listing)
    for mask in pairing.stray_masks if labelled else ():
        cause = "no scan has this mask's name. Rename it after its scan, or set data.mask."
        findings.fault(mask.stored.name, cause)
    if unused := [item.stored.name for item in pairing.unused if not item.spare]:
        names = some(unused, 3)
        findings.note(
            f"Not read, as no known sequence: {count(len(unused), 'image')} ({names}). "
            "data.channels and data.mask can name them."
        )
    return listing


def _told(image: Stored) -> str:
    return (image.header.description or image.stem) if image.header.volume else ""


def _not_excluded(items: list[Item], preparation: Preparation) -> list[Item]:
    """Apply `data.exclude` before the layout is judged. An excluded scan takes its mask along."""
    findings, fit = preparation.findings, preparation.exclusions.fit
    findings.faults = [fault for fault in findings.faults if not fit(fault[0])]
    gone = {item for item in items if fit(item.stored.name)}
    if not gone:
        return items
    kept = [item for item in items if item not in gone]
    scans = {item.key for item in gone if not item.is_mask}
    preparation.left_out += len(scans)
    scans -= {item.key for item in kept if not item.is_mask}
    homes = {item.key[:-1] for item in gone} - {item.key[:-1] for item in kept if not item.is_mask}
    kept = [item for item in kept if item.key not in scans and item.key[:-1] not in homes]
    if all(item.is_mask for item in kept):
        raise InputError(f"data.exclude leaves none of the scans of {preparation.options.path}.")
    return kept


def _images(path: Path, options: DataOptions, workers: Workers, findings: Findings) -> list[Stored]:
    readers = Readers()
    files = walk(path, findings) if path.is_dir() else [(path.name, str(path))]
    images = images_among(files, readers, workers, findings)
    if not images:
        if findings.faults:
            findings.settle(options, remaining=0)
        tables = [name for name, _ in files if name.lower().endswith(TABLE_SUFFIXES)]
        hint = f" To use a table or manifest, point at it: {some(tables, 5)}." if tables else ""
        raise InputError(f"{options.path} holds no scans. {readers.listed()}{hint}")
    return images


def _choose_channels(items: list[Item], options: DataOptions) -> tuple[str, ...]:
    """The channels to read from files of their own. Faults in the others will not count."""
    found = {item.channel for item in items if not item.is_mask}
    single = options.channels == [naming.GREY] or (options.planes and len(found) == 1)
    if single and len(found - {""}) < 2 and not isinstance(options.channels, dict):
        for item in items:
            item.channel = ""
        return ()
    if found == {""}:
        return ()
    order = [*naming.SEQUENCE_ORDER, *sorted(found)]
    available = sorted(found - {""}, key=order.index)
    channels, align_to = chosen_channels(available, options)
    for item in items:
        if item.channel not in (*channels, align_to, ""):
            item.channel, item.spare = "", True
    return tuple(dict.fromkeys(filter(None, [*channels, align_to])))


def _arrange(
    path: Path,
    items: list[Item],
    options: DataOptions,
    findings: Findings,
    labelled: bool,
    stacked: bool | None,
) -> str:
    """Find the layout, leaving in each item's `folders` only what it gives a meaning to."""
    if (options.layout in (None, "bids") and layouts.is_bids(path, items)) or (
        options.layout == "bids" and labelled
    ):
        items[:] = layouts.bids_items(items, options, findings)
        return "bids"
    layouts.drop_wrappers(items)
    images = [item for item in items if not item.is_mask]
    if layouts.are_series_folders(images):
        for item in items:
            item.folders = []
    layout = layouts.folder_layout(items, options, labelled)
    if layout == "files" and not any(item.folders for item in images):
        if _is_one_patient(path, images, options, stacked):
            return "patients"
    elif layout == "classes" and not labelled and stacked and options.layout != "classes":
        return "patients"
    return layout


def _is_one_patient(
    path: Path, images: list[Item], options: DataOptions, stacked: bool | None
) -> bool:
    """Whether a folder with no folders inside is a patient's own."""
    if options.layout == "patients":
        return True
    if images[0].stored.header.volume or stacked is False:
        return False
    custom = has_custom_planes([item.stored for item in images])
    if path.is_file():
        return bool(custom) and naming.is_id(path.parent.name)
    names = [item.stored.name for item in images if item.channel == images[0].channel]
    series = set(series_names(names))
    return (
        len(series) == 1 and "" not in series and bool(custom or stacked or options.unit == "scan")
    )


def _paired(items: list[Item], depth: int, apart: bool) -> Pairing:
    pairing = Pairing()
    volumes = any(item.stored.header.volume for item in items if not item.is_mask)
    pictures = any(not item.stored.header.volume for item in items if not item.is_mask)
    if not volumes:
        pairing.add_pictures(items)
        return pairing
    if pictures:
        pairing.add_pictures([item for item in items if not item.stored.header.volume])
        items = [item for item in items if item.stored.header.volume]
    for (_, *folders), group in grouped(items, lambda i: (i.side, *i.folders[:depth])).items():
        pairing.add_volumes(group, len(folders), patient=0 < depth == len(folders), apart=apart)
    return pairing


def _row(
    bundle: Bundle, layout: str, depth: int, home: str, several: bool, labelled: bool
) -> dict[str, Any]:
    first = bundle.images[0]
    folders, header, fault = first.folders, first.stored.header, bundle.fault
    if not labelled and len(bundle.masks) > 1:
        bundle.masks = []
        fault = bundle.fault
    name = first.stored.name
    whole = header.volume and (several or len(bundle.images) > 1)
    if whole:
        name = _name_of_whole(bundle, layout, home)
    folder = folders[depth - 1] if 0 < depth <= len(folders) else ""
    if not folder and layout == "patients" and not folders:
        folder = home
    elif not folder and whole and not header.patient:
        folder = name.rpartition("/")[2]
    label = folders[0] if layout == "classes" and folders else header.label
    if labelled and layout == "classes" and not label:
        fault = fault or "it is in no class folder. Move it into one, or list it in data.exclude."
    mask = bundle.masks[0].stored if bundle.masks else None
    part = Part(name, {item.channel: item.stored for item in bundle.images}, mask)
    return {
        "name": name,
        "patient": header.patient,
        "folder": folder,
        "label": label,
        "side": first.side,
        "fault": fault,
        "part": part,
    }


def _name_of_whole(bundle: Bundle, layout: str, home: str) -> str:
    """The name of a scan of several files: their folder, or what their names share."""
    first = bundle.images[0]
    path = first.stored.folders
    if bundle.depth is None:
        kept = [name for name in path if name in first.folders or naming.side_named(name)]
        return "/".join([*kept, first.subject or home])
    if layout == "bids":
        return "/".join(first.folders)
    if first.stored.header.patient and not bundle.depth:
        return first.stored.header.patient.replace("/", "_").replace("\\", "_")
    if not bundle.depth:
        return home
    return "/".join(path[: path.index(first.folders[bundle.depth - 1]) + 1])


def _choose_patients(listing: Listing, findings: Findings) -> None:
    """Take the header's patient, or else the folder's."""
    rows = listing.rows
    if listing.layout == "classes" and (rows["folder"] != "").any():
        examples = some([name for name in rows["folder"].unique() if name], 3)
        findings.note(f"Inside the class folders, these were taken as patients: {examples}.")
    if rows["patient"].nunique() == 1 and rows["patient"].iloc[0] and rows["folder"].nunique() > 1:
        findings.note("Every header has the same patient ID, so the folders name the patients.")
        rows["patient"] = ""
    rows["patient"] = rows["patient"].mask(rows["patient"] == "", rows["folder"])


def _has_series(
    listing: Listing, options: DataOptions, labelled: bool, stacked: bool | None
) -> bool:
    if listing.layout == "patients":
        return labelled or stacked is not False
    return listing.layout == "classes" and (options.unit == "scan" or bool(stacked))


def _number_series(listing: Listing) -> None:
    rows = listing.rows
    headers = [next(iter(part.images.values())).header for part in rows["part"]]
    plain = [not (header.volume or header.patient) for header in headers]
    slices = rows[(rows["folder"] != "") & np.array(plain)]
    rows.loc[slices.index, "stack"] = series_names(slices["name"].tolist())
