import cv2
import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from brainmri_framework import Scan, create


def test_majority():
    model = create("majority").fit(np.zeros((4, 1)), list("abbb"))
    assert model.predict([[7]]).tolist() == ["b"]
    assert model.predict_proba([[7]]).tolist() == [[0.25, 0.75]]
    results = check_estimator(create("majority"), on_fail=None, on_skip=None)
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []


def test_the_outline_is_blind_to_what_is_inside(head):
    tumour = cv2.circle(head(1), (60, 60), 15, 170, cv2.FILLED)
    features = create("head_outline", directions=4).extract(Scan.from_array([head(0), tumour]))
    assert features["area"] == pytest.approx([np.pi * 0.7 * 0.85 / 4] * 2, abs=0.01)
    assert features["reach"] == pytest.approx(np.tile([0.35, 0.425], (2, 2)), abs=0.01)
    assert features["reach"][0] == pytest.approx(features["reach"][1], abs=1e-9)


def test_position_and_file_properties():
    png, jpeg = (Scan.from_array(np.zeros((4, 2, 3)), file_type=name) for name in ("png", "jpeg"))
    assert create("stack_position").extract(png)["position"] * 8 == pytest.approx([1, 3, 5, 7])
    first, second = map(create("file_properties").extract_volume, (png, jpeg))
    assert [name for name in first if first[name] != second[name]] == ["file_type"]
    assert (first["slices"], first["rows"], first["columns"]) == (4, 2, 3)


@pytest.mark.parametrize("name", ["head_outline", "stack_position", "file_properties"])
@pytest.mark.parametrize("pixels", [np.zeros((1, 1)), -np.arange(36.0).reshape(2, 3, 2, 3)])
def test_odd_scans_give_finite_features(name, pixels):
    scan = Scan.from_array(pixels)
    for values in create(name).extract(scan).values():
        assert len(values) == scan.shape[0]
        assert np.isfinite(values).all()
