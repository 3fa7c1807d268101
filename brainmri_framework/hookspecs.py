"""The hooks that a plugin may implement.

A plugin is a module that is listed under the entry-point group `brainmri`:

    from brainmri_framework import hookimpl

    BRAINMRI_API = 1

    @hookimpl
    def brainmri_filters():
        return {"sharpen": "my_plugin.sharpen:Sharpen"}

A hook maps names to a class, or to a "module:Class" string that is imported on first use.
`contracts.py` says what each kind must do.
"""

# mypy: disable-error-code="empty-body"

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import pluggy

API_VERSION = 1

hookspec = pluggy.HookspecMarker("brainmri")
hookimpl = pluggy.HookimplMarker("brainmri")

Components = Mapping[str, type | str]


@hookspec
def brainmri_filters() -> Components:
    """Steps that change a scan's pixels, for a recipe's `image` and `outline`."""


@hookspec
def brainmri_segmenters() -> Components:
    """Steps that set or refine a scan's region, for `image` and `outline`."""


@hookspec
def brainmri_extractors() -> Components:
    """Steps that give named numbers for each sample, for `features`."""


@hookspec
def brainmri_transformers() -> Components:
    """Scikit-learn transformers and imbalanced-learn samplers, for `model`."""


@hookspec
def brainmri_classifiers() -> Components:
    """Scikit-learn classifiers, for the last step of `model`."""


@hookspec
def brainmri_resamplers() -> Components:
    """Ways to split the samples, for `resampler`. A scikit-learn splitter will do."""


@hookspec
def brainmri_readers() -> Components:
    """File formats."""


@hookspec
def brainmri_recipes() -> Mapping[str, Path]:
    """Bundled recipes and studies: each name with its YAML file. See `recipes_in`."""


@hookspec(firstresult=True)
def brainmri_demo_cohort(folder: Path, seed: int) -> Path | None:
    """Write a labelled synthetic cohort into `folder`, and return that folder."""


def recipes_in(folder: Path) -> dict[str, Path]:
    """Name each YAML file of a folder after its stem, as `brainmri_recipes` returns them."""
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}
