"""The errors that users see. The command line prints them without a traceback."""

from __future__ import annotations

import difflib
import importlib
from collections.abc import Iterable, Sequence
from types import ModuleType

MOST_LISTED = 20


class BrainMRIError(Exception):
    """Base of every error that brainmri raises on purpose."""

    exit_status = 1


class InputError(BrainMRIError, ValueError):
    """Bad input. The message gives the file, the place, the cause and the remedy."""

    exit_status = 2


class PluginError(BrainMRIError):
    """A plugin crashed or broke its contract. The message names the plugin and the step."""


class LeakError(PluginError):
    """A resampler put one patient or duplicate on both sides of a split."""


def unknown(what: str, name: object, known: Iterable[str]) -> str:
    """Say that a name is unknown, with the nearest known name and all that are allowed."""
    allowed = sorted(known)
    lowered = {one.lower(): one for one in allowed}
    nearest = difflib.get_close_matches(str(name).lower(), lowered, n=1)
    guess = f" Did you mean '{lowered[nearest[0]]}'?" if nearest else ""
    return f"unknown {what} '{name}'.{guess} Allowed: {', '.join(allowed) or 'none'}."


def some(items: Sequence[object], most: int = MOST_LISTED, separator: str = ", ") -> str:
    """List the first few items and count the rest."""
    rest = [f"and {len(items) - most} more"] if len(items) > most else []
    return separator.join([*map(str, items[:most]), *rest])


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional library, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"{purpose} needs {module}, which is not installed. "
            f'In your clone of brainmri, run: pip install ".[{extra}]"'
        ) from error
