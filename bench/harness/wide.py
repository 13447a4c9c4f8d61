"""Times every built-in, method and operator of lsc beside CPython's. README.md describes the method."""

import argparse
import re
import statistics
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from . import generate, operations
from .options import add_shared_options, parse_shared_options
from .places import BENCH
from .plan import FULL, VERIFY
from .repeat import GROWTH, Timing, time_operation
from .report import print_table, show_time
from .taint import PLAIN, TAINTED, time_taint

ROUNDS = 3

T = TypeVar("T")


def speed_ups(timing: Timing) -> list[float]:
    """CPython's time over lsc's at each size; none where Python has no equivalent."""
    own, python = timing.nanoseconds["lsc"], timing.nanoseconds.get("python", [])
    return [theirs / ours for ours, theirs in zip(own, python, strict=False)]


def growth(timing: Timing) -> float:
    usual, large = timing.nanoseconds["lsc"]
    return large / usual


def print_timings(timings: Sequence[Timing]) -> None:
    print(f"CPU ns for one statement, at size n and at {GROWTH}n. Above 1x, lsc is faster. Worst first.")
    print(f"Growth is lsc's time at {GROWTH}n over its time at n: {GROWTH} is linear.")
    large = f"at {GROWTH}n"
    lines = [["operation", "n", "lsc", "CPython", "ratio", f"lsc {large}", f"CPython {large}", "ratio", "growth"]]
    for timing in sorted(timings, key=lambda t: (min(speed_ups(t), default=float("inf")), -growth(t))):
        line = [timing.name, str(timing.size)]
        for at, own in enumerate(timing.nanoseconds["lsc"]):
            ratios = speed_ups(timing)
            peer = [f"{timing.nanoseconds['python'][at]:,.0f}", f"{ratios[at]:.2f}x"] if ratios else ["n/a", ""]
            line += [f"{own:,.0f}", *peer]
        lines.append([*line, f"{growth(timing):.1f}"])
    print_table(lines)


def chosen(items: Sequence[T], name_of: Callable[[T], str], only: list[str] | None) -> list[T]:
    """The items whose name holds one of the texts of `--only`."""
    unknown = [part for part in only or [] if not any(part in name_of(item) for item in items)]
    if unknown:
        sys.exit(f"wide: no name holds {', '.join(unknown)}")
    return [item for item in items if not only or any(part in name_of(item) for part in only)]


def run_operations(args: argparse.Namespace, work: Path) -> list[str]:
    """Prints the table, and gives the failures."""
    everything = operations.load()
    if missing := operations.untimed_builtins(everything):
        sys.exit(f"wide: operations.toml has no entry that calls {', '.join(missing)}")
    rounds = 0 if args.verify else args.rounds or ROUNDS
    timings = []
    for operation in chosen(everything, lambda operation: operation.name, args.only):
        print(".", end="", file=sys.stderr, flush=True)
        folder = work / re.sub(r"[^\w/+=%,.]+", "_", operation.name)
        timings.append(time_operation(operation, args.lsc, rounds, folder))
    print(file=sys.stderr)
    right = [timing for timing in timings if not timing.failed]
    if args.verify:
        print(f"{len(right)} of {len(timings)} operations are right at both sizes.")
    else:
        print_timings(right)
    return [f"{timing.name}: {timing.failed}" for timing in timings if timing.failed]


def run_taint(args: argparse.Namespace, work: Path) -> list[str]:
    """Prints the table, and gives the failures."""
    plan = VERIFY if args.verify else FULL
    plan = replace(plan, rounds=args.rounds or plan.rounds)
    data = generate.tables(args.seed, plan.rows)
    paths = chosen(sorted((BENCH / "workloads").glob("*.py")), lambda path: path.stem, args.only)
    rows = [time_taint(path, data, args.lsc, plan, work / path.stem) for path in paths]
    right = {row["name"]: row["cells"] for row in rows if all("seconds" in cell for cell in row["cells"].values())}
    costs = {name: cells[TAINTED]["seconds"] / cells[PLAIN]["seconds"] for name, cells in right.items()}
    if args.verify:
        print(f"{len(right)} of {len(rows)} workloads give the same totals with taint.")
    elif costs:
        print(f"CPU ms, best of {plan.rounds}. Above 1x, taint costs time. Worst first.")
        lines = [["workload", "as it is", "with taint", "ratio"]]
        for name in sorted(costs, key=costs.__getitem__, reverse=True):
            lines.append([name, show_time(right[name][PLAIN]), show_time(right[name][TAINTED]), f"{costs[name]:.2f}x"])
        print_table([*lines, ["geomean", "", "", f"{statistics.geometric_mean(costs.values()):.2f}x"]])
    return [
        f"{row['name']}, {name}: {cell['failed']}"
        for row in rows
        for name, cell in row["cells"].items()
        if "failed" in cell
    ]


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add_shared_options(parser)
    parser.add_argument("--taint", action="store_true", help="time the workloads with and without taint instead")
    parser.add_argument("--verify", action="store_true", help="check the results only")
    parser.add_argument(
        "--only", type=lambda text: text.split(","), metavar="TEXT,...", help="the rows whose name holds one of these"
    )
    args = parse_shared_options(parser)
    if not args.lsc:
        parser.error("lsc is not on PATH: name it with --lsc")
    return args


def main() -> int:
    args = read_arguments()
    with tempfile.TemporaryDirectory(prefix="lsc-bench-") as temporary:
        work = (args.keep or Path(temporary)).resolve()
        failures = (run_taint if args.taint else run_operations)(args, work)
    for failure in failures:
        print(failure)
    return int(bool(failures))
