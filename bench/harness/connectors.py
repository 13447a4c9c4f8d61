"""Times whole runs that fetch much from a connector on this machine, at full size and at a tenth of it.

A case is a context manager. It sets up `lsc.toml`, `app.py` and any server in a folder, for a share of the full size,
and gives the result that the run must have.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from decimal import Decimal
from functools import partial
from itertools import islice
from pathlib import Path

from . import generate, mcp_server, query_server
from .checksum import Checksum, confirm_checksum, read_checksum
from .measure import Failed, as_json, empty_state, measure, write

Case = Callable[[Path, float], AbstractContextManager[Checksum]]

MCP_SCRIPT = """\
def run():
    reply = Books.invoices()
    return {"invoices": len(reply.invoices), "balance": sum([invoice.Balance for invoice in reply.invoices])}
"""


@contextmanager
def mcp_case(folder: Path, share: float, *, structured: bool, http: bool, is_stream: bool = True) -> Iterator[Checksum]:
    records, size, balance = [], 0, Decimal(0)
    for invoice in generate.invoice_stream(1):
        record = as_json(invoice)
        size += len(record.encode()) + 1
        if size > 25e6 * share - len('{"invoices":[]}'):
            break
        records.append(record)
        balance += Decimal(repr(invoice["Balance"]))
    data = '{"invoices":[' + ",".join(records) + "]}"
    # A server that gives a structured result repeats it as text.
    content = as_json([{"type": "text", "text": data}])
    result = write(
        folder / "result.json", f'{{"content":{content}' + (f',"structuredContent":{data}}}' if structured else "}")
    )
    write(folder / "app.py", MCP_SCRIPT)
    with ExitStack() as stack:
        if http:
            reach = f'url = "{stack.enter_context(mcp_server.over_http(result, is_stream))}"'
        else:
            reach = f"command = {json.dumps([sys.executable, '-P', mcp_server.__file__, str(result)])}"
        # With a secret, every reply is searched for it.
        secret = 'token = "a-key-for-the-books"' if http else 'env = { API_KEY = "a-key-for-the-books" }'
        write(folder / "lsc.toml", f"[connectors.Books]\n{reach}\n{secret}\n")
        yield {"invoices": Decimal(len(records)), "balance": balance}


QUERY_SCRIPT = """\
def run():
    rows = query(Books.Invoice, select=["Id", "DocNumber", "DueDate", "Balance"]{where})
    return {{"invoices": len(rows), "balance": sum([row.Balance for row in rows])}}
"""


@contextmanager
def query_case(folder: Path, share: float, *, system: str, is_filtered: bool = False) -> Iterator[Checksum]:
    invoices = list(islice(generate.invoice_stream(1), round(50_000 * share)))
    kept = [invoice for invoice in invoices if invoice["Balance"] or not is_filtered]
    write(folder / "app.py", QUERY_SCRIPT.format(where=", where=[Books.Invoice.Balance != 0]" if is_filtered else ""))
    with query_server.serving([as_json(invoice) for invoice in invoices]) as url:
        company = 'company = "1"' if system == "quickbooks" else ""
        table = f'type = "{system}"\nurl = "{url}"\ntoken = "a-key-for-the-books"\n{company}'
        write(folder / "lsc.toml", f"[connectors.Books]\n{table}\n")
        balance = sum((Decimal(repr(invoice["Balance"])) for invoice in kept), Decimal(0))
        yield {"invoices": Decimal(len(kept)), "balance": balance}


CASES: dict[str, Case] = {
    "MCP, 25 MB as text, stdio": partial(mcp_case, structured=False, http=False),
    "MCP, 25 MB structured, stdio": partial(mcp_case, structured=True, http=False),
    "MCP, 25 MB structured, HTTP": partial(mcp_case, structured=True, http=True),
    "MCP, 25 MB structured, HTTP without a stream": partial(mcp_case, structured=True, http=True, is_stream=False),
    "QuickBooks, query of 50,000 rows": partial(query_case, system="quickbooks"),
    "QuickBooks, query of 50,000 rows with !=": partial(query_case, system="quickbooks", is_filtered=True),
    "Salesforce, query of 50,000 rows": partial(query_case, system="salesforce"),
}


def time_case(case: Case, share: float, lsc: str, rounds: int) -> tuple[float, float, float]:
    """The best CPU time and wall time, and the peak memory in MB."""
    with tempfile.TemporaryDirectory() as name, case(Path(name), share) as wanted:
        folder, samples = Path(name), []
        for _ in range(rounds):
            empty_state(folder)
            # A child of this process would start from this process's peak, so GNU time is its parent.
            samples.append(measure(["time", "-q", "-f", "%M", "-o", "peak", lsc, "run", "app.py", "--json"], folder))
            confirm_checksum(read_checksum(samples[-1].output, from_lsc=True), wanted, exact=True)
        peak = int((folder / "peak").read_text()) * 1024 / 1e6
    return min(sample.cpu for sample in samples), min(sample.wall for sample in samples), peak


def main() -> int:
    parser = argparse.ArgumentParser(description="Times lsc on large replies of connectors. It needs GNU time.")
    parser.add_argument(
        "--lsc", default=os.environ.get("LSC", "lsc"), help="the binary (default: $LSC, or lsc on PATH)"
    )
    parser.add_argument("--rounds", type=int, default=3, help="how many times each run is timed")
    parser.add_argument("--only", default="", metavar="TEXT", help="only the cases with this in their name")
    args = parser.parse_args()
    lsc = shutil.which(args.lsc)
    if not lsc or not shutil.which("time") or args.rounds < 1:
        parser.error(f"it needs {args.lsc}, GNU time and at least one round")
    print("| Case | CPU s | Wall s | Peak MB | CPU s at a tenth | Peak MB at a tenth | CPU growth |")
    print("|---|---|---|---|---|---|---|")
    for title, case in CASES.items():
        if args.only not in title:
            continue
        try:
            (cpu, wall, peak), (small_cpu, _, small_peak) = (
                time_case(case, share, os.path.abspath(lsc), args.rounds) for share in (1, 0.1)
            )
        except Failed as reason:
            print(f"{title}: {reason}", file=sys.stderr)
            return 1
        figures = f"{cpu:.2f} | {wall:.2f} | {peak:.0f} | {small_cpu:.2f} | {small_peak:.0f} | {cpu / small_cpu:.1f}"
        print(f"| {title} | {figures} |", flush=True)
    return 0
