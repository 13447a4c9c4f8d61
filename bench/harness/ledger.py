"""Times whole processes that read a ledger of eight columns from a CSV file, and net it by account and month."""

import argparse
import csv
import json
import random
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

from .measure import Command, Failed, empty_state, measure, write
from .options import add_shared_options, parse_shared_options
from .places import BIN, PYTHON

Net = dict[str, Decimal]
HEADINGS = ["date", "entry", "account", "name", "memo", "class", "debit", "credit"]

SCRIPT = """\
OUTPUT = "json"

def run():
    rows = Files.read_rows(
        path="ledger.csv",
        columns={"date": "date", "entry": "text", "account": "text", "name": "text", "memo": "text", "class": "text",
                 "debit": "number", "credit": "number"},
    )
    net = {}
    for row in rows:
        key = (row.account, row.date[:7])
        net[key] = net.get(key, 0) + (row.debit or 0) - (row.credit or 0)
    return {f"{key[0]} {key[1]}": amount for key, amount in net.items()}
"""

PEERS = {
    "CPython, `Decimal`": """\
import csv, json
from decimal import Decimal
with open("ledger.csv", newline="") as file:
    rows = list(csv.DictReader(file))
net = {}
for row in rows:
    key = (row["account"], row["date"][:7])
    net[key] = net.get(key, 0) + Decimal(row["debit"] or 0) - Decimal(row["credit"] or 0)
print(json.dumps({" ".join(key): str(amount) for key, amount in net.items()}))
""",
    "pandas, floats": """\
import json
import pandas
rows = pandas.read_csv("ledger.csv")
net = (rows["debit"].fillna(0) - rows["credit"].fillna(0)).groupby([rows["account"], rows["date"].str[:7]]).sum()
print(json.dumps({" ".join(key): f"{amount:.2f}" for key, amount in net.items()}))
""",
    "DuckDB, decimals": """\
import json
import duckdb
net = duckdb.sql('''
    select account, strftime(date, '%Y-%m'), sum(coalesce(debit, 0) - coalesce(credit, 0))
    from read_csv('ledger.csv', types = {'debit': 'decimal(18, 2)', 'credit': 'decimal(18, 2)'}) group by all
''').fetchall()
print(json.dumps({f"{account} {month}": str(amount) for account, month, amount in net}))
""",
}


def lines(count: int, seed: int) -> Iterator[list[str]]:
    """A year of balanced entries of two to four lines. Each has a memo of its own, and some names need quotes."""
    chance = random.Random(seed)
    kinds = ["Sales", "Rent", "Payroll", "Travel", "Software", "Accounts payable", "Accounts receivable", "Inventory"]
    accounts = [f"{1000 + 50 * number} {chance.choice(kinds)}" for number in range(120)]
    words = ["Harbour", "Maple", "Summit", "Delta", "Granite", "Orchard", "Beacon", "Juniper", "Atlas", "Meridian"]
    endings = ["Ltd", "LLC", "Group", "Supply", "Partners", "Services", "Trading", "Works", "Foods", "Labs, Inc."]
    names = [f"{one} {other} {ending}" for one in words for other in words for ending in endings]
    made, entry = 0, 0
    while made < count:
        entry += 1
        day = date(2026, 1, 1) + timedelta(days=made * 365 // count)
        memo = f"{chance.choice(['Invoice', 'Payment for', 'Bill', 'Accrual of order'])} {chance.randrange(10**6)}"
        name, kind = chance.choice(names), chance.choice(["Retail", "Wholesale", "Online", "Admin"])
        debits = [chance.randrange(100, 2_000_000) for _ in range(chance.choice([1, 1, 2, 3]))]
        for cents in [*debits, -sum(debits)]:
            amount = str(Decimal(abs(cents)).scaleb(-2))
            sides = [amount, ""] if cents > 0 else ["", amount]
            yield [day.isoformat(), f"JE-{entry:07}", chance.choice(accounts), name, memo, kind, *sides]
            made += 1


def write_ledger(path: Path, count: int, seed: int) -> Net:
    net: Net = defaultdict(Decimal)
    with path.open("w", newline="") as file:
        out = csv.writer(file)
        out.writerow(HEADINGS)
        for line in lines(count, seed):
            out.writerow(line)
            net[f"{line[2]} {line[0][:7]}"] += Decimal(line[6] or 0) - Decimal(line[7] or 0)
    return net


def time_job(command: Command, folder: Path, wanted: Net) -> tuple[float, float]:
    """CPU seconds, and the peak memory in MB."""
    empty_state(folder)
    # A child of this process would start from this process's peak, so GNU time is its parent.
    sample = measure([BIN / "time", "-q", "-f", "%M", "-o", "peak", *command], folder)
    printed = json.loads(sample.output, parse_float=Decimal)
    if {key: Decimal(amount) for key, amount in printed.get("value", printed).items()} != wanted:
        raise Failed(f"{command[0]} gave other totals")
    return sample.cpu, int((folder / "peak").read_text()) * 1024 / 1e6


def compare(lsc: str, folder: Path, count: int, seed: int, rounds: int) -> str:
    write(folder / "lsc.toml", '[connectors.Files]\ntype = "files"\nfolder = "."\n')
    commands: list[Command] = [[PYTHON, write(folder / f"peer{n}.py", text)] for n, text in enumerate(PEERS.values())]
    commands.append(
        [lsc, "run", write(folder / "app.py", SCRIPT), "--json", "--limit", f"scale={count // 200_000 + 1}"]
    )
    wanted = write_ledger(folder / "ledger.csv", count, seed)
    samples = [[time_job(command, folder, wanted) for command in commands] for _ in range(rounds)]
    best = [min(times) for times in zip(*samples, strict=True)]
    figures = " | ".join(f"{cpu:.2f}, {peak:.0f}" for cpu, peak in best)
    return f"| {count:,} | {figures} | {best[1][0] / best[-1][0]:.2f}x |"


def main() -> int:
    parser = argparse.ArgumentParser(description="Times a whole job on a ledger, in CPU seconds and peak MB.")
    add_shared_options(parser)
    parser.add_argument("--lines", type=int, nargs="+", default=[200_000, 1_000_000], help="the sizes of the ledger")
    args = parse_shared_options(parser)
    if not args.lsc:
        parser.error("there is no lsc on PATH: name it with --lsc")
    print(f"| Lines | {' | '.join(PEERS)} | `lsc` | vs pandas |\n|--:|{'--:|' * (len(PEERS) + 2)}")
    with tempfile.TemporaryDirectory() as name:
        folder = args.keep.resolve() if args.keep else Path(name)
        for count in args.lines:
            try:
                print(compare(args.lsc, folder, count, args.seed, args.rounds or 3), flush=True)
            except Failed as reason:
                print(reason, file=sys.stderr)
                return 1
    return 0
