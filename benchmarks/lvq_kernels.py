"""LVQ and SOM fits beside R's `class` and `kohonen`.

Peers: `micromamba create -n r r-base r-class r-kohonen`, with its `Rscript` on PATH.

Both sides get the same rows and take the same number of steps. Our time is a whole `fit`. R's
starts from a codebook of random samples, since its `lvqinit` also runs a k-NN filter that we have
no need of; only the row that names `lvqinit` includes it.
"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from timing import best_seconds, show_ratio

from brainmri_framework import create

FEATURES, CLASSES, STEPS = 19, 7, 300_000

R_SCRIPT = """
suppressMessages({{ library(class); library(kohonen) }})
table <- matrix(readBin("rows.bin", "double", {size}), {count}, byrow = TRUE)
x <- table[, -1]
y <- factor(table[, 1])
start <- function() {{ chosen <- sample(nrow(x), 40); list(x = x[chosen, ], cl = y[chosen]) }}
once <- function() sum(system.time(for (call in 1:{calls}) {call})[1:2]) / {calls}
cat(min(replicate(3, once())))
"""


def r_seconds(call, rows, labels, calls):
    table = np.column_stack([labels, rows])
    script = R_SCRIPT.format(size=table.size, count=len(table), call=call, calls=calls)
    with tempfile.TemporaryDirectory() as folder:
        table.tofile(Path(folder) / "rows.bin")
        (Path(folder) / "fit.R").write_text(script)
        return float(subprocess.check_output(["Rscript", "fit.R"], cwd=folder))


def compare(name, count, steps, peer, call, calls=1):
    random = np.random.default_rng(0)
    labels = random.integers(CLASSES, size=count)
    rows = random.random((count, FEATURES)) + random.random((CLASSES, FEATURES))[labels]
    model = create(name, iterations=steps, random_state=0)
    ours = best_seconds(lambda: model.fit(rows, labels), repeats=3 * calls)
    case = f"`{name}` fit, {count:,} rows, {steps:,} steps"
    show_ratio(case, ours, peer, r_seconds(call, rows, labels, calls), target=5)


def main():
    for count in (1_500, 100_000):
        for name in ("lvq1", "olvq1", "lvq3"):
            compare(name, count, STEPS, "R class", f"{name}(x, y, start(), {STEPS}, 0.3)")
        grid = "somgrid(8, 6, 'hexagonal', 'gaussian')"
        compare("som", count, STEPS, "R kohonen", f"som(x, {grid}, rlen = {STEPS // count})")
    # At the paper's length, checking the input takes longer than training.
    compare("lvq1", 1_500, 2000, "R class", "lvq1(x, y, start(), 2000, 0.3)", calls=50)
    initialized = "lvq1(x, y, lvqinit(x, y, 40), 2000, 0.3)"
    compare("lvq1", 1_500, 2000, "R class with `lvqinit`", initialized, calls=10)


if __name__ == "__main__":
    main()
