from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from brainmri_framework.cli import options


@click.command()
@options.recipe_argument
@options.data_option
@click.option("--out", type=options.PATH, help="The run folder. Without it, nothing is saved.")
@options.work_options
def run(recipe: str, data: Path | None, out: Path | None, as_json: bool, **more: Any) -> None:
    """Evaluate a recipe, refit it on everything and save the model.

    RECIPE is a YAML file or a name from `brainmri recipes`.
    """
    from brainmri_framework.api import running
    from brainmri_framework.report.terminal import show_run

    result = running.run(recipe, data, out, **options.reporting(as_json), **more)
    if as_json:
        options.echo_json(result.summary)
    else:
        show_run(result.summary)
        options.echo_written(out, result.up_to_date)
