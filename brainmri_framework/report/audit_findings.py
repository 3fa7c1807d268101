"""An audit's findings in words, for the terminal and the page."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from brainmri_framework.data.findings import count
from brainmri_framework.errors import some

Audit = Mapping[str, Any]
"""The content of `audit.json`, or the part of it that `describe_dataset` gives."""


def inventory(audit: Audit) -> dict[str, str]:
    """What is there, a line for each topic."""
    lines = {}
    if sizes := sorted(audit["samples_by_patient"].values()):
        spread = f"{sizes[0]:,} to {sizes[-1]:,}, median {sizes[len(sizes) // 2]:,}"
        lines["Samples a patient"] = spread
        by_class = [f"{name} ({n:,})" for name, n in audit["patients_by_class"].items()]
        lines["Patients by class"] = some(by_class)
    for key in ("sizes", "file_types", "intensity_ranges"):
        entries = [f"{name} ({n:,})" for name, n in audit[key].items()]
        lines[key.replace("_", " ").capitalize()] = some(entries, 4)
    if audit["nearly_blank"]:
        lines["Nearly blank"] = count(audit["nearly_blank"], "sample")
    return {topic: line for topic, line in lines.items() if line}


def findings(audit: Audit) -> list[str]:
    """What could make a score on this dataset mislead. Empty if nothing was found."""
    return [*_on_samples(audit), *_on_split(audit), *_on_overlap(audit), *_on_shortcuts(audit)]


def _on_samples(audit: Audit) -> Iterator[str]:
    if audit["unreadable"]:
        yield f"{count(len(audit['unreadable']), 'input')} could not be used."
    if groups := audit["duplicate_groups"]:
        repeats, exact = (
            sum(len(group) - 1 for group in sets)
            for sets in (groups, audit["exact_duplicate_groups"])
        )
        yield (
            f"{repeats:,} of {audit['samples']:,} samples repeat another ({exact:,} exactly, "
            f"{repeats - exact:,} nearly), in {count(len(groups), 'group')}."
        )
    if groups := audit["label_conflicts"]:
        yield f"Labels conflict in {count(len(groups), 'group')} of copies: {_examples(groups)}."
    if groups := audit["patient_conflicts"]:
        yield f"Patients differ in {count(len(groups), 'group')} of copies: {_examples(groups)}."


def _on_split(audit: Audit) -> Iterator[str]:
    split = audit["given_split"]
    if split and split["test_with_copy"]:
        by_class = [f"{name} ({n:,})" for name, n in split["test_with_copy_by_class"].items()]
        yield (
            f"{split['test_with_copy']:,} of the {split['test']:,} given test samples have a copy "
            f"in training ({split['test_with_exact_copy']:,} exact). By class: {some(by_class)}."
        )
    if split and (patients := split["shared_patients"]):
        yield f"Both given sides hold {count(len(patients), 'patient')}: {some(patients, 5)}."
    if split and split["train_to_drop"]:
        dropped = f"{split['train_to_drop']:,} of {split['train']:,}"
        yield f"The resampler given_split would drop {dropped} training samples."


def _on_overlap(audit: Audit) -> Iterator[str]:
    overlap = audit.get("overlap")
    if overlap and overlap["samples_with_copy"]:
        yield (
            f"{overlap['samples_with_copy']:,} of {audit['samples']:,} samples have a copy in "
            f"{overlap['dataset']} ({overlap['samples_with_exact_copy']:,} exact), and "
            f"{overlap['other_samples_with_copy']:,} of its {overlap['samples']:,} have one here."
        )
    if overlap and (patients := overlap["shared_patients"]):
        yield f"Both sets use {count(len(patients), 'patient ID')}: {some(patients, 5)}."
    if overlap and overlap["excluded"]:
        yield f"{count(overlap['excluded'], 'input')} of {overlap['dataset']} could not be read."


def _on_shortcuts(audit: Audit) -> Iterator[str]:
    for name, shortcut in audit.get("shortcuts", {}).items():
        if shortcut["above_chance"]:
            score = shortcut["metrics"]["balanced_accuracy"]["value"]
            yield (
                f"{name} reaches a balanced accuracy of {score:.2f}, where chance is "
                f"{1 / len(audit['classes']):.2f}."
            )


def reassurances(audit: Audit) -> list[str]:
    """What was looked for and not found."""
    overlap, split = audit.get("overlap"), audit["given_split"]
    shortcuts = audit.get("shortcuts", {}).values()
    clean = {
        "No copies were found.": not audit["duplicate_groups"],
        "No copies have conflicting labels.": audit["duplicate_groups"]
        and audit["classes"]
        and not audit["label_conflicts"],
        "No copy or known patient crosses the given split.": split and not split["train_to_drop"],
        "No picture was found in both sets.": overlap and not overlap["groups"],
        "No shortcut is clearly above chance.": len(shortcuts) > 1
        and not any(shortcut["above_chance"] for shortcut in shortcuts),
    }
    return [sentence for sentence, holds in clean.items() if holds]


def _examples(groups: list[list[str]]) -> str:
    return some([some(group, 3, " = ") for group in groups], 2, "; ")
