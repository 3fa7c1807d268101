from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from brainmri_framework.cli import options


@click.command()
@click.argument("run", type=options.PATH)
@click.option("--data", type=options.PATH, required=True, help="Another labelled set.")
@click.option("--out", type=options.PATH, help="The folder for the result.")
@click.option("--other-patients", is_flag=True, help="Equal IDs in the two sets are other people.")
@options.work_options
def evaluate(run: Path, data: Path, out: Path | None, as_json: bool, **more: Any) -> None:
    """Score a saved model on another labelled set.

    Patients and pictures that the model was trained on are left out and counted.
    """
    from brainmri_framework.api import predicting
    from brainmri_framework.report.terminal import show_run

    result = predicting.evaluate(run, data, out, **options.reporting(as_json), **more)
    if as_json:
        options.echo_json(result.summary)
    else:
        show_run(result.summary)
        options.echo_written(out)
