"""Times a workload: its CPU time with `reps=N` minus its CPU time with `reps=0`."""

import ast
import re
import statistics
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from . import adapt
from .checksum import Checksum, confirm_checksum, read_checksum
from .measure import Command, Failed, as_json, empty_state, lsc_run, measure, write
from .peers import REFERENCE, Peer
from .plan import Plan
from .report import Cell, Summary, WorkloadRow


def entry_point(source: str) -> ast.FunctionDef:
    return next(node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef) and node.name == "run")


def write_inputs(source: str, data: Mapping[str, object], plan: Plan, folder: Path) -> tuple[int, dict[str, object]]:
    """Makes a folder for `reps=0` and one for `reps=N`. Gives N and the tables that the workload reads."""
    reps = max(2, round(int(re.findall(r"^# reps: (\d+)$", source, re.MULTILINE)[0]) * plan.reps))
    inputs = {arg.arg: data[arg.arg] for arg in entry_point(source).args.args if arg.arg != "reps"}
    for count in (0, reps):
        write(folder / str(count) / "inputs.json", as_json({**inputs, "reps": count}))
    return reps, inputs


def time_runners(
    commands: Mapping[str, Command], exact: set[str], reps: int, rounds: int, folder: Path
) -> tuple[dict[str, Cell], Checksum]:
    """A cell for each command, from interleaved rounds, and the checksum of the first, which the rest must give."""
    commands = dict(commands)
    cells: dict[str, Cell] = {}
    samples: dict[str, dict[int, list[float]]] = {name: {0: [], reps: []} for name in commands}
    wanted: dict[int, Checksum] = {}
    for _ in range(rounds):
        for name, command in list(commands.items()):  # The reference comes first.
            try:
                for count in (0, reps):
                    empty_state(folder / str(count))
                    sample = measure(command, folder / str(count))
                    found = read_checksum(sample.output, name.startswith("lsc"))
                    confirm_checksum(found, wanted.setdefault(count, found), name in exact)
                    samples[name][count].append(sample.cpu)
            except Failed as reason:
                cells[name] = {"failed": str(reason)}
                del commands[name]

    for name in commands:
        base, full = min(samples[name][0]), samples[name][reps]
        seconds = max(min(full) - base, 1e-4)
        cells[name] = {
            "seconds": seconds,
            "base_seconds": base,
            "spread": (statistics.median(full) - min(full)) / seconds,
        }
    return cells, wanted.get(reps, {})


def time_workload(
    path: Path, data: Mapping[str, object], peers: Sequence[Peer], lsc: str | None, plan: Plan, folder: Path
) -> WorkloadRow:
    """One row of the table: a cell for each runner, holding a time or the reason for none."""
    source = path.read_text("utf-8")
    reps, inputs = write_inputs(source, data, plan, folder)

    seen = adapt.trial_run(source, as_json({**inputs, "reps": 2}))
    commands: dict[str, Command] = {}
    cells: dict[str, Cell] = {}
    for peer in peers:
        try:
            program = peer.adapter(peer.exact, seen).program(source)
            commands[peer.name] = [*peer.command, write(folder / f"{peer.name}.py", program)]
        except adapt.Unsupported as reason:
            cells[peer.name] = {"unsupported": str(reason)}
    if lsc:
        commands["lsc"] = lsc_run(lsc, write(folder / "workload.py", source))

    exact = {peer.name for peer in peers if peer.exact} | {"lsc"}
    timed, checksum = time_runners(commands, exact, reps, plan.rounds, folder)
    if "failed" in timed[REFERENCE]:
        sys.exit(f"compare: {path.name} does not run on {REFERENCE}: {timed[REFERENCE]['failed']}")
    cells |= timed
    rivals = {
        peer.name: cells[peer.name]["seconds"] for peer in peers if not peer.jit and "seconds" in cells[peer.name]
    }
    row: WorkloadRow = {
        "name": path.stem,
        "reps": reps,
        "checksum": checksum,
        "cells": cells,
        "fastest_peer": min(rivals, key=rivals.__getitem__),
    }
    if "seconds" in cells.get("lsc", {}):
        row["vs_fastest"] = min(rivals.values()) / cells["lsc"]["seconds"]
        row["vs_decimal"] = rivals[REFERENCE] / cells["lsc"]["seconds"]
    return row


def summarise(rows: Sequence[WorkloadRow], peers: Sequence[Peer]) -> Summary:
    """Geometric means. lsc gets none unless it was right on every workload."""
    summary: Summary = {"peers_vs_decimal": {}}
    for peer in peers:
        ratios = [
            row["cells"][REFERENCE]["seconds"] / row["cells"][peer.name]["seconds"]
            for row in rows
            if "seconds" in row["cells"][peer.name]
        ]
        if ratios:
            summary["peers_vs_decimal"][peer.name] = statistics.geometric_mean(ratios)
    if all("vs_fastest" in row for row in rows):
        summary["vs_fastest"] = statistics.geometric_mean(row["vs_fastest"] for row in rows)
        summary["vs_decimal"] = statistics.geometric_mean(row["vs_decimal"] for row in rows)
    spreads = [cell["spread"] for row in rows for cell in row["cells"].values() if "spread" in cell]
    summary["spread"] = {"median": statistics.median(spreads), "worst": max(spreads)}
    return summary
