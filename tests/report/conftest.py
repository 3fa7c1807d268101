import xml.etree.ElementTree as ElementTree
from html.parser import HTMLParser

import numpy as np
import pytest

import brainmri_framework as brainmri

OUTLINE = [{"otsu": {}}, "largest_region"]
CLASSIFY = {"features": [{"first_order": {"features": ["mean", "maximum"]}}]}
CLASSIFY["model"] = ["standardize", "knn"]


class Page(HTMLParser):
    """A report as a browser would read it."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.tags, self.links, self._texts = folder, [], [], []
        self.source = (folder / "report.html").read_text(encoding="utf-8")
        self.feed(self.source)
        self.text = " ".join(" ".join(self._texts).split())
        self.figures = {
            path.stem: list(ElementTree.parse(path).getroot().itertext())
            for path in folder.glob("figures/*.svg")
        }
        self.tables = {path.stem for path in folder.glob("tables/*.csv")}

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name in ("href", "src")]

    def handle_data(self, data):
        if self.lasttag != "style":
            self._texts.append(data)


@pytest.fixture(scope="session")
def page():
    return Page


@pytest.fixture(scope="session")
def recipe():
    """It classifies and outlines, and is quick."""
    return {"name": "bright", "image": ["median"], **CLASSIFY, "outline": OUTLINE}


@pytest.fixture(scope="session")
def stacks():
    """Twelve patients of five slices. Some slices have a square, which is faint in a few."""
    generator = np.random.default_rng(0)
    masks = np.zeros((12, 5, 32, 40), dtype=bool)
    for patient, mask in enumerate(masks):
        mask[1, 8:14, 10:16] = mask[2, 6 : 16 + patient // 2, 8:20] = True
    images = (
        generator.integers(20, 90, masks.shape) + masks * np.arange(12)[:, None, None, None] * 12
    )
    return images.astype(np.uint8), masks


@pytest.fixture(scope="session")
def cohort(stacks):
    images, masks = stacks
    patients = [f"p{number:02}" for number in range(len(images))]
    return brainmri.dataset_from_arrays(images, masks=masks, patients=patients, name="squares")


@pytest.fixture(scope="session")
def run_folder(recipe, cohort, tmp_path_factory):
    out = tmp_path_factory.mktemp("report") / "run"
    brainmri.run(recipe, cohort, out, jobs=1)
    return out


@pytest.fixture
def table_file(tmp_path):
    """Writes a table whose classes overlap."""
    import pandas as pd

    def write(name="table", rows=120, classes=("a", "b", "c"), seed=0, **columns):
        codes = np.arange(rows) % len(classes)
        noise = np.random.default_rng(seed).normal(size=(2, rows))
        table = {"x": codes + noise[0], "y": noise[1], **columns, "label": np.array(classes)[codes]}
        path = tmp_path / f"{name}.csv"
        pd.DataFrame(table).to_csv(path, index=False)
        return path

    return write
