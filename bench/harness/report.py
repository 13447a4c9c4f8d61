"""The results of `compare`, as `--json` gives them and as tables."""

from collections.abc import Mapping, Sequence
from typing import NotRequired, TypedDict

from .checksum import Checksum


class Cell(TypedDict, total=False):
    """One runner's figures in one row, or the reason that it has none."""

    seconds: float
    base_seconds: float
    spread: float
    wall_seconds: float
    peak_mb: float
    stored_mb: float
    lsc_speedup: float
    failed: str
    unsupported: str


class Row(TypedDict):
    name: str
    cells: dict[str, Cell]


class WorkloadRow(Row):
    reps: int
    checksum: Checksum
    fastest_peer: str
    vs_fastest: NotRequired[float]
    vs_decimal: NotRequired[float]


class Summary(TypedDict, total=False):
    peers_vs_decimal: dict[str, float]
    vs_fastest: float
    vs_decimal: float
    spread: dict[str, float]


class Report(TypedDict):
    versions: dict[str, str]
    seed: int
    rounds: int
    peers: list[str]
    workloads: list[WorkloadRow]
    processes: list[Row]
    summary: NotRequired[Summary]


def all_rows(report: Report) -> list[Row]:
    return [*report["workloads"], *report["processes"]]


def print_table(lines: Sequence[Sequence[str]], left: int = 1) -> None:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print(
            "  ".join(
                text.ljust(width) if n < left else text.rjust(width)
                for n, (text, width) in enumerate(zip(line, widths, strict=True))
            ).rstrip()
        )
    print()


def show_time(cell: Cell) -> str:
    if "seconds" in cell:
        return f"{cell['seconds'] * 1000:.{1 if cell['seconds'] < 0.1 else 0}f}"
    return "FAILED" if "failed" in cell else "n/a"


def show(values: Mapping[str, object], key: str, form: str) -> str:
    return form.format(values[key]) if key in values else ""


def print_report(report: Report) -> None:
    print(", ".join(f"{name} {version}" for name, version in report["versions"].items()), end="\n\n")
    lsc = ["lsc"] if "lsc" in report["versions"] else []
    if report["workloads"]:
        summary, names = report["summary"], report["peers"] + lsc
        ratios = ["vs_fastest", "vs_decimal"] if lsc else []
        print(f"CPU ms, best of {report['rounds']}. * marks the fastest peer without a JIT. Above 1x is faster.")
        lines = [["workload", "reps", *names, *(ratio.replace("_", " ") for ratio in ratios)]]
        for row in report["workloads"]:
            times = [("*" if name == row["fastest_peer"] else "") + show_time(row["cells"][name]) for name in names]
            lines.append([row["name"], str(row["reps"]), *times, *(show(row, ratio, "{:.2f}x") for ratio in ratios)])
        means = {**summary["peers_vs_decimal"], **({"lsc": summary["vs_decimal"]} if "vs_decimal" in summary else {})}
        lines.append(
            [
                "geomean speed",
                "",
                *(show(means, name, "{:.2f}x") for name in names),
                *(show(summary, ratio, "{:.2f}x") for ratio in ratios),
            ]
        )
        print_table(lines)
        print(
            "Noise, as the median round's excess over the best: "
            "{median:.1%} in the typical cell, {worst:.1%} in the worst.\n".format(**summary["spread"])
        )
    if report["processes"]:
        lines = [
            ["whole process", "runner", "CPU ms", "wall ms", "peak MB", "stored MB", "lsc speed-up" if lsc else ""]
        ]
        for case in report["processes"]:
            for n, (name, cell) in enumerate(case["cells"].items()):
                wall = show_time({"seconds": cell["wall_seconds"]}) if "seconds" in cell else ""
                lines.append(
                    [
                        "" if n else case["name"],
                        name,
                        show_time(cell),
                        wall,
                        show(cell, "peak_mb", "{:.1f}"),
                        f"{cell['stored_mb']:.2f}" if cell.get("stored_mb") else "",
                        show(cell, "lsc_speedup", "{:.2f}x"),
                    ]
                )
        print_table(lines, left=2)
    print_problems(report)


def print_problems(report: Report) -> None:
    for row in all_rows(report):
        for name, cell in row["cells"].items():
            if "seconds" not in cell:
                print(f"{row['name']}, {name}: {cell.get('failed') or cell['unsupported']}")


def print_verdicts(report: Report) -> None:
    for row in all_rows(report):
        print(f"{row['name']}: right on", ", ".join(name for name, cell in row["cells"].items() if "seconds" in cell))
    print_problems(report)
