import pytest

SHEET = "Patient ID,grade,age,site\nP-001,1,30,A\np-002,2.0,NA,A\nP-003,4,70.0,B\nP-009,3,50,B\n"
KEYS = {"table": "sheet.csv", "label": "Grade", "unit": "scan"}


@pytest.fixture
def cohort(disk):
    for folder in ("P_001", "P_002", "P_003_2019", "P_003_2020"):
        disk.volume(f"{folder}/flair.nii")
        disk.volume(f"{folder}/seg.nii")
    disk.text("sheet.csv", SHEET)
    return disk


def test_labels_and_columns_are_joined_by_id(cohort):
    data = cohort.read(**KEYS, classes={"low": [1, 2], "high": [3, 4]})
    assert data.samples["label"].tolist() == ["low", "low", "high", "high"]
    assert (data.patients, data.positive) == (3, "high")
    assert data.columns.to_dict("list") == {"age": ["30", "", "70", "70"], "site": list("AABB")}
    assert set(data.reserved_columns) == {"Patient ID", "grade"}
    assert "1 row with no scan: P-009" in data.notes[0]


def test_a_site_has_one_spelling(cohort):
    cohort.text("sheet.csv", "id,grade,site\nP_001,1,leeds\nP_002,2,York\nP_003,2,Leeds \n")
    assert cohort.read(**KEYS).columns["site"].tolist() == ["Leeds", "York", "Leeds", "Leeds"]


def test_unmatched_ids_are_listed_on_both_sides(cohort):
    cohort.text("sheet.csv", SHEET.replace("P-001", "P-1"))
    message = cohort.error(**KEYS, where={"site": "B"})
    assert "Scans with no row in sheet.csv: P_001. Rows with no scan: P-1, P-009." in message
    assert "leading zeros" in message
    assert cohort.read(**KEYS, on_error="skip").patients == 2
    assert "no ID in the column site" in cohort.error(**KEYS, id="site")


def test_repeated_ids_must_agree_and_labels_must_be_there(cohort):
    cohort.text("sheet.csv", SHEET + "P-001,1,30,A\n")
    assert cohort.read(**KEYS).patients == 3
    cohort.text("sheet.csv", SHEET.replace("2.0", "?") + "P-001,2,30,A\n")
    message = cohort.error(**KEYS)
    assert "different rows for it, on lines 2, 6" in message
    assert "its grade is empty in sheet.csv, line 3" in message


@pytest.mark.parametrize(
    ("keys", "grades"),
    [
        ({"where": {"site": "a"}}, ["1", "2"]),
        ({"where": {"age": [">= 18", "<70"]}}, ["1"]),
        ({"where": {"grade": [2, 4], "site": "!= A"}}, ["4"]),
        ({"exclude": ["P-003", "P_001"]}, ["2"]),
        ({"exclude": "*_00[12]"}, ["4"]),
        ({"where": {"label": "low"}, "classes": {"low": [1, 2]}}, ["low"]),
    ],
)
def test_selection(cohort, keys, grades):
    assert cohort.read(**KEYS, **keys).classes == grades


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"where": {"sight": "A"}}, "Did you mean 'site'"),
        ({"where": {"site": "C"}}, "Found: A, B"),
        ({"where": {"site": "> 3"}}, "'A' is not one"),
        ({"where": {"age": "> 300"}}, "no samples"),
        ({"classes": {"low": ["I"]}}, "lists none of the labels"),
        ({"classes": {"low": [1], "high": [1]}}, "under two classes"),
        ({"normal": "0"}, "unknown class '0'"),
        ({"table": None}, "Give one in data.table"),
        ({"table": "absent.csv"}, "absent.csv: it cannot be read"),
    ],
)
def test_mistaken_keys(cohort, keys, expected):
    assert expected in cohort.error(**KEYS | keys)


def test_no_is_not_tumour_free_where_the_masks_show_tumour(cohort):
    cohort.text("sheet.csv", "patient,grade\nP_001,no\nP_002,No\nP_003,yes\n")
    data = cohort.read(**KEYS)
    assert (data.classes, data.normal, data.positive) == (["no", "yes"], None, "yes")


def test_loose_pictures_are_joined_by_file_name(disk):
    for number in (1, 2, 3):
        disk.picture(f"images/{number}.png")
    disk.text("ids.csv", "image_id,patient,label\n1,2,x\n2,2,x\n3,1,y\n")
    data = disk.read(table="ids.csv", id="image_id")
    assert data.samples[["patient", "label"]].to_numpy().tolist() == [
        ["2", "x"],
        ["2", "x"],
        ["1", "y"],
    ]


def test_grade_of_a_public_patient(shared):
    keys = {"table": "../data.csv", "label": "neoplasm_histologic_grade", "unit": "scan"}
    data = shared.read("lgg/TCGA_CS_4941_19960909", **keys)
    assert data.samples.loc[0, ["patient", "label"]].tolist() == ["TCGA_CS_4941", "2"]
    assert data.columns.loc[0, "age_at_initial_pathologic"] == "67"
