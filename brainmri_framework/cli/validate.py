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
    from brainmri_framework.recipe.loading import is_study, load_recipe, open_document
    from brainmri_framework.recipe.study import Study

    name, document = open_document(recipe)
    if is_study(document):
        # A study may leave its data to --data.
        study = Study.of(name, {"datasets": ["PATH"], **document}, changes)
        written, kind = study.written(), f"study of {len(study.cells)} cells"
    else:
        written, kind = load_recipe(recipe, changes).written(), "recipe"
    if as_json:
        options.echo_json(written)
    else:
        click.echo(f"# {name} is a valid {kind}.\n{as_yaml(written)}", nl=False)
