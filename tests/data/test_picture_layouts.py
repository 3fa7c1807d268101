import pickle
import shutil
import subprocess
import sys

import numpy as np
import PIL.Image
import pytest

from brainmri_formats.pictures import PictureReader


def classes(disk, prefix="", names=("no", "yes")):
    for label in names:
        for number in (1, 2):
            disk.picture(f"{prefix}{label}/{number}.png")


def patients(disk, suffix="png", shape=(12, 10)):
    for patient in ("P01", "P02"):
        for number in (1, 2, 10):
            disk.picture(f"{patient}/{patient}_{number}.{suffix}", shape=shape)
            mask = disk.blob(value=255 * (number == 2))
            disk.picture(f"{patient}/{patient}_{number}_mask.{suffix}", mask)


def test_class_folders_ignore_litter_and_tell_of_unknown_files(disk):
    classes(disk, "download/archive/")
    for name in (".DS_Store", "yes/Thumbs.db", "yes/._1.png", "__MACOSX/yes/1.png", "README.md"):
        disk.text(f"download/archive/{name}", "litter")
    disk.text("download/archive/yes/3.heic", "unknown")
    data = disk.read()
    assert data.samples["label"].tolist() == ["no", "no", "yes", "yes"]
    assert (data.normal, data.positive, data.patients, data.stacked) == ("no", "yes", None, False)
    assert data.notes[0].startswith("Patients are unknown")
    assert "1 file (download/archive/yes/3.heic)" in data.notes[-1]


def test_training_and_testing_folders_give_sides(disk):
    classes(disk, "Training/", ("glioma", "no_tumor", "Meningioma"))
    classes(disk, "Testing/", ("glioma", "no_tumor", "meningioma"))
    data = disk.read()
    assert data.classes == ["glioma", "meningioma", "no_tumor"]
    assert data.samples["side"].tolist() == ["test"] * 6 + ["train"] * 6
    assert (data.normal, data.positive) == ("no_tumor", None)


@pytest.mark.parametrize("names", [("0", "1"), ("cats", "dogs"), ("01_glioma", "02_pituitary")])
def test_any_names_are_classes(disk, names):
    classes(disk, names=names)
    assert disk.read().classes == list(names)


def test_folders_inside_a_class_are_patients(disk):
    for name in ("yes/a/1", "yes/a/2", "no/b/1", "no/c/1"):
        disk.picture(f"{name}.png")
    assert disk.read().samples["patient"].tolist() == ["b", "c", "a", "a"]
    assert disk.read(unit="scan").samples["sample"].tolist() == [
        "no/b/1.png",
        "no/c/1.png",
        "yes/a",
    ]


def test_a_nested_second_copy_is_not_a_third_class(disk):
    classes(disk)
    classes(disk, "brain_tumor_dataset/")
    assert "data.exclude" in disk.error()
    assert disk.read(exclude="brain_tumor_dataset").classes == ["no", "yes"]


def test_a_pattern_takes_the_patient_from_the_path(disk):
    for name in ("yes/P007_a", "yes/P007_b", "no/P2_a", "no/other"):
        disk.picture(f"{name}.png")
    assert "no/other.png: data.patient" in disk.error(patient=r"P(\d+)_")
    data = disk.read(patient=r"P(\d+)_", exclude=["other.png"])
    assert data.samples["patient"].tolist() == ["2", "007", "007"]
    assert data.groups == 2
    assert "no regular expression" in disk.error(patient="(")


def test_patient_folders_are_stacks_in_numeric_order_labelled_by_their_masks(disk, tmp_path):
    patients(disk)
    data = disk.read()
    first = data.scans[0]
    assert data.samples["sample"][:3].tolist() == [f"P01/P01_{n}.png" for n in (1, 2, 10)]
    assert data.samples["label"][:3].tolist() == ["normal", "abnormal", "normal"]
    assert (data.stacked, data.patients, first.shape) == (True, 2, (3, 12, 10))
    source = pickle.loads(pickle.dumps(first.source))
    assert np.array_equal(source.load().pixels[0, 2], disk.noise("P01/P01_10.png", (12, 10)))
    source.write_outline(first.mask.unpack(), tmp_path / "out")
    assert np.array_equal(PIL.Image.open(tmp_path / "out/P01/P01_2.png.png"), disk.blob())


def test_three_tiff_planes_in_patient_folders_are_sequences(disk):
    patients(disk, "tif", (12, 10, 3))
    stored = disk.noise("P01/P01_1.tif", (12, 10, 3))
    assert disk.read().channels == ("pre", "flair", "post")
    for path in (".", "P01", "P01/P01_1.tif"):
        assert np.array_equal(disk.pixels(path, channels=["FLAIR"])[0, 0], stored[..., 1])
        assert len(disk.pixels(path)) == 3
    assert np.array_equal(disk.pixels(planes=list("abc"), channels=["c"])[0, 0], stored[..., 2])
    assert disk.read(planes="grey").channels == ("grey",)
    assert "Did you mean 'flair'" in disk.error(channels=["falir"])
    disk.picture("P02/P02_1.tif")
    assert "P02/P02_1.tif: the dataset's planes are pre, flair, post" in disk.error()


def test_every_fault_is_listed_at_once_or_skipped(disk):
    patients(disk)
    disk.text("P01/P01_1.png", "not a picture")
    (disk.root / "P01/P01_10_mask.png").unlink()
    disk.picture("P02/P02_1_mask.png", disk.blob((12, 11)))
    disk.picture("P02/P02_4_mask.png")
    message = disk.error()
    assert "has 4 faults" in message
    assert "P01/P01_1.png: it cannot be read" in message
    assert "P01/P01_10.png: it has no mask" in message
    assert "P02_1_mask.png: it has 11 x 12 pixels, but P02/P02_1.png has 10 x 12" in message
    assert "P02/P02_4_mask.png: no scan has this mask's name" in message
    data = disk.read(on_error="skip")
    assert data.samples["sample"].tolist() == ["P01/P01_2.png", "P02/P02_2.png", "P02/P02_10.png"]
    assert data.samples["label"].tolist() == ["abnormal", "abnormal", "normal"]
    assert len(data.excluded) == 4


def test_images_and_masks_in_folders_of_their_own(disk):
    for number in (1, 2):
        disk.picture(f"train/images/img{number}.jpg")
        disk.picture(f"train/masks/mask{number}.png", disk.blob(value=number - 1))
    data = disk.read()
    assert data.samples["label"].tolist() == ["normal", "abnormal"]
    assert (data.stacked, data.patients) == (False, None)


def test_class_folders_with_masks_for_the_tumours_only(disk):
    classes(disk, names=("normal", "benign"))
    for number in (1, 2):
        disk.picture(f"benign/{number}_mask.png", disk.blob())
    data = disk.read()
    assert data.classes == ["benign", "normal"]
    assert [scan.mask.areas for scan in data.scans] == [(12,), (12,), (0,), (0,)]
    assert disk.read(label="mask").classes == ["abnormal", "normal"]
    assert disk.read(mask="none").scans[0].mask is None


def test_folders_that_could_be_classes_or_patients_are_asked_about(disk):
    for name in ("left/a", "left/b", "right/c"):
        disk.picture(f"{name}.png")
        disk.picture(f"{name}_mask.png", disk.blob())
    assert "data.layout" in disk.error()
    assert disk.read(layout="classes").classes == ["left", "right"]
    assert disk.read(layout="patients").patients == 2


def test_patterns_name_channels_and_masks(disk):
    for patient in ("P01", "P02"):
        for number in (1, 2):
            for channel in ("t1", "t1c"):
                disk.picture(f"{patient}/{channel}/{number}.png")
            disk.picture(f"{patient}/{number}_drawn.png", disk.blob())
    keys = {"channels": {"t1": "t1", "t1c": "t1c/*"}, "mask": "*_drawn.png"}
    data = disk.read(**keys)
    assert (data.channels, data.patients, data.classes) == (("t1", "t1c"), 2, ["abnormal"])
    pixels = data.scans[1].source.load().pixels
    assert np.array_equal(pixels[1, 1], disk.noise("P02/t1c/2.png", (12, 10)))
    assert "fits '*.bmp'" in disk.error(mask="*.bmp")


def test_new_data_needs_no_labels_and_masks_are_not_scans(disk):
    patients(disk)
    (disk.root / "P01/P01_1_mask.png").unlink()
    data = disk.read(labelled=False)
    assert data.samples["label"].tolist() == ["", "", "", "normal", "abnormal", "normal"]
    assert disk.read("P02", labelled=False, stacked=True).scans[0].shape[0] == 3
    assert len(disk.read("P02", labelled=False, stacked=False).scans) == 3
    assert disk.read("P02/P02_2.png", labelled=False).samples["sample"].tolist() == ["P02_2.png"]
    keys = {"label": "grade", "layout": "manifest", "patient": "who", "normal": "x"}
    assert len(disk.read(labelled=False, **keys).samples) == 6


def test_no_labels_and_no_scans_are_explained(disk):
    assert "does not exist" in disk.error("absent")
    assert "holds no scans" in disk.error()
    disk.picture("P01/1.png")
    disk.picture("P02/1.png")
    assert "neither labels nor masks" in disk.error()


def test_where_keeps_slices_with_tumour(disk):
    patients(disk)
    data = disk.read(where={"has_tumor": True}, exclude=["P01"])
    assert data.samples[["sample", "scan", "slice"]].to_numpy().tolist() == [
        ["P02/P02_2.png", 0, 1]
    ]
    assert len(data.fingerprints) == len(data.scans) == 1


def test_a_second_reading_decodes_nothing_until_a_file_changes(disk, monkeypatch, tmp_path):
    classes(disk)
    first = disk.read()
    shutil.copytree(disk.root, tmp_path / "copy")
    decoded = []
    read = PictureReader.read
    monkeypatch.setattr(PictureReader, "read", lambda s, p: decoded.append(p.name) or read(s, p))
    assert disk.read().digest == disk.read("../copy").digest == first.digest
    assert not decoded
    disk.picture("yes/2.png", disk.blob())
    assert disk.read().digest != first.digest
    assert decoded == ["2.png"]


def test_workers_need_no_pandas():
    modules = "brainmri_framework.data.inspection, brainmri_framework.data.arrays"
    script = f"import sys, {modules}; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize(
    ("path", "samples", "patients", "counts"),
    [
        ("lgg", 1047, 35, {"normal": 668, "abnormal": 379}),
        ("yes-no", 253, None, {"yes": 155, "no": 98}),
        ("cheng/manifest.csv", 1566, 104, {"glioma": 746, "pituitary": 464, "meningioma": 356}),
    ],
)
def test_public_sets_need_only_a_path(shared, path, samples, patients, counts):
    data = shared.read(path)
    assert (len(data.samples), data.patients) == (samples, patients)
    assert data.samples["label"].value_counts().to_dict() == counts
