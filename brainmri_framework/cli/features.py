from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from brainmri_framework.cli import options


@click.command()
@options.recipe_argument
@options.data_option
@options.out_option("The table: a .csv or .parquet file.")
@options.work_options
def features(recipe: str, data: Path | None, out: Path, as_json: bool, **more: Any) -> None:
    """Write a recipe's features for every sample."""
    from brainmri_framework.api import inspecting

    table = inspecting.features(recipe, data, out, **options.reporting(as_json), **more)
    names = list(table.columns[4:])
    if as_json:
        options.echo_json({"samples": len(table), "features": names, "out": str(out)})
    else:
        click.echo(f"Wrote {len(names):,} features of {len(table):,} samples to {out}")
