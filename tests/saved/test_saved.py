"""What each format version saved still opens, and gives the answers that it gave then.

The examples come from synthetic scans. Their reports are left out, since nothing reads those.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import brainmri_framework as bm

FORMAT_1 = Path(__file__).with_name("format1")
EXPECTED = pd.read_csv(FORMAT_1 / "expected.csv")


@pytest.mark.parametrize("model", EXPECTED["model"].unique())
def test_a_model_predicts_as_it_did(model):
    patient = bm.dataset_from_arrays(list(np.load(FORMAT_1 / "synthetic.npz")["images"]))
    found = bm.predict(FORMAT_1 / model, patient, jobs=1)
    expected = EXPECTED[EXPECTED["model"] == model].dropna(axis="columns")
    assert found["predicted"].tolist() == expected["predicted"].tolist()
    # Processors differ in the last digits, which can move a pixel across an outline's border.
    np.testing.assert_allclose(found["score_abnormal"], expected["score_abnormal"], atol=5e-3)
    np.testing.assert_allclose(found.get("area_pixels", 0), expected.get("area_pixels", 0), atol=1)


def test_a_run_folder_opens_whole():
    result = bm.open_run(FORMAT_1 / "run")
    assert result.metrics.loc["accuracy", "value"] == pytest.approx(23 / 24)
    assert (result.predictions["truth"] == result.predictions["predicted"]).sum() == 23
    assert sorted(set(result.splits["patient"])) == [f"00{number}" for number in range(6)]
    assert result.outline_scores["dice"].mean() == pytest.approx(0.839797)
    assert result.model.trained_on.classes == ["abnormal", "normal"]
    recipe = bm.load_recipe(FORMAT_1 / "run" / "recipe.yaml")
    assert [step.name for step in recipe.steps["model"]] == ["standardize", "lssvm"]


def test_a_study_folder_opens_whole():
    study = bm.open_study(FORMAT_1 / "study")
    assert study.leaderboard["recipe"].tolist() == ["nearest", "pnn"]
    assert study.comparisons["p_holm"].tolist() == [1]
    assert study.verdict.startswith("nearest has the highest balanced accuracy: 0.806")
    assert study.cell("pnn").model.recipe.steps["model"][-1].name == "pnn"
