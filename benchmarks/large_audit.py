"""`brainmri audit` on 5,000 and 50,000 pictures in class folders, with an empty cache."""

from workloads import BRAINMRI, header, measured, row, scratch, write_slices


def main():
    header("Pictures", "Time", "Memory")
    for count in (5_000, 50_000):
        with scratch() as folder:
            classes = [folder / "pictures" / name for name in ("yes", "no")]
            for home in classes:
                home.mkdir(parents=True)
            slices = sorted(write_slices(folder / "slices", count).rglob("*[0-9].png"))
            for number, path in enumerate(slices):
                path.rename(classes[number % 2] / f"{number}.png")
            command = [*BRAINMRI, "audit", folder / "pictures", "--out", folder / "audit"]
            seconds, peak = measured(command)
        row(f"{count:,}", f"{seconds:.0f} s", f"{peak:.2f} GB")


if __name__ == "__main__":
    main()
