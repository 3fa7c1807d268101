"""Every installed component at its defaults, on one thread, on small and large inputs."""

import functools

import cv2
import numpy as np
import pandas as pd
from timing import best_seconds, real_data
from workloads import header, row

import brainmri_framework as bm
from brainmri_framework.registry import registry

READERS = {
    "tiff": "lgg/TCGA_CS_4941_19960909/TCGA_CS_4941_19960909_12.tif",
    "picture": "cheng/images/1.jpg",
    "nifti": "brats/brats_2013_pat0005_1/Flair_subtrMeanDivStd.nii.gz",
    "nrrd": "nrrd/brain1_image.nrrd",
    "dicom": "dicom/mosaic/1.dcm",
}


def built(*kinds):
    for entry in registry().of_kind(*kinds):
        # Pretrained networks and learning segmenters are timed as whole recipes.
        if entry.plugin not in ("deep", "lesion"):
            parameters = getattr(entry.load(), "example_parameters", {})
            yield entry.name, bm.create(entry.qualified_name, **parameters)


def milliseconds(function, *arguments):
    return f"{best_seconds(functools.partial(function, *arguments), repeats=1) * 1e3:,.1f}"


def image_steps():
    small = cv2.imread(str(real_data() / READERS["tiff"]))[..., 1]
    large = cv2.imread(str(real_data() / READERS["picture"]), 0)
    noise = np.random.default_rng(0).random(large.shape)
    inputs = {
        "256, 8-bit": small,
        "512, 8-bit": large,
        "512, 16-bit": ((large + noise) * 200).astype(np.uint16),
        "512, float": (large + noise) / 50 - 1,
        "volume": bm.create("nifti").read(real_data() / READERS["nifti"]).values,
    }
    scans = [bm.Scan.from_array(one, spacing=(1.0, 0.9, 0.9)) for one in inputs.values()]
    header("Step, ms", *inputs)
    for name, step in built("filter", "segmenter", "extractor"):
        if not (hasattr(step, "fit") or getattr(step, "uses_given_region", False)):
            work = getattr(step, "apply", None) or step.extract
            row(f"`{name}`", *(milliseconds(work, scan) for scan in scans))


def fit_and_use(estimator, values, labels):
    if hasattr(estimator, "fit_resample"):
        return estimator.fit_resample(values, labels)
    estimator.fit(values, labels)
    return (getattr(estimator, "predict", None) or estimator.transform)(values)


def row_steps():
    generator = np.random.default_rng(0)
    tables = [generator.normal(size=(count, 20)) for count in (250, 10_000)]
    labels = [np.where(t[:, 0] + generator.normal(size=len(t)) > 0.5, "a", "b") for t in tables]
    header("Fit and use, 20 features, ms", "250 rows", "10,000 rows")
    for name, estimator in built("transformer", "classifier"):
        pairs = zip(tables, labels, strict=True)
        row(f"`{name}`", *(milliseconds(fit_and_use, estimator, *pair) for pair in pairs))
    for name, resampler in built("resampler"):
        cells = []
        for own in labels:
            groups = np.arange(len(own)) // 10
            side = np.where(groups % 3, "train", "test")
            columns = pd.DataFrame({"patient": groups, "site": groups % 3, "side": side}).astype(
                str
            )
            cells.append(
                milliseconds(bm.checked_splits, resampler, bm.Samples(own, groups, columns))
            )
        row(f"`{name}`", *cells)


def main():
    image_steps()
    row_steps()
    header("Reader", "File", "ms")
    for name, path in READERS.items():
        row(f"`{name}`", path.split("/")[0], milliseconds(bm.create(name).read, real_data() / path))


if __name__ == "__main__":
    main()
