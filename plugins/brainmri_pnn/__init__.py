"""PCA of pixel vectors, a probabilistic neural network, and spatial fuzzy c-means."""

from pathlib import Path

from brainmri_framework import Components, hookimpl, recipes_in

BRAINMRI_API = 1


@hookimpl
def brainmri_segmenters() -> Components:
    return {
        "fcm": "brainmri_pnn.fcm:FuzzyCMeans",
        "spatial_fcm": "brainmri_pnn.spatial_fcm:SpatialFuzzyCMeans",
    }


@hookimpl
def brainmri_extractors() -> Components:
    return {"pixels": "brainmri_pnn.pixels:PixelVector"}


@hookimpl
def brainmri_classifiers() -> Components:
    return {
        "nearest_vector": "brainmri_pnn.nearest_vector:NearestVector",
        "pnn": "brainmri_pnn.pnn:ProbabilisticNetwork",
    }


@hookimpl
def brainmri_recipes() -> dict[str, Path]:
    return recipes_in(Path(__file__).parent / "recipes")
