"""The versions that a result depends on."""

from __future__ import annotations

import contextlib
import functools
from importlib import metadata

from brainmri_framework.registry import registry

DISTRIBUTION = "brainmri-framework"
LIBRARIES = (
    "numpy",
    "scipy",
    "numba",
    "scikit-learn",
    "scikit-image",
    "imbalanced-learn",
    "opencv-python-headless",
    "pandas",
    "skops",
)


@functools.cache
def installed_versions() -> dict[str, str]:
    """Each plugin's distribution and the numerical libraries, with their versions."""
    versions = {p.distribution: p.version for p in registry().plugins.values() if p.distribution}
    for library in LIBRARIES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    return versions
