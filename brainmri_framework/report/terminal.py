"""What the commands print. Users' names are printed as `Text`, never as markup."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    from brainmri_framework.results.study import StudyResult

MOST_CLASSES_IN_CONFUSION = 12
_UNITS = {"slice": "slices", "scan": "scans", "row": "rows"}


def say(text: str = "", style: str = "") -> None:
    Console(soft_wrap=True).print(Text(text, style))


def show_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], numbers: bool = True
) -> None:
    """Print a table. With `numbers`, all columns but the first are set to the right."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for index, name in enumerate(header):
        table.add_column(
            Text(name), justify="right" if numbers and index else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(str(cell)) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = 400 if numbers else 120
    console.print(table)
    console.print()


def with_interval(bounds: Mapping[str, Any] | None) -> str:
    if not bounds:
        return ""
    if bounds["low"] is None or bounds["low"] != bounds["low"]:
        return f"{bounds['value']:.3f}"
    return "{value:.3f} [{low:.3f}, {high:.3f}]".format(**bounds)


def show_dataset(summary: Mapping[str, Any]) -> None:
    """Say what was read."""
    patients = f"{summary['patients']:,} patients" if summary["patients"] else "patients unknown"
    counts = f"{summary['samples']:,} samples ({_UNITS[summary['unit']]}), {patients}"
    say(f"{summary['dataset']}: {counts}, {summary['groups']:,} groups", "bold")
    if summary["classes"]:
        say("Classes: " + ", ".join(f"{name} ({n:,})" for name, n in summary["classes"].items()))
    if summary["channels"]:
        say("Channels: " + ", ".join(summary["channels"]))
    say(f"Layout: {summary['layout']}\n")


def show_run(summary: Mapping[str, Any]) -> None:
    """Print a run's scores, its confusion matrix and its notes."""
    titles = {
        "metrics": "score [95% interval]",
        "patient_level": "one vote a patient",
        "optimistic": "optimistic: split by sample",
    }
    blocks = {title: summary[key] for key, title in titles.items() if summary.get(key)}
    if blocks:
        names = dict.fromkeys(name for block in blocks.values() for name in block)
        shown = {"hausdorff95": f"hausdorff95 ({summary.get('distance_unit')})"}
        show_table(
            [summary["recipe"], *blocks],
            ([shown.get(n, n), *(with_interval(b.get(n)) for b in blocks.values())] for n in names),
        )
    if held_out := summary.get("held_out"):
        names = {n: None for n in ("balanced_accuracy", "auc", "dice") if n in summary["metrics"]}
        rows = (
            [name, *(with_interval(own.get(n)) for n in names)] for name, own in held_out.items()
        )
        show_table(["held out", *names], rows)
    confusion = summary.get("confusion")
    if confusion and len(confusion["classes"]) <= MOST_CLASSES_IN_CONFUSION:
        pairs = zip(confusion["classes"], confusion["counts"], strict=True)
        show_table(["true \\ predicted", *confusion["classes"]], ([n, *row] for n, row in pairs))
    show_notes([*_remarks(summary), *summary["notes"]])


def _remarks(summary: Mapping[str, Any]) -> Iterable[str]:
    if summary["repeats"] > 1 and "confusion" in summary:
        deviation = summary["split_deviation"]["accuracy"]
        yield (
            f"Scores are means over {summary['repeats']} repeats, and the counts are sums. From "
            f"split to split, accuracy has a deviation of {deviation:.3f}."
        )
    if final := summary.get("tuning", {}).get("final"):
        yield "Tuned for the saved model: " + ", ".join(f"{k} = {v}" for k, v in final.items())
    if test := summary.get("permutation_test"):
        yield (
            "With labels permuted between patients, {metric} is {chance:.3f}; "
            "p = {p:.3g} from {rounds} rounds."
        ).format(**test)
    if summary["excluded"]:
        yield f"{summary['excluded']} faulty inputs were left out; see excluded.csv."


def show_notes(notes: Iterable[str]) -> None:
    for note in notes:
        say(f"- {note}")


def show_study(result: StudyResult) -> None:
    """Print each dataset's leaderboard, then the verdict."""
    metrics = result.summary["metrics"]
    wanted = dict.fromkeys([*metrics, "accuracy", "auc", f"optimistic_{metrics[0]}"])
    names = [name for name in wanted if name in result.leaderboard]

    def cell(row: Any, name: str) -> str:
        if row[name] != row[name]:
            return "failed" if row["status"] == "failed" and name == names[0] else ""
        if name not in metrics:
            return f"{row[name]:.3f}"
        return with_interval(
            {"value": row[name], **{e: row[f"{name}_{e}"] for e in ("low", "high")}}
        )

    for dataset, rows in result.leaderboard.groupby("dataset", sort=False):
        show_table(
            [str(dataset), *names],
            (
                [
                    row["recipe"] + ("" if row["role"] == "method" else f" ({row['role']})"),
                    *(cell(row, name) for name in names),
                ]
                for row in rows.to_dict("records")
            ),
        )
    say(result.verdict, "bold")
    show_notes(result.summary["notes"])
