from __future__ import annotations

import click

from brainmri_framework.cli import options


@click.command()
@click.argument("action", type=click.Choice(["info", "clear"]), default="info")
@options.json_option
def cache(action: str, as_json: bool) -> None:
    """Show the cache of image steps and splits, or clear it.

    BRAINMRI_CACHE sets its folder, and BRAINMRI_CACHE_GB its size.
    """
    from brainmri_framework.runtime.cache import Cache

    store = Cache.of_user()
    if action == "clear":
        store.trim(0)
    sizes = [status.st_size for _, status in store.entries()]
    if as_json:
        facts = {"entries": len(sizes), "bytes": sum(sizes), "cap_bytes": store.cap_bytes}
        options.echo_json({"folder": str(store.folder), **facts})
    else:
        used = f"{sum(sizes) / 1e6:,.1f} MB of at most {store.cap_bytes / 1e6:,.0f} MB"
        click.echo(f"{store.folder}: {len(sizes):,} entries, {used}")
