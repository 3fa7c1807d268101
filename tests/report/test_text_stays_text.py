import csv

import numpy as np
import pytest

import brainmri_framework as brainmri
from brainmri_framework.report.tables import Table
from brainmri_framework.report.text import shown

SCRIPT = "<script>x</script>"
HOSTILE = [SCRIPT, "=cmd", "50%_&\\", "a|b"]


@pytest.fixture
def exported(tmp_path):
    score = {"value": 0.123456, "low": 0.1, "high": 0.25}
    rows = [[name, score] for name in [*HOSTILE, "[a](b)\n*c*"]]
    Table("t", "", "", ["@who", "Score"], rows).export(tmp_path)
    return lambda suffix: (tmp_path / f"t.{suffix}").read_text().splitlines()


def test_csv_has_no_formula_and_full_precision(exported):
    header, *rows = csv.reader(exported("csv"))
    assert header == ["'@who", "Score", "Score low", "Score high"]
    assert [row[0] for row in rows[:4]] == [SCRIPT, "'=cmd", "50%_&\\", "a|b"]
    assert rows[0][1:] == ["0.123456", "0.1", "0.25"]


def test_markdown_renders_the_names_as_they_are(exported):
    # rich brings this CommonMark parser.
    from markdown_it import MarkdownIt

    tokens = MarkdownIt().enable("table").parse("\n".join(exported("md")))
    cells = [token.children for token in tokens if token.type == "inline"]
    assert {part.type for cell in cells for part in cell} == {"text"}
    assert [cell[0].content for cell in cells[2::2]] == [*HOSTILE, "[a](b) *c*"]
    assert cells[3][0].content == "0.123 (0.100 to 0.250)"


def test_latex_has_no_command_from_a_name(exported):
    assert [line.partition(" & ")[0] for line in exported("tex")[5:10]] == [
        r"\textless{}script\textgreater{}x\textless{}/script\textgreater{}",
        "=cmd",
        r"50\%\_\&\textbackslash{}",
        r"a\textbar{}b",
        "{[}a{]}(b) {*}c{*}",
    ]


def test_names_stay_text_in_pages_and_figures(recipe, stacks, page, tmp_path):
    images, masks = stacks
    patients = [f"{HOSTILE[number % 4]}{number}" for number in range(12)]
    labels = np.array(HOSTILE)[np.arange(60).reshape(12, 5) % 4]
    data = brainmri.dataset_from_arrays(images, labels, masks=masks, patients=patients, name=SCRIPT)
    quoted = '" onload="x'
    recipes = [recipe | {"name": name, "description": SCRIPT} for name in (SCRIPT, quoted)]
    result = brainmri.compare(recipes, data, tmp_path / "out", changes={"baselines": False}, jobs=1)
    for folder in result.folder, result.cell(SCRIPT).folder:
        report = page(folder)
        assert "script" not in report.tags and quoted not in report.source
        assert all(name in report.text for name in HOSTILE)
        assert any(SCRIPT in text for texts in report.figures.values() for text in texts)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("failed (/home/a b/plugin.py, line 3)", "failed (plugin.py, line 3)"),
        (r"C:\Users\me\scans\1.png: cut off", "1.png: cut off"),
        ("from /data/a.csv and /data/b.csv", "from a.csv and b.csv"),
        ("weights=/models/net.pt", "weights=net.pt"),
        ("yes/1.png and/or 1 / 2", "yes/1.png and/or 1 / 2"),
        ("https://example.org/a/b", "https://example.org/a/b"),
        ("a\x00b", "a b"),
    ],
)
def test_absolute_paths_are_cut(text, expected):
    assert shown(text) == expected


def test_a_name_that_repeats_a_heading_keeps_its_column(tmp_path):
    Table("t", "", "", ["Patient", "Patient"], [["=a", 1]]).export(tmp_path)
    assert (tmp_path / "t.csv").read_text() == "Patient,Patient_\n'=a,1\n"
