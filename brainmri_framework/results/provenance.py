"""`provenance.json`: what a result was made from."""

from __future__ import annotations

import datetime
import platform
from pathlib import Path
from typing import Any

from brainmri_framework.data.dataset import Dataset
from brainmri_framework.engine.pipeline import Pipeline, live_step
from brainmri_framework.errors import InputError
from brainmri_framework.recipe.recipe import Recipe
from brainmri_framework.results.files import read_json, write_json
from brainmri_framework.runtime.cache import digest
from brainmri_framework.runtime.versions import installed_versions

FORMAT = 1
FILE_NAME = "provenance.json"


def run_digest(recipe: Recipe, dataset: Dataset) -> str:
    """Covers the recipe, the data and the code: all that decides a run's result."""
    resampler = recipe.resampler
    if isinstance(resampler, Path):
        splits = file_text(resampler)
    else:
        splits = live_step(resampler, recipe.protocol.seed).key
    return digest(recipe.name, recipe.written(), dataset.digest, Pipeline.of(recipe).key, splits)


def file_text(path: Path) -> str:
    """A file's content as text for a digest; empty if it is missing, which is reported later."""
    return path.read_bytes().hex() if path.is_file() else ""


def write_provenance(folder: Path, kind: str, **facts: Any) -> None:
    """Record the versions and the given facts. `kind` is the command that made the folder."""
    provenance = {
        "format": FORMAT,
        "kind": kind,
        "created": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
        "versions": installed_versions(),
    }
    write_json(provenance | facts, folder / FILE_NAME)


def read_provenance(folder: Path, *kinds: str) -> dict[str, Any]:
    """The provenance of a folder of one of these kinds, if this version can read it."""
    path = folder / FILE_NAME
    provenance = read_json(path) if path.is_file() else {}
    if provenance.get("kind") not in kinds:
        raise InputError(f"{folder} is not a folder that `brainmri {kinds[0]}` wrote.")
    if provenance["format"] > FORMAT:
        raise InputError(
            f"{folder} has format {provenance['format']}, and this brainmri reads up to "
            f"{FORMAT}. Upgrade brainmri."
        )
    return provenance


def is_up_to_date(folder: Path, wanted: str) -> bool:
    """Whether the folder holds the whole result with this digest."""
    try:
        provenance = read_json(folder / FILE_NAME)
    except InputError:
        return False
    files = provenance.get("files", [])
    return provenance.get("digest") == wanted and all((folder / name).exists() for name in files)
