from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from brainmri_framework.cli import options


@click.command()
@click.argument("name", required=False)
@click.option("--markdown", is_flag=True, help="Print a reference page; of all, with no NAME.")
@options.plugin_option
@options.json_option
def describe(name: str | None, markdown: bool, as_json: bool) -> None:
    """Show a component's parameters, or a bundled recipe."""
    from brainmri_framework.authoring import describing
    from brainmri_framework.kinds import KINDS
    from brainmri_framework.registry import registry

    kinds = (*KINDS, "recipe")
    entries = [e for e in registry().of_kind(*kinds) if name in (None, e.name, e.qualified_name)]
    entries = entries or [registry().find(name or "", kinds)]
    if markdown:
        click.echo(describing.reference_page(entries), nl=False)
        return
    if name is None:
        raise click.UsageError("Give a NAME from `brainmri plugins`.")
    described = [
        describing.describe_recipe(entry) | {"text": Path(str(entry.target)).read_text("utf-8")}
        if entry.kind == "recipe"
        else describing.describe_component(entry)
        for entry in sorted(entries, key=lambda entry: entry.kind == "recipe")
    ]
    if as_json:
        options.echo_json(described)
    else:
        for one in described:
            _show(one)


def _show(one: dict[str, Any]) -> None:
    from brainmri_framework.report.terminal import say, show_table

    say(f"{one['name']}: {one['kind']} of the plugin {one['plugin']}\n", "bold")
    say(one.get("text") or one["description"] + "\n")
    if parameters := one.get("parameters"):
        header = ["parameter", "takes", "default", "meaning"]
        show_table(header, (list(parameter.values()) for parameter in parameters), numbers=False)
    for reference in one.get("references", []):
        say(reference + "\n")
