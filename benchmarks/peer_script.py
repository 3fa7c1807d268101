"""The recipes `lssvm` and `lvq` as a researcher would script them, under joblib.

    python benchmarks/peer_script.py lssvm|lvq stock|fastest DATA OUT

`stock` uses scikit-image and scikit-learn. `fastest` takes each step from OpenCV or mahotas.
No library has our skull strip, so a threshold and an erosion, which cost less, stand in for it.
The script looks for no duplicates, and gives no intervals and no report.
"""

import sys
import warnings
from pathlib import Path

import joblib
import numpy as np


class Stock:
    def __init__(self):
        import skimage
        from sklearn.cluster import KMeans

        self.skimage, self.KMeans = skimage, KMeans

    def read(self, path):
        return self.skimage.io.imread(path)

    def write(self, path, mask):
        self.skimage.io.imsave(path, mask * np.uint8(255), check_contrast=False)

    def tissues(self, values):
        with warnings.catch_warnings(action="ignore"):  # Blank slices have fewer than four values.
            model = self.KMeans(4, n_init=1, random_state=0).fit(values[:, None].astype("f4"))
        return model.cluster_centers_.ravel().argsort().argsort()[model.labels_]

    def erode(self, mask, radius):
        return self.skimage.morphology.isotropic_erosion(mask, radius)

    def opening(self, mask, radius):
        return self.skimage.morphology.opening(mask, self.skimage.morphology.disk(radius))

    def largest(self, mask):
        labels = self.skimage.measure.label(mask)
        return labels == 1 + np.bincount(labels.ravel(), minlength=2)[1:].argmax()

    def head(self, image):
        mask = image > self.skimage.filters.threshold_otsu(image) / 2
        return ~self.skimage.segmentation.flood(np.pad(self.largest(mask), 1), (0, 0))[1:-1, 1:-1]

    def high_pass(self, image):
        return self.skimage.filters.butterworth(image.astype(np.float32), 30 / len(image))

    def median(self, image):
        return self.skimage.filters.median(image, np.ones((5, 5), bool))

    def darkest_around(self, image):
        return self.skimage.morphology.erosion(image, np.ones((13, 13), bool))

    def flood(self, mask, seed):
        return self.skimage.segmentation.flood(mask, seed, connectivity=1)

    def texture(self, levels, names):
        angles = np.arange(4) * np.pi / 4
        counts = self.skimage.feature.graycomatrix(levels, [1], angles, 256, symmetric=True)[1:, 1:]
        return [self.skimage.feature.graycoprops(counts, name).mean() for name in names]


class Fastest:
    def __init__(self):
        import cv2
        import mahotas

        self.cv2, self.mahotas = cv2, mahotas
        cv2.setNumThreads(1)

    def read(self, path):
        return self.cv2.imread(str(path), 0)

    def write(self, path, mask):
        self.cv2.imwrite(str(path), mask * np.uint8(255))

    def tissues(self, values):
        stop = (self.cv2.TERM_CRITERIA_EPS + self.cv2.TERM_CRITERIA_MAX_ITER, 100, 0.1)
        flag = self.cv2.KMEANS_PP_CENTERS
        _, labels, centres = self.cv2.kmeans(values.astype(np.float32), 4, None, stop, 1, flag)
        return centres.ravel().argsort().argsort()[labels.ravel()]

    def _morph(self, mask, operation, radius):
        disk = self.cv2.getStructuringElement(self.cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)
        return self.cv2.morphologyEx(mask.view(np.uint8), operation, disk).view(bool)

    def erode(self, mask, radius):
        return self._morph(mask, self.cv2.MORPH_ERODE, radius)

    def opening(self, mask, radius):
        return self._morph(mask, self.cv2.MORPH_OPEN, radius)

    def largest(self, mask):
        count, labels, stats, _ = self.cv2.connectedComponentsWithStats(mask.view(np.uint8))
        return labels == 1 + stats[1:, -1].argmax() if count > 1 else mask

    def head(self, image):
        mask = image > self.cv2.threshold(image, 0, 1, self.cv2.THRESH_OTSU)[0] / 2
        return ~self.flood(np.pad(~self.largest(mask), 1, constant_values=True), (0, 0))[1:-1, 1:-1]

    def high_pass(self, image):
        from scipy import fft

        if getattr(self, "shape", None) != image.shape:
            rows, columns = self.shape = image.shape
            distance = np.hypot(fft.fftfreq(rows, 1 / rows)[:, None], np.arange(columns // 2 + 1))
            self.transfer = (distance**4 / (distance**4 + 30**4)).astype(np.float32)
        return fft.irfft2(fft.rfft2(image.astype(np.float32)) * self.transfer, image.shape)

    def median(self, image):
        return self.cv2.medianBlur(image, 5)

    def darkest_around(self, image):
        return self.cv2.erode(image, np.ones((13, 13), np.uint8))

    def flood(self, mask, seed):
        return self.cv2.floodFill(mask.astype(np.uint8), None, seed[::-1], 2)[1] == 2

    def texture(self, levels, names):
        try:
            found = self.mahotas.features.haralick(levels, ignore_zeros=True, return_mean=True)
        except ValueError:
            return [0] * len(names)
        order = [
            "ASM",
            "contrast",
            "correlation",
            "variance",
            "homogeneity",
            "mean",
            "",
            "",
            "entropy",
        ]
        return [found[order.index(name)] for name in names]


def lssvm_slice(tools, image):
    foreground = tools.tissues(image.ravel()).reshape(image.shape) > 0
    values = image[foreground] if foreground.any() else np.zeros(1)
    texture = tools.texture(image * foreground, ["contrast", "ASM", "correlation"])
    brain = tools.erode(tools.head(image), 10)
    outline = np.zeros_like(brain)
    if brain.sum() > 4:
        outline[brain] = tools.tissues(image[brain]) == 3
    return [values.mean(), values.var(), *texture], np.packbits(tools.largest(outline))


def lvq_slice(tools, image):
    brain = tools.erode(tools.head(image), 10)
    enhanced = tools.median(np.clip(image + tools.high_pass(image) + 25, 0, 255).astype(np.uint8))
    darkest = tools.darkest_around(enhanced * brain)
    seed = tuple(map(int, np.unravel_index(darkest.argmax(), darkest.shape)))
    names = ["ASM", "contrast", "correlation", "homogeneity", "mean", "entropy", "variance"]
    if not darkest[seed]:
        return [0] * len(names), None
    similar = brain & (enhanced >= (darkest[seed] + np.median(enhanced[brain])) / 2)
    return tools.texture(image * tools.opening(tools.flood(similar, seed), 3), names), None


def patient(folder, method, libraries):
    tools = {"stock": Stock, "fastest": Fastest}[libraries]()
    measure = {"lssvm": lssvm_slice, "lvq": lvq_slice}[method]
    rows = []
    for mask_path in sorted(folder.glob("*_mask.png")):
        path = mask_path.with_name(mask_path.name.replace("_mask", ""))
        mask = tools.read(mask_path) > 0
        rows.append((path, mask.any(), np.packbits(mask), *measure(tools, tools.read(path))))
    return rows


def lvq_predictions(values, labels, train, test):
    from sklearn.decomposition import PCA
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    points = make_pipeline(StandardScaler(), PCA(4)).fit(values[train]).transform(values)
    generator = np.random.default_rng(0)
    first = generator.choice(train, 40, replace=False)
    vectors, classes = points[first], labels[first]
    for step, row in enumerate(generator.choice(train, 2000)):
        offsets = points[row] - vectors
        winner = np.sqrt(np.einsum("ij,ij->i", offsets, offsets)).round(1).argmin()
        sign = 1 if classes[winner] == labels[row] else -1
        vectors[winner] += sign * 0.3 * (1 - step / 2000) * offsets[winner]
    return classes[((points[test, None] - vectors) ** 2).sum(axis=2).round(2).argmin(axis=1)]


def lssvm_predictions(values, labels, train, test):
    from sklearn.kernel_ridge import KernelRidge
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    model = make_pipeline(StandardScaler(), KernelRidge(0.1, kernel="rbf", gamma=0.1))
    return model.fit(values[train], 2.0 * labels[train] - 1).predict(values[test]) > 0


def write_outlines(rows, libraries, out):
    tools = {"stock": Stock, "fastest": Fastest}[libraries]()
    for path, packed in rows:
        tools.write(out / path.name, np.unpackbits(packed).reshape(256, 256))


def main(method, libraries, data, out):
    from sklearn.model_selection import GroupKFold, GroupShuffleSplit

    parallel, later = joblib.Parallel(-1), joblib.delayed
    found = parallel(later(patient)(f, method, libraries) for f in sorted(Path(data).iterdir()))
    paths, labels, masks, values, outlines = zip(
        *(row for rows in found for row in rows), strict=True
    )
    values, labels = np.nan_to_num(values), np.array(labels)
    splitter = GroupKFold(5) if method == "lssvm" else GroupShuffleSplit(50, test_size=0.3)
    splits = list(splitter.split(values, labels, [path.parent.name for path in paths]))
    predict = {"lssvm": lssvm_predictions, "lvq": lvq_predictions}[method]
    refit = (np.arange(len(labels)), [0])
    *answers, _ = parallel(later(predict)(values, labels, *split) for split in [*splits, refit])
    tested = np.concatenate([test for _, test in splits])
    print("accuracy", np.mean(np.concatenate(answers) == labels[tested]))
    if method == "lssvm":
        kept = np.array(outlines) * np.concatenate(answers)[tested.argsort(), None]
        both = np.bitwise_count(kept & np.array(masks)).sum()
        print("dice", 2 * both / (np.bitwise_count(kept).sum() + np.bitwise_count(masks).sum()))
        Path(out).mkdir()
        rows = list(zip(paths, kept, strict=True))
        parallel(later(write_outlines)(rows[start::8], libraries, Path(out)) for start in range(8))


if __name__ == "__main__":
    main(*sys.argv[1:])
