from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from brainmri_framework.cli import options
from brainmri_framework.errors import PluginError

STUDY = "papers"


@click.command()
@click.option(
    "--out", type=options.PATH, default="out/demo", show_default=True, help="The study folder."
)
@options.machine_options
@options.overwrite_option
@options.json_option
def demo(out: Path, as_json: bool, **more: Any) -> None:
    """Compare the three papers on a synthetic cohort.

    The cohort is kept beside the result, in a folder whose name ends in -synthetic.
    """
    from brainmri_framework.cli.compare import run_study
    from brainmri_framework.registry import registry
    from brainmri_framework.results.folder import check_destination, new_folder

    check_destination(out, overwrite=True)
    cohort = out.resolve().with_name(f"{out.resolve().name}-synthetic")
    if not cohort.exists():
        with new_folder(cohort) as draft:
            if not registry().manager.hook.brainmri_demo_cohort(folder=draft, seed=0):
                problems = " ".join(registry().problems())
                raise PluginError(f"no plugin makes a demo cohort. {problems}")
    click.echo(
        f"The scans in {cohort} are synthetic: the scores say nothing about real patients.\n",
        err=as_json,
    )
    run_study(STUDY, cohort, out, as_json, **more)
