"""Fuzzy c-means, spatial fuzzy c-means and PNN prediction against their fastest peers.

Peers: pip install scikit-fuzzy tqdm; pip install --no-deps fuzzy-c-means
"""

import cv2
import fcmeans
import numpy as np
import skfuzzy
from sklearn.metrics.pairwise import rbf_kernel
from timing import best_seconds, real_data, show_ratio

from brainmri_pnn.fcm import fuzzy_c_means
from brainmri_pnn.pnn import HALF_RESPONSE, ProbabilisticNetwork
from brainmri_pnn.spatial_fcm import spatial_fuzzy_c_means

CLUSTERS = 4


def real_slices(count=8):
    """Evenly chosen slices: the FLAIR planes of `lgg/`, then the pictures of `cheng/`."""
    for pattern in ("lgg/*/*[0-9].tif", "cheng/**/*.jpg"):
        paths = sorted(real_data().glob(pattern))
        step = len(paths) // count
        yield [cv2.imread(str(path))[..., 1].copy() for path in paths[step // 2 :: step][:count]]


def cost(values, centres):
    """The objective at m = 2, with the best memberships for these centres."""
    squared = np.square(values - np.reshape(centres, (-1, 1))) + 1e-12
    return (1 / (1 / squared).sum(axis=0)).sum()


def compare_fcm(case, image):
    """Each runs from its own start until it converges; the peers get a loose tolerance."""
    values = image.reshape(1, -1).astype(float)
    error = 1e-4 * np.sqrt(values.size * CLUSTERS)
    centres = {}

    def scikit_fuzzy():
        centres["scikit-fuzzy"] = skfuzzy.cmeans(values, CLUSTERS, 2, error, 300, seed=0)[0]

    def fuzzy_c_means_package():
        model = fcmeans.FCM(n_clusters=CLUSTERS, error=error, random_state=0, init="k-means++")
        model.fit(values.T)
        centres["fuzzy-c-means"] = model.centers

    seconds = {
        "scikit-fuzzy": best_seconds(scikit_fuzzy, repeats=1),
        "fuzzy-c-means": best_seconds(fuzzy_c_means_package, repeats=1),
    }
    fastest = min(seconds, key=seconds.get)
    points = image.reshape(1, -1)
    found = fuzzy_c_means(points, CLUSTERS).centres
    assert cost(values, found) <= 1.0001 * cost(values, centres[fastest])
    ours = best_seconds(lambda: fuzzy_c_means(points, CLUSTERS))
    show_ratio(case, ours, fastest, seconds[fastest], 100)


def spatial_with_numpy(image, centres, tolerance, rounds):
    """Single precision, in place wherever NumPy allows."""
    centres, least_move = centres.astype(np.float32).ravel(), tolerance * np.ptp(image)
    for _ in range(rounds):
        u = image - centres[:, None, None]
        u *= u
        u += 1e-9
        np.reciprocal(u, out=u)
        u /= u.sum(axis=0)
        for plane in u:
            plane *= cv2.boxFilter(
                plane, -1, (5, 5), normalize=False, borderType=cv2.BORDER_CONSTANT
            )
        u /= u.sum(axis=0)
        u *= u
        weights = u.reshape(len(centres), -1)
        previous, centres = centres, weights @ image.ravel() / weights.sum(axis=1)
        if np.abs(centres - previous).max() < least_move:
            break
    return centres


def compare_spatial(case, images, tolerance, rounds, target):
    """Both start from the same centres and stop by the same rule."""
    images = [image.astype(np.float32) for image in images]
    cases = [(image, fuzzy_c_means(image.reshape(1, -1), CLUSTERS).centres) for image in images]

    def ours():
        return [
            spatial_fuzzy_c_means(
                image[None, None],
                np.ones((1, *image.shape), dtype=bool),
                start,
                tolerance=tolerance,
                max_iterations=rounds,
            ).centres.ravel()
            for image, start in cases
        ]

    def peer():
        return [spatial_with_numpy(image, start, tolerance, rounds) for image, start in cases]

    if tolerance:
        np.testing.assert_allclose(ours(), peer(), atol=0.1)
    show_ratio(case, best_seconds(ours), "NumPy with OpenCV", best_seconds(peer, 3), target)


def compare_pnn(training, new, features=30, classes=3):
    random = np.random.default_rng(0)
    labels = random.integers(classes, size=training + new)
    vectors = random.normal(size=(training + new, features)) + 0.3 * labels[:, None]
    known, unknown = vectors[:training], vectors[training:]
    model = ProbabilisticNetwork().fit(known, labels[:training])
    gamma, one_hot = (HALF_RESPONSE / model.spread_) ** 2, np.eye(classes)[labels[:training]]

    def peer():
        return (rbf_kernel(unknown, known, gamma=gamma) @ one_hot).argmax(axis=1)

    assert np.array_equal(model.predict(unknown), peer())
    case = f"PNN prediction, {new:,} against {training:,} vectors"
    ours = best_seconds(lambda: model.predict(unknown))
    show_ratio(case, ours, "`rbf_kernel(...) @ Y`", best_seconds(peer), 2)


def main():
    for images in real_slices():
        image = images[len(images) // 2]
        size = f"{len(image)} pixels"
        dither = np.random.default_rng(0).uniform(-0.5, 0.5, image.shape)
        compare_fcm(f"FCM, 8-bit, {size}", image)
        compare_fcm(f"FCM, float, {size}", (image + dither).astype(np.float32))
        compare_spatial(f"Spatial FCM, {len(images)} slices of {size}", images, 1e-5, 300, 4)
        # Ours settles in fewer rounds. This row leaves that gain out.
        compare_spatial(f"Spatial FCM, 60 rounds on both sides, {size}", [image], 0, 60, 2)
    compare_pnn(2_500, 600)
    compare_pnn(8_000, 2_000)


if __name__ == "__main__":
    main()
