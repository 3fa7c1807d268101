"""The recipes that never look at the tumour, which a real method has to beat."""

from __future__ import annotations

from brainmri_framework.data.dataset import Dataset
from brainmri_framework.registry import registry


def applicable_baselines(dataset: Dataset) -> list[str]:
    """The names of the installed baseline recipes that make sense on this dataset."""
    if len(dataset.classes) < 2:
        return []
    has_scans = dataset.table is None
    seen = slice(None) if dataset.unit == "scan" else slice(1, None)
    applies = {
        "majority": True,
        "shortcut-file": len({(s.shape[seen], s.file_type) for s in dataset.scans}) > 1,
        "shortcut-outline": has_scans,
        "shortcut-position": has_scans and dataset.stacked and dataset.unit == "slice",
    }
    installed = {entry.name for entry in registry().of_kind("recipe")}
    return [name for name, apt in applies.items() if apt and name in installed]
