from __future__ import annotations

import click

from brainmri_framework.cli import options


@click.command()
@click.argument("name")
@options.plugin_option
@options.json_option
def check_plugin(name: str, as_json: bool) -> None:
    """Check a plugin's components against the contracts.

    NAME is an installed plugin, or a Python file.
    """
    from brainmri_framework.local_plugins import load_plugin_file
    from brainmri_framework.testing import plugin_failures

    found = []
    for part, failures in plugin_failures(load_plugin_file(name) if name.endswith(".py") else name):
        found += failures
        if not as_json:
            click.echo(f"{'FAIL' if failures else 'ok':4}  {part}")
            for failure in dict.fromkeys(failures):
                click.echo(f"        {failure.check}: {failure.message}")
    if as_json:
        options.echo_json([vars(failure) for failure in found])
    if found:
        raise SystemExit(1)
