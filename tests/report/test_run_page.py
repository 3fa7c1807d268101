import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import brainmri_framework as brainmri
from brainmri_framework.data.arrays import ArraySource
from brainmri_framework.registry import registry
from brainmri_framework.report.galleries import MOST_TILES

TABLE_RECIPE = {"name": "near", "model": ["standardize", "knn"]}


def test_the_answer_comes_first_and_matches_the_metrics(run_folder, page):
    report = page(run_folder)
    metrics = json.loads((run_folder / "metrics.json").read_text())["metrics"]
    opening = report.text.partition("Scores")[0]
    for name in "balanced_accuracy", "dice":
        assert (
            "{value:.3f} (95% interval {low:.3f} to {high:.3f})".format(**metrics[name]) in opening
        )
    exported = pd.read_csv(run_folder / "tables/scores.csv")
    assert exported["Score"].tolist() == pytest.approx([one["value"] for one in metrics.values()])


def test_the_page_is_whole_and_stands_alone(run_folder, page):
    report = page(run_folder)
    assert {"scores", "confusion", "roc", "precision-recall", "calibration"} <= set(report.figures)
    for title in "The worst mistakes of", "Outlines of", "The steps of", "No copies", "Otsu":
        assert title in report.text
    files = [link for link in report.links if not link.startswith(("#", "data:"))]
    assert files and all((run_folder / link).is_file() for link in files)
    assert str(run_folder.parent) not in report.source


def test_patients_scores_agree_with_the_predictions(run_folder):
    predictions = pd.read_csv(run_folder / "predictions.csv")
    right = (
        (predictions["truth"] == predictions["predicted"]).groupby(predictions["patient"]).mean()
    )
    dice = pd.read_csv(run_folder / "outline_scores.csv", index_col="patient")["dice"]
    table = pd.read_csv(run_folder / "tables/patients.csv", index_col="Patient")
    assert table["Accuracy"].is_monotonic_increasing
    assert table["Accuracy"].to_dict() == pytest.approx(right.to_dict())
    assert table["Dice"].to_dict() == pytest.approx(dice.to_dict())


def test_a_rerun_reads_only_the_scans_that_it_shows(recipe, stacks, tmp_path, monkeypatch):
    images, masks = (np.concatenate([np.roll(a, n, axis=-1) for n in (0, 9, 18)]) for a in stacks)
    data = brainmri.dataset_from_arrays(images, masks=masks, patients=range(36))
    brainmri.run(recipe, data, jobs=1)
    loaded, load = [], ArraySource.load
    monkeypatch.setattr(ArraySource, "load", lambda self: loaded.append(self.name) or load(self))
    brainmri.run(recipe, data, tmp_path / "out", changes={"model.knn.neighbors": 3}, jobs=1)
    assert 0 < len(loaded) <= 2 * MOST_TILES + 1


def test_outlines_alone_with_and_without_masks(recipe, stacks, cohort, page, tmp_path):
    outliner = {"name": "edge", "outline": recipe["outline"]}
    scored = page(brainmri.run(outliner, cohort, tmp_path / "scored", jobs=1).folder)
    assert "The outlines of edge match" in scored.text and "No step learns" in scored.text
    assert "roc" not in scored.figures and "patients-dice" in scored.figures
    unmasked = brainmri.dataset_from_arrays(stacks[0], ["a", "b"] * 6)
    unscored = page(brainmri.run(outliner, unmasked, tmp_path / "unscored", jobs=1).folder)
    assert "no true tumour" in unscored.text and "Dice" not in unscored.text
    assert "img" in unscored.tags


class AboveTheLearnedLevel(brainmri.Segmenter):
    def fit(self, examples):
        self.level_ = max(float(one.scan.pixels[0][~one.mask].max()) for one in examples)

    def apply(self, scan):
        region = scan.pixels[0] > self.level_
        return scan.with_region(region, tumor_scores=region.any(axis=(1, 2)))


def test_a_segmenter_that_learns_and_classifies(cohort, page, tmp_path, monkeypatch):
    monkeypatch.setattr(registry(), "entries", list(registry().entries))
    monkeypatch.setattr(registry(), "plugins", dict(registry().plugins))
    brainmri.register(AboveTheLearnedLevel, "above")
    report = page(brainmri.run({"outline": ["above"]}, cohort, tmp_path / "out", jobs=1).folder)
    assert "roc" in report.figures and "trained on this scan too" in report.text


def test_a_saved_model_on_other_scans(run_folder, stacks, page, tmp_path):
    masks = stacks[1][:4]
    images = np.random.default_rng(1).integers(20, 90, masks.shape) + 20 * masks
    other = brainmri.dataset_from_arrays(images, masks=masks, patients=range(4))
    report = page(brainmri.evaluate(run_folder, other, tmp_path / "out", jobs=1).folder)
    assert "trained on other data" in report.text and "kfold" not in report.text


def test_a_tuned_repeated_and_optimistic_run_on_a_table(table_file, page, tmp_path):
    changes = {"model.knn.neighbors": {"tune": [1, 9]}, "split_by": "sample", "permutations": 2}
    changes["resampler"] = {"holdout": {"repeats": 3}}
    result = brainmri.run(TABLE_RECIPE, table_file(), tmp_path / "out", changes=changes, jobs=1)
    report = page(result.folder)
    assert {"tuning", "classes", "mistakes"} <= report.tables and "img" not in report.tags
    for words in "patients unknown", "is optimistic", "neighbors tuned", "3 repeats", "permuted":
        assert words in report.text
    assert "On patients" not in report.text
    auc = result.summary["per_class"]["b"]["auc"]["value"]
    assert f"b (AUC {auc:.3f})" in report.figures["roc"]


def test_held_out_sites_and_scores_that_are_no_probabilities(stacks, recipe, page, tmp_path):
    data = brainmri.dataset_from_arrays(stacks[0], masks=stacks[1], patients=range(12))
    data = replace(data, columns=pd.DataFrame({"site": np.repeat(["north", "south"], 30)}))
    changes = {"model.classifier": "lssvm", "resampler": {"leave_one_out": {"column": "site"}}}
    report = page(brainmri.run(recipe, data, tmp_path / "out", changes=changes, jobs=1).folder)
    assert any("north" in text for text in report.figures["held-out"])
    assert "roc" in report.figures and "calibration" not in report.figures


def test_many_classes(table_file, page, tmp_path):
    table = table_file(rows=300, classes=[f"class {n}" for n in range(25)])
    report = page(brainmri.run(TABLE_RECIPE, table, tmp_path / "out", jobs=1).folder)
    assert "confusion" in report.tables and "confusion" not in report.figures
    assert "the mean of each class" in report.text


def test_ten_thousand_samples_stay_under_ten_megabytes(table_file, tmp_path):
    table = table_file(rows=10_000, patient=[f"patient-{n}" for n in range(10_000)])
    folder = brainmri.run(TABLE_RECIPE, table, tmp_path / "out", jobs=1).folder
    assert (folder / "report.html").stat().st_size < 1e6
    assert len(pd.read_csv(folder / "tables/patients.csv")) == 10_000
