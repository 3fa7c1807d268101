"""Every bundled recipe that suits the LGG and Cheng sets, as a process with an empty cache.

    python benchmarks/leaderboard.py [RECIPE...]

`deep` and `tumor-type-deep` need the extra `deep`.
"""

import json
import sys

from timing import real_data
from workloads import BRAINMRI, header, measured, row, scratch

PAPERS = ["lvq", "lvq-gaussian", "pnn", "lssvm", "lssvm-tuned", "lssvm-linear", "lssvm-paper"]
OUTLINES = ["fcm", "kmeans", "spatial-fcm", "region-growing", "gaussian"]
ON_FLAIR = [
    *("detect", "deep", *PAPERS, *(f"outline-{name}" for name in OUTLINES)),
    *("shortcut-position", "shortcut-outline", "majority"),
]
ON_CHENG = ["tumor-type-deep", "tumor-type", "deep", *PAPERS, "shortcut-outline", "majority"]


def score(metrics, name):
    return "{value:.3f} [{low:.3f}, {high:.3f}]".format(**metrics[name]) if name in metrics else ""


def table(data, recipes, metrics, wanted, *options):
    header(f"Recipe on `{' '.join([data, *options])}`", *metrics, "Time", "Memory")
    for recipe in [name for name in recipes if name in (wanted or recipes)]:
        # The LVQ recipes' own resampler is 50 shuffles; here all share the same five folds.
        folds = [] if recipe.startswith("outline-") else ["--set", "resampler={kfold: {folds: 5}}"]
        with scratch() as folder:
            command = [*BRAINMRI, "run", recipe, "--data", real_data() / data, *options, *folds]
            seconds, peak = measured([*command, "--out", folder])
            found = json.loads((folder / "metrics.json").read_text())["metrics"]
        scores = (score(found, name) for name in metrics)
        row(f"`{recipe}`", *scores, f"{seconds:.0f} s", f"{peak:.1f} GB")


def main(wanted):
    table("lgg", ["detect"], ["balanced_accuracy", "dice"], wanted)
    table("lgg", ON_FLAIR, ["balanced_accuracy", "dice"], wanted, "--channels", "flair")
    table("cheng", ON_CHENG, ["accuracy", "balanced_accuracy"], wanted)


if __name__ == "__main__":
    main(sys.argv[1:])
