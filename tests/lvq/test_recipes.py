import json

import pytest
from click.testing import CliRunner

import brainmri_lvq
from brainmri_framework.cli import cli


def brainmri(*arguments):
    result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def metrics_of(recipe, data, out, *settings):
    changes = [part for setting in settings for part in ("--set", setting)]
    brainmri("run", recipe, "--data", data, "--out", out, "--jobs", 1, *changes)
    return json.loads((out / "metrics.json").read_text())


@pytest.mark.parametrize("name", brainmri_lvq.brainmri_recipes())
def test_bundled_recipes_and_studies_are_valid(name):
    brainmri("validate", name)


def test_the_table_recipe_reaches_the_papers_figure(real_data, tmp_path):
    table = real_data / "tables" / "segment-challenge.arff"
    found = metrics_of("lvq-table", table, tmp_path / "run", "split_by=sample")
    assert found["metrics"]["accuracy"]["value"] >= 0.87
    assert found["optimistic"]["best_split_accuracy"]["value"] >= 0.91


def test_the_image_recipe_tells_tumours_in_pictures_from_many_scanners(real_data, tmp_path):
    few = "resampler.multi_randomization.shuffles=5"
    found = metrics_of("lvq", real_data / "yes-no", tmp_path / "run", few)
    assert found["metrics"]["auc"]["value"] > 0.7
