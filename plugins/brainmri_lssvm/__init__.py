"""Gaikwad and Bormane, 2014: k-means tissues and a least squares support vector machine."""

from pathlib import Path

from brainmri_framework import Components, hookimpl, recipes_in

BRAINMRI_API = 1


@hookimpl
def brainmri_segmenters() -> Components:
    return {
        "kmeans": "brainmri_lssvm.kmeans:KMeans",
        "adaptive_kmeans": "brainmri_lssvm.adaptive:AdaptiveKMeans",
    }


@hookimpl
def brainmri_classifiers() -> Components:
    return {"lssvm": "brainmri_lssvm.classifier:LSSVM"}


@hookimpl
def brainmri_recipes() -> dict[str, Path]:
    return recipes_in(Path(__file__).parent / "recipes")
