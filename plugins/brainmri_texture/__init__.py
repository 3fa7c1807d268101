"""Descriptors of intensity, texture and shape, and the recipes that are built from them."""

from pathlib import Path

from brainmri_framework import Components, hookimpl, recipes_in

BRAINMRI_API = 1


@hookimpl
def brainmri_extractors() -> Components:
    return {
        "first_order": "brainmri_texture.first_order:FirstOrder",
        "glcm": "brainmri_texture.glcm:GLCM",
    }


@hookimpl
def brainmri_recipes() -> dict[str, Path]:
    return recipes_in(Path(__file__).parent / "recipes")
