import json

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier

import brainmri_framework as bm
from brainmri_framework.api.comparing import load_study

CALLS = []


class Counted(bm.Extractor):
    def extract_slice(self, image):
        CALLS.append(1)
        return {"brightest": image.pixels.max()}


class Broken(DummyClassifier):
    def fit(self, X, y):
        raise RuntimeError("no luck")


def names(study):
    return [cell.recipe.name for cell in study.cells]


def test_cells_are_the_product_of_what_applies():
    study = {
        "recipes": ["lssvm", "pnn"],
        "datasets": ["a"],
        "vary": {"model.lssvm.gamma": [1, 5]},
        "variants": {"raw": {"image.kmeans": None}},
    }
    assert sorted(names(load_study(study))) == [
        "lssvm (gamma=1)",
        "lssvm (gamma=5)",
        "lssvm (raw, gamma=1)",
        "lssvm (raw, gamma=5)",
        "pnn",
    ]
    with pytest.raises(bm.InputError, match="unknown step 'svm'"):
        load_study(study | {"vary": {"model.svm.C": [1]}})
    with pytest.raises(bm.InputError, match="40,000 cells"):
        load_study(study | {"vary": {"model.lssvm.gamma": [1] * 100, "seed": [0] * 100}})


def test_a_study_owns_the_splits_and_says_so(tmp_path):
    (tmp_path / "mine.yaml").write_text("extends: lssvm\nseed: 3\nresampler: holdout")
    (tmp_path / "study.yaml").write_text("recipes: [mine.yaml, lssvm]\ndatasets: {here: scans}")
    study = load_study(tmp_path / "study.yaml", {"resampler.folds": 4, "model.lssvm.gamma": 2})
    for cell in study.cells:
        assert (cell.dataset, cell.recipe.data.path) == ("here", str(tmp_path / "scans"))
        assert (cell.recipe.protocol.seed, cell.recipe.resampler.parameters["folds"]) == (0, 4)
        assert cell.recipe.steps["model"][-1].parameters["gamma"] == 2
    assert "overrode the resampler, seed of the recipe mine" in study.notes[0]


def test_shared_steps_run_once_even_without_the_cache(spots, scratch_registry):
    bm.register(Counted)
    CALLS.clear()
    recipe = {"name": "mine", "features": ["counted"], "model": ["standardize", "lssvm"]}
    study = {"recipes": [recipe], "vary": {"model.classifier": ["lssvm", "knn", "svm"]}}
    result = bm.compare(study, spots(), jobs=1, cache=False)
    assert len(CALLS) == 48
    board = result.leaderboard.set_index("recipe")
    assert board.loc["majority", "balanced_accuracy"] <= 0.5
    assert board.loc["mine (classifier=knn)", "balanced_accuracy"] == 1
    assert {"shortcut-position", "shortcut-outline"} <= set(board.index)
    pairs = result.comparisons.set_index(["first", "second"])
    assert pairs.loc[("mine (classifier=knn)", "majority"), "significant"]
    assert not pairs[pairs["against"] == "method"]["significant"].any()
    assert "could be chance" in result.verdict


def test_a_failed_cell_is_reported_and_the_rest_finish(
    brainmri, cohort, tmp_path, scratch_registry
):
    bm.register(Broken)
    out, vary = tmp_path / "study", "model.classifier=[broken, lssvm]"
    more = ("--vary", vary, "--set", "baselines=false", "--jobs", 1)
    said = brainmri("compare", "lssvm", "--data", cohort, "--out", out, *more, status=1)
    assert "no luck" in said.stderr
    study = bm.open_study(out)
    assert study.leaderboard["status"].tolist() == ["ok", "failed"]
    assert "no luck" in study.failed["error"].iloc[0]
    assert study.cell("lssvm (classifier=lssvm)").summary["samples"] == 48


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    from click.testing import CliRunner

    from brainmri_framework.cli import cli

    out = tmp_path_factory.mktemp("demo") / "demo"
    result = CliRunner().invoke(cli, ["demo", "--out", str(out)], catch_exceptions=False)
    assert result.exit_code == 0
    assert "synthetic" in result.stdout
    return out


def test_the_demo_compares_the_papers_on_identical_splits(demo, brainmri):
    board = pd.read_csv(demo / "leaderboard.csv")
    assert {"lvq", "lssvm", "pnn", "majority"} <= set(board["recipe"])
    for folder in board["folder"]:
        assert (demo / folder / "splits.csv").read_bytes() == (demo / "splits.csv").read_bytes()
        assert bm.load_model(demo / folder).trained_on.classes == ["abnormal", "normal"]
    assert "up to date" in brainmri("demo", "--out", demo).stdout


def test_external_predictions_join_if_they_match_the_splits(demo, brainmri, tmp_path):
    table = pd.read_csv(demo / "cells" / "lssvm" / "predictions.csv").sample(frac=1, random_state=0)
    table.to_csv(tmp_path / "net.csv", index=False, sep=";")
    data = demo.with_name("demo-synthetic")
    command = ("compare", "lssvm", "--data", data, "--external", f"net={tmp_path / 'net.csv'}")
    found = json.loads(brainmri(*command, "--json", "--out", tmp_path / "out").stdout)
    rows = {row["recipe"]: row for row in found["leaderboard"]}
    assert rows["net"]["role"] == "external"
    assert rows["net"]["auc"] == pytest.approx(rows["lssvm"]["auc"])
    table.assign(split=np.roll(table["split"], 1)).to_csv(tmp_path / "net.csv", index=False)
    assert "does not match split 0" in brainmri(*command, status=2).stderr


def test_several_datasets_get_friedmans_test(spots, small_recipe, tmp_path):
    study = {
        "recipes": [small_recipe],
        "vary": {"model.classifier": ["lssvm", "knn", "majority"]},
        "baselines": False,
    }
    data = [spots(name="one"), spots(name="two", labels=["yes", "no", "no"] * 4)]
    result = bm.compare(study, data, tmp_path / "out", jobs=1)
    assert len(result.leaderboard) == 6
    assert sum(result.summary["friedman"]["ranks"].values()) == 6


def test_outline_recipes_are_ranked_by_dice(cohort):
    result = bm.compare(["outline-kmeans", "outline-fcm"], cohort, jobs=1)
    assert result.summary["metrics"] == ["dice"]
    assert result.leaderboard["dice"].is_monotonic_decreasing
    assert len(result.comparisons) == 1
