from __future__ import annotations

import click

from brainmri_framework.cli import options


@click.command()
@options.plugin_option
@options.json_option
def plugins(as_json: bool) -> None:
    """List the plugins, their components and their faults."""
    from brainmri_framework.registry import registry
    from brainmri_framework.report.terminal import say, show_table

    known = registry()
    offers: dict[str, dict[str, list[str]]] = {name: {} for name in known.plugins}
    for entry in known.entries:
        offers[entry.plugin].setdefault(entry.kind, []).append(entry.name)
    if as_json:
        options.echo_json([vars(p) | {"offers": offers[p.name]} for p in known.plugins.values()])
        return
    rows = [
        (*(("", "") if number else (plugin.name, plugin.version)), kind, ", ".join(names))
        for plugin in known.plugins.values()
        for number, (kind, names) in enumerate((offers[plugin.name] or {"": []}).items())
    ]
    show_table(["plugin", "version", "kind", "names"], rows, numbers=False)
    for problem in known.problems():
        say(problem, "red")
    for entries in known.clashes():
        choices = " or ".join(entry.qualified_name for entry in entries)
        say(f"Several plugins have a '{entries[0].name}'. Write {choices} to pick one.", "yellow")
