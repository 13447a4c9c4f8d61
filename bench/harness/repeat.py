"""Times one operation: the CPU time of N repetitions minus that of none. Both runners must give the same result."""

import json
import math
from dataclasses import dataclass, field
from pathlib import Path

from .measure import Command, Failed, Sample, as_json, empty_state, lsc_run, measure, write
from .operations import Operation
from .places import PYTHON

GROWTH = 10
TARGET_SECONDS = 0.02
INNER_PASSES = 1000
FLOAT_TOLERANCE = 1e-9


@dataclass
class Timing:
    """Nanoseconds for one run of the statement, by runner: at the usual size, then at GROWTH times that."""

    name: str
    size: int
    nanoseconds: dict[str, list[float]] = field(default_factory=dict)
    failed: str | None = None


@dataclass(frozen=True)
class Program:
    command: Command
    folder: Path
    size: int

    def run(self, outer: int, inner: int, show: bool = False) -> Sample:
        write(self.folder / "inputs.json", as_json({"n": self.size, "outer": outer, "inner": inner, "show": show}))
        empty_state(self.folder)
        return measure(self.command, self.folder)

    def result(self) -> object:
        return json.loads(self.run(1, 1, show=True).output)["value"]["y"]

    def calibrate(self) -> tuple[int, int]:
        """Passes of the two loops that take about TARGET_SECONDS."""
        base = self.run(0, 0).cpu
        wanted = 20.0
        while True:
            outer = math.ceil(wanted / INNER_PASSES)
            inner = math.ceil(wanted / outer)
            seconds = self.run(outer, inner).cpu - base
            if seconds >= TARGET_SECONDS * 0.7:
                return outer, inner
            # A time that is lost in the noise says little, so one step grows by a bounded factor.
            wanted *= TARGET_SECONDS / max(seconds, TARGET_SECONDS / 40)


def agree(exact: object, inexact: object) -> bool:
    if isinstance(exact, int | float) and isinstance(inexact, int | float):
        return math.isclose(exact, inexact, rel_tol=FLOAT_TOLERANCE)
    if isinstance(exact, list) and isinstance(inexact, list):
        return len(exact) == len(inexact) and all(map(agree, exact, inexact))
    if isinstance(exact, dict) and isinstance(inexact, dict):
        return agree(list(exact), list(inexact)) and agree(list(exact.values()), list(inexact.values()))
    return exact == inexact


def confirm_results(programs: dict[str, Program]) -> None:
    results = {runner: program.result() for runner, program in programs.items()}
    if "python" in results and not agree(results["lsc"], results["python"]):
        raise Failed(f"lsc gives {results['lsc']!r:.150}, CPython {results['python']!r:.150}")


def time_programs(programs: dict[str, Program], rounds: int) -> dict[str, float]:
    """Nanoseconds for one repetition of each, from the best of interleaved rounds."""
    passes = {runner: program.calibrate() for runner, program in programs.items()}
    base = dict.fromkeys(programs, math.inf)
    full = dict.fromkeys(programs, math.inf)
    for _ in range(rounds):
        for runner, program in programs.items():
            base[runner] = min(base[runner], program.run(0, 0).cpu)
            full[runner] = min(full[runner], program.run(*passes[runner]).cpu)
    return {runner: max(full[runner] - base[runner], 1e-4) * 1e9 / math.prod(passes[runner]) for runner in programs}


def time_operation(operation: Operation, lsc: str, rounds: int, folder: Path) -> Timing:
    """With no rounds, it only compares the results."""
    timing = Timing(operation.name, operation.size)
    commands: dict[str, Command] = {}
    for runner, source in operation.programs.items():
        path = write(folder / f"on_{runner}.py", source)
        commands[runner] = lsc_run(lsc, path) if runner == "lsc" else [PYTHON, "-S", path]
    try:
        for size in (operation.size, operation.size * GROWTH):
            programs = {runner: Program(command, folder, size) for runner, command in commands.items()}
            if size == operation.size or not rounds:
                confirm_results(programs)
            if rounds:
                for runner, nanoseconds in time_programs(programs, rounds).items():
                    timing.nanoseconds.setdefault(runner, []).append(nanoseconds)
    except Failed as reason:
        return Timing(operation.name, operation.size, failed=str(reason))
    return timing
