from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from brainmri_framework.cli import options


@click.command()
@click.argument("recipes", nargs=-1, required=True, shell_complete=options.recipe_names)
@click.option("--data", type=options.PATH, multiple=True, help="A dataset; repeat for several.")
@click.option("--out", type=options.PATH, help="The study folder. Without it, nothing is saved.")
@click.option("--vary", metavar="KEY=[A,B]", multiple=True, help="Try each value of a dotted key.")
@click.option("--reference", metavar="NAME", help="Compare the others with this cell alone.")
@click.option("--external", metavar="NAME=FILE", multiple=True, help="Add a predictions.csv.")
@options.work_options
def compare(
    recipes: tuple[str, ...],
    data: tuple[Path, ...],
    out: Path | None,
    vary: tuple[str, ...],
    reference: str | None,
    external: tuple[str, ...],
    changes: dict[str, Any],
    as_json: bool,
    **more: Any,
) -> None:
    """Compare recipes on identical splits, and test the differences.

    RECIPES are bundled names or YAML files, or one study. If a cell fails, the others finish and
    the exit status is 1.
    """
    from brainmri_framework.recipe.changes import parse_settings

    pairs = [given.partition("=") for given in external]
    files = {name if file else Path(name).stem: file or name for name, _, file in pairs}
    asked = {"vary": parse_settings(vary, "--vary"), "reference": reference, "external": files}
    changes |= {key: value for key, value in asked.items() if value}
    run_study(recipes, data, out, as_json, changes=changes, **more)


def run_study(recipes: Any, data: Any, out: Path | None, as_json: bool, **more: Any) -> None:
    from brainmri_framework.api import comparing
    from brainmri_framework.report.terminal import show_study

    def show_cell(entrant: Any) -> None:
        outcome = f"failed: {entrant.error}" if entrant.error else "done"
        click.echo(f"{entrant.name} on {entrant.dataset}: {outcome}", err=True)

    more |= options.reporting(as_json)
    result = comparing.compare(recipes, data, out, on_cell=show_cell, **more)
    if as_json:
        tables = {"leaderboard": result.leaderboard, "comparisons": result.comparisons}
        rows = {name: t.astype(object).where(t.notna(), None) for name, t in tables.items()}
        options.echo_json(result.summary | {n: t.to_dict("records") for n, t in rows.items()})
    else:
        click.echo()
        show_study(result)
        options.echo_written(out, result.up_to_date)
    if len(result.failed):
        raise SystemExit(1)
