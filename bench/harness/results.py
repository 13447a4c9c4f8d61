"""`bench/results`: a workbook beside Python's xlsxwriter, and ten times the rows of a workbook and of a PDF."""

import argparse
import json
import os
import re
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

from . import xlsx_peer
from .measure import NO_LIMITS, Failed, measure, write
from .places import PYTHON

SCRIPT = """
def run(thousands: int):
    rows = [
        {
            "Invoice": f"INV-{block:03d}{n:03d}",
            "Customer": f"Customer {n * 7 % 500}",
            "Due": date_add("2027-01-01", days=n % 300),
            "Amount": money((block * 1000 + n) * 37 % 100000 / 100),
            "Share": n / 1000,
        }
        for block in range(thousands)
        for n in range(1000)
    ]
    return workbook(
        sheet(
            "Invoices",
            rows,
            formats={"Due": "date", "Share": "percent"},
            totals={"Amount": "sum"},
            highlight=[{"column": "Amount", "op": ">", "value": 900, "style": "red"}],
        )
    )
"""
PAGE_SCRIPT = """
OUTPUT = "pdf"

def run(thousands: int):
    lines = [f"<tr><td>INV-{n}<td>Customer {n % 500}<td>2027-01-01<td>{n}.50<td>Open" for n in range(thousands * 1000)]
    return '<div style="display: DISPLAY"><table>' + "".join(lines) + "</table></div>"
"""
COLUMNS = 5
# Each has a name, a form, its usual size in thousands of rows, and its script.
CASES = [
    (".xlsx", "xlsx", 20, SCRIPT),
    (".pdf", "pdf", 1, SCRIPT),
    *((f".pdf, in a {box} box", "pdf", 1, PAGE_SCRIPT.replace("DISPLAY", box)) for box in ("flex", "grid")),
]


def start(lsc: str, thousands: int, folder: Path) -> str:
    """Runs the script, and gives the run's id."""
    limits = [*NO_LIMITS, "--limit", "cells=10000000", "--limit", "memory_mb=4000"]
    report = measure([lsc, "run", "app.py", "--input", f"thousands={thousands}", "--json", *limits], folder).output
    return str(json.loads(report)["run"])


def confirm_rows(workbook: Path, rows: int) -> None:
    with zipfile.ZipFile(workbook) as archive:
        found = archive.read("xl/worksheets/sheet1.xml").count(b"<row ")
    if found != rows + 2:
        raise Failed(f"{workbook.name} has {found} rows, with its heading and totals, for {rows} records")


def confirm_pages(pdf: Path, rows: int) -> None:
    pages = len(re.findall(rb"/Type\s*/Page\b", pdf.read_bytes()))
    if not rows / 80 < pages < rows / 20:
        raise Failed(f"{pdf.name} has {pages} pages for {rows} records")


def time_export(lsc: str, run: str, form: str, rows: int, folder: Path, rounds: int) -> float:
    best = min(measure([lsc, "export", run, "--out", f"lsc.{form}"], folder).cpu for _ in range(rounds))
    (confirm_rows if form == "xlsx" else confirm_pages)(folder / f"lsc.{form}", rows)
    return best


def time_peer(lsc: str, python: str, run: str, rows: int, folder: Path, rounds: int) -> float:
    measure([lsc, "export", run, "--out", "rows.json"], folder)
    command = [python, "-P", xlsx_peer.__file__, "rows.json", "peer.xlsx"]
    best = min(float(measure(command, folder).output) for _ in range(rounds))
    confirm_rows(folder / "peer.xlsx", rows)
    return best


def report(lsc: str, python: str, folder: Path, rounds: int) -> None:
    print("| File | Rows | Cells | CPU s | Growth | MB | xlsxwriter CPU s | Times as fast |")
    print("|---|---|---|---|---|---|---|---|")
    for name, form, usual, script in CASES:
        write(folder / "app.py", script)
        times: list[float] = []
        for thousands in (usual, 10 * usual):
            run, rows = start(lsc, thousands, folder), 1000 * thousands
            times.append(time_export(lsc, run, form, rows, folder, rounds))
            growth, peer = f"{times[1] / times[0]:.1f}" if times[1:] else "", " | "
            if form == "xlsx" and thousands == usual:
                seconds = time_peer(lsc, python, run, rows, folder, rounds)
                peer = f"{seconds:.3f} | {seconds / times[0]:.1f}"
            size = (folder / f"lsc.{form}").stat().st_size / 1e6
            figures = f"{rows:,} | {rows * COLUMNS:,} | {times[-1]:.3f} | {growth} | {size:.1f} | {peer}"
            print(f"| {name} | {figures} |", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description="Times how lsc writes workbooks and PDFs.")
    parser.add_argument("--lsc", default=os.environ.get("LSC", "lsc"), help="the binary (default: $LSC, or on PATH)")
    parser.add_argument("--python", default=str(PYTHON), help="a Python with xlsxwriter (default: that of setup)")
    parser.add_argument("--rounds", type=int, default=3, help="how many times each file is written")
    args = parser.parse_args()
    lsc, python = shutil.which(args.lsc), shutil.which(args.python)
    if not lsc or not python or args.rounds < 1:
        parser.error(f"it needs {args.lsc}, {args.python} and at least one round")
    with tempfile.TemporaryDirectory() as folder:
        try:
            report(os.path.abspath(lsc), os.path.abspath(python), Path(folder), args.rounds)
        except Failed as reason:
            print(reason, file=sys.stderr)
            return 1
    return 0
