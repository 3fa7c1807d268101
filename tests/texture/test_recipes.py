import numpy as np
import pandas as pd
from scipy import ndimage

from brainmri_framework import dataset_from_arrays, run


def test_tumor_type_on_three_slices_of_each_patient(real_data, tmp_path):
    rows = pd.read_csv(real_data / "cheng/manifest.csv", dtype=str)
    rows = rows.sample(frac=1, random_state=0).groupby("patient").head(3)
    rows["path"] = [real_data / "cheng" / path for path in rows["path"]]
    rows.to_csv(tmp_path / "manifest.csv", index=False)
    result = run("tumor-type", tmp_path / "manifest.csv", jobs=1)
    assert result.summary["metrics"]["accuracy"]["value"] > 0.88


def test_radiomics_tells_smooth_lesions_from_rough_ones_at_any_gain():
    random = np.random.default_rng(0)
    radius = np.linalg.norm(np.indices((8, 48, 48)).T - (3.5, 24, 24), axis=-1).T
    labels, images = ["smooth", "rough"] * 10, []
    for label in labels:
        texture = ndimage.gaussian_filter(random.normal(size=radius.shape), label == "smooth")
        lesion = (radius < 7) * (60 + 10 * texture / texture.std())
        brain = (radius < 20) * random.normal(100, 3, radius.shape)
        images.append((brain + lesion) * random.uniform(1, 20))
    masks = [radius < 7] * len(labels)
    data = dataset_from_arrays(images, labels, patients=range(20), masks=masks, unit="scan")
    assert run("radiomics", data, jobs=1).summary["metrics"]["accuracy"]["value"] >= 0.9
