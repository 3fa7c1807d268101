import hashlib
import json

import cv2
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from brainmri_framework.api.auditing import audit
from brainmri_framework.api.session import load_dataset
from brainmri_framework.cli import cli
from brainmri_framework.evaluation.audit import describe_dataset


def save(folder, pictures):
    for name, picture in pictures.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(folder / name, picture)
    return folder


def invoke(*arguments):
    return CliRunner().invoke(cli, [*map(str, arguments), "--jobs", "1"], catch_exceptions=False)


@pytest.fixture(scope="module")
def leaky(tmp_path_factory, head):
    """The healthy pictures are smaller, and three of the four test pictures are in training."""
    pictures = {f"Training/no/{n}.png": head(n, 128) for n in range(10)}
    pictures |= {f"Training/yes/{n}.png": head(n) for n in range(10, 20)}
    pictures |= {
        "Testing/no/exact.png": head(0, 128),
        "Testing/no/a&b.png": cv2.resize(head(11), (128, 128)),
        "Testing/yes/near.jpg": head(10),
        "Testing/yes/new.png": head(20),
    }
    folder = save(tmp_path_factory.mktemp("leaky"), pictures)
    (folder / "Training/no/broken.png").write_text("not a picture")
    return folder


def test_the_command_reports_every_planted_fault(leaky, tmp_path):
    result = invoke("audit", leaky, "--out", tmp_path / "audit")
    assert result.exit_code == 0, result.output
    found = json.loads((tmp_path / "audit/audit.json").read_text())
    assert (found["samples"], found["patients"], found["groups"]) == (24, None, 21)
    assert found["classes"] == {"no": 12, "yes": 12}
    assert found["sizes"] == {"128 x 128": 12, "160 x 160": 12}
    assert [fault["file"] for fault in found["unreadable"]] == ["Training/no/broken.png"]
    assert found["exact_duplicate_groups"] == [["Testing/no/exact.png", "Training/no/0.png"]]
    assert found["label_conflicts"] == [["Testing/no/a&b.png", "Training/yes/11.png"]]
    assert len(found["duplicate_groups"]) == len(found["split_crossings"]) == 3
    split = found["given_split"]
    assert (split["test"], split["test_with_copy"], split["test_with_exact_copy"]) == (4, 3, 1)
    assert found["shortcuts"]["shortcut-file"]["metrics"]["accuracy"]["value"] == 1
    assert found["shortcuts"]["shortcut-file"]["above_chance"]
    assert not found["shortcuts"]["majority"]["above_chance"]
    page = (tmp_path / "audit/report.html").read_text(encoding="utf-8")
    assert page.count("<img") == 2 * 7 + 3 * 2
    assert "a&amp;b.png" in page and "a&b" not in page
    for text in (result.output, page):
        assert "3 of the 4 given test samples" in text
        assert "broken.png" in text
    assert invoke("audit", leaky, "--out", tmp_path / "audit").exit_code == 2


def test_given_split_drops_what_the_audit_counted(leaky):
    settings = ["--set", "resampler=given_split", "--set", "data.on_error=skip"]
    result = invoke("run", "majority", "--data", leaky, *settings)
    assert "3 of 20 training samples" in result.output
    assert audit(leaky, shortcuts=False, jobs=1)["given_split"]["train_to_drop"] == 3


def test_overlap_with_an_unlabelled_set(leaky, head, tmp_path):
    pictures = {"a.png": head(0, 128), "b.jpg": np.fliplr(head(15)), "c.png": head(99)}
    other = save(tmp_path / "other", pictures)
    result = invoke("audit", leaky, "--against", other, "--no-shortcuts", "--json")
    overlap = json.loads(result.stdout)["overlap"]
    assert overlap["groups"] == [
        {"samples": ["Testing/no/exact.png", "Training/no/0.png"], "other_samples": ["a.png"]},
        {"samples": ["Training/yes/15.png"], "other_samples": ["b.jpg"]},
    ]
    assert (overlap["samples_with_copy"], overlap["samples_with_exact_copy"]) == (3, 2)
    alone = audit(other, tmp_path / "audit", against=leaky, jobs=1)
    assert (alone["classes"], alone["shortcuts"]) == ({}, {})
    assert "read as unlabelled" in alone["notes"][0]


def test_a_column_that_gives_the_label_away_is_found(head, tmp_path):
    names = [f"{n}.png" for n in range(24)]
    save(tmp_path, {name: head(n, 64) for n, name in enumerate(names)})
    columns = {"patient": np.arange(24) // 2, "label": ["no", "no", "yes", "yes"] * 6}
    columns |= {"site.code": [1, 1, 2, 2] * 6, "side of bed": ["l", "r"] * 12, "ward": "a"}
    pd.DataFrame({"path": names, **columns}).to_csv(tmp_path / "manifest.csv", index=False)
    shortcuts = audit(tmp_path, jobs=1)["shortcuts"]
    flags = {name: found["above_chance"] for name, found in shortcuts.items() if ":" in name}
    assert flags == {"shortcut-column:site.code": True, "shortcut-column:side of bed": False}
    assert "Did you mean 'ward'" in invoke("audit", tmp_path, "--column", "wrad").output


def test_a_table_is_audited_by_its_rows(tmp_path):
    (tmp_path / "t.csv").write_text("a,b,label\n1,2,x\n3,4,y\n1,2,y\n5,6,x\n")
    found = audit(tmp_path / "t.csv", tmp_path / "audit", jobs=1)
    assert [len(group) for group in found["label_conflicts"]] == [2]
    assert found["duplicate_groups"] == found["exact_duplicate_groups"]


def test_only_data_keys_can_be_set(leaky):
    result = invoke("audit", leaky, "--set", "model.svm.C=2")
    assert result.exit_code == 2
    assert "only `data` keys" in result.output


def test_the_copies_in_yes_no(real_data):
    found = describe_dataset(load_dataset(real_data / "yes-no", jobs=1))
    for group in found["exact_duplicate_groups"]:
        files = [(real_data / "yes-no" / name).read_bytes() for name in group]
        assert len({hashlib.sha256(file).digest() for file in files}) == 1
    assert sum(len(group) - 1 for group in found["exact_duplicate_groups"]) == 253 - 228
    # Matching SIFT keypoints between all pairs of pictures also leaves 199 groups.
    assert found["groups"] == 199


@pytest.mark.parametrize(("name", "patients"), [("lgg", 35), ("cheng", 104), ("brats", 2)])
def test_no_real_patients_are_merged(real_data, name, patients):
    assert load_dataset(real_data / name, jobs=1).groups == patients
