import json
import shutil
import subprocess
import sys
import zipfile

import cv2
import numpy as np
import pandas as pd
import pytest

import brainmri_framework as bm

QUICK = ("--set", "resampler.folds=4", "--jobs", "1")


@pytest.fixture(scope="module")
def run_folder(cohort, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / "lssvm"
    bm.run("lssvm", cohort, folder, changes={"resampler.folds": 4}, jobs=1)
    return folder


@pytest.fixture
def new_cohort(tmp_path):
    from brainmri_phantom.cohort import write_cohort

    return write_cohort(tmp_path / "new", patients=3, slices=6, size=80, seed=9)


def rewrite_header(source, target, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))


def test_help_imports_nothing_heavy():
    code = (
        "import sys; from brainmri_framework.cli import cli\n"
        "cli(['--help'], standalone_mode=False)\n"
        "assert not {'numpy', 'pandas', 'sklearn', 'pydantic'} & set(sys.modules)"
    )
    shown = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True)
    assert "check-plugin" in shown.stdout


def test_a_run_leaves_its_folder(run_folder, cohort):
    summary = json.loads((run_folder / "metrics.json").read_text())
    assert [summary[key] for key in ("format", "samples", "patients", "groups")] == [1, 48, 8, 8]
    assert all(m["low"] <= m["value"] <= m["high"] for m in summary["metrics"].values())
    table = pd.read_csv(run_folder / "predictions.csv")
    assert list(table)[:5] == ["sample", "patient", "split", "truth", "predicted"]
    assert summary["metrics"]["accuracy"]["value"] == (table["truth"] == table["predicted"]).mean()
    for sample, predicted in table[["sample", "predicted"]].to_numpy():
        outline = cv2.imread(str(run_folder / "outlines" / f"{sample}.png"), cv2.IMREAD_UNCHANGED)
        assert outline.shape == (64, 64)
        assert predicted == "abnormal" or not outline.any()
    assert "<html" in (run_folder / "report.html").read_text("utf-8")


def test_the_saved_recipe_and_splits_give_the_same_predictions(run_folder):
    saved = bm.open_run(run_folder).predictions
    changes = {"resampler": str(run_folder / "splits.csv"), "seed": 5}
    for given in ({}, changes):
        again = bm.run(run_folder / "recipe.yaml", changes=given, jobs=1, cache=False)
        pd.testing.assert_frame_equal(again.predictions, saved, check_exact=True, check_dtype=False)


def test_saved_splits_that_leak_are_refused(run_folder, tmp_path):
    splits = pd.read_csv(run_folder / "splits.csv")
    splits.loc[0, "side"] = "test"
    splits.to_csv(tmp_path / "leaky.csv", index=False)
    with pytest.raises(bm.InputError, match=r"leaky\.csv.*both"):
        bm.run(run_folder / "recipe.yaml", changes={"resampler": str(tmp_path / "leaky.csv")})


def test_nothing_is_overwritten_unasked(brainmri, run_folder, cohort, tmp_path):
    out = shutil.copytree(run_folder, tmp_path / "out")
    command = ("run", "lssvm", "--data", cohort, *QUICK, "--out")
    shown = brainmri(*command, out).stdout
    assert all(text in shown for text in ("48 samples", "8 patients", "true \\ pred", "up to date"))
    assert "--overwrite" in brainmri(*command, out, "--set", "seed=1", status=2).stderr
    assert json.loads((out / "provenance.json").read_text())["seed"] == 0
    brainmri(*command, out, "--set", "seed=1", "--overwrite")
    assert json.loads((out / "provenance.json").read_text())["seed"] == 1
    assert "not a brainmri result" in brainmri(*command, tmp_path, "--overwrite", status=2).stderr
    assert "inside the input" in brainmri(*command, cohort / "out", status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_too_few_patients_or_classes_are_named(brainmri, cohort, tmp_path):
    few = brainmri("run", "lssvm", "--data", cohort, "--set", "resampler.folds=9", status=2)
    assert "9 folds" in few.stderr
    healthy = ("--set", "data.where={patient: [synthetic04, synthetic08]}")
    assert "only one class" in brainmri("run", "lssvm", "--data", cohort, *healthy, status=2).stderr


def test_a_plugins_crash_names_plugin_step_and_scan(brainmri, cohort, tmp_path, scratch_registry):
    (tmp_path / "mine.py").write_text(
        "from brainmri_framework import Filter\n"
        "class Crash(Filter):\n"
        "    def filter_slice(self, image):\n"
        "        return 1 / 0\n"
    )
    more = ("--plugin", tmp_path / "mine.py", "--set", "image=[crash]", "--out", tmp_path / "out")
    said = brainmri("run", "lssvm", "--data", cohort, *QUICK, *more, status=1).stderr
    assert all(text in said for text in ("'mine'", "'crash'", "synthetic01", "mine.py, line 4"))
    assert not (tmp_path / "out").exists()


def test_predict_needs_no_labels_and_matches_the_model_in_memory(
    brainmri, run_folder, cohort, new_cohort, tmp_path
):
    for mask in new_cohort.rglob("*_mask.png"):
        mask.unlink()
    brainmri("predict", run_folder, new_cohort, "--out", tmp_path / "out", "--jobs", 1)
    table = pd.read_csv(tmp_path / "out" / "predictions.csv")
    in_memory = bm.predict(bm.run("lssvm", cohort, jobs=1), new_cohort, jobs=1, cache=False)
    np.testing.assert_allclose(table["score_abnormal"], in_memory["score_abnormal"])
    assert table["area_pixels"].any()
    for sample, area in table[["sample", "area_pixels"]].to_numpy():
        outline = cv2.imread(str(tmp_path / "out" / "outlines" / f"{sample}.png"), 0)
        assert (outline.shape, np.count_nonzero(outline)) == ((80, 80), area)
    assert list((tmp_path / "out" / "overlays").rglob("*.*"))


def test_a_model_refuses_other_channels(run_folder):
    two = bm.dataset_from_arrays(np.ones((1, 2, 5, 32, 32)), channels=["t1", "t2"])
    with pytest.raises(bm.InputError, match="trained on the channels grey, but arrays has t1, t2"):
        bm.predict(run_folder, two)


def test_a_model_of_one_sequence_takes_plain_pictures_and_one_of_two_does_not(cohort, small_recipe):
    stacks = np.random.default_rng(0).integers(0, 256, (6, 2, 2, 16, 16))
    picture = next(cohort.rglob("*_1.png"))

    def trained(channels):
        images = [stack[: len(channels)] for stack in stacks]
        data = bm.dataset_from_arrays(images, ["a", "b"] * 3, channels=channels)
        return bm.run(small_recipe, data, jobs=1)

    read = []
    assert len(bm.predict(trained(["flair"]), picture, on_read=read.append)) == 1
    assert "The model's flair was read from grey." in read[0].notes
    with pytest.raises(bm.InputError, match=r"trained on the channels t1, t2, but .* has grey"):
        bm.predict(trained(["t1", "t2"]), picture)


def test_scans_on_another_scale_get_the_same_labels(run_folder, cohort):
    stack = bm.load_dataset(cohort).scans[0].source.load().pixels[0].copy()
    stack[:, 0, :2] = 0, 255
    eight_bit, sixteen_bit, unit = (
        bm.predict(run_folder, bm.dataset_from_arrays([stack * factor]), jobs=1)["score_abnormal"]
        for factor in (1, 257, 1 / 255)
    )
    np.testing.assert_allclose(sixteen_bit, eight_bit, atol=0.05)
    np.testing.assert_allclose(unit, eight_bit, atol=0.05)


def test_evaluate_leaves_out_known_patients_and_copies(run_folder, cohort, new_cohort):
    with pytest.raises(bm.InputError, match="--other-patients"):
        bm.evaluate(run_folder, new_cohort, jobs=1)
    (new_cohort / "synthetic02").rename(new_cohort / "second")
    (new_cohort / "synthetic03").rename(new_cohort / "third")
    shutil.copytree(cohort / "synthetic05", new_cohort / "renamed")
    result = bm.evaluate(run_folder, new_cohort, new_cohort.parent / "scored", jobs=1)
    assert set(result.predictions["patient"]) == {"second", "third"}
    assert result.summary["left_out"] == {
        "samples": 12,
        "patients": 2,
        "same_patient": 6,
        "copies": 6,
    }
    assert bm.open_run(new_cohort.parent / "scored").summary["samples"] == 12


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_feature_table_reads_back_as_a_dataset(brainmri, run_folder, cohort, tmp_path, suffix):
    table = tmp_path / f"features.{suffix}"
    brainmri("features", "lssvm", "--data", cohort, "--out", table, "--jobs", 1)
    on_table = bm.run("lssvm", table, tmp_path / "run", changes={"resampler.folds": 4}, jobs=1)
    on_scans = bm.open_run(run_folder)
    np.testing.assert_allclose(
        on_table.predictions["score_normal"], on_scans.predictions["score_normal"]
    )
    assert any("do not apply" in note for note in on_table.notes)
    assert len(bm.predict(tmp_path / "run", table)) == 48


@pytest.mark.parametrize(
    ("member", "old", "new", "message"),
    [
        ("brainmri.json", b'"format": 1', b'"format": 2', "format 2"),
        (
            "brainmri.json",
            b'"lssvm": "brainmri-f',
            b'"gone": "brainmri-f',
            "Install brainmri-framework==",
        ),
        ("schema.json", b'"__module__": "numpy"', b'"__module__": "os"', "none of its components"),
        ("brainmri.json", b"{", b"[", "damaged"),
    ],
)
def test_a_model_that_cannot_open_says_why(run_folder, tmp_path, member, old, new, message):
    def change(name, content):
        assert name != member or old in content
        return content.replace(old, new) if name == member else content

    rewrite_header(run_folder / "model.skops", tmp_path / "model.skops", change)
    with pytest.raises(bm.InputError, match=message):
        bm.load_model(tmp_path)


def test_names_stay_text_in_tables(spots, small_recipe, tmp_path):
    dataset = spots(labels=["=cmd()", "007"] * 6)
    result = bm.run(small_recipe, dataset, tmp_path / "out", jobs=1)
    assert ",=cmd()" not in (tmp_path / "out" / "predictions.csv").read_text()
    assert bm.open_run(tmp_path / "out").predictions["truth"].equals(result.predictions["truth"])


def test_lookups(brainmri):
    assert "sigma2" in brainmri("describe", "lssvm").stdout
    assert "Did you mean 'glcm'" in brainmri("describe", "glmc", status=2).stderr
    assert "lssvm-paper" in brainmri("recipes").stdout
    listed = {plugin["name"]: plugin for plugin in json.loads(brainmri("plugins", "--json").stdout)}
    assert "lvq1" in listed["lvq"]["offers"]["classifier"]
    assert not any(plugin["problems"] for plugin in listed.values())


def test_the_shell_completes_recipe_names():
    from click.shell_completion import ShellComplete

    from brainmri_framework.cli import cli

    found = ShellComplete(cli, {}, "brainmri", "_").get_completions(["run"], "lssvm-pa")
    assert [item.value for item in found] == ["lssvm-paper"]
