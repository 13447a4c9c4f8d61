"""How much work a run of the benchmark does."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Plan:
    rounds: int
    reps: float  # Share of a workload's own `# reps:`.
    rows: float  # Share of the full size of the workloads' tables.
    bulk: float  # Share of the full size of the whole-process cases.


FULL = Plan(rounds=5, reps=1, rows=1, bulk=1)
QUICK = Plan(rounds=3, reps=0.2, rows=1, bulk=0.2)
VERIFY = Plan(rounds=1, reps=0, rows=0.1, bulk=0.004)
