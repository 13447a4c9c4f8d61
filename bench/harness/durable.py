"""Durable steps a second: lsc beside DBOS, on one PostgreSQL server, each step a POST to one server on this machine."""

import argparse
import json
import multiprocessing
import os
import selectors
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from .measure import write
from .serve import serving

Timed = Callable[[str, str, int, int, int], float]

SCRIPT = """\
def run(steps: int, name: str):
    made = []
    for n in range(steps):
        task = Crm.sf_create_record(sobject="Task", record={"Subject": f"{name} {n}"})
        made.append(task.id)
    return len(made)
"""

CONFIG = """\
{store}
[connectors.Crm]
type = "salesforce"
url = "http://127.0.0.1:{port}"
token = "a-key-for-the-crm"
access = "read-write"
allow_updates = true

[apps.tasks]
script = "tasks.py"
allow_updates = true
limits = {{ max_updates = 1000000, connector_calls = 1000000, memory_mb = 4000 }}
"""

# It says when it is ready, so that neither Python's start nor DBOS's is timed.
PEER = """\
import http.client, json, sys
from dbos import DBOS
address, schema, port, steps, name = sys.argv[1:]
DBOS(config={"name": "bench", "system_database_url": address, "dbos_system_schema": schema, "log_level": "ERROR",
             "executor_id": name})
crm = http.client.HTTPConnection("127.0.0.1", int(port))

@DBOS.step()
def create(subject):
    crm.request("POST", "/Task", json.dumps({"Subject": subject}).encode())
    return json.load(crm.getresponse())

@DBOS.workflow()
def tasks(steps, name):
    return len([create(f"{name} {n}")["id"] for n in range(steps)])

DBOS.launch()
print("ready", flush=True)
input()
print(tasks(int(steps), name), flush=True)
DBOS.destroy()
"""

CREATED = b'{"id":"00T000000000001AAA","success":true,"errors":[]}'
REPLY = b"HTTP/1.1 201 Created\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s" % (
    len(CREATED),
    CREATED,
)


def answer_posts(listener: socket.socket) -> None:
    """A write ends with the one closing brace of its body. The lookups before a run's first write find nothing."""
    ready = selectors.DefaultSelector()
    ready.register(listener, selectors.EVENT_READ)
    while True:
        for key, _ in ready.select():
            assert isinstance(key.fileobj, socket.socket)
            if key.fileobj is listener:
                ready.register(listener.accept()[0], selectors.EVENT_READ)
            elif not (received := key.fileobj.recv(65536)):
                ready.unregister(key.fileobj)
                key.fileobj.close()
            elif received.startswith(b"GET "):
                key.fileobj.sendall(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n")
            elif received.endswith(b"}"):
                key.fileobj.sendall(REPLY)


@contextmanager
def crm() -> Iterator[int]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = multiprocessing.Process(target=answer_posts, args=(listener,), daemon=True)
        server.start()
        yield listener.getsockname()[1]
        server.terminate()


def sql(address: str, statement: str) -> str:
    return subprocess.check_output(["psql", address, "--no-psqlrc", "-qAtc", statement], text=True).strip()


@contextmanager
def schema(address: str) -> Iterator[str]:
    name = f"bench_{uuid.uuid4().hex}"
    sql(address, f"CREATE SCHEMA {name}")
    try:
        yield name
    finally:
        sql(address, f"SET client_min_messages = error; DROP SCHEMA {name} CASCADE")


def stored(address: str, name: str) -> int:
    sizes = f"SELECT SUM(pg_total_relation_size(oid)) FROM pg_class WHERE relnamespace = '{name}'::regnamespace"
    return int(sql(address, f"{sizes} AND relkind = 'r'"))


@contextmanager
def project(store: str, port: int) -> Iterator[tuple[str, dict[str, str]]]:
    """Its folder, and the environment to run it in."""
    with tempfile.TemporaryDirectory() as name:
        write(Path(name, "tasks.py"), SCRIPT)
        write(Path(name, "lsc.toml"), CONFIG.format(store=store, port=port))
        yield name, {**os.environ, "LSC_STATE": name}


def time_lsc(lsc: str, store: str, port: int, steps: int, runs: int) -> float:
    with project(store, port) as (name, environment):

        def start(steps: int, run: int) -> subprocess.Popen[bytes]:
            command = [lsc, "run", "tasks", "--yes", "--json", "--input", f"steps={steps}", "--input", f"name={run}"]
            return subprocess.Popen(command, cwd=name, env=environment, stdout=subprocess.PIPE)

        start(0, 0).communicate()
        began = time.perf_counter()
        reports = [child.communicate()[0] for child in [start(steps, run) for run in range(runs)]]
        took = time.perf_counter() - began
    if any(json.loads(report)["value"] != steps for report in reports):
        raise SystemExit("lsc did not make every step")
    return took


def time_server(lsc: str, store: str, port: int, steps: int, runs: int) -> float:
    with project(store, port) as (name, environment):
        for action in ("add", "token"):
            token = subprocess.run([lsc, "users", action, "clerk"], cwd=name, env=environment, capture_output=True)
        with serving(lsc, name, environment) as (server, _):

            def ask(method: str, path: str, body: object = None) -> bytes:
                headers = {"Authorization": f"Bearer {token.stdout.decode().strip()}"}
                server.request(method, f"/api/{path}", None if body is None else json.dumps(body), headers)
                return server.getresponse().read()

            starts = [{"inputs": {"steps": steps, "name": str(run)}} for run in range(runs)]
            confirmed = [
                {**start, "confirmation": json.loads(ask("POST", "apps/tasks/runs", start))["confirmation"]}
                for start in starts
            ]
            began = time.perf_counter()
            ids = [json.loads(ask("POST", "apps/tasks/runs", start))["run"] for start in confirmed]
            while any(run["state"] in ("queued", "running") for run in json.loads(ask("GET", "runs"))):
                time.sleep(0.02)
            took = time.perf_counter() - began
            if any(json.loads(ask("GET", f"runs/{run}"))["value"] != steps for run in ids):
                raise SystemExit("lsc serve did not make every step")
    return took


def time_dbos(python: str, address: str, name: str, port: int, steps: int, runs: int) -> float:
    children = []
    for run in range(runs):
        arguments = [address.replace("postgres://", "postgresql://", 1), name, str(port), str(steps), str(run)]
        child = subprocess.Popen([python, "-c", PEER, *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert child.stdin and child.stdout
        child.stdout.readline()
        children.append((child, child.stdin, child.stdout))
    began = time.perf_counter()
    for _, stdin, _ in children:
        stdin.write(b"\n")
        stdin.flush()
    made = [stdout.readline().strip() for _, _, stdout in children]
    took = time.perf_counter() - began
    if any(child.wait() for child, _, _ in children) or set(made) != {b"%d" % steps}:
        raise SystemExit("DBOS did not make every step")
    return took


def main() -> int:
    cache = Path(os.environ.get("LSC_BENCH_CACHE", Path.home() / ".cache/lsc-bench"))
    parser = argparse.ArgumentParser(description="Times durable steps on PostgreSQL, beside DBOS. It needs psql.")
    parser.add_argument("--lsc", default=os.environ.get("LSC", "lsc"), help="the binary (default: $LSC, or on PATH)")
    parser.add_argument("--python", default=str(cache / "cpython/bin/python"), help="one that has the package dbos")
    parser.add_argument("--database", default=os.environ.get("LSC_TEST_POSTGRES"), help="postgres://…, with no ?")
    parser.add_argument("--steps", type=int, default=2000, help="of each run")
    parser.add_argument("--rounds", type=int, default=3, help="how many times each is timed")
    args = parser.parse_args()
    lsc, address, steps = shutil.which(args.lsc), args.database, args.steps
    if not lsc or not address or not shutil.which(args.python):
        parser.error("it needs lsc, a database and DBOS: run bench/setup, and then this under .ci/services")
    if sql(address, "SELECT current_setting('fsync') || current_setting('synchronous_commit')") != "onon":
        parser.error("the database must have fsync and synchronous_commit on")
    lsc = os.path.abspath(lsc)

    def on_postgres(runs: int, timed: Callable[[str], float]) -> tuple[float, float]:
        with schema(address) as name:
            return steps * runs / timed(name), stored(address, name) / (steps * runs)

    print("| Runs at once | lsc run | DBOS | Ratio | lsc serve | lsc run on SQLite | Bytes a step, lsc | DBOS |")
    print("|---|---|---|---|---|---|---|---|")
    with crm() as port:
        for runs in (1, 4):

            def ours(name: str, runs: int = runs, timed: Timed = time_lsc) -> float:
                return timed(lsc, f'store = "{address}?options=-csearch_path%3D{name}"', port, steps, runs)

            def theirs(name: str, runs: int = runs) -> float:
                return time_dbos(args.python, address, name, port, steps, runs)

            rounds = [(on_postgres(runs, ours), on_postgres(runs, theirs)) for _ in range(args.rounds)]
            (rate, size), (peer_rate, peer_size) = (max(side) for side in zip(*rounds, strict=True))
            local = max(steps * runs / time_lsc(lsc, "", port, steps, runs) for _ in range(args.rounds))
            served = max(on_postgres(runs, partial(ours, timed=time_server))[0] for _ in range(args.rounds))
            rates = f"{rate:.0f} | {peer_rate:.0f} | {rate / peer_rate:.2f} | {served:.0f} | {local:.0f}"
            print(f"| {runs} | {rates} | {size:.0f} | {peer_size:.0f} |")
            sys.stdout.flush()
    return 0
