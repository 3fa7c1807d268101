"""The `brainmri` command. A command's file imports the heavy parts only when it runs."""

from __future__ import annotations

import gc
import importlib
import os
from typing import Any

import click

from brainmri_framework.errors import BrainMRIError
from brainmri_framework.runtime.threads import ONE_THREAD

COMMANDS = (
    *("demo", "run", "compare", "predict", "evaluate", "features", "preview", "audit"),
    *(
        "recipes",
        "plugins",
        "describe",
        "validate",
        "schema",
        "new-plugin",
        "check-plugin",
        "cache",
    ),
)
INTERRUPTED = 130


class Commands(click.Group):
    """Finds each command in its own file, and prints our errors without a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        name = cmd_name.replace("-", "_")
        return getattr(importlib.import_module(f"{__name__}.{name}"), name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrainMRIError as error:
            if os.environ.get("BRAINMRI_TRACEBACK"):
                raise
            click.echo(f"Error: {error}", err=True)
            ctx.exit(error.exit_status)
        except KeyboardInterrupt:
            click.echo("\nStopped. Run the same command to go on from here.", err=True)
            ctx.exit(INTERRUPTED)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="brainmri-framework")
def cli() -> None:
    """Classify and outline tumours in brain MRI. For research, not for diagnosis."""


def main() -> None:
    # Each worker has one core, so the libraries need not start pools of their own.
    os.environ.update(ONE_THREAD)
    # Searching the libraries' objects for cycles would take a fifth of a short command.
    gc.set_threshold(200_000)
    try:
        cli(prog_name="brainmri")
    finally:
        gc.freeze()
