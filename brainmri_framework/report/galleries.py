"""A run in pictures: its worst mistakes, its outlines and its steps. Each reads a few scans."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pandas as pd

from brainmri_framework.data.dataset import ScanRecord
from brainmri_framework.data.sources import FileSource
from brainmri_framework.engine.pipeline import Pipeline
from brainmri_framework.engine.scans import chain_key
from brainmri_framework.evaluation.classification import are_probabilities
from brainmri_framework.evaluation.evaluate import Evaluation
from brainmri_framework.report.document import Gallery, Tile
from brainmri_framework.report.pictures import TILE, Picture, as_jpeg, grey_slice, with_outlines
from brainmri_framework.report.stages import step_panels, typical_scan
from brainmri_framework.report.tables import Table
from brainmri_framework.results.outlines import first_outlines
from brainmri_framework.runtime.cache import Cache, digest
from brainmri_framework.runtime.code_digest import package_digest
from brainmri_framework.scan import Mask

MOST_TILES = 6
Value = TypeVar("Value")


def remembered(cache: Cache, compute: Callable[[], Value], *key: object) -> Value:
    """What the cells of a study, and reruns, compute only once."""
    return cache.remember(digest("report", package_digest("brainmri_framework"), key), compute)


def worst_mistakes(evaluation: Evaluation) -> pd.DataFrame:
    """The most confident mistakes, one for each group. The kinds of mistake take turns."""
    scores, parts = evaluation.scores, []
    for rows, answers in zip(scores.tested, scores.answers, strict=True):
        wrong = np.flatnonzero(answers.truth != answers.predicted)
        truth, predicted = answers.truth[wrong], answers.predicted[wrong]
        score = answers.scores[wrong, predicted]
        margin = score - answers.scores[wrong, truth]
        parts.append((rows[wrong], answers.groups[wrong], truth, predicted, score, margin))
    names = ["row", "group", "truth", "predicted", "score", "margin"]
    table = pd.DataFrame(
        dict(zip(names, map(np.concatenate, zip(*parts, strict=True)), strict=True))
    )
    table = table.sort_values("margin", ascending=False, kind="stable").drop_duplicates("group")
    turn = table.groupby(["truth", "predicted"]).cumcount()
    return table.iloc[np.argsort(turn, kind="stable")[:MOST_TILES]]


def mistakes_gallery(
    evaluation: Evaluation, cache: Cache, prefix: str = ""
) -> Iterator[Gallery | Table]:
    """Pictures of the worst mistakes; for a table, their rows."""
    scores, dataset = evaluation.scores, evaluation.dataset
    if not scores.answers or (mistakes := worst_mistakes(evaluation)).empty:
        return
    title = f"The worst mistakes of {evaluation.recipe.name}"
    caption = "The most confident of each kind, at most one for each patient or set of copies."
    classes = np.array(scores.scorer.classes, dtype=object)
    samples = dataset.samples.iloc[mistakes["row"]]
    truth, called = classes[mistakes["truth"]], classes[mistakes["predicted"]]
    rows = list(zip(samples["sample"], truth, called, mistakes["score"], strict=True))
    if dataset.table is not None:
        header = ["Sample", "True", "Predicted", "Score"]
        yield Table(f"{prefix}mistakes", title, caption, header, rows)
        return
    belief = "{:.0%}" if are_probabilities(scores.answers[0].scores) else "score {:.2f}"
    tiles, records = [], [dataset.scans[scan] for scan in samples["scan"]]
    for record, index, (name, true, predicted, score) in zip(
        records, samples["slice"].tolist(), rows, strict=True
    ):
        if index < 0:
            areas = record.mask.areas if record.mask else ()
            index = int(np.argmax(areas)) if any(areas) else record.shape[0] // 2
        said = f"called {predicted} ({belief.format(score)})"
        tiles.append(Tile(_picture(record, index, None, cache), true, said, name))
    masks = " True masks are blue." * any(r.mask and any(r.mask.areas) for r in records)
    yield Gallery(title, f"{caption} The true class is in bold.{masks}", tiles)


def outlines_gallery(evaluation: Evaluation, cache: Cache) -> Iterator[Gallery]:
    """Scans at even steps from the worst outline to the best, so that none is picked by eye."""
    dataset, outlines = evaluation.dataset, first_outlines(evaluation.predictions)
    overlaps = evaluation.scores.overlaps
    dice = {} if overlaps is None else overlaps.groupby("patient")["dice"].mean().dropna().to_dict()
    tested = dataset.samples.iloc[np.unique(np.concatenate(evaluation.scores.tested))]
    largest: dict[str, tuple[int, int, int]] = {}
    for scan, index, patient in tested[["scan", "slice", "patient"]].to_numpy() if outlines else ():
        record = dataset.scans[scan]
        if mask := record.mask if dice else outlines[scan]:
            index, who = int(np.argmax(mask.areas)) if index < 0 else index, patient or record.name
            if mask.areas[index] > largest.get(who, (0,))[0]:
                largest[who] = (mask.areas[index], scan, index)
    ranked = sorted(largest, key=lambda who: dice.get(who, largest[who][0]))
    tiles = []
    for place in np.linspace(0, len(ranked) - 1, min(len(ranked), MOST_TILES)).round():
        area, scan, index = largest[who := ranked[int(place)]]
        found = outlines[scan].unpack()[index]
        label = f"Dice {dice[who]:.2f}" if dice else f"{area:,} pixels"
        picture = _picture(dataset.scans[scan], index, found, cache)
        tiles.append(Tile(picture, label, "" if found.any() else "not outlined here", who))
    if tiles:
        caption = (
            "In orange, over the true masks in blue. Patients are taken at even steps from the "
            "lowest Dice to the highest, each at the slice with the most tumour. Dice covers all "
            "of a patient's slices."
            if dice
            else "In orange, at even steps from the smallest to the largest. They are not scored."
        )
        yield Gallery(f"Outlines of {evaluation.recipe.name}", caption, tiles)


def steps_gallery(evaluation: Evaluation, cache: Cache) -> Iterator[Gallery]:
    """One slice after each image step, as far as the steps are fitted."""
    dataset, recipe = evaluation.dataset, evaluation.recipe
    if dataset.table is not None:
        return
    chosen = recipe.changed(evaluation.choices[-1]) if evaluation.choices else recipe
    pipeline = evaluation.fitted or Pipeline.of(chosen)
    ready = itertools.takewhile(
        lambda s: s.fitted or not s.learns, pipeline.image + pipeline.outline
    )
    if not (steps := list(ready)):
        return
    record, first = typical_scan(dataset), len(pipeline.image)

    def draw() -> tuple[int, list[Tile]]:
        index, panels = step_panels(record, steps[:first], steps[first:], TILE)
        return index, [Tile(as_jpeg(one.picture), one.title, one.detail) for one in panels]

    key = chain_key(record, steps, [step.id for step in steps], first, _mask_key(record))
    index, tiles = remembered(cache, draw, "steps", key)
    caption = record.name + f", slice {index}" * (record.shape[0] > 1) + ". The region is orange."
    if any(step.learns for step in steps):
        caption += " These are the saved model's steps, which were trained on this scan too."
    if len(steps) < len(pipeline.image + pipeline.outline):
        caption += " The next step learns; brainmri preview draws it from the run's folder."
    yield Gallery(f"The steps of {recipe.name}", caption, tiles)


def _picture(record: ScanRecord, index: int, found: Mask | None, cache: Cache) -> bytes:
    def grey() -> Picture:
        source = record.source
        if isinstance(source, FileSource) and len(source.parts) > 1:
            # Of a numbered series, one file is enough.
            return grey_slice(replace(source, parts=(source.parts[index],)).load(), 0, TILE)
        return grey_slice(source.load(), index, TILE)

    true = record.mask.unpack()[index] if record.mask else None
    return as_jpeg(with_outlines(remembered(cache, grey, record.digest, index), found, true))


def _mask_key(record: ScanRecord) -> str:
    return record.mask.bits.hex() if record.mask else ""
