from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from brainmri_framework.cli import options


@click.command()
@click.argument("path", type=options.PATH)
@click.option("--out", type=options.PATH, help="The folder for audit.json and report.html.")
@click.option("--against", metavar="OTHER", type=options.PATH, help="Find overlap with this set.")
@click.option(
    "--column",
    "columns",
    metavar="NAME",
    multiple=True,
    help="Try this column as a shortcut. Default: the first 20 that vary.",
)
@click.option("--no-shortcuts", "shortcuts", flag_value=False, default=True, help="Fit no models.")
@options.work_options
def audit(path: Path, out: Path | None, as_json: bool, **more: Any) -> None:
    """Say what a dataset holds, and find its duplicates, leaks and shortcuts.

    --set takes a recipe's data keys, such as data.label=grade.
    """
    from brainmri_framework.api import auditing
    from brainmri_framework.report.audit_terminal import show_audit

    found = auditing.audit(path, out, **options.reporting(as_json), **more)
    if as_json:
        options.echo_json(found)
    else:
        show_audit(found)
        options.echo_written(out)
