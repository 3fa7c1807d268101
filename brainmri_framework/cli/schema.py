from __future__ import annotations

import click

from brainmri_framework.cli import options


@click.command()
@options.plugin_option
def schema() -> None:
    """Print a JSON Schema of recipes, for completion in editors."""
    from brainmri_framework.authoring.schema import recipe_schema

    options.echo_json(recipe_schema())
