"""Every command, as a process and through the API in a warm one, with an empty cache."""

import sys
import time

from workloads import BRAINMRI, header, measured, row, scratch, write_slices

import brainmri_framework as bm

SIZES = (250, 10_000)


def jobs(data, run, out):
    """Each command's arguments, and the same as a call."""
    fresh = {"cache": False, "overwrite": True}
    return {
        "run lssvm": (["--data", data, "--out", run], lambda: bm.run("lssvm", data, run, **fresh)),
        "run lvq": (["--data", data, "--out", out], lambda: bm.run("lvq", data, out, **fresh)),
        "run pnn": (["--data", data, "--out", out], lambda: bm.run("pnn", data, out, **fresh)),
        "compare lssvm lvq": (
            ["--data", data, "--out", out],
            lambda: bm.compare(["lssvm", "lvq"], data, out, **fresh),
        ),
        "predict": ([run, data, "--out", out], lambda: bm.predict(run, data, out, **fresh)),
        "evaluate": (
            [out.with_name("other-run"), "--data", data, "--out", out],
            lambda: bm.evaluate(out.with_name("other-run"), data, out, **fresh),
        ),
        "features lssvm": (
            ["--data", data, "--out", out.with_suffix(".csv")],
            lambda: bm.features("lssvm", data, out.with_suffix(".csv"), **fresh),
        ),
        "audit": ([data, "--out", out.with_name("audit")], None),
    }


def main():
    with scratch() as folder:
        header("Command", "Time")
        row(
            "`python -c 'import sklearn.base'`, for scale",
            shortest([sys.executable, "-c", "import sklearn.base"]),
        )
        lookups = (
            "--help",
            "recipes",
            "plugins",
            "describe glcm",
            "validate lssvm",
            "schema",
            "cache",
        )
        for command in lookups:
            row(f"`{command}`", shortest([*BRAINMRI, *command.split()]))
        measured([*BRAINMRI, "demo", "--out", folder / "warm"])
        row("`demo`", f"{measured([*BRAINMRI, 'demo', '--out', folder / 'demo'])[0]:.1f} s")
        other = write_slices(folder / "other", 200, seed=1)
        bm.run("lssvm", other, folder / "other-run", cache=False)
        table = {}
        for size in SIZES:
            data = write_slices(folder / f"data{size}", size)
            for name, (arguments, call) in jobs(data, folder / "run", folder / "out").items():
                seconds, peak = measured([*BRAINMRI, *name.split(), *arguments, "--overwrite"])
                start = time.perf_counter()
                in_process = (
                    "" if call is None else (call(), f"{time.perf_counter() - start:.1f} s")[1]
                )
                table.setdefault(name, []).extend([f"{seconds:.1f} s, {peak:.1f} GB", in_process])
        header("Command", *(f"{size:,} slices: {how}" for size in SIZES for how in ("CLI", "API")))
        for name, cells in table.items():
            row(f"`{name}`", *cells)


def shortest(command):
    return f"{min(measured(command)[0] for _ in range(3)):.2f} s"


if __name__ == "__main__":
    main()
