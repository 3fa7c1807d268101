from __future__ import annotations

from typing import Any

import click

from brainmri_framework.cli import options


@click.command()
@options.recipe_argument
@options.set_option
@options.plugin_option
@options.json_option
def validate(recipe: str, changes: dict[str, Any], as_json: bool) -> None:
    """Check a recipe or study, and print it with its defaults.

    No data is read.
    """
    from brainmri_framework.recipe.document import as_yaml
    from brainmri_framework.recipe.study import Study, load_without_data

    loaded = load_without_data(recipe, changes)
    kind = f"study of {len(loaded.cells)} cells" if isinstance(loaded, Study) else "recipe"
    if as_json:
        options.echo_json(loaded.written())
    else:
        click.echo(f"# {loaded.name} is a valid {kind}.\n{as_yaml(loaded.written())}", nl=False)
