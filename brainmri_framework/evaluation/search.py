"""Chooses among a recipe's candidates inside one training side, then fits and predicts."""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from brainmri_framework.components import parameters_of
from brainmri_framework.contracts import Split
from brainmri_framework.data.dataset import Dataset
from brainmri_framework.engine import estimators
from brainmri_framework.engine.features import Measured
from brainmri_framework.engine.learning import Rows
from brainmri_framework.engine.method import (
    Method,
    Prediction,
    classifier_input,
    measure_all,
    prepare_lessons,
)
from brainmri_framework.engine.pipeline import Pipeline
from brainmri_framework.errors import InputError
from brainmri_framework.evaluation.scoring import Scorer
from brainmri_framework.recipe.recipe import Recipe
from brainmri_framework.runtime.cache import digest
from brainmri_framework.runtime.code_digest import package_digest
from brainmri_framework.runtime.workers import Workers
from brainmri_framework.splitting import inner_splits


@dataclass(frozen=True, eq=False)
class Outcome:
    """What came of one split. The final fit has no test side, and keeps its pipeline."""

    prediction: Prediction | None
    fitted: Pipeline | None
    choice: dict[str, Any]
    notes: list[str]


@dataclass(frozen=True, eq=False)
class Search:
    """A recipe's candidates on a dataset. Called with a split, it gives the outcome."""

    choices: list[dict[str, Any]]
    methods: list[Method]
    folds: int
    metric: str

    @classmethod
    def prepare(cls, recipe: Recipe, dataset: Dataset, workers: Workers) -> Search:
        """Run all that comes before learning, once for the candidates that share it."""
        measured: dict[str, Measured] = {}
        methods = []
        for _, candidate in recipe.candidates:
            pipeline = Pipeline.of(candidate, for_table=dataset.table is not None)
            pipeline.check_inputs(dataset)
            if (key := replace(pipeline, columns=(), model=()).key) not in measured:
                measured[key] = measure_all(pipeline.fixed_part(), dataset, workers)
                prepare_lessons(pipeline, dataset, workers)
            if features := measured[key].features:
                estimators.refuse_missing_values(features, pipeline.model)
            seed = recipe.protocol.seed
            methods.append(Method(pipeline, dataset, measured[key], workers.cache, seed))
        choices = [choice for choice, _ in recipe.candidates]
        return cls(choices, methods, recipe.tuning.folds, recipe.tuning.metric)

    @property
    def scorer(self) -> Scorer:
        first = self.methods[0]
        return Scorer.of(first.dataset, first.pipeline.uses_given_region, first.seed)

    def on(self, dataset: Dataset) -> Search:
        """The search on the same samples with other labels or groups."""
        return replace(self, methods=[replace(m, dataset=dataset) for m in self.methods])

    def keys(self, splits: list[Split]) -> list[str]:
        """The cache's key for each split's outcome."""
        first = self.methods[0]
        shared = digest(
            [method.pipeline.key for method in self.methods],
            [self.choices, self.folds, self.metric, first.seed],
            [first.dataset.digest, first.dataset.normal, first.dataset.positive],
            # Inner splits come from this plugin.
            package_digest("brainmri_sklearn"),
        )
        return [digest(shared, split.train.tolist(), split.test.tolist()) for split in splits]

    def __call__(self, split: Split) -> Outcome:
        with _warnings_as_notes() as notes:
            best = self._best(split.train) if len(self.methods) > 1 else 0
            fitted = self.methods[best].fit(split.train)
            notes += [str(n) for s in fitted.steps if (n := getattr(s.component, "note_", None))]
            if len(split.test) == 0:
                return Outcome(None, fitted, self.choices[best], notes)
            prediction = self.methods[best].predict(fitted, split.test)
            return Outcome(prediction, None, self.choices[best], notes)

    def _best(self, train: Rows) -> int:
        """The candidate with the best inner score; Dice, and then the order, settle a tie."""
        scorer = self.scorer
        outline_only = not self.methods[0].pipeline.model
        if not (outline_only or self.metric == "dice" or self._outline_varies()):
            scorer = replace(scorer, outlines=False)
        predictions: list[list[Prediction]] = [[] for _ in self.methods]
        seed = self.methods[0].seed
        for inner in inner_splits(scorer.truth[train], scorer.groups[train], self.folds, seed):
            sides = train[inner.train], train[inner.test]
            for index, prediction in self._try_all(*sides, scorer.outlines):
                predictions[index].append(prediction)
        merits = []
        for own in predictions:
            values = scorer.score(own, distances=False).values()
            metric = "dice" if outline_only and self.metric not in values else self.metric
            if metric not in values:
                raise InputError(
                    f"tuning by {metric} is not possible on this data. Set tuning.metric to one "
                    f"of: {', '.join(values) or 'none, as there are no labels or masks'}."
                )
            merits.append((values[metric], values.get("dice", 0)))
        return merits.index(max(merits))

    def _outline_varies(self) -> bool:
        return any(key.startswith("outline.") for key in self.choices[0])

    def _try_all(self, train: Rows, test: Rows, outlines: bool) -> Iterator[tuple[int, Prediction]]:
        """Candidates that differ only in the classifier share all that comes before it."""
        families: dict[str, list[int]] = {}
        for index, method in enumerate(self.methods):
            if outlines:
                yield index, method.predict(method.fit(train), test)
            else:
                family = replace(method.pipeline.without_classifier(), outline=()).key
                families.setdefault(family, []).append(index)
        for indices in families.values():
            yield from zip(indices, self._try_classifiers(indices, train, test), strict=True)

    def _try_classifiers(self, indices: list[int], train: Rows, test: Rows) -> list[Prediction]:
        first = self.methods[indices[0]]
        method = replace(first, pipeline=replace(first.pipeline, outline=()))
        fitted, side = method.fit_up_to_classifier(train)
        assert side is not None
        values = classifier_input(fitted, method.measure(fitted, test), method.dataset, test)
        steps = [self.methods[index].pipeline.model[-1] for index in indices]
        classes = method.dataset.classes
        if self.metric == "auc" or not hasattr(steps[0].component, "predict_candidates"):
            classifiers = (estimators.fit_estimator(step, side) for step in steps)
            return [Prediction(test, *estimators.classify(c, values, classes)) for c in classifiers]
        names = parameters_of(steps[0].component.__class__)
        settings = [{name: getattr(step.component, name) for name in names} for step in steps]
        with steps[0].blamed("an inner split"):
            answers = steps[0].component.predict_candidates(
                side.values, side.labels, values, settings
            )
        labels = [np.asarray(answer, dtype=str) for answer in answers]
        return [Prediction(test, one, (one[:, None] == classes).astype(float)) for one in labels]


@contextlib.contextmanager
def _warnings_as_notes() -> Iterator[list[str]]:
    """Gather what would be printed once for each split, and lost when the cache answers."""
    notes: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield notes
    texts = (str(one.message).strip() for one in caught if issubclass(one.category, UserWarning))
    notes += dict.fromkeys(f"Warning: {text.splitlines()[0]}" for text in texts if text)
