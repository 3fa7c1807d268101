from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from brainmri_framework.cli import options


@click.command()
@options.recipe_argument
@click.argument("path", type=options.PATH)
@options.out_option("The picture, such as steps.png.")
@click.option("--slice", type=int, help="The slice, from 0. Default: that with the most tumour.")
@options.work_options
def preview(recipe: str, path: Path, out: Path, as_json: bool, **more: Any) -> None:
    """Draw one scan after each of a recipe's image steps.

    For steps that learn, give a run's folder as RECIPE. PATH is a scan, or a dataset from which
    a typical scan is taken.
    """
    from brainmri_framework.api import previewing

    drawn = previewing.preview(recipe, path, out, progress=True, **more).info
    if as_json:
        options.echo_json({**drawn, "out": str(out)})
    else:
        click.echo(f"Wrote {out}: {drawn['scan']}, slice {drawn['slice']}")
