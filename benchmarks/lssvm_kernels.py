"""K-means against OpenCV, and LS-SVM fit and tuning against scikit-learn's KernelRidge.

The peers come with brainmri. Needs BRAINMRI_TEST_DATA.
"""

import cv2
import numpy as np
from sklearn.datasets import make_classification
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV, KFold, ParameterGrid
from sklearn.preprocessing import scale
from timing import best_seconds, real_data, show_ratio

from brainmri_framework import Scan, create


def time_kmeans(case, pictures):
    """Ours is the whole component. OpenCV gets one attempt, and stops at a shift of 0.1."""
    step = create("kmeans", clusters=4)
    scans = [Scan.from_array(picture) for picture in pictures]
    columns = [picture.reshape(-1, 1).astype(np.float32) for picture in pictures]
    stop = (cv2.TERM_CRITERIA_EPS + cv2.TERM_CRITERIA_MAX_ITER, 100, 0.1)

    def peer():
        cv2.setRNGSeed(0)
        for column in columns:
            cv2.kmeans(column, 4, None, stop, 1, cv2.KMEANS_PP_CENTERS)

    ours = best_seconds(lambda: [step.apply(scan) for scan in scans])
    show_ratio(case, ours / len(scans), "OpenCV", best_seconds(peer, 3) / len(scans), 40)


def table(rows):
    features, labels = make_classification(rows, 15, n_informative=8, random_state=0)
    return scale(features), 2 * labels - 1


def time_fit(rows):
    X, y = table(rows)
    ours, peer = create("lssvm", gamma=10, sigma2=30), KernelRidge(0.1, kernel="rbf", gamma=1 / 30)
    seconds = [best_seconds(lambda model=model: model.fit(X, y), 3) for model in (ours, peer)]
    show_ratio(f"LS-SVM fit, {rows:,} rows", seconds[0], "KernelRidge", seconds[1], 2)


def time_tuning(rows, gamma_count, width_count):
    """Both sides score every candidate on three folds, and neither refits."""
    X, y = table(rows)
    gammas, widths = np.geomspace(0.1, 1000, gamma_count), np.geomspace(3, 300, width_count)
    folds = list(KFold(3).split(X))
    model, candidates = create("lssvm"), list(ParameterGrid({"gamma": gammas, "sigma2": widths}))

    def ours():
        for train, test in folds:
            predicted = model.predict_candidates(X[train], y[train], X[test], candidates)
            np.mean(np.array(predicted) == y[test], axis=1)

    search = GridSearchCV(
        KernelRidge(kernel="rbf"),
        {"alpha": 1 / gammas, "gamma": 1 / widths},
        scoring=make_scorer(lambda truth, score: np.mean(np.sign(score) == truth)),
        cv=folds,
        refit=False,
    )
    case = f"LS-SVM tuning, {rows:,} rows, {gamma_count} gammas x {width_count} widths"
    peer = best_seconds(lambda: search.fit(X, y), 2)
    show_ratio(case, best_seconds(ours, 2), "GridSearchCV", peer, 3.5)


def main():
    lgg = sorted(real_data().glob("lgg/*/*_1[0-9].tif"))[::40]
    cheng = sorted(real_data().glob("cheng/images/*.jpg"))[::200]
    time_kmeans("k-means, 256 px slice", [cv2.imread(path)[..., 1] for path in lgg])
    time_kmeans("k-means, 512 px slice", [cv2.imread(path, cv2.IMREAD_GRAYSCALE) for path in cheng])
    for rows in (250, 1000, 3000):
        time_fit(rows)
    time_tuning(1000, 5, 5)
    time_tuning(1000, 20, 2)


if __name__ == "__main__":
    main()
