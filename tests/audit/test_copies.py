import cv2
import numpy as np
import pandas as pd
import pytest

from brainmri_framework import Scan
from brainmri_framework.data.copies import copies_between, find_copies
from brainmri_framework.data.fingerprints import fingerprint
from brainmri_framework.data.groups import group_samples

EDITS = {
    "same": lambda picture: picture,
    "resized": lambda picture: cv2.resize(picture, (300, 140)),
    "jpeg": lambda picture: cv2.imdecode(cv2.imencode(".jpg", picture, [1, 60])[1], 0),
    "brightened": lambda picture: cv2.convertScaleAbs(picture, alpha=1.3, beta=20),
    "16-bit": lambda picture: picture.astype(np.int16) * 50 - 1000,
    "cropped": lambda picture: picture[8:-5, 20:-15],
    "margin": lambda picture: np.pad(picture, ((0, 60), (40, 5))),
    "mirrored": np.fliplr,
    "upside down": np.flipud,
    "turned": np.rot90,
}


def codes(*pictures, unit="slice"):
    return np.concatenate([fingerprint(Scan.from_array(picture), unit) for picture in pictures])


def groups_of(pictures=None, patients="", scans=None, table=None):
    count = len(pictures if table is None else table)
    scans = scans or (range(count) if table is None else [-1] * count)
    samples = pd.DataFrame({"scan": scans, "patient": patients})
    groups, notes = group_samples(samples, pictures and codes(*pictures), table)
    return groups.tolist(), " ".join(notes)


def speck():
    picture = np.zeros((160, 160), np.uint8)
    picture[80:88, 80:88] = 200
    return picture


@pytest.mark.parametrize("edit", EDITS)
def test_a_copy_is_found_among_heads_of_the_same_outline(head, edit):
    originals, copy = codes(*map(head, range(12))), codes(EDITS[edit](head(5)))
    assert find_copies(np.concatenate([originals, copy])).tolist() == [[5, 12]]
    assert copies_between(copy, originals).tolist() == [[0, 5]]


def test_a_whole_scan_matches_in_either_order_of_slices(head):
    first, second = (np.array([head(seed + n) for n in range(4)]) for seed in (0, 10))
    assert find_copies(codes(first, second, first[::-1], unit="scan")).tolist() == [[0, 2]]


def test_many_copies_of_one_picture_give_few_pairs(head):
    assert len(find_copies(codes(head(0)).repeat(5000, axis=0))) == 4999


def test_drawings_match_only_exactly(head):
    drawing = np.uint8(head(0) > 0) * 100
    assert find_copies(codes(drawing, drawing + speck() // 2, drawing)).tolist() == [[0, 2]]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "blank",
    [
        np.zeros((1, 1)),
        np.zeros((64, 64)),
        np.full((333, 201), -1234.567),
        np.random.default_rng(0).integers(0, 6, (64, 64)),
        speck(),
    ],
)
def test_blank_slices_never_tie_patients(head, blank):
    assert groups_of([blank, head(0), blank, head(1)], list("aabb")) == ([0, 0, 1, 1], "")


def test_a_faint_picture_of_no_known_patient_stays_with_its_exact_copy():
    assert groups_of([speck(), speck().T[::-1] // 2, speck()])[0] == [0, 1, 0]


def test_a_hot_voxel_hides_no_copy(head):
    volume = np.array([head(0), head(1)], dtype=float)
    volume[0, 0, 0] = 1e5
    assert find_copies(codes(volume, head(1))).tolist() == [[1, 2]]


def test_patients_scans_and_copies_chain_together(head):
    pictures = [head(seed) for seed in (0, 1, 1, 2, 3, 4, 5)]
    groups, notes = groups_of(pictures, ["a", "a", "b", "b", "", "", ""], [0, 1, 2, 3, 4, 4, 5])
    assert groups == [0, 0, 0, 0, 1, 1, 2]
    assert "1 of 7 samples" in notes
    assert "a and b" in notes


def test_equal_rows_group_only_without_patients():
    table = pd.DataFrame({"a": [1, 2, 1, 0.0, -0.0], "b": [np.nan, 5, np.nan, 3, 3]})
    assert groups_of(table=table)[0] == [0, 1, 0, 2, 2]
    assert groups_of(table=table, patients=list("abcdd"))[0] == [0, 1, 2, 3, 3]
