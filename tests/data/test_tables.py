import numpy as np
import pandas as pd
import pytest
from scipy.io import arff

from brainmri_framework import InputError
from brainmri_framework.data.tables import read_table


def test_ids_row_numbers_and_text_are_not_features(disk):
    rows = [
        f"{n},{n + 1001},{n * n},{n % 3},{n * n}.5,{'mf'[n % 2]},{'ab'[n < 6]}" for n in range(12)
    ]
    disk.text("t.csv", "\n".join([",serial,scanID,glcm.mean,glcm.id,sex,Class", *rows]))
    data = disk.read("t.csv")
    assert list(data.table) == ["glcm.mean", "glcm.id"]
    assert data.samples.loc[3, ["sample", "label", "scan", "slice"]].tolist() == [
        "t.csv#3",
        "b",
        -1,
        -1,
    ]
    assert "unnamed 1, serial, scanID" in data.notes[1]
    assert "sex" in data.notes[2]
    assert data.columns["sex"][0] == "m"


def test_label_and_patient_columns_are_selectable(disk):
    disk.text("t.csv", "who,grade,size\n1,2,0.5\n1,3,?\n2,3,1e-3\n")
    assert "data.label" in disk.error("t.csv")
    data = disk.read("t.csv", label="grade", patient="who")
    assert np.array_equal(data.table, [[0.5], [np.nan], [0.001]], equal_nan=True)
    assert (data.unit, data.groups, data.classes) == ("row", 2, ["2", "3"])
    assert list(disk.read("t.csv", labelled=False, label="absent", patient="who").table) == [
        "grade",
        "size",
    ]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_written_feature_table_reads_back_with_its_groups(disk, suffix):
    values = [0.1 + 0.2, -1e-30, -1e-30]
    frame = pd.DataFrame(
        {
            "sample": ["a.png", "b.png", "c.png"],
            "patient": "",
            "label": list("xyx"),
            "group": [5, 5, 2],
            "f": values,
        }
    )
    getattr(frame, f"to_{suffix}")(disk.path(f"f.{suffix}"), index=False)
    data = disk.read(f"f.{suffix}")
    assert data.table.to_dict("list") == {"f": values}
    assert data.samples["sample"].tolist() == ["a.png", "b.png", "c.png"]
    assert data.samples["group"].tolist() == [0, 0, 1]


@pytest.mark.parametrize("cell", ["1.2.3", "inf", "1e999", "12 mm", "#DIV/0!"])
def test_stray_text_among_numbers_is_named(disk, cell):
    disk.text("t.csv", f"size,label\n1,x\n{cell},y\n3,x\n")
    assert f"line 3: '{cell}' in the column size" in disk.error("t.csv")
    assert disk.read("t.csv", on_error="skip").table["size"].tolist() == [1, 3]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,5", "1.234,5"], ["1.5", "1234.5"]),
        (["1,234.5", "\u22122"], ["1234.5", "-2"]),
        (["1 234", "0,125"], ["1234", "0.125"]),
        (["\uff11\uff12", "3"], ["12", "3"]),
        (["1.234", "007"], ["1.234", "007"]),
        (["'=1+1", "'-x"], ["=1+1", "-x"]),
    ],
)
def test_cells_as_people_write_them(disk, cells, numbers):
    path = disk.text("t.csv", "a;b\n" + "".join(f"{cell};x\n" for cell in cells))
    assert read_table(path)["a"].tolist() == numbers


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"a;b\n1,234;x\n", "line 2: '1,234' in the column 'a' could have decimals or thousands"),
        (b"a;b\n1.234;0,5\n", "could have decimals or thousands"),
        ("a,b\né,1\n".encode("cp1252"), "not UTF-8"),
        ("a,b\n1,1\n".encode("utf-16"), "not UTF-8"),
        (b"a,a\n1,2\n", "several columns named 'a'"),
        (b'a,b\n1,"x\n2,y\n', "line 2: the quote never ends"),
        (b"a,b\n1,2\n1,2\n1,2,3\n", "line 4: the row has 3 values"),
        (b"a,b\n", "no rows"),
        (b"", "no rows"),
    ],
)
def test_unclear_tables_are_refused_with_the_cause(disk, content, expected):
    disk.path("t.csv").write_bytes(content)
    with pytest.raises(InputError, match=expected):
        read_table(disk.root / "t.csv")


def test_arff_and_headless_uci_files(disk):
    disk.text(
        "t.arff",
        "% x\n@RELATION r\n@ATTRIBUTE 'a b' REAL\n@attribute kind{'x y',z}\n"
        "@DATA\n1, 'x y'\n% c\n?,z\n",
    )
    data = disk.read("t.arff")
    assert (list(data.table), data.classes) == (["a b"], ["x y", "z"])
    disk.text("t.data", "5.1,3.5,setosa\n6.2,2.9,virginica\n")
    data = disk.read("t.data")
    assert (data.table.shape, data.classes) == ((2, 2), ["setosa", "virginica"])


def test_public_arff_matches_scipy(shared):
    rows, about = arff.loadarff(shared.root / "tables/segment-challenge.arff")
    data = shared.read("tables/segment-challenge.arff")
    assert np.array_equal(data.table, rows[about.names()[:-1]].tolist())
    assert data.samples["label"].tolist() == [name.decode() for name in rows["class"]]


def test_public_uci_files(shared):
    expected = pd.read_csv(shared.root / "tables/segmentation.test", skiprows=3)
    data = shared.read("tables/segmentation.test")
    assert list(data.table) == list(expected)
    assert np.allclose(data.table, expected)
    assert data.samples["label"].tolist() == expected.index.tolist()
    message = shared.error("tables/segmentation-damaged.test")
    assert "line 17: the row has 12 values" in message
    assert "line 20: the row has 11 values" in message


@pytest.mark.parametrize("spelling", ["({})", "{}-", "{}%"])
def test_a_column_of_decorated_numbers_is_refused_and_not_dropped(disk, spelling):
    rows = [f"{n}.5,{spelling.format(n + 0.25)},{'ab'[n % 2]}" for n in range(6)]
    disk.text("t.csv", "\n".join(["size,shift,label", *rows]))
    assert f"line 2: '{spelling.format(0.25)}' in the column shift" in disk.error("t.csv")
