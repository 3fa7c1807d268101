"""Features from pretrained vision models. They need the extra `deep`."""

from pathlib import Path

from brainmri_framework import Components, hookimpl, recipes_in

BRAINMRI_API = 1


@hookimpl
def brainmri_extractors() -> Components:
    return {"embedding": "brainmri_deep.embedding:Embedding"}


@hookimpl
def brainmri_recipes() -> dict[str, Path]:
    return recipes_in(Path(__file__).parent / "recipes")
