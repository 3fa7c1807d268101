from __future__ import annotations

from pathlib import Path

import click

from brainmri_framework.kinds import KINDS


@click.command()
@click.argument("name")
@click.option("--kind", type=click.Choice(KINDS), default="extractor", show_default=True)
def new_plugin(name: str, kind: str) -> None:
    """Start a plugin package in ./NAME, with a working method."""
    from brainmri_framework.authoring.scaffold import write_plugin

    folder = write_plugin(name, kind, Path())
    click.echo(
        f"Wrote ./{folder}. Its method is in {next(folder.glob('*/method.py'))}. Next:\n\n"
        f"  pip install -e ./{folder}\n"
        f"  brainmri check-plugin {name}\n"
        f"  brainmri compare {name} lssvm --data PATH --out out/{name}"
    )
