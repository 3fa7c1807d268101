"""Descriptors of intensity, texture and shape, and the recipes that are built from them."""

from pathlib import Path

from brainmri_framework import Components, hookimpl, recipes_in

BRAINMRI_API = 1


@hookimpl
def brainmri_extractors() -> Components:
    return {
        "first_order": "brainmri_texture.first_order:FirstOrder",
        "glcm": "brainmri_texture.glcm:GLCM",
        "lbp": "brainmri_texture.lbp:LBP",
        "hog": "brainmri_texture.hog:HOG",
        "wavelets": "brainmri_texture.wavelets:Wavelets",
        "shape": "brainmri_texture.shape:Shape",
        "position": "brainmri_texture.position:Position",
        "asymmetry": "brainmri_texture.asymmetry:Asymmetry",
        "rings": "brainmri_texture.rings:Rings",
    }


@hookimpl
def brainmri_recipes() -> dict[str, Path]:
    return recipes_in(Path(__file__).parent / "recipes")
