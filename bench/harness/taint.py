"""Times what carrying taint costs: a workload as it is, against the same one with AI text in its data and a write."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from .measure import Command, Failed, as_json, empty_state, lsc_run, measure, write
from .plan import Plan
from .report import Row
from .workloads import entry_point, time_runners, write_inputs

PLAIN, TAINTED = "lsc", "lsc-tainted"
FIXTURES = {
    "connectors": {"QBO": {"type": "quickbooks", "allow_updates": True}},
    "model": [{"answer": {"text": "Checked against the contract"}}],
}
SHAPE = "\n\nclass AiRemark(Shape):\n    text: str\n"
ASK = '    ai_remark = ask(AiRemark, "Write a remark for these records.")\n'
STORE = '    for remarked in {table}:\n        remarked["Remark"] = ai_remark.text\n'
WRITE = '    QBO.create_journal_entry(debit_account="1200", credit_account="4000", amount=1)\n'


def with_taint(source: str, tables: Iterable[str]) -> str:
    """The workload with AI text in every record of its tables, and a write ahead of its final `return`."""
    body = entry_point(source).body
    lines = source.splitlines(keepends=True)
    lines.insert(body[-1].lineno - 1, WRITE)
    lines.insert(body[0].lineno - 1, ASK + "".join(STORE.format(table=table) for table in tables))
    return "".join(lines) + SHAPE


def confirm_steps(command: Command, folder: Path) -> None:
    empty_state(folder)
    report = json.loads(measure(command, folder).output)
    if (report["usage"]["ai_calls"], len(report["writes"])) != (1, 1):
        raise Failed("the run did not make one AI call and one write")


def time_taint(path: Path, data: Mapping[str, object], lsc: str, plan: Plan, folder: Path) -> Row:
    source = path.read_text("utf-8")
    reps, inputs = write_inputs(source, data, plan, folder)
    fixtures = write(folder / "fixtures.json", as_json(FIXTURES))
    tainted = write(folder / "tainted.py", with_taint(source, inputs))
    commands: dict[str, Command] = {
        PLAIN: lsc_run(lsc, write(folder / "workload.py", source)),
        TAINTED: [*lsc_run(lsc, tainted), "--fixtures", fixtures, "--allow-updates", "--dry-run"],
    }
    try:
        confirm_steps(commands[TAINTED], folder / "0")
    except Failed as reason:
        return {"name": path.stem, "cells": {TAINTED: {"failed": str(reason)}}}
    cells, _ = time_runners(commands, set(commands), reps, plan.rounds, folder)
    return {"name": path.stem, "cells": cells}
