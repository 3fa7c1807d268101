"""Finds and outlines tumours with a segmenter that learns from masks."""

from pathlib import Path

from brainmri_framework import Components, hookimpl, recipes_in

BRAINMRI_API = 1


@hookimpl
def brainmri_segmenters() -> Components:
    return {"lesion_detector": "brainmri_lesion.detector:LesionDetector"}


@hookimpl
def brainmri_recipes() -> dict[str, Path]:
    return recipes_in(Path(__file__).parent / "recipes")
