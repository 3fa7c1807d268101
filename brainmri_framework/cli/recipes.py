from __future__ import annotations

import click

from brainmri_framework.cli import options


@click.command()
@options.plugin_option
@options.json_option
def recipes(as_json: bool) -> None:
    """List the bundled recipes and studies."""
    from brainmri_framework.authoring.describing import describe_recipe
    from brainmri_framework.registry import registry
    from brainmri_framework.report.terminal import show_table

    found = [describe_recipe(entry) for entry in registry().of_kind("recipe")]
    if as_json:
        options.echo_json(found)
        return
    for kind, command in (("recipe", "run"), ("study", "compare")):
        rows = [(one["name"], one["description"]) for one in found if one["kind"] == kind]
        show_table([kind, f"for brainmri {command}"], rows, numbers=False)
