"""The figures and tables of how well methods did, which runs and studies share."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from brainmri_framework.evaluation.scoring import Scores
from brainmri_framework.report.charts import MOST_SERIES, Series, confusion_chart, line_chart
from brainmri_framework.report.curves import GRID, calibration, mean_curves
from brainmri_framework.report.document import Figure
from brainmri_framework.report.svg import Axis
from brainmri_framework.report.text import clipped

MOST_DRAWN_CLASSES = 20
MOST_DOTS = 60
PATIENT_SCORES = {"correct": "Accuracy", "dice": "Dice"}


@dataclass(frozen=True, eq=False)
class Subject:
    """What one line of a chart stands for: a method, or one class of it."""

    name: str
    scores: Scores
    style: int | None = 0
    of_class: int | None = None

    @property
    def positive(self) -> int | None:
        scorer = self.scores.scorer
        if self.of_class is None and scorer.positive in scorer.classes:
            return scorer.classes.index(scorer.positive)
        return self.of_class


def by_class(scores: Scores) -> list[Subject]:
    """A run's lines: the positive class, or else each class, or their mean if they are many."""
    classes = scores.scorer.classes
    if scores.scorer.positive in classes or len(classes) > MOST_SERIES:
        return [Subject("", scores)]
    return [Subject(name, scores, index, index) for index, name in enumerate(classes)]


def curve_figures(subjects: Sequence[Subject], prefix: str = "") -> Iterator[Figure]:
    """ROC and precision-recall curves, and calibration where scores are probabilities."""
    roc, precision, calibrated, prevalence = [], [], [], []
    subjects = [subject for subject in subjects if subject.scores.answers]
    for one in subjects:
        answers, classes = one.scores.answers, range(len(one.scores.scorer.classes))
        if curves := mean_curves(answers, classes if one.positive is None else [one.positive]):
            auc = one.scores.estimates["auc" if one.of_class is None else ("auc", one.of_class)][0]
            name = one.name and f"{clipped(one.name, 29)} (AUC {auc:.3f})"
            roc.append(
                Series(name, np.append(0, GRID), np.append(0, curves.sensitivity), one.style)
            )
            precision.append(Series(one.name, GRID, curves.precision, one.style))
            prevalence = [curves.prevalence] * 2 if one.of_class is None else []
        if bins := calibration(answers, one.positive):
            calibrated.append(Series(one.name, *bins, one.style, dots=True))
    if not subjects:
        return
    first = subjects[0]
    if first.of_class is not None:
        about = stated = "each class against the rest"
    elif first.positive is None:
        about, stated = "the mean of each class against the rest", "the predicted class"
    else:
        about = stated = first.scores.scorer.classes[first.positive]
    if roc:
        averaged = ", averaged over splits" * (len(first.scores.answers) > 1)
        chart = line_chart(roc, Axis.unit("False positive rate"), Axis.unit("Sensitivity"), [0, 1])
        area = "" if first.name else f"; AUC {auc:.3f}"
        caption = f"For {about}{averaged}{area}. Guessing gives the diagonal."
        yield Figure(f"{prefix}roc", "ROC", caption, chart)
        chart = line_chart(precision, Axis.unit("Recall"), Axis.unit("Precision"), prevalence)
        caption = f"For {about}{averaged}." + " Guessing gives the level line." * bool(prevalence)
        yield Figure(f"{prefix}precision-recall", "Precision and recall", caption, chart)
    if any(one.style is not None for one in calibrated):
        axes = Axis.unit("Stated probability"), Axis.unit("Observed share")
        caption = f"For {stated}, in bins of equal count. Honest probabilities lie on the diagonal."
        if len(calibrated) < len(subjects):
            caption += " Methods that give no probabilities are left out."
        chart = line_chart(calibrated, *axes, [0, 1])
        yield Figure(f"{prefix}calibration", "Calibration", caption, chart)


def confusion_figure(scores: Scores, name: str, of: str = "") -> Iterator[Figure]:
    classes, title = scores.scorer.classes, "Confusion matrix" + f" of {of}" * bool(of)
    if scores.answers and len(classes) <= MOST_DRAWN_CLASSES:
        repeats = scores.answers[-1].repeat + 1
        summed = f", summed over {repeats} repeats" * (repeats > 1)
        caption = f"Counts{summed}, shaded by their share of the row."
        yield Figure(name, title, caption, confusion_chart(classes, scores.confusion()))


def patient_scores(scores: Scores) -> pd.DataFrame:
    """A row for each tested patient: `samples`, and those of `PATIENT_SCORES` that are known.

    Without patients it has only Dice, for each scan.
    """
    dataset, parts = scores.scorer.dataset, []
    if scores.answers and dataset.patients:
        rows = np.concatenate(scores.tested)
        right = np.concatenate([one.truth == one.predicted for one in scores.answers])
        tested = pd.DataFrame({"row": rows, "right": right})
        groups = tested.groupby(dataset.samples["patient"].to_numpy()[rows])
        own = pd.DataFrame({"samples": groups["row"].nunique(), "correct": groups["right"].mean()})
        parts.append(own.drop(index="", errors="ignore"))
    if scores.overlaps is not None and scores.overlaps["dice"].notna().any():
        parts.append(scores.overlaps.groupby("patient")[["dice", "iou", "hausdorff95"]].mean())
    return pd.concat(parts, axis="columns") if parts else pd.DataFrame()


def patient_figures(tables: Mapping[Subject, pd.DataFrame], prefix: str = "") -> Iterator[Figure]:
    """Each method's patients, from its worst to its best."""
    for column, title in PATIENT_SCORES.items():
        series = []
        for subject, table in tables.items():
            if column in table and len(values := np.sort(table[column].dropna())) > 1:
                places = np.linspace(0, len(values) - 1, min(len(values), len(GRID))).astype(int)
                dots = len(tables) == 1 and len(values) <= MOST_DOTS
                x = 100 * places / (len(values) - 1)
                series.append(
                    Series(subject.name, x, values[places], subject.style, dots, not dots)
                )
        if series:
            chart = line_chart(series, Axis.over("Percentile", [0, 100]), Axis.unit(title))
            who = "patient" if subject.scores.scorer.dataset.patients else "scan"
            caption = f"From the worst {who} to the best."
            yield Figure(f"{prefix}patients-{column}", f"{title} by {who}", caption, chart)
