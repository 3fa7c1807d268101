"""Baselines that never look at the tumour. A method means something only if it beats them."""

from pathlib import Path

from brainmri_framework import Components, hookimpl, recipes_in

BRAINMRI_API = 1


@hookimpl
def brainmri_extractors() -> Components:
    return {
        "file_properties": "brainmri_baselines.shortcuts:FileProperties",
        "stack_position": "brainmri_baselines.shortcuts:StackPosition",
        "head_outline": "brainmri_baselines.outline:HeadOutline",
    }


@hookimpl
def brainmri_classifiers() -> Components:
    return {"majority": "brainmri_baselines.majority:Majority"}


@hookimpl
def brainmri_recipes() -> dict[str, Path]:
    return recipes_in(Path(__file__).parent / "recipes")
