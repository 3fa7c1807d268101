"""The contract checks. Each failure says how to mend it."""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from brainmri_framework.authoring.trials import ORDINARY, Arrays, Trial, trials_for
from brainmri_framework.components import REQUIRED, parameters_of
from brainmri_framework.engine.pipeline import live_step
from brainmri_framework.engine.steps import LiveStep
from brainmri_framework.errors import InputError, some
from brainmri_framework.recipe.steps import Step, read_step
from brainmri_framework.registry import Entry
from brainmri_framework.results.model_file import learned_state, trusted_types
from brainmri_framework.runtime.threads import ONE_THREAD, one_thread


@dataclass(frozen=True)
class Failure:
    """One broken contract."""

    component: str
    check: str
    message: str

    def __str__(self) -> str:
        return f"{self.component} fails '{self.check}': {self.message}"


@dataclass(frozen=True, eq=False)
class _Subject:
    """A component that has got through the ordinary trial, and what it gave."""

    step: Step
    fitted: LiveStep
    outputs: Arrays

    def fresh(self) -> LiveStep:
        return live_step(self.step, seed=0)

    def ordinary(self) -> Trial:
        return trials_for(self.fitted)[ORDINARY]


def check_entry(entry: Entry, parameters: Mapping[str, Any]) -> list[Failure]:
    """Run every check on one registered component."""
    failures: list[Failure] = []

    def run(check: str, messages: Iterator[str], remedy: str = "") -> None:
        try:
            failures.extend(Failure(entry.name, check, message) for message in messages)
        except Exception as error:
            failures.append(Failure(entry.name, check, f"{_cause(error)}. {remedy}".strip()))

    subjects: list[_Subject] = []
    with one_thread():
        run("parameters", _parameters_declared(entry.load))
        run("runs", _first_trial(entry, parameters, subjects))
        for subject in subjects:
            for check, (messages, remedy) in _CHECKS.items():
                run(check, messages(subject), remedy)
    # Writing into a scan's arrays raises, so it is met at the first trial.
    return [
        Failure(entry.name, "input unchanged", _COPY_FIRST) if "read-only" in one.message else one
        for one in failures
    ]


def _cause(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".rstrip(".")


def _parameters_declared(load: Callable[[], type]) -> Iterator[str]:
    component = load()
    if component.__module__.startswith(("sklearn.", "imblearn.")):
        return
    parameters = parameters_of(component)
    doc = vars(component).get("__doc__") or ""
    if not doc or doc.startswith(f"{component.__name__}("):
        yield "it has no docstring. Say in one line what it does."
    if not dataclasses.is_dataclass(component) and not parameters and _has_fields(component):
        yield "its annotated attributes are no parameters. Put @dataclass above the class."
    signature = inspect.signature(component).parameters
    if bare := [
        name for name, p in signature.items() if name not in parameters or p.annotation is p.empty
    ]:
        yield f"{some(bare)} must be named in the constructor with a type, such as `size: int = 3`."
    if silent := [name for name, parameter in parameters.items() if not parameter.help]:
        yield f'describe {some(silent)} under "Parameters" in the docstring, in NumPy style.'


def _has_fields(component: type) -> bool:
    hints = inspect.get_annotations(component)
    own = [name for name in hints if not any(hasattr(b, name) for b in component.__bases__)]
    return any("ClassVar" not in str(hints[name]) and hasattr(component, name) for name in own)


def _first_trial(entry: Entry, given: Mapping[str, Any], subjects: list[_Subject]) -> Iterator[str]:
    component = entry.load()
    given = {**getattr(component, "example_parameters", {}), **given}
    required = [n for n, p in parameters_of(component).items() if p.default is REQUIRED]
    if lacking := [name for name in required if name not in given]:
        yield f"give {some(lacking)} a default, or a value in the class's `example_parameters`."
        return
    step = read_step({entry.qualified_name: given}, [entry.kind])
    fresh = live_step(step, seed=0)
    trial = trials_for(fresh)[ORDINARY]
    fitted = trial.fit(fresh)
    subjects.append(_Subject(step, fitted, trial.use(fitted)))


_COPY_FIRST = "it writes into its input. Work on a copy: `pixels = image.pixels.copy()`."


def _input_unchanged(subject: _Subject) -> Iterator[str]:
    trial = subject.ordinary()
    before = [array.copy() for array in trial.inputs()]
    trial.use(trial.fit(subject.fresh()))
    if not _same(before, trial.inputs()):
        yield _COPY_FIRST


def _repeatable(subject: _Subject) -> Iterator[str]:
    trial = subject.ordinary()
    again = trial.use(trial.fit(subject.fresh()))
    if not (_same(subject.outputs, again) and _same(subject.outputs, trial.use(subject.fitted))):
        yield (
            "two runs with one seed differ. Take a parameter `seed: int | None = None`, make "
            "`np.random.default_rng(self.seed)` in each call, and keep no state between calls."
        )


def _no_nan(subject: _Subject) -> Iterator[str]:
    for name, trial in trials_for(subject.fitted).items():
        try:
            with np.errstate(all="ignore"):
                outputs = trial.use(trial.fit(subject.fresh()))
            if not all(np.isfinite(one).all() for one in outputs if one.dtype.kind == "f"):
                raise ValueError("its result has NaN or infinite values")
        except InputError:
            continue
        except Exception as error:
            yield (
                f"on {name}: {_cause(error)}. Return a defined value such as 0 for this case, or "
                "refuse it with InputError."
            )


def _in_a_worker(subject: _Subject) -> Iterator[str]:
    import loky

    worker = loky.get_reusable_executor(1, env=ONE_THREAD)
    if not _same(subject.outputs, worker.submit(subject.ordinary().use, subject.fitted).result()):
        yield "a spawned worker gives another result. Keep state on the instance, not in globals."


def _saved_and_loaded(subject: _Subject) -> Iterator[str]:
    import skops.io

    restored = subject.fresh()
    if restored.learns and not hasattr(restored.component, "fit_resample"):
        saved = skops.io.dumps(learned_state(subject.fitted.component))
        trusted = trusted_types(entry.load() for entry in subject.step.entries())
        if unknown := set(skops.io.get_untrusted_types(data=saved)) - set(trusted):
            yield (
                f"its learned state holds {some(sorted(unknown))}. Keep plain data and arrays, or "
                "name these types in a class attribute `saved_types`."
            )
            return
        vars(restored.component).update(skops.io.loads(saved, trusted=trusted))
        restored = replace(restored, fitted=True)
    if not _same(subject.outputs, subject.ordinary().use(restored)):
        yield "it gives another result once loaded. Keep what `fit` learns on the instance."


def _same(first: Arrays, second: Arrays) -> bool:
    return len(first) == len(second) and all(
        np.array_equal(a, b, equal_nan=a.dtype.kind == "f")
        for a, b in zip(first, second, strict=True)
    )


_CHECKS = {
    "input unchanged": (_input_unchanged, ""),
    "repeatable": (_repeatable, ""),
    "no NaN": (_no_nan, ""),
    "spawned worker": (
        _in_a_worker,
        "It must survive pickling: keep no lock, open file or connection on the instance.",
    ),
    "save and load": (_saved_and_loaded, "Keep learned state as plain data and arrays."),
}
