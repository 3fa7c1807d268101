from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from brainmri_framework.cli import options

MOST_ROWS = 20


@click.command()
@click.argument("run", type=options.PATH)
@click.argument("path", type=options.PATH)
@click.option("--out", type=options.PATH, help="The folder for the table, masks and overlays.")
@options.work_options
def predict(run: Path, path: Path, out: Path | None, as_json: bool, **more: Any) -> None:
    """Label and outline new scans with a saved model.

    RUN is a run folder. PATH is one scan, a folder or a manifest, and needs no labels.
    """
    from brainmri_framework.api import predicting
    from brainmri_framework.report import terminal

    datasets: list[Any] = []
    table = predicting.predict(run, path, out, progress=True, on_read=datasets.append, **more)
    if as_json:
        click.echo(table.to_json(orient="records", indent=2))
        return
    options.show_read(datasets[0])
    shown = table.filter(regex="^(sample|predicted|area_.*|volume_.*)$").round(1)
    if out and len(shown) > MOST_ROWS:
        counts = table["predicted"].replace("", "outlined").value_counts()
        terminal.show_table(["predicted", "samples"], counts.items())
    else:
        terminal.show_table(list(shown), shown.itertuples(index=False))
    terminal.show_notes(datasets[0].notes)
    options.echo_written(out)
