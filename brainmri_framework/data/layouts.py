"""Works out how a folder is arranged, and so each scan's patient, label and side."""

from __future__ import annotations

import itertools
import re
from pathlib import Path

from brainmri_framework.data import naming
from brainmri_framework.data.findings import Findings, count
from brainmri_framework.data.options import DataOptions
from brainmri_framework.data.pairing import grouped, series_names
from brainmri_framework.data.roles import Item
from brainmri_framework.errors import InputError, some

_BIDS_NAME = re.compile(r"(sub-[a-z0-9]+)(?:_(ses-[a-z0-9]+))?_", re.I)


def is_bids(root: Path, items: list[Item]) -> bool:
    in_anat = any("anat" in item.folders and _BIDS_NAME.match(item.stored.stem) for item in items)
    return in_anat or (root / "dataset_description.json").is_file()


def bids_items(items: list[Item], options: DataOptions, findings: Findings) -> list[Item]:
    """The raw anatomical scans and all masks, each under its subject and session."""
    kept, others = [], []
    for item in items:
        entities = _BIDS_NAME.match(item.stored.stem)
        derived = {"derivatives", "sourcedata"} & set(item.folders)
        raw = "anat" in item.folders and not derived
        if entities and (item.is_mask or item.pattern or raw):
            item.folders = [name for name in entities.groups() if name]
            kept.append(item)
        else:
            others.append(item.stored.name)
    if all(item.is_mask for item in kept):
        raise InputError(f"{options.path} has no BIDS scans, such as sub-1/anat/sub-1_T1w.nii.gz.")
    if others:
        left = f"{count(len(others), 'file')} ({some(others, 3)})"
        findings.note(f"Not read, as no raw anatomical scan: {left}.")
    return kept


def drop_wrappers(items: list[Item]) -> None:
    """Forget the folders that hold the whole dataset, unless one is its only class or patient."""
    paths = [item.folders for item in items if not item.is_mask]
    levels = itertools.takewhile(lambda names: len(set(names)) == 1, zip(*paths, strict=False))
    shared = [names[0] for names in levels]
    if shared and all(path == shared for path in paths):
        last = shared[-1]
        if naming.is_id(last) or (naming.is_class_name(last) and len(naming.words(last)) < 3):
            shared.pop()
    for item in items:
        if item.folders[: len(shared)] == shared:
            item.folders = item.folders[len(shared) :]


def are_series_folders(images: list[Item]) -> bool:
    """Whether the folders hold the sequences of one scan, and not several patients."""
    named = [item for item in images if item.channel]
    if not named or len({item.channel for item in named}) < len(named):
        return False
    people = {item.stored.header.patient for item in images}
    tops = {item.folders[0] for item in named if item.folders}
    one_person = len(people) == 1 and people != {""} and len(tops) == len(named)
    return one_person or all(map(naming.sequence_named, tops))


def folder_layout(items: list[Item], options: DataOptions, labelled: bool) -> str:
    """`classes`, `patients`, or `files` where folders tell neither."""
    images = [item for item in items if not item.is_mask]
    by_top = grouped((item for item in images if item.folders), lambda item: item.folders[0])
    if not by_top:
        return "files"
    if options.layout in ("classes", "patients"):
        return options.layout
    tops = sorted(by_top)
    if again := {name for item in images for name in item.folders[1:]} & set(tops):
        inner = next(item for item in images if again & set(item.folders[1:]))
        if inner.folders[0] not in inner.folders[1:] and not all(map(str.isdigit, again)):
            raise InputError(
                f"{options.path} has {some(sorted(again), 3)} both at its top and inside "
                f"{inner.folders[0]}, which may be a second copy. Leave one out with data.exclude, "
                "or set data.layout to classes or patients."
            )
    if _are_classes(tops):
        return "classes"
    if all(item.stored.header.label for item in images):
        return "files"
    if all(map(naming.is_id, tops)):
        return "patients"
    if all(map(_is_in_a_patients_folder_below_the_top, images)):
        return "classes"
    one_scan_each = all(map(_is_one_scan, by_top.values()))
    has_masks = len(images) < len(items)
    if one_scan_each and (has_masks or images[0].stored.header.volume):
        return "patients"
    if has_masks and labelled and not options.label:
        raise InputError(
            f"{options.path} has masks in the folders {some(tops, 5)}, which could be classes or "
            "patients. Set data.layout to classes or to patients."
        )
    return "patients" if options.table and one_scan_each else "classes"


def _are_classes(names: list[str]) -> bool:
    """Whether folders are named for classes: `yes`, `1_glioma` or `grade 2`, not `tumor_017`."""
    numbered_alike = len({re.sub(r"\d+", "", name) for name in names}) < len(names)
    if numbered_alike and all(map(naming.is_id, names)):
        return False
    return any(map(naming.is_class_name, names))


def _is_in_a_patients_folder_below_the_top(item: Item) -> bool:
    above_series = item.folders[: -1 if item.stored.named_after_folder and item.channel else None]
    return len(above_series) > 1 and naming.is_id(above_series[1])


def _is_one_scan(images: list[Item]) -> bool:
    if images[0].stored.header.volume:
        channels = [item.channel for item in images if item.channel]
        people = {item.stored.header.patient for item in images} - {""}
        single = len(set(channels)) == len(channels) if channels else len(images) == 1
        return single or len(people) == 1
    names = [item.stored.name for item in images if item.channel == images[0].channel]
    series = set(series_names(names))
    return len(series) == 1 and "" not in series


def patient_depth(layout: str, items: list[Item]) -> int:
    """How many folders lead to a patient's own."""
    if layout == "classes":
        return 2
    tops = sorted({item.folders[0] for item in items if item.folders})
    if layout == "patients" and _are_classes(tops) and all(len(i.folders) > 1 for i in items):
        return 2
    return 0 if layout == "files" else 1
