"""The options that several commands share, and printing as text or JSON."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from brainmri_framework.data.dataset import Dataset

Command = Callable[..., Any]
PATH = click.Path(path_type=Path)


def recipe_names(ctx: click.Context, param: click.Parameter, start: str) -> list[Any]:
    """Complete a bundled recipe's name, or else a file's."""
    from click.shell_completion import CompletionItem

    from brainmri_framework.registry import registry

    names = [entry.name for entry in registry().of_kind("recipe") if entry.name.startswith(start)]
    return names or [CompletionItem(start, type="file")]


def _parse_settings(ctx: click.Context, param: click.Parameter, settings: tuple[str, ...]) -> Any:
    if not settings:
        return {}
    from brainmri_framework.recipe.changes import parse_settings

    return parse_settings(settings)


def _split_names(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> Any:
    return [name.strip() for names in given for name in names.split(",") if name.strip()] or None


def _load_plugins(ctx: click.Context, param: click.Parameter, files: tuple[Path, ...]) -> None:
    for file in files:
        from brainmri_framework.local_plugins import load_plugin_file

        load_plugin_file(file)


def combined(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


recipe_argument = click.argument("recipe", shell_complete=recipe_names)
data_option = click.option("--data", type=PATH, help="A folder of scans, a manifest or a table.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of text.")
overwrite_option = click.option("--overwrite", is_flag=True, help="Replace an earlier result.")
plugin_option = click.option(
    "--plugin",
    type=PATH,
    multiple=True,
    expose_value=False,
    is_eager=True,
    callback=_load_plugins,
    help="Load a Python file as a plugin.",
)
set_option = click.option(
    "--set",
    "changes",
    metavar="KEY=VALUE",
    multiple=True,
    callback=_parse_settings,
    help="Change a dotted key, such as model.lssvm.gamma=5.",
)
channels_option = click.option(
    "--channels",
    metavar="NAMES",
    multiple=True,
    callback=_split_names,
    help="The channels to use, such as flair or flair,post.",
)
machine_options = combined(
    click.option("--jobs", "-j", type=click.IntRange(1), help="Processes. Default: all cores."),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers."),
    click.option("--no-cache", "cache", flag_value=False, default=True, help="Keep no cache."),
)
work_options = combined(
    channels_option, set_option, plugin_option, machine_options, overwrite_option, json_option
)
"""All but `as_json` are keyword arguments of the Python API, under the same names."""


def out_option(help: str) -> Callable[[Command], Command]:
    return click.option("--out", type=PATH, required=True, help=help)


def reporting(as_json: bool) -> dict[str, Any]:
    """The API's keyword arguments that show progress and what was read."""
    return {"progress": True, "on_read": None if as_json else show_read}


def show_read(dataset: Dataset) -> None:
    from brainmri_framework.evaluation.summary import dataset_summary
    from brainmri_framework.report.terminal import show_dataset

    show_dataset(dataset_summary(dataset))


def echo_json(content: Any) -> None:
    click.echo(json.dumps(content, indent=2))


def echo_written(out: Path | None, up_to_date: bool = False) -> None:
    if up_to_date:
        click.echo(f"\nThe result in {out} is up to date. Pass --overwrite to run it again.")
    elif out:
        report = out / "report.html"
        click.echo(f"\nWrote {out}" + (f". Open {report}" if report.is_file() else ""))
