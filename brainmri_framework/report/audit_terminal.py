"""What `brainmri audit` prints."""

from __future__ import annotations

from brainmri_framework.evaluation.shortcuts import METRICS
from brainmri_framework.report.audit_findings import Audit, findings, inventory, reassurances
from brainmri_framework.report.terminal import say, show_notes, show_table, with_interval


def show_audit(audit: Audit) -> None:
    if lines := inventory(audit):
        show_table([audit["dataset"], ""], lines.items(), numbers=False)
    if audit["unreadable"]:
        faults = ([fault["file"], fault["cause"]] for fault in audit["unreadable"])
        show_table(["not used", "cause"], faults, numbers=False)
    if audit["shortcuts"]:
        rows = (
            [name, *(with_interval(shortcut["metrics"].get(metric)) for metric in METRICS)]
            for name, shortcut in audit["shortcuts"].items()
        )
        show_table(["with no look at the tumour", *METRICS], rows)
    say("Findings", "bold")
    show_notes([*findings(audit), *reassurances(audit)])
    if audit["notes"]:
        say("\nNotes", "bold")
        show_notes(audit["notes"])
