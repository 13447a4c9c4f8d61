"""A plain loop of calls in lsc, beside asyncio at the same width, against one server that only waits."""

import argparse
import asyncio
import json
import multiprocessing
import os
import random
import re
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .api import api
from .measure import write
from .places import BENCH
from .slow_examples import EXAMPLES, Example

SCRIPT = """\
class Verdict(Shape):
    row: int

def run(rows: int, reads: bool):
    total = 0
    for n in range(rows):
        subject = f"row{n}x"
        if reads:
            task = Crm.sf_get_record(sobject="Task", id=f"row{n:011}x")
            subject = task.Subject
        verdict = ask(Verdict, "Which row is this?", data={"subject": subject})
        total += verdict.row
    return total
"""

CONFIG = """\
[connectors.Crm]
type = "salesforce"
url = "http://127.0.0.1:{port}"
token = "a-key-for-the-crm"
concurrency = {width}

[models.standard]
provider = "openai"
model = "waiting"
url = "http://127.0.0.1:{port}/v1"
price = {{ input = 1, output = 2 }}
concurrency = {width}

[apps.loop]
script = "loop.py"
limits = {{ ai_calls = 2000, connector_calls = 2000 }}
"""


@dataclass(frozen=True)
class Work:
    name: str
    rows: int
    reads: bool
    width: int

    def total(self) -> int:
        return sum(range(self.rows))


WORK = [
    Work("500 asks", 500, False, 8),
    Work("500 asks", 500, False, 32),
    Work("A read, then an ask, for 200 rows", 200, True, 8),
]


async def read_message(stream: asyncio.StreamReader) -> tuple[bytes, bytes]:
    head = await stream.readuntil(b"\r\n\r\n")
    length = re.search(rb"(?i)content-length: *(\d+)", head)
    return head, await stream.readexactly(int(length[1]) if length else 0)


def serve(listener: socket.socket, median: float) -> None:
    """A call's time follows from its row, so both sides wait the same. One in twenty takes over twice the median."""

    async def converse(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while True:
                head, body = await read_message(reader)
                row = int(re.findall(rb"row(\d+)x", head + body)[0])
                await asyncio.sleep(median * random.Random(row * 2 + bool(body)).lognormvariate(0, 0.5))
                choice = {
                    "message": {"role": "assistant", "content": json.dumps({"row": row})},
                    "finish_reason": "stop",
                }
                answer = {"choices": [choice], "usage": {"prompt_tokens": 500, "completion_tokens": 10}}
                reply = json.dumps(answer if body else {"Subject": f"row{row}x"}).encode()
                writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(reply), reply))
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    async def listen() -> None:
        await (await asyncio.start_server(converse, sock=listener)).serve_forever()

    asyncio.run(listen())


@contextmanager
def waiting_server(median: float) -> Iterator[int]:
    with socket.create_server(("127.0.0.1", 0), backlog=512) as listener:
        server = multiprocessing.Process(target=serve, args=(listener, median), daemon=True)
        server.start()
        yield listener.getsockname()[1]
        server.terminate()


async def by_hand(port: int, work: Work) -> int:
    """It has a semaphore for each service, keeps its connections, and stores nothing."""
    idle: list[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = []
    crm, model = asyncio.Semaphore(work.width), asyncio.Semaphore(work.width)

    async def call(semaphore: asyncio.Semaphore, target: str, body: str = "") -> bytes:
        async with semaphore:
            reader, writer = idle.pop() if idle else await asyncio.open_connection("127.0.0.1", port)
            writer.write(f"{target} HTTP/1.1\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
            _, reply = await read_message(reader)
            idle.append((reader, writer))
            return reply

    async def one(row: int) -> int:
        subject = json.loads(await call(crm, f"GET /Task/row{row}x"))["Subject"] if work.reads else f"row{row}x"
        reply = json.loads(await call(model, "POST /v1/chat/completions", json.dumps({"subject": subject})))
        return int(json.loads(reply["choices"][0]["message"]["content"])["row"])

    total = sum(await asyncio.gather(*map(one, range(work.rows))))
    for _, writer in idle:
        writer.close()
    return total


def time_asyncio(port: int, work: Work) -> float:
    began = time.perf_counter()
    return since(began, asyncio.run(by_hand(port, work)), work)


def since(began: float, total: object, work: Work) -> float:
    if total != work.total():
        raise SystemExit(f"{work.name}: the total is {total}, not {work.total()}")
    return time.perf_counter() - began


@contextmanager
def project(port: int, work: Work) -> Iterator[tuple[str, dict[str, str]]]:
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder, "loop.py"), SCRIPT)
        write(Path(folder, "lsc.toml"), CONFIG.format(port=port, width=work.width))
        write(Path(folder, "inputs.json"), json.dumps({"rows": work.rows, "reads": work.reads}))
        yield folder, {**os.environ, "LSC_STATE": folder}


def time_command(command: list[str], port: int, work: Work) -> float:
    with project(port, work) as (folder, environment):
        began = time.perf_counter()
        report = json.loads(subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.PIPE).stdout)
        return since(began, report["value"] or report.get("error"), work)


def time_server(lsc: str, port: int, work: Work) -> float:
    with project(port, work) as (folder, environment), api(lsc, folder, environment) as server:
        began = time.perf_counter()
        run = server.send("apps/loop/runs", {"inputs": {"rows": work.rows, "reads": work.reads}})["run"]
        return since(began, server.wait_for(run)["value"], work)


def time_loops(lsc: str, library: str, median: float) -> None:
    print("| Work | Width | asyncio | `lsc run` | `lsc serve` | The library |\n|---|--:|--:|--:|--:|--:|")
    with waiting_server(median) as port:
        for work in WORK:
            peer, *ours = (
                time_asyncio(port, work),
                time_command([lsc, "run", "loop", "--json", "--inputs", "inputs.json"], port, work),
                time_server(lsc, port, work),
                time_command([library, "live", "loop.py", "inputs.json"], port, work),
            )
            cells = " | ".join(f"{took:.2f} s, {took / peer:.2f}x" for took in ours)
            print(f"| {work.name} | {work.width} | {peer:.2f} s | {cells} |", flush=True)


def time_examples(lsc: str, library: str) -> None:
    def row(folder: Path) -> str:
        in_library = json.loads(subprocess.check_output([library, "example", str(folder)]))
        pairs = [*Example(lsc, folder).compare(), in_library]
        return f"| {folder.name} | {' | '.join(f'{serial:.2f} s, then {now:.2f} s' for serial, now in pairs)} |"

    print("| Example: one at a time, then overlapping | `lsc run` | `lsc serve` | The library |\n|---|--:|--:|--:|")
    # They mostly wait, so a few are timed at once.
    with ThreadPoolExecutor(3) as pool:
        for line in pool.map(row, [BENCH.parent / "examples" / name for name in EXAMPLES]):
            print(line, flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description="Times a plain loop of calls beside hand-written asyncio.")
    parser.add_argument("--lsc", default=os.environ.get("LSC", "lsc"), help="the binary (default: $LSC, or on PATH)")
    parser.add_argument("--library", help="the built example `overlap` (default: in `examples` beside the binary)")
    parser.add_argument("--median-ms", type=float, default=250, help="of a call's time in the loops")
    parser.add_argument("--only", choices=["loops", "examples"])
    args = parser.parse_args()
    lsc = os.path.abspath(shutil.which(args.lsc) or parser.error(f"there is no {args.lsc}"))
    library = os.path.abspath(args.library or Path(lsc).parent / "examples" / "overlap")
    if not os.path.exists(library):
        parser.error(f"there is no {library}; build it with cargo's --example overlap")
    if args.only != "examples":
        time_loops(lsc, library, args.median_ms / 1000)
        print()
    if args.only != "loops":
        time_examples(lsc, library)
    return 0
