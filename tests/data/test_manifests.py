import csv
import io

import numpy as np
import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

CLEAN = """path,label,patient,age
scans/a.png,yes,007,40
scans/b.png,no,7,55.5
scans/c.png,yes,007,40
"""
FORMS = {
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n").replace("scans/", ".\\scans\\"),
    "drive": CLEAN.replace("scans/", "C:\\Users\\me\\scans\\"),
    "semicolons": CLEAN.replace(",", ";").replace("55.5", "55,5"),
    "tabs": CLEAN.replace(",", "\t"),
    "stated": "sep=|\n" + CLEAN.replace(",", "|"),
    "typed": CLEAN.replace(",", " , ").replace("yes", "Yes", 1),
    "period": CLEAN.replace("yes", "yes.", 1),
    "titled": "My cohort,,,\nExported:,today,,\n,,,\n" + CLEAN + ",,,\n\n",
    "headings": CLEAN.replace("path,label,patient", "File Name,Class,Patient_ID"),
    "trailing": CLEAN.replace("\n", ",\n"),
}


@pytest.fixture
def scans(disk):
    for name in "abc":
        disk.picture(f"scans/{name}.png")
    return disk


@pytest.mark.parametrize("form", FORMS)
def test_a_manifest_as_people_save_it(scans, form):
    scans.text("clean.csv", CLEAN)
    scans.text("manifest.csv", FORMS[form])
    clean = scans.read("clean.csv")
    assert clean.samples["patient"].tolist() == ["007", "7", "007"]
    assert clean.columns.to_dict("list") == {"age": ["40", "55.5", "40"]}
    assert scans.read().digest == clean.digest


@settings(max_examples=25, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    patients=st.lists(
        st.text('ab07é,;"\\ =', max_size=5).map("p{}x".format), min_size=3, max_size=3
    ),
    order=st.permutations(range(3)),
    delimiter=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_any_manifest_gives_back_its_rows(scans, patients, order, delimiter, quoting):
    rows = [[f"scans/{n}.png", c, p] for n, c, p in zip("abc", "xyx", patients, strict=True)]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting)
    writer.writerows([row[n] for n in order] for row in [["path", "label", "patient"], *rows])
    scans.text("m.csv", text.getvalue())
    data = scans.read("m.csv")
    expected = [[path, label, " ".join(patient.split())] for path, label, patient in rows]
    assert data.samples[["sample", "label", "patient"]].to_numpy().tolist() == expected
    assert data.groups == len({row[2] for row in expected})


def test_faults_name_their_lines(scans):
    rows = [
        "scans/a.png,yes,1",
        "scans/z.png,no,2",
        "scans/a.png,no,3",
        "scans/b.png,,4",
        "scans/c.png,no,",
    ]
    scans.text("m.csv", "\n".join(["path,label,patient", *rows, "scans/d.png,no"]))
    message = scans.error("m.csv")
    for expected in (
        "line 3: there is no file scans/z.png",
        "line 4: line 2 lists it too",
        "line 5: it has no label",
        "line 6: it has no patient",
        "line 7: the row has 2 values",
    ):
        assert expected in message
    assert len(scans.read("m.csv", on_error="skip").excluded) == 5


def test_other_column_names_are_mapped_and_boxes_are_exclusive(scans):
    scans.picture("m.png", scans.blob())
    scans.text("m.csv", "pic,kind,who,drawn,l,t,r,b,split\nscans/a.png,2,x,m.png,2,3,5,7,Test\n")
    columns = {"path": "pic", "x0": "l", "y0": "t", "x1": "r", "y1": "b"}
    data = scans.read("m.csv", columns=columns, label="kind", patient="who", mask="drawn")
    assert data.samples.loc[0, ["label", "patient", "side"]].tolist() == ["2", "x", "test"]
    assert np.array_equal(data.scans[0].box.unpack(), data.scans[0].mask.unpack())
    assert data.columns.columns.empty
    assert "Did you mean 'kind'" in scans.error("m.csv", columns=columns, label="knd")
    scans.text("m.csv", "path,label,x0,y0,x1,y1\nscans/a.png,x,2,3,50,7\nscans/b.png,x,2,3,,7\n")
    message = scans.error("m.csv")
    assert "(2, 3, 50, 7) is empty or not inside" in message
    assert "needs four numbers" in message


def test_outlines_stay_inside_their_folder(scans, tmp_path):
    scans.text("lists/m.csv", f"path,label\n../scans/a.png,x\n{scans.root}/scans/b.png,y\n")
    for scan in scans.read("lists/m.csv").scans:
        scan.source.write_outline(np.ones(scan.shape, bool), tmp_path / "out")
    assert sorted(p.name for p in (tmp_path / "out/__/scans").iterdir()) == [
        "a.png.png",
        "b.png.png",
    ]


def test_a_column_for_each_sequence_with_files_or_series(disk):
    flair = disk.series("p1/dicom/IM", PatientID="from-header")
    disk.volume("p1/b.nii")
    disk.volume("p1/seg.nii")
    disk.text("m.tsv", "T1ce\tFLAIR\tseg\tlabel\np1/b.nii\tp1/dicom\tp1/seg.nii\thigh\n")
    data = disk.read("m.tsv", unit="scan")
    assert (data.channels, sum(data.scans[0].mask.areas)) == (("t1c", "flair"), 24)
    assert data.samples["patient"].tolist() == ["from-header"]
    assert np.array_equal(disk.pixels("m.tsv", channels=["flair"])[0], flair)
    assert disk.read("m.tsv", channels={"x": "T1ce"}).channels == ("x",)


def test_workbooks(scans):
    book = openpyxl.Workbook()
    book.active.append(["Read the next sheet"])
    sheet = book.create_sheet("Cohort")
    for row in (
        ["Title"],
        [],
        ["path", "label", "patient"],
        ["scans/a.png", 1.0, 7],
        ["scans/b.png", 2, 8],
    ):
        sheet.append(row)
    sheet["C4"].number_format = "000"
    book.save(scans.path("m.xlsx"))
    data = scans.read("m.xlsx")
    assert (data.samples["patient"].tolist(), data.classes, data.positive) == (
        ["007", "8"],
        ["1", "2"],
        "2",
    )
    book.copy_worksheet(sheet)
    book.save(scans.path("m.xlsx"))
    assert "data.sheet" in scans.error("m.xlsx")
    assert scans.read("m.xlsx", sheet="cohort").digest == scans.read("m.xlsx", sheet=3).digest
