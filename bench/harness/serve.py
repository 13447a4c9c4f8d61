"""Times the Inbox and the history with many runs stored, and again while many runs wait on a slow connector.

Between the two, it gives the server's memory under a crowd of clients and after it. That needs Linux.
"""

import argparse
import json
import os
import shutil
import socket
import sqlite3
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

from .measure import write

CONFIG = """\
[connectors.Crm]
type = "salesforce"
url = "http://127.0.0.1:{port}"
token = "a-key-for-the-crm"
[apps.report]
script = "report.py"
[apps.ask]
script = "ask.py"
[apps.bills]
script = "bills.py"
[apps.slow]
script = "slow.py"
"""
SCRIPTS = {
    "report.py": "def run():\n    return 1\n",
    "ask.py": 'def run():\n    go = request_confirm("Post the accruals?", by="controller")\n',
    "bills.py": 'def run():\n    approve([{"Bill": f"INV-{n}", "Amount": money(n)} for n in range(300)], "Post?")\n',
    "slow.py": 'def run():\n    found = Crm.sf_get_record(sobject="Task", id="00T000000000001")\n',
}
PAGES = [
    ("admin", "/"),
    ("controller", "/"),
    ("clerk", "/"),
    ("admin", "/runs"),
    ("clerk", "/runs"),
    ("controller", "/runs"),
    ("admin", "/runs?app=ask&state=failed"),
    ("clerk", "/runs?app=ask&state=done"),
]


def multiply(store: Path, count: int) -> None:
    """Copies the rows of two real runs, so that a tenth of them all are waiting. Lists read no other table."""
    with sqlite3.connect(store) as database:
        columns = [row[1] for row in database.execute("PRAGMA table_info(runs)")]
        changed = {"id": "id || n", "record": "replace(record, id, id || n)", "started_at": "started_at - n"}
        copied = ", ".join(changed.get(column, column) for column in columns)
        database.execute(
            f"WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {count - 2}) "
            f"INSERT INTO runs SELECT {copied} FROM numbers JOIN runs ON (state = 'waiting') = (n % 10 = 0)"
        )
    database.close()


@contextmanager
def serving(lsc: str, folder: str, environment: dict[str, str]) -> Iterator[tuple[HTTPConnection, int]]:
    log = Path(folder, "log")
    with log.open("w") as errors:
        child = subprocess.Popen([lsc, "serve", "--listen", "127.0.0.1:0"], cwd=folder, env=environment, stderr=errors)
    try:
        while not log.read_text().endswith("\n") and child.poll() is None:
            time.sleep(0.01)
        yield HTTPConnection(json.loads(log.read_text().splitlines()[0])["address"]), child.pid
    finally:
        child.kill()
        child.wait()


def send(server: HTTPConnection, method: str, path: str, headers: dict[str, str], body: str = "") -> tuple[int, str]:
    server.request(method, path, body, headers)
    response = server.getresponse()
    response.read()
    return response.status, response.getheader("set-cookie", "").split(";")[0]


def time_pages(server: HTTPConnection, cookies: dict[str, str], rounds: int) -> list[str]:
    def once(user: str, path: str) -> float:
        began = time.perf_counter()
        if send(server, "GET", path, {"Cookie": cookies[user]})[0] != 200:
            raise SystemExit(f"{path} was refused")
        return (time.perf_counter() - began) * 1000

    timed = [[once(user, path) for _ in range(rounds)] for user, path in PAGES]
    return [f"{statistics.median(times):.1f} | {max(times):.1f}" for times in timed]


def megabytes(pid: int, field: str) -> int:
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(status[field].split()[0]) >> 10


def crowd(server: HTTPConnection, pid: int, clients: int, headers: dict[str, str]) -> str:
    """Each client starts a run, opens its approval of 300 entries, and then the Inbox and the history."""

    def visit(_: int) -> None:
        own = HTTPConnection(server.host, server.port)
        own.request("POST", "/api/apps/bills/runs", "", headers)
        run = json.load(own.getresponse())["run"]
        while send(own, "GET", f"/api/runs/{run}/request", headers)[0] != 200:
            time.sleep(0.1)
        for path in [f"/inbox/{run}", "/", "/runs"] * 5:
            if send(own, "GET", path, headers)[0] != 200:
                raise SystemExit(f"{path} was refused")

    before = megabytes(pid, "VmRSS")
    with ThreadPoolExecutor(clients) as threads:
        list(threads.map(visit, range(clients)))
    time.sleep(20)
    peak, after = megabytes(pid, "VmHWM"), megabytes(pid, "VmRSS")
    return f"Resident MB: {before} before {clients} clients, {peak} at the peak, {after} after 20 idle seconds"


def main() -> int:
    parser = argparse.ArgumentParser(description="Times the pages of lsc serve, on SQLite.")
    parser.add_argument("--lsc", default=os.environ.get("LSC", "lsc"), help="the binary (default: $LSC, or on PATH)")
    parser.add_argument("--stored", type=int, default=100_000, help="how many runs are stored")
    parser.add_argument("--at-once", type=int, default=200, help="how many then wait on a connector")
    parser.add_argument("--rounds", type=int, default=30, help="how many times each page is timed")
    parser.add_argument("--clients", type=int, default=50, help="how many clients come at once")
    args = parser.parse_args()
    binary = os.path.abspath(shutil.which(args.lsc) or parser.error(f"there is no {args.lsc}"))

    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0), backlog=4096) as crm:
        environment = {**os.environ, "LSC_STATE": folder, "LSC_USER": "clerk"}

        def lsc(line: str) -> str:
            done = subprocess.run([binary, *line.split()], cwd=folder, env=environment, capture_output=True, text=True)
            return done.stdout.strip()

        for name, text in {**SCRIPTS, "lsc.toml": CONFIG.format(port=crm.getsockname()[1])}.items():
            write(Path(folder, name), text)
        rights = {"admin": "--admin", "controller": "--role controller", "clerk": ""}
        passwords = {name: lsc(f"users add {name} {right}") for name, right in rights.items()}
        token = {"Authorization": f"Bearer {lsc('users token clerk')}"}
        for app in ("report", "ask"):
            lsc(f"run {app} --json")
        multiply(Path(folder, "runs.sqlite"), args.stored)

        with serving(binary, folder, environment) as (server, pid):
            cookies = {
                name: send(server, "POST", "/sign-in", {}, urlencode({"name": name, "password": password}))[1]
                for name, password in passwords.items()
            }
            idle = time_pages(server, cookies, args.rounds)
            memory = crowd(server, pid, args.clients, {**token, "Cookie": cookies["clerk"]})
            # The server has dropped the idle connection.
            server.close()
            for _ in range(args.at_once):
                send(server, "POST", "/api/apps/slow/runs", token)
            crm.settimeout(60)
            held = [crm.accept()[0] for _ in range(args.at_once)]
            busy = time_pages(server, cookies, args.rounds)
    print(f"| Page | Median ms | Longest | With {len(held)} runs in flight | Longest |\n|---|---|---|---|---|")
    for (user, path), first, second in zip(PAGES, idle, busy, strict=True):
        print(f"| `{path}`, as {user} | {first} | {second} |")
    print(f"\n{memory}")
    return 0
