"""Collects what is wrong with a dataset, so that the user hears of everything at once."""

from __future__ import annotations

from dataclasses import dataclass, field

from brainmri_framework.data.options import DataOptions
from brainmri_framework.errors import InputError, some

MOST_FAULTS_SHOWN = 100


@dataclass
class Findings:
    """Faults, each a name with its cause, and notes for the user."""

    faults: list[tuple[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)
    """Shown once below the faults, if they stop the run."""

    def fault(self, name: str, cause: str) -> None:
        self.faults.append((name, cause))

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    def settle(self, options: DataOptions, remaining: int) -> None:
        """Stop on the faults, unless the user asked to skip them and something remains."""
        if self.faults and (options.on_error == "stop" or not remaining):
            lines = [f"{name}: {cause}" for name, cause in self.faults]
            skip = "To go on without these, set data.on_error to skip."
            parts = [
                f"{options.path} has {count(len(lines), 'fault')}:",
                "  " + some(lines, MOST_FAULTS_SHOWN, "\n  "),
                *self.advice,
                *([skip] if remaining else []),
            ]
            raise InputError("\n".join(parts))
        if not remaining:
            raise InputError(" ".join([f"{options.path} has no samples to use.", *self.notes]))


def count(number: int, noun: str) -> str:
    """`1 file`, `2 files`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
