"""Studies that span several plugins."""

from pathlib import Path

from brainmri_framework import hookimpl, recipes_in

BRAINMRI_API = 1


@hookimpl
def brainmri_recipes() -> dict[str, Path]:
    return recipes_in(Path(__file__).parent / "recipes")
