"""Progress, on standard error."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")
LOG_EVERY_SECONDS = 10


def with_progress(items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
    """Show a bar on a terminal or in a notebook, and an occasional line in a log."""
    if sys.stderr.isatty() or "ipykernel" in sys.modules:
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import track

        yield from track(items, escape(label), total, console=Console(stderr=True), transient=True)
        return
    logged = time.monotonic()
    for done, item in enumerate(items, start=1):
        if time.monotonic() - logged > LOG_EVERY_SECONDS:
            print(f"{label}: {done:,} of {total:,}", file=sys.stderr)
            logged = time.monotonic()
        yield item
