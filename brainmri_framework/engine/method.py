"""Fits a pipeline on a training side and predicts other samples with it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from brainmri_framework.data.masks import PackedMask
from brainmri_framework.engine import estimators
from brainmri_framework.engine.estimators import Labels, Matrix, TrainingSide
from brainmri_framework.engine.features import (
    Measured,
    fit_columns,
    measure,
    scans_of,
    with_columns,
)
from brainmri_framework.engine.learning import Lesson, Rows, fit_chain, fit_step, training_scans
from brainmri_framework.engine.pipeline import Pipeline
from brainmri_framework.engine.scans import Outline
from brainmri_framework.engine.steps import FeatureBlock
from brainmri_framework.errors import InputError
from brainmri_framework.runtime.cache import Cache
from brainmri_framework.splitting import inner_splits

if TYPE_CHECKING:
    from brainmri_framework.data.dataset import Dataset
    from brainmri_framework.runtime.workers import Workers

OUT_OF_FOLD_SPLITS = 3
TUMOR_THRESHOLD = 0.5


@dataclass(frozen=True, eq=False)
class Prediction:
    """What a fitted pipeline says of some samples. Outlines are listed by scan."""

    rows: Rows
    labels: Labels | None = None
    scores: Matrix | None = None
    outlines: dict[int, PackedMask] = field(default_factory=dict)


def measure_all(pipeline: Pipeline, dataset: Dataset, workers: Workers) -> Measured:
    """Run image steps that need no more fitting on every scan, on all workers."""
    rows = np.arange(len(dataset.samples))
    return measure(
        pipeline, dataset, rows, workers.cache, lambda job, scans: workers.map(job, scans, "Scans")
    )


def prepare_lessons(pipeline: Pipeline, dataset: Dataset, workers: Workers) -> None:
    """Take each scan up to the first step that learns, once for all splits."""
    chains = [pipeline.image + pipeline.outline]
    chains += [(*pipeline.image, extractor) for extractor in pipeline.extractors]
    firsts = {}
    for chain in chains:
        if (first := next((n for n, step in enumerate(chain) if step.learns), None)) is not None:
            firsts[chain[first]] = chain[:first]
    for step, before in firsts.items():
        if before or hasattr(step.component, "summarize"):
            scans = training_scans(dataset, np.arange(len(dataset.samples)))
            workers.map(Lesson(before, step, workers.cache).prepare, scans, "Training scans")


@dataclass(frozen=True, eq=False)
class Method:
    """An unfitted pipeline on a dataset, with what was measured before anything learns."""

    pipeline: Pipeline
    dataset: Dataset
    fixed: Measured
    cache: Cache
    seed: int

    def fit(self, train: Rows) -> Pipeline:
        fitted, side = self.fit_up_to_classifier(train)
        if side is None:
            return fitted
        classifier = estimators.fit_estimator(self.pipeline.model[-1], side)
        return replace(fitted, model=(*fitted.model, classifier))

    def fit_up_to_classifier(self, train: Rows) -> tuple[Pipeline, TrainingSide | None]:
        """Fit all but the classifier, and return the rows that it would learn from."""
        fitted = self._fit_image_steps(train)
        if not fitted.model:
            return fitted, None
        labels = self.dataset.samples["label"].to_numpy()[train].astype(str)
        if (labels == labels[0]).all():
            raise InputError(
                f"a training side has only the class '{labels[0]}', so there is nothing to learn. "
                "Each class needs samples from several patients."
            )
        fitted = replace(fitted, columns=fit_columns(fitted.columns, self.dataset, train))
        measured = self._training_features(fitted, train, labels)
        features = with_columns(measured, fitted.columns, self.dataset, train)
        side = TrainingSide(features.values, labels, self._groups(train))
        transformers, side = estimators.fit_transformers(fitted.model[:-1], side)
        return replace(fitted, model=transformers), side

    def measure(self, fitted: Pipeline, rows: Rows) -> Measured:
        """The samples' features and outlines: looked up, or computed if their steps learn."""
        fixed = self.fixed
        learned = Measured()
        if self.dataset.table is None:
            remaining = Pipeline(
                fitted.image,
                () if fixed.features else fitted.extractors,
                outline=() if fixed.outlines else fitted.outline,
            )
            learned = measure(remaining, self.dataset, rows, self.cache)
        features = fixed.features and replace(fixed.features, values=fixed.features.values[rows])
        wanted = scans_of(self.dataset, rows) if fixed.outlines and fitted.outline else []
        outlines = learned.outlines or {scan: fixed.outlines[scan] for scan in wanted}
        return Measured(features or learned.features, outlines)

    def predict(self, fitted: Pipeline, rows: Rows) -> Prediction:
        dataset = self.dataset
        measured = self.measure(fitted, rows)
        return predict(fitted, measured, dataset, rows, dataset.classes, dataset.normal)

    def _groups(self, rows: Rows) -> Rows:
        return self.dataset.samples["group"].to_numpy()[rows]

    def _fit_image_steps(self, train: Rows) -> Pipeline:
        pipeline = self.pipeline
        if not (pipeline.features_learn or pipeline.outline_learns):
            return pipeline
        scans = training_scans(self.dataset, train)
        image = fit_chain(pipeline.image, (), scans, self.cache)
        return replace(
            pipeline,
            image=image,
            extractors=tuple(fit_step(e, image, scans, self.cache) for e in pipeline.extractors),
            outline=fit_chain(pipeline.outline, image, scans, self.cache),
        )

    def _training_features(
        self, fitted: Pipeline, train: Rows, labels: Labels
    ) -> FeatureBlock | None:
        fitted = replace(fitted, outline=())
        pairs = list(zip(self.pipeline.image, fitted.image, strict=True))
        refitted = [step if step.kind == "segmenter" else done for step, done in pairs]
        if not fitted.extractors or not any(s.learns and not s.fitted for s in refitted):
            return self.measure(fitted, train).features
        # A segmenter outlines its own training scans too well, so the classifier learns from
        # the regions of segmenters that have not seen them.
        blocks, order = [], []
        for split in inner_splits(labels, self._groups(train), OUT_OF_FOLD_SPLITS, self.seed):
            scans = training_scans(self.dataset, train[split.train])
            inner = replace(fitted, image=fit_chain(refitted, (), scans, self.cache))
            block = self.measure(inner, train[split.test]).features
            assert block is not None
            blocks.append(block)
            order.append(split.test)
        values = np.vstack([block.values for block in blocks])
        return replace(blocks[0], values=values[np.argsort(np.concatenate(order))])


def classifier_input(fitted: Pipeline, measured: Measured, dataset: Dataset, rows: Rows) -> Matrix:
    """The samples' features after the fitted transformers."""
    features = with_columns(measured.features, fitted.columns, dataset, rows)
    transformers = [step for step in fitted.model if step.kind == "transformer"]
    return estimators.transform(transformers, features.values)


def predict(
    fitted: Pipeline,
    measured: Measured,
    dataset: Dataset,
    rows: Rows,
    classes: list[str],
    normal: str | None,
) -> Prediction:
    """Classify the samples, and blank the outline of those that are called tumour-free."""
    labels = scores = None
    places = dataset.samples[["scan", "slice"]].to_numpy()[rows].tolist()
    outlined = np.ones(len(rows), dtype=bool)
    if fitted.model:
        values = classifier_input(fitted, measured, dataset, rows)
        labels, scores = estimators.classify(fitted.model[-1], values, classes)
        outlined = labels != normal
    elif (belief := _tumor_scores(measured.outlines, places)) is not None:
        outlined = belief >= TUMOR_THRESHOLD
        if len(classes) == 2 and normal in classes:
            labels = np.where(outlined, classes[1 - classes.index(normal)], normal)
            scores = np.column_stack([1 - belief if c == normal else belief for c in classes])
    kept = {scan: np.zeros(one.mask.shape[0], bool) for scan, one in measured.outlines.items()}
    for (scan, index), keep in zip(places, outlined, strict=True):
        if kept:
            kept[scan][slice(None) if index < 0 else index] = keep
    outlines = {scan: _blanked(measured.outlines[scan].mask, keep) for scan, keep in kept.items()}
    return Prediction(rows, labels, scores, outlines)


def _tumor_scores(outlines: dict[int, Outline], places: list[list[int]]) -> Matrix | None:
    beliefs = []
    for scan, index in places:
        if scan not in outlines or (scores := outlines[scan].tumor_scores) is None:
            return None
        beliefs.append(scores.max() if index < 0 else scores[index])
    return np.array(beliefs)


def _blanked(mask: PackedMask, keep: np.ndarray) -> PackedMask:
    if not np.any(np.array(mask.areas)[~keep]):
        return mask
    return PackedMask.of(mask.unpack() & keep[:, None, None])
