import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import brainmri_framework as brainmri
from brainmri_framework.cli import cli
from brainmri_framework.report.overlays import write_overlays
from brainmri_framework.report.pictures import FOUND, grey_slice


def orange_box(path):
    rows, columns = np.nonzero((np.array(Image.open(path)) == FOUND[::-1]).all(axis=-1))
    return [rows.min(), rows.max(), columns.min(), columns.max()]


def test_overlays_lie_on_the_outlined_slices(cohort, tmp_path):
    write_overlays({0: cohort.scans[0].mask}, cohort, tmp_path, threads=2)
    assert sorted(path.name for path in tmp_path.rglob("*.png")) == ["0#1.png", "0#2.png"]
    # The 40 columns are enlarged to 256.
    expected = np.multiply([8, 14, 10, 16], 256 / 40)
    assert orange_box(tmp_path / "squares/0#1.png") == pytest.approx(expected, abs=3)


def test_an_overlay_stays_in_its_folder(cohort, tmp_path):
    above = replace(
        cohort, samples=cohort.samples.assign(sample="../../" + cohort.samples["sample"])
    )
    write_overlays({0: cohort.scans[0].mask}, above, tmp_path / "a/b", threads=1)
    assert len(list((tmp_path / "a/b").rglob("*.png"))) == 2


def test_predict_gives_each_scan_a_picture(run_folder, stacks, tmp_path):
    scans = brainmri.dataset_from_arrays([stacks[0][11], np.full((5, 32, 40), 50, np.uint8)])
    table = brainmri.predict(run_folder, scans, tmp_path / "out", jobs=1)
    outlined = {f"{name}.png" for name in table["sample"][table["area_pixels"] > 0]}
    folder = tmp_path / "out/overlays"
    written = {path.relative_to(folder).as_posix() for path in folder.rglob("*.png")}
    assert outlined and written == outlined | {"arrays/1#2.png"}


@pytest.mark.parametrize("array", [np.zeros((1, 1)), np.full((3, 900), -7.5), np.eye(4) * 6e4])
def test_any_slice_can_be_drawn(array):
    assert max(grey_slice(brainmri.Scan.from_array(array), 0, 64).shape) == 64


def test_a_slice_is_drawn_in_its_true_proportions():
    scan = brainmri.Scan.from_array(np.ones((10, 40)), spacing=(1, 4, 1))
    assert grey_slice(scan, 0, 64).shape == (64, 64)


def test_preview_has_a_panel_for_each_step(recipe, cohort, run_folder):
    drawn = brainmri.preview(recipe, cohort, jobs=1)
    assert drawn.info["panels"] == [
        "As read",
        "1. median",
        "2. otsu",
        "3. largest_region",
        "True mask",
    ]
    assert drawn.info["slice"] == 2
    assert brainmri.preview(recipe, cohort, slice=0, jobs=1).tobytes() != drawn.tobytes()
    assert brainmri.preview(run_folder, cohort, jobs=1).tobytes() == drawn.tobytes()


def test_without_a_mask_preview_takes_the_largest_outline(stacks):
    image = np.full((5, 32, 40), 100, np.uint8)
    image[:, :4] = 0
    image[1, 8:12, 8:12] = image[3, 8:20, 8:20] = 250
    bright = {"outline": [{"kmeans": {"clusters": 3, "keep": "brightest", "dimensions": 3}}]}
    assert (
        brainmri.preview(bright, brainmri.dataset_from_arrays([image]), jobs=1).info["slice"] == 3
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["outline-fcm", "--slice", "1"], "has the slices 0 to 0"),
        (["detect"], "give its folder in place of the recipe"),
        (["lvq-table"], "no `image` or `outline` steps"),
        (["outline-fcm", "--out", "steps.txt"], "must end in"),
    ],
)
def test_preview_says_what_is_wrong(arguments, message, stacks, tmp_path):
    Image.fromarray(stacks[0][11, 2]).save(scan := tmp_path / "scan.png")
    out = tmp_path / "steps.png"
    result = CliRunner().invoke(cli, ["preview", "--out", str(out), "-j1", *arguments, str(scan)])
    assert result.exit_code == 2 and message in result.output and not out.exists()


def test_preview_writes_a_file_once(stacks, tmp_path):
    Image.fromarray(stacks[0][11, 2]).save(scan := tmp_path / "scan.png")
    out = tmp_path / "steps.png"
    command = ["preview", "lssvm", str(scan), "--out", str(out), "-j1", "--json"]
    assert json.loads(CliRunner().invoke(cli, command).stdout)["scan"] == "scan.png"
    assert Image.open(out).width > 900
    assert "--overwrite" in CliRunner().invoke(cli, command).output
