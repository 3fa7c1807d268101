from urllib.parse import unquote

import pandas as pd
import pytest

import brainmri_framework as brainmri

NEAR = {"name": "near", "model": ["standardize", "knn"]}


def test_a_study_with_a_failed_and_an_external_cell(recipe, cohort, run_folder, page, tmp_path):
    study = {
        "recipes": [recipe, {"name": "edge", "outline": ["otsu"]}, NEAR],
        "external": {"theirs": str(run_folder / "predictions.csv")},
    }
    result = brainmri.compare(study, cohort, tmp_path / "out", jobs=1)
    report = page(result.folder)
    assert result.verdict in report.text.partition("Leaderboard")[0]
    assert "theirs (external)" in report.figures["leaderboard"]
    assert result.failed["error"].item() in report.text
    assert {"roc", "confusion-1", "differences-dice", "patients-dice"} <= set(report.figures)
    pages = [link for link in report.links if link.endswith(".html")]
    assert pages and all((result.folder / unquote(link)).is_file() for link in pages)
    assert str(tmp_path.parent) not in report.source


def test_a_sweep_over_datasets(table_file, page, tmp_path):
    study = {"recipes": [NEAR], "vary": {"model.knn.neighbors": [1, 5, 40]}, "baselines": False}
    tables = [table_file(name, seed=seed) for seed, name in enumerate(["one", "two"])]
    result = brainmri.compare(study, tables, tmp_path / "out", jobs=1)
    report = page(result.folder)
    for name, rank in result.summary["friedman"]["ranks"].items():
        assert f"{name} ({rank:.2f})" in report.figures["critical-difference"]
    for name in "1-one-csv-sweep-1", "2-two-csv-sweep-1":
        assert {"model.knn.neighbors", "1", "5", "40"} <= set(report.figures[name])


def test_differences_are_seen_from_the_reference(table_file, tmp_path):
    study = {"recipes": [NEAR], "vary": {"model.classifier": ["knn", "majority"]}}
    study["reference"] = "near (classifier=majority)"
    result = brainmri.compare(study, table_file(rows=300), tmp_path / "out", jobs=1)
    pair = result.comparisons.set_index(["first", "second"]).loc[
        "near (classifier=knn)", study["reference"]
    ]
    row = pd.read_csv(result.folder / "tables/differences-balanced_accuracy.csv").iloc[0]
    assert row["Verdict"] == "Worse"
    assert row[["Difference", "Difference low", "Difference high"]].tolist() == pytest.approx(
        [-pair["difference"], -pair["high"], -pair["low"]]
    )


def test_a_study_in_which_everything_failed(cohort, page, tmp_path):
    study = {"recipes": [NEAR], "baselines": False}
    report = page(brainmri.compare(study, cohort, tmp_path / "out", jobs=1).folder)
    assert report.tables == {"failed"}
