"""Reads the scans of a listing, once each, and makes them a dataset."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Literal

import numpy as np

from brainmri_framework.data import labels
from brainmri_framework.data.assembly import assemble, labels_from_masks, samples_of
from brainmri_framework.data.channels import settings_for
from brainmri_framework.data.dataset import Dataset
from brainmri_framework.data.files import Stored, UnreadableError, blamed_on_file
from brainmri_framework.data.inspection import Facts, Job, inspect
from brainmri_framework.data.listing import Listing
from brainmri_framework.data.pairing import grouped
from brainmri_framework.data.preparation import Preparation
from brainmri_framework.data.roles import NO_MASKS
from brainmri_framework.data.sources import FileSource, Part
from brainmri_framework.errors import InputError, some
from brainmri_framework.runtime.cache import digest
from brainmri_framework.runtime.code_digest import code_digest
from brainmri_framework.runtime.workers import Workers


def scan_dataset(
    name: str, listing: Listing, preparation: Preparation, workers: Workers
) -> Dataset:
    """Inspect every listed scan, and stop on the faults or leave them out."""
    options, findings, labelled = preparation.options, preparation.findings, preparation.labelled
    if listing.rows.empty:
        findings.note("data.where and data.exclude left none.")
        findings.settle(options, remaining=0)
    settings = settings_for(listing, options, findings, labelled)
    masks = _use_of_masks(listing, preparation)
    contents = _contents(listing)
    listing.drop_faulty(findings)
    parts: dict[int, Part] = listing.rows["part"].to_dict()
    stacks: dict[int, str] = listing.rows["stack"].to_dict()
    members = list(grouped(parts, lambda row: stacks[row] or row).values())
    mask_labels = tuple(options.mask_labels or ())
    jobs = [
        Job(tuple(parts[row] for row in rows), settings, options.unit, masks, mask_labels)
        for rows in members
    ]
    shared = digest("inspection", settings, options.unit, masks, mask_labels, code_digest(Job))
    keys = [digest(shared, [contents[row] for row in rows]) for rows in members]
    inspections = workers.map(inspect, jobs, "Reading scans", keys)

    records, facts, rows_of = [], list[Facts](), []
    reading = digest(settings, code_digest(FileSource))
    for rows, inspection in zip(members, inspections, strict=True):
        findings.faults += [inspection.faults[number] for number in sorted(inspection.faults)]
        for note in inspection.notes:
            findings.note(note)
        if found := inspection.facts:
            sound = [row for number, row in enumerate(rows) if number not in inspection.faults]
            # A source travels to the steps' side, so it does not know where the masks are.
            own = tuple(Part(parts[row].name, parts[row].images) for row in sound)
            source = FileSource(own, settings, found.stored_grid)
            content = digest(reading, [contents[row][0] for row in sound])
            records.append(found.record(stacks[rows[0]] or own[0].name, source, content))
            facts.append(found)
            rows_of.append(sound)
    findings.settle(options, len(records))

    samples = samples_of(records, [[parts[r].name for r in rows] for rows in rows_of], options.unit)
    origin = np.concatenate(rows_of)[samples["part"]]
    for field in ("patient", "label", "side"):
        samples[field] = listing.rows.loc[origin, field].to_numpy()
    if not (samples["label"] != "").any():
        samples["label"] = labels.merged(labels_from_masks(samples), options, findings, labelled)
    elif labelled and options.unit == "slice" and any(record.shape[0] > 1 for record in records):
        findings.note(
            "Every slice has its scan's label, tumour in it or not. data.unit: scan labels whole "
            "scans, and data.where: {has_tumor: true} keeps the slices with tumour."
        )
    if labelled and mask_labels and not any(r.mask and any(r.mask.areas) for r in records):
        raise InputError(
            f"no mask in {options.path} has a value of data.mask_labels, {some(mask_labels)}."
        )
    kept = preparation.after_reading(samples).to_numpy()
    used, numbers = np.unique(samples["scan"][kept], return_inverse=True)
    draft = Dataset(
        name=name,
        samples=samples[kept].assign(scan=numbers),
        columns=labels.tidied(listing.columns.drop(columns=listing.reserved)).loc[origin[kept]],
        scans=[records[number] for number in used],
        digest="",
        unit=options.unit,
        channels=settings.channels,
        stacked=any(record.shape[0] > 1 for record in records),
        fingerprints=np.concatenate([one.fingerprints for one in facts])[kept],
        reserved_columns=tuple(dict.fromkeys(listing.reserved)),
        normal=options.normal,
        positive=options.positive,
        excluded=findings.faults,
        notes=findings.notes,
        layout=listing.layout,
    )
    return assemble(draft, labelled=labelled)


def _use_of_masks(
    listing: Listing, preparation: Preparation
) -> Literal["needed", "optional", "unused"]:
    """Whether masks are read. If some scans have one, any with a tumour needs one."""
    options, rows = preparation.options, listing.rows
    has_mask = rows["part"].map(
        lambda part: part.mask is not None or any(i.header.has_mask for i in part.images.values())
    )
    if options.mask == NO_MASKS or not has_mask.any():
        if preparation.labelled and not (rows["label"] != "").any() and (rows["fault"] == "").any():
            raise InputError(_no_labels(listing, options.path))
        return "unused"
    if not preparation.labelled:
        return "optional"
    classes = sorted(set(rows["label"]) - {""})
    normal, _ = labels.normal_and_positive(classes, options.normal, None, strict=False)
    listing.blame(
        ~has_mask & (rows["label"] != normal) & ~rows["tumour_free"],
        "it has no mask, though other scans do. Add one, empty if there is no tumour; "
        "or, to use no masks, set data.mask to none.",
    )
    return "needed"


def _no_labels(listing: Listing, path: object) -> str:
    found = f"{path} has neither labels nor masks"
    if len(listing.columns.columns):
        return (
            f"{found}. Name the column to predict with data.label: {some(list(listing.columns))}."
        )
    if listing.layout == "patients":
        folders = some(listing.rows["folder"].unique().tolist(), 3)
        found += f" in what look like patients' folders ({folders})"
        found += ". If they are classes, set data.layout to classes"
    return (
        f"{found}. Put the scans in a folder for each class, list them in a manifest, join a table "
        "with data.table and data.label, or give the masks' pattern in data.mask."
    )


def _contents(listing: Listing) -> dict[int, tuple[object, ...]]:
    """For each sound row: what decides its pixels, then what else decides its inspection."""
    code: Callable[[type], str] = functools.cache(code_digest)

    def content(stored: Stored) -> tuple[str, str, str]:
        try:
            with blamed_on_file():
                return stored.digest(), stored.reader.__qualname__, code(stored.reader)
        except UnreadableError as error:
            # The inspection fails in the same way, and names the file.
            return str(error), "", ""

    sound = listing.rows.loc[listing.rows["fault"] == "", "part"]
    return {
        row: (
            [(channel, content(image)) for channel, image in sorted(part.images.items())],
            [image.name for image in part.images.values()],
            part.mask and (part.mask.name, content(part.mask)),
            part.name,
            part.box,
        )
        for row, part in sound.items()
    }
