import csv

import nibabel
import numpy as np
import pytest

from brainmri_framework import Scan


@pytest.fixture(scope="session")
def phantom(real_data):
    """The IBSI digital phantom inside its mask."""
    pixels, mask = (
        nibabel.load(real_data / "ibsi" / name).get_fdata().T
        for name in ("phantom.nii.gz", "mask.nii.gz")
    )
    return Scan.from_array(pixels, spacing=(2.0, 2.0, 2.0)).with_region(mask > 0)


@pytest.fixture(scope="session")
def ibsi(real_data):
    """Each IBSI tag with its reference value, which has three significant digits."""
    with (real_data / "ibsi/reference-values.csv").open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["reference value"]]
    return {row["tag"]: float(row["reference value"]) for row in rows}


@pytest.fixture(scope="session")
def brain1(real_data):
    """PyRadiomics' first test case inside its mask."""
    itk = pytest.importorskip("SimpleITK")
    pixels, mask = (
        itk.GetArrayFromImage(itk.ReadImage(real_data / f"nrrd/brain1_{name}.nrrd"))
        for name in ("image", "label")
    )
    return Scan.from_array(pixels).with_region(mask == 1)


@pytest.fixture(scope="session")
def pyradiomics(real_data):
    """Looks up PyRadiomics' expected values for a family of features and a test case."""

    def expected(family, case):
        prefix = f"original_{family}_"
        with (real_data / f"nrrd/baseline_{family}.csv").open() as file:
            rows = [row for row in csv.DictReader(file) if row["featureName"].startswith(prefix)]
        return {row["featureName"].removeprefix(prefix): float(row[case]) for row in rows}

    return expected


@pytest.fixture
def noise():
    """An 8-bit picture that is neither square nor smooth."""
    return np.random.default_rng(0).integers(0, 256, (40, 53), dtype=np.uint8)
