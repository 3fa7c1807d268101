import nibabel
import numpy as np
import pytest

NAMINGS = {
    "2020": ("{0}_flair.nii", "{0}_t1.nii", "{0}_t1ce.nii", "{0}_t2.nii", "{0}_seg.nii"),
    "2023": ("{0}-t2f.nii", "{0}-t1n.nii", "{0}-t1c.nii", "{0}-t2w.nii", "{0}-seg.nii"),
    "2015": (
        *(
            f"VSD.Brain.XX.O.MR_{s}.5/VSD.Brain.XX.O.MR_{s}.5.nii"
            for s in ("Flair", "T1", "T1c", "T2")
        ),
        "VSD.Brain_3more.XX.O.OT.7/VSD.Brain_3more.XX.O.OT.7.nii",
    ),
    "plain": ("FLAIR.nii.gz", "T1_pre.nii.gz", "T1_post.nii.gz", "T2.nii.gz", "tumour_mask.nii.gz"),
}
IDS = ("BraTS_001", "BraTS_002")


def cohort(disk, folders=IDS, names=("flair.nii", "t1c.nii", "seg.nii")):
    for folder in folders:
        for name in names:
            disk.volume(f"{folder}/{name.format(folder.rpartition('/')[2])}")


@pytest.mark.parametrize("naming", NAMINGS)
def test_brats_namings(disk, naming):
    cohort(disk, names=(*NAMINGS[naming], "brainmask.nii"))
    data = disk.read()
    assert data.channels == ("flair", "t1", "t1c", "t2")
    assert data.samples["sample"][:2].tolist() == ["BraTS_001#0", "BraTS_001#1"]
    assert data.samples["label"][:4].tolist() == ["normal", "abnormal", "abnormal", "normal"]
    assert sorted(set(data.samples["patient"])) == list(IDS)
    t1c = disk.noise(f"{IDS[0]}/{NAMINGS[naming][2].format(IDS[0])}", (5, 12, 10))
    assert np.array_equal(disk.pixels(channels=["T1ce"])[0], t1c)
    alone = disk.read(IDS[0], labelled=False, channels=["flair"])
    assert [(scan.name, sum(scan.mask.areas)) for scan in alone.scans] == [(IDS[0], 24)]


def test_grade_folders_label_whole_scans(disk):
    cohort(disk, ("HGG/Brats18_A_1", "HGG/Brats18_B_1", "LGG/Brats18_C_1"))
    data = disk.read(unit="scan")
    assert data.samples["label"].tolist() == ["HGG", "HGG", "LGG"]
    assert data.samples["patient"].tolist() == ["Brats18_A_1", "Brats18_B_1", "Brats18_C_1"]
    assert (data.positive, data.normal, data.samples["slice"].tolist()) == ("HGG", None, [-1] * 3)
    assert disk.read(layout="patients").patients == 3


@pytest.mark.parametrize(
    "names",
    [
        ("{}_flair.nii", "{}_t1c.nii", "{}_seg.nii"),
        ("flair/{}.nii", "t1c/{}.nii", "masks/{}.nii"),
        ("images/{}_T1c.nii", "images/{}_FLAIR.nii", "labels/{}.nii"),
    ],
)
def test_sequences_with_no_patient_folders_pair_by_name(disk, names):
    for patient in ("P1", "P2"):
        for name in names:
            disk.volume(name.format(patient))
    data = disk.read(unit="scan")
    assert data.samples[["sample", "patient"]].to_numpy().tolist() == [["P1"] * 2, ["P2"] * 2]
    assert data.channels == ("flair", "t1c")


def test_visits_are_scans_of_one_patient(disk):
    cohort(disk, ("P01/2019", "P01/2020", "P02/2019"))
    data = disk.read(unit="scan")
    assert data.samples["sample"].tolist() == ["P01/2019", "P01/2020", "P02"]
    assert data.samples["group"].tolist() == [0, 0, 1]


def test_patterns_name_numbered_channels(disk):
    for case in ("c_01", "c_02"):
        for name in (
            f"imagesTr/{case}_0000.nii",
            f"imagesTr/{case}_0001.nii",
            f"labelsTr/{case}.nii",
        ):
            disk.volume(name)
    data = disk.read(channels={"flair": "*_0000.nii", "t2": "_0001"}, unit="scan")
    assert data.samples["patient"].tolist() == ["c_01", "c_02"]


def test_ambiguity_names_the_files_and_the_key(disk):
    cohort(disk, names=("a.nii", "b.nii", "seg.nii"))
    message = disk.error()
    assert "BraTS_001/a.nii, BraTS_001/b.nii" in message
    assert "data.channels" in message
    cohort(disk, names=("seg_rater2.nii",))
    assert "data.mask" in disk.error(channels={"flair": "a"})
    assert disk.read(channels={"flair": "a"}, mask="seg.nii").patients == 2


def test_a_missing_sequence_is_a_fault_unless_it_is_not_used(disk):
    cohort(disk, ("HGG/P01", "LGG/P02"), ("flair.nii", "t1c.nii"))
    cohort(disk, ("LGG/P03",), ("t1c.nii",))
    assert "LGG/P03: it has no flair" in disk.error()
    assert "LGG/P03: it has no flair" in disk.error(channels=["flair"])
    assert disk.read(channels=["t1c"]).patients == 3


def test_bids(disk):
    for subject in ("sub-01", "sub-02"):
        for name in ("T1w", "ce-gad_T1w", "FLAIR"):
            disk.volume(f"{subject}/ses-1/anat/{subject}_ses-1_{name}.nii.gz")
        disk.volume(f"{subject}/ses-1/func/{subject}_ses-1_bold.nii.gz")
        for name in ("label-tumor_mask", "desc-brain_mask", "desc-preproc_T1w"):
            disk.volume(f"derivatives/x/{subject}/ses-1/anat/{subject}_ses-1_{name}.nii.gz")
    disk.text(
        "participants.tsv", "participant_id\tgrade\tage\nsub-01\tlow\tn/a\nsub-02\thigh\t61\n"
    )
    data = disk.read(label="grade", unit="scan")
    assert (data.layout, data.channels) == ("bids", ("flair", "t1", "t1c"))
    assert data.samples["patient"].tolist() == ["sub-01", "sub-02"]
    assert data.samples["label"].tolist() == ["low", "high"]
    assert data.columns.to_dict("list") == {"age": ["", "61"]}
    assert sum(data.scans[1].mask.areas) == 24
    assert disk.read().classes == ["abnormal", "normal"]


@pytest.mark.parametrize("inside", ["{}_", "study/{}/", "study/s{}x/"])
def test_dicom_series_are_channels_and_the_header_names_the_patient(disk, inside):
    for folder, patient in (("case1", "007"), ("case2", "008")):
        for number, text in enumerate(("AX T2 FLAIR", "Ax T1 +C", "Secret localizer")):
            name = f"{folder}/{inside.format(number)}IM"
            disk.series(name, PatientID=patient, SeriesDescription=text)
        disk.volume(f"{folder}/seg.nii")
    data = disk.read(unit="scan")
    assert data.channels == ("flair", "t1c")
    assert data.samples[["sample", "patient"]].to_numpy().tolist() == [
        ["case1", "007"],
        ["case2", "008"],
    ]
    assert "Secret" not in repr((data.notes, data.samples, data.columns, data.channels))
    expected = disk.noise(f"case1/{inside.format(1)}IM", (5, 12, 10))
    assert np.array_equal(disk.pixels(channels={"post": "*t1*"})[0], expected)
    assert np.array_equal(disk.pixels("case1", channels=["t1c"])[0], expected)


def test_anonymised_headers_do_not_make_everyone_one_patient(disk):
    for folder in ("yes/a", "yes/b", "no/c"):
        disk.series(f"{folder}/IM", PatientID="anonymous")
    assert disk.read(unit="scan").samples["patient"].tolist() == ["c", "a", "b"]


def test_one_folder_of_several_patients_series(disk):
    for patient in ("A", "B"):
        for text in ("flair", "t2"):
            disk.series(f"{patient}{text}", PatientID=patient, SeriesDescription=text)
    data = disk.read(labelled=False, unit="scan")
    assert (data.samples["patient"].tolist(), data.channels) == (["A", "B"], ("flair", "t2"))


@pytest.mark.parametrize(
    ("value", "dtype"), [(1, np.uint8), (255, np.uint8), (0.99999997, np.float32), (4, np.float64)]
)
def test_masks_of_any_type(disk, value, dtype):
    disk.volume("a.nii")
    disk.volume("a_seg.nii", disk.blob((5, 12, 10), value, dtype) + dtype(1e-9))
    assert disk.read().scans[0].mask.areas == (0, 12, 12, 0, 0)
    assert disk.read(mask_labels=round(value)).scans[0].mask.areas == (0, 12, 12, 0, 0)


def test_mask_labels_choose_among_values(disk):
    disk.volume("a.nii")
    disk.volume("a_seg.nii", disk.blob((5, 12, 10), 3) + 1)
    assert disk.read().scans[0].mask.areas == (120,) * 5
    assert disk.read(mask_labels=[2, 4]).scans[0].mask.areas == (0, 12, 12, 0, 0)
    assert "data.mask_labels" in disk.error(mask_labels=[7])


def test_other_grids_are_refused_or_aligned_by_their_headers(disk, tmp_path):
    def ramp(shape, spacing, offset=0):
        z, y, x = np.indices(shape) * np.reshape(spacing, (3, 1, 1, 1))
        return (100 * z + 10 * y + x + offset).astype(np.float32)

    disk.volume("P01/flair.nii")
    disk.volume("P01/t1c.nii", ramp((4, 8, 8), (2, 2, 2), -2), (2, 2, 2), origin=(2, 0, 0))
    disk.volume("P01/seg.nii", disk.blob((5, 12, 10), 1)[1:], origin=(0, 0, 1))
    message = disk.error()
    for text in ("8 x 8 x 4 voxels of 2 x 2 x 2 mm", "10 x 12 x 5 voxels of 1 x 1 x 1", "align_to"):
        assert text in message
    scan = disk.read(align_to="flair").scans[0]
    assert np.allclose(scan.source.load().pixels[1], ramp((5, 12, 10), (1, 1, 1)))
    assert np.array_equal(scan.mask.unpack(), disk.blob((5, 12, 10), 1))
    scan = disk.read(align_to="t1c", channels=["flair"]).scans[0]
    scan.source.write_outline(scan.mask.unpack(), tmp_path)
    written, grid = nibabel.load(tmp_path / "P01.nii.gz"), nibabel.load(disk.root / "P01/t1c.nii")
    assert written.shape == grid.shape
    assert np.allclose(written.affine, grid.affine)
    disk.volume("P01/t1c.nii", origin=(500, 0, 0))
    assert "do not overlap" in disk.error(align_to="flair")


def test_the_brain_mask_of_the_public_brats_files_is_not_the_tumour(shared):
    data = shared.read("brats", unit="scan")
    labels = nibabel.load(shared.root / "brats" / data.scans[0].name / "OTMultiClass.nii.gz")
    assert (data.channels, data.patients) == (("flair", "t1c"), 2)
    assert sum(data.scans[0].mask.areas) == np.count_nonzero(labels.dataobj)
    assert data.scans[0].intensity_extremes[0] < 0
