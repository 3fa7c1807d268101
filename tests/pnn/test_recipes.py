import numpy as np
import pandas as pd
import pytest
from PIL import Image

import brainmri_framework as brainmri
from brainmri_phantom import write_cohort


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    return write_cohort(tmp_path_factory.mktemp("cohort"), patients=10, slices=6)


def test_pnn_outlines_only_the_slices_that_it_calls_abnormal(cohort, tmp_path):
    out = tmp_path / "run"
    brainmri.run("pnn", cohort, out, jobs=1)
    predictions = pd.read_csv(out / "predictions.csv")
    outlined = np.array(
        [np.any(Image.open(out / "outlines" / f"{name}.png")) for name in predictions["sample"]]
    )
    abnormal = predictions["predicted"] == "abnormal"
    assert not outlined[~abnormal].any()
    assert outlined[abnormal & (predictions["truth"] == "abnormal")].mean() > 0.9


@pytest.mark.parametrize("recipe", ["outline-fcm", "outline-spatial-fcm"])
def test_the_outline_recipes_find_the_phantoms_tumours(recipe, cohort):
    assert brainmri.run(recipe, cohort, jobs=1).summary["metrics"]["dice"]["value"] > 0.8


def test_pnn_tells_tumour_types_apart_and_a_split_by_slice_flatters_it(real_data):
    changes = {"outline": None, "split_by": "sample"}
    summary = brainmri.run("pnn", real_data / "cheng/manifest.csv", changes=changes, jobs=1).summary
    honest = summary["metrics"]["accuracy"]["value"]
    assert honest > 0.7
    assert summary["optimistic"]["accuracy"]["value"] > honest + 0.1
