"""What the audit finds in a dataset with no model."""

from __future__ import annotations

from collections.abc import Iterator

from brainmri_framework.data.dataset import Dataset
from brainmri_framework.evaluation.audit import describe_dataset
from brainmri_framework.report.audit_findings import Audit, findings, inventory, reassurances
from brainmri_framework.report.document import Prose
from brainmri_framework.report.galleries import remembered
from brainmri_framework.runtime.cache import Cache


def audit_findings(dataset: Dataset, cache: Cache) -> Iterator[Prose]:
    def describe() -> Prose:
        audit: Audit = describe_dataset(dataset) | {"overlap": None, "shortcuts": {}}
        return Prose([" ".join([*findings(audit), *reassurances(audit)])], inventory(audit))

    yield remembered(cache, describe, "audit", dataset.digest, dataset.classes, dataset.excluded)
