"""`model.skops`: a skops archive of learned state, with a JSON header beside it.

Components are rebuilt from the header's recipe through the registry, so the file names no code
to run, and a component's class may move without breaking saved models.
"""

from __future__ import annotations

import hashlib
import json
import zipfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from brainmri_framework.components import parameters_of
from brainmri_framework.engine.pipeline import Pipeline
from brainmri_framework.engine.steps import LiveStep
from brainmri_framework.errors import BrainMRIError, InputError, PluginError, some
from brainmri_framework.recipe.recipe import Recipe
from brainmri_framework.registry import Entry, registry
from brainmri_framework.results.model import Model, TrainedOn
from brainmri_framework.runtime.cache import digest
from brainmri_framework.runtime.versions import installed_versions

FORMAT = 1
FILE_NAME = "model.skops"
_HEADER = "brainmri.json"

# A class that is registered straight from scikit-learn cannot declare its `saved_types`.
_SKLEARN_PARTS = (
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.gaussian_process._gpc._BinaryGaussianProcessClassifierLaplace",
    "sklearn.gaussian_process.kernels.ConstantKernel",
    "sklearn.gaussian_process.kernels.Product",
    "sklearn.gaussian_process.kernels.RBF",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.neighbors._ball_tree.BallTree",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.tree._tree.Tree",
)


def learned_state(component: Any) -> dict[str, Any]:
    """What fitting added to a component."""
    parameters = parameters_of(component.__class__)
    return {name: value for name, value in vars(component).items() if name not in parameters}


def trusted_types(components: Iterable[type]) -> list[str]:
    """The types that a file may hold for these components, beyond those that skops trusts."""
    trusted = ["numpy.dtype"]
    for component in components:
        trusted.append(f"{component.__module__}.{component.__name__}")
        trusted += getattr(component, "saved_types", ())
        if component.__module__.startswith("sklearn."):
            trusted += _SKLEARN_PARTS
    return trusted


def save_model(model: Model, path: Path) -> None:
    import skops.io

    # Samplers act on training alone, so the fitted pipeline lacks them.
    recipe = model.recipe.written()
    steps = zip(model.recipe.steps["model"], recipe.get("model", []), strict=True)
    recipe["model"] = [kept for s, kept in steps if not hasattr(s.entry.load(), "fit_resample")]
    learned = [learned_state(s.component) if s.fitted else None for s in model.pipeline.steps]
    try:
        skops.io.dump({"learned": learned, "fingerprints": model.fingerprints}, path)
    except OSError:
        raise
    except Exception as error:
        names = some([f"'{s.id}' of plugin '{s.plugin}'" for s in model.pipeline.steps if s.fitted])
        raise PluginError(
            f"the learned state of one of {names} cannot be saved: {error}"
        ) from error
    entries = _entries(model.recipe)
    if unknown := _untrusted(path, entries):
        raise PluginError(
            f"the model holds {some(unknown)}, and could not be opened again. The component that "
            "learns it must keep plain data, or name these types in its `saved_types`."
        )
    plugins = registry().plugins
    header = {
        "format": FORMAT,
        "versions": installed_versions(),
        "plugins": {entry.plugin: plugins[entry.plugin].distribution for entry in entries},
        "components": [entry.qualified_name for entry in entries],
        "name": model.recipe.name,
        "recipe": recipe,
        "trained_on": model.trained_on.model_dump(),
    }
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr(_HEADER, json.dumps(header, indent=2))


def load_model(path: str | Path) -> Model:
    """Open a run folder's model, or a model file. No code from the file is run."""
    path = Path(path) / FILE_NAME if Path(path).is_dir() else Path(path)
    if not path.is_file():
        raise InputError(f"there is no model at {path}. Give the folder that `brainmri run` wrote.")
    header: dict[str, Any] = {}
    try:
        with zipfile.ZipFile(path) as archive:
            header = json.loads(archive.read(_HEADER))
        return _load(path, header)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except BrainMRIError:
        raise
    except Exception as error:
        raise InputError(
            f"{path} is damaged, or is no brainmri model ({type(error).__name__}: {error}). "
            + _version_advice(header)
        ) from error


def _load(path: Path, header: dict[str, Any]) -> Model:
    import skops.io

    if header["format"] > FORMAT:
        raise InputError(
            f"it has format {header['format']}, and this brainmri reads up to {FORMAT}. "
            + (_version_advice(header) or "Upgrade brainmri.")
        )
    for plugin, distribution in header["plugins"].items():
        if plugin not in registry().plugins:
            version = header["versions"].get(distribution)
            remedy = f"Install {distribution}=={version}" if version else "Load it with --plugin"
            raise InputError(f"it needs the plugin '{plugin}'. {remedy}.")
    recipe = _recipe(header)
    entries = _entries(recipe)
    if unknown := _untrusted(path, entries):
        raise InputError(
            f"it holds {some(unknown)}, which none of its components declares, so it was not "
            f"opened. {_version_advice(header)}"
        )
    content = skops.io.load(path, trusted=trusted_types(entry.load() for entry in entries))
    trained_on = TrainedOn.model_validate(header["trained_on"])
    built = Pipeline.of(recipe, for_table=trained_on.unit == "row")
    with path.open("rb") as file:
        file_digest = hashlib.file_digest(file, "sha256").hexdigest()
    states = dict(zip(built.steps, content["learned"], strict=True))
    sections = {
        section: tuple(_restored(step, states[step], file_digest) for step in steps)
        for section, steps in vars(built).items()
    }
    notes = [advice] if (advice := _version_advice(header, only="scikit-learn")) else []
    return Model(recipe, Pipeline(**sections), trained_on, content["fingerprints"], notes)


def _recipe(header: dict[str, Any]) -> Recipe:
    """The saved recipe. A name that has since come to clash still finds its own plugin."""
    clashing = {entries[0].name for entries in registry().clashes()}
    own = {
        short: qualified
        for qualified in header["components"]
        if (short := qualified.rpartition(".")[2]) in clashing
    }

    def qualify(step: Any) -> Any:
        if isinstance(step, str):
            return own.get(step, step)
        return {own.get(name, name): parameters for name, parameters in step.items()}

    document = header["recipe"] | {"resampler": None}
    for section in ("image", "features", "model", "outline"):
        document[section] = [qualify(step) for step in document.get(section, [])]
    try:
        return Recipe.of(header["name"], document)
    except InputError as error:
        raise InputError(f"{error} {_version_advice(header)}") from error


def _restored(step: LiveStep, state: dict[str, Any] | None, file_digest: str) -> LiveStep:
    if state is None:
        return step
    vars(step.component).update(state)
    return replace(step, key=digest(step.key, file_digest), fitted=True)


def _entries(recipe: Recipe) -> list[Entry]:
    return [entry for step in recipe.all_steps for entry in step.entries()]


def _untrusted(path: Path, entries: list[Entry]) -> list[str]:
    import skops.io

    trusted = trusted_types(entry.load() for entry in entries)
    return [name for name in skops.io.get_untrusted_types(file=path) if name not in trusted]


def _version_advice(header: Any, only: str | None = None) -> str:
    saved = header.get("versions") if isinstance(header, dict) else None
    differing = [
        f"{name}=={version}"
        for name, version in (saved.items() if isinstance(saved, dict) else ())
        if installed_versions().get(name, version) != version and only in (None, name)
    ]
    return f"It was saved with other versions; to match, install {some(differing)}." * bool(
        differing
    )
