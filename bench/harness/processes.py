"""Times whole processes, which is what a user waits for.

A case gives its titles and a job for each runner. A job calls `run` once for each process to be timed, and checks
the outcome.
"""

import json
import shutil
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Protocol

from . import adapt, generate
from .checksum import Checksum, confirm_checksum, read_checksum
from .measure import Command, Failed, as_json, empty_state, lsc_run, measure, write
from .peers import PEERS
from .places import BENCH, BIN, PYTHON
from .plan import Plan
from .report import Cell, Row
from .scripts import scripts

CONNECTORS = {"QBO": {"type": "quickbooks", "allow_updates": True}, "Salesforce": {"type": "salesforce"}}
LOGICSCRIPT_NAMES = """Shape Enum Date field query ask approve request_choose_many log QBO Salesforce money
    format_money re_sub similarity unique group_by date_add month_start days_between LowConfidence SchemaError
    ConnectorError Rejected TimedOut subscription usage services credit"""

MONTY_PAUSE = """\
from pydantic_monty import Monty
with Monty() as pool, pool.checkout() as worker, open("state/monty", "wb") as file:
    file.write(worker.feed_start({source!r}).dump())
"""
MONTY_RESUME = """\
import json
from pydantic_monty import Monty
with Monty() as pool, pool.checkout() as worker, open("state/monty", "rb") as file:
    print(json.dumps(worker.load_snapshot(file.read()).resume({"return_value": True}).output, default=str))
"""


class Run(Protocol):
    def __call__(self, command: Command, expect: int = 0) -> str: ...


Job = Callable[[Run], None]


def plain_job(command: Command, wanted: Checksum | None = None, exact: bool = True, from_lsc: bool = False) -> Job:
    def job(run: Run) -> None:
        output = run(command)
        if wanted:
            confirm_checksum(read_checksum(output, from_lsc), wanted, exact)

    return job


def start_up_case(
    folder: Path, lsc: str | None, versions: dict[str, str], plan: Plan, seed: int
) -> tuple[list[str], dict[str, Job]]:
    jobs = {"python -c pass": plain_job([PYTHON, "-c", "pass"])}
    if "monty" in versions:
        jobs["monty -c pass"] = plain_job([BIN / "monty", "-c", "pass"])
    if lsc:
        script = shutil.copy(BENCH / "process" / "hello.py", folder)
        jobs["lsc"] = plain_job([lsc, "run", script, "--json"], {"answer": Decimal(42)}, from_lsc=True)
    return ["start-up"], jobs


def json_case(
    folder: Path, lsc: str | None, versions: dict[str, str], plan: Plan, seed: int
) -> tuple[list[str], dict[str, Job]]:
    records, size = [], 0
    wanted = dict.fromkeys(("invoices", "balance", "billed"), Decimal(0))
    for invoice in generate.invoice_stream(seed):
        records.append(as_json(invoice))
        size += len(records[-1].encode()) + 1
        wanted["invoices"] += 1
        wanted["balance"] += Decimal(repr(invoice["Balance"]))
        wanted["billed"] += Decimal(repr(invoice["TotalAmt"]))
        if size >= 25e6 * plan.bulk:
            break
    write(folder / "inputs.json", '{"invoices":[' + ",".join(records) + "]}")
    source = (BENCH / "process" / "total.py").read_text("utf-8")
    seen = adapt.trial_run(source, '{"invoices":[' + records[0] + "]}")
    jobs: dict[str, Job] = {}
    for peer in PEERS:
        if peer.exact and peer.name.split("-")[0] in versions:
            program = peer.adapter(peer.exact, seen).program(source, tune_input=False)
            jobs[peer.name] = plain_job([*peer.command, write(folder / f"{peer.name}.py", program)], wanted)
    if lsc:
        jobs["lsc"] = plain_job(lsc_run(lsc, write(folder / "total.py", source)), wanted, from_lsc=True)
    return [f"total {size / 1e6:.3g} MB of JSON"], jobs


def check_case(
    folder: Path, lsc: str | None, versions: dict[str, str], plan: Plan, seed: int
) -> tuple[list[str], dict[str, Job]]:
    count = round(2000 * plan.bulk)
    lines = 0
    for name, source in scripts(seed, count):
        write(folder / "apps" / name, source)
        lines += source.count("\n")
    jobs: dict[str, Job] = {}
    if "ruff" in versions:
        # Told LogicScript's names, and silent, so that its time is not spent on reporting them.
        ruff: Command = [
            BIN / "ruff",
            "check",
            "--no-cache",
            "--isolated",
            "--silent",
            "--exit-zero",
            "--config",
            f"builtins={json.dumps(LOGICSCRIPT_NAMES.split())}",
            "apps",
        ]
        jobs["ruff"] = plain_job(ruff)
        jobs["ruff --select F"] = plain_job([*ruff, "--select", "F"])

    def lsc_job(lsc: str, run: Run) -> None:
        fixtures = write(folder / "fixtures.json", as_json({"connectors": CONNECTORS}))
        command: Command = [lsc, "check", "apps", "--fixtures", fixtures, "--allow-updates", "--format", "json"]
        run(command)
        # Untimed: one more script, with an error, has to be found.
        spoiled = write(folder / "apps" / "client_00" / "spoiled.py", "def run():\n    return undefined_name\n")
        try:
            measure(command, folder, expect=1)
        finally:
            spoiled.unlink()

    if lsc:
        jobs["lsc"] = partial(lsc_job, lsc)
    return [f"check {count:,} scripts ({lines:,} lines)"], jobs


def pause_case(
    folder: Path, lsc: str | None, versions: dict[str, str], plan: Plan, seed: int
) -> tuple[list[str], dict[str, Job]]:
    count = round(50000 * plan.bulk)
    source = (BENCH / "process" / "pause.py").read_text("utf-8")
    write(folder / "inputs.json", as_json({"count": count}))
    confirmed = source + "\ndef request_confirm(prompt):\n    return True\n"
    seen = adapt.trial_run(confirmed, as_json({"count": 2}))
    program = write(folder / "expected.py", adapt.Python(True, seen).program(confirmed))
    wanted = read_checksum(measure([PYTHON, program], folder).output, False)

    def monty_job(run: Run) -> None:
        adapted = adapt.PYTHON_HEAD + adapt.Monty(True, seen).rewrite(source) + f"run({count})"
        run([PYTHON, "-c", MONTY_PAUSE.format(source=adapted)])
        confirm_checksum(read_checksum(run([PYTHON, "-c", MONTY_RESUME]), False), wanted, True)

    def lsc_job(lsc: str, run: Run) -> None:
        waiting = run(lsc_run(lsc, write(folder / "pause.py", source)), expect=3)
        try:
            run_id = json.loads(waiting)["run"]
        except (ValueError, LookupError, TypeError):
            raise Failed(f"no run id in {waiting[:200]!r}") from None
        output = run([lsc, "answer", run_id, "--answer", '{"confirm": true}', "--json"])
        confirm_checksum(read_checksum(output, True), wanted, True)

    jobs: dict[str, Job] = {"monty-decimal": monty_job} if "monty" in versions else {}
    if lsc:
        jobs["lsc"] = partial(lsc_job, lsc)
    return [f"build {count:,} records and pause", "resume and total them"], jobs


CASES = {"start-up": start_up_case, "json": json_case, "check": check_case, "pause": pause_case}


def recorder(cells: Iterator[Cell], folder: Path, timed: bool) -> Run:
    """Runs each process of a job into the next cell: its times, or else its peak memory and what it stored."""

    def run(command: Command, expect: int = 0) -> str:
        cell = next(cells)
        if not timed:
            # A child of this process would start from this process's peak, so GNU time is its parent.
            sample = measure([BIN / "time", "-q", "-f", "%M", "-o", "peak", *command], folder, expect)
            cell["peak_mb"] = int((folder / "peak").read_text()) * 1024 / 1e6
            cell["stored_mb"] = sum(p.stat().st_size for p in (folder / "state").rglob("*") if p.is_file()) / 1e6
        else:
            sample = measure(command, folder, expect)
            cell["seconds"] = min(sample.cpu, cell.get("seconds", sample.cpu))
            cell["wall_seconds"] = min(sample.wall, cell.get("wall_seconds", sample.wall))
        return sample.output

    return run


def time_case(titles: list[str], jobs: dict[str, Job], rounds: int, folder: Path) -> list[Row]:
    """A row for each process of a case. A first, untimed round reads peak memory and warms the caches."""
    rows: list[Row] = [{"name": title, "cells": {name: {} for name in jobs}} for title in titles]
    for number in range(rounds + 1):
        for name, job in list(jobs.items()):
            cells = (row["cells"][name] for row in rows)

            try:
                empty_state(folder)
                job(recorder(cells, folder, timed=number > 0))
            except Failed as reason:
                del jobs[name]
                for row in rows:
                    row["cells"][name] = {"failed": str(reason)}
    for row in rows:
        own = row["cells"].get("lsc", {}).get("seconds")
        for name, cell in row["cells"].items():
            if own and name != "lsc" and "seconds" in cell:
                cell["lsc_speedup"] = cell["seconds"] / own
    return rows
