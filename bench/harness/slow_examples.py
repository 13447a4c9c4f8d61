"""The example apps on live connectors and models, against a server that gives their fixtures' replies slowly."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle
from pathlib import Path
from typing import Any
from urllib.parse import unquote_plus

from .api import Json, api
from .measure import write

DELAY = 0.3
# The others need files, a database or mail, for which the slow server does not stand in.
EXAMPLES = [
    "commissions",
    "cutoff-accruals",
    "fx-revaluation",
    "purchase-orders",
    "receivables-ageing",
    "renewal-quote",
]
SERVICES = """
[connectors]
QBO = {{ type = "quickbooks", company = "1", allow_updates = true, {common} }}
Salesforce = {{ type = "salesforce", allow_updates = true, {common} }}
Treasury = {{ type = "http", tools.closing_rates.get = "/rates?base={{base}}&date={{date}}", {common} }}
"""
MODEL = """
[models.{tier}]
provider = "openai"
model = "waiting"
url = "{url}/v1"
price = {{ input = 1, output = 2 }}
concurrency = {width}
"""


class Replies:
    """A query gets every row of its object. A model's answers go round, and one request always gets the same."""

    def __init__(self, fixtures: dict[str, Any]) -> None:
        self.connectors = fixtures["connectors"]
        self.answers = cycle(entry["answer"] for entry in fixtures.get("model", []) if "answer" in entry)
        self.given: dict[bytes, object] = {}

    def to(self, path: str, body: bytes) -> object:
        if "chat/completions" in path:
            answer = self.given.setdefault(body, next(self.answers))
            choice = {"message": {"role": "assistant", "content": json.dumps(answer)}, "finish_reason": "stop"}
            return {"choices": [choice], "usage": {"prompt_tokens": 500, "completion_tokens": 10}}
        if path.startswith("/rates"):
            return self.connectors["Treasury"]["tools"]["closing_rates"]["answers"][0]["text"]
        queried = re.search(r"(?i)\bfrom (\w+)", unquote_plus(path) + body.decode())
        if not queried:
            return {}
        if "/company/" in path:
            return {"QueryResponse": {queried[1]: self.connectors["QBO"]["objects"].get(queried[1], [])}}
        rows = self.connectors["Salesforce"]["objects"].get(queried[1], [])
        return {"totalSize": len(rows), "done": True, "records": rows}


@contextmanager
def slow_server(replies: Replies) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            reply = replies.to(self.path, self.rfile.read(int(self.headers.get("Content-Length", 0))))
            body = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
            time.sleep(DELAY)
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))

        def do_POST(self) -> None:
            self.do_GET()

    ThreadingHTTPServer.request_queue_size = 64
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


class Example:
    """A dry run of one app, whose requests get the answers of its fixtures."""

    def __init__(self, lsc: str, folder: Path) -> None:
        self.lsc, self.folder = lsc, folder
        self.fixtures = json.loads((folder / "fixtures.json").read_text())
        inputs = folder / "inputs.json"
        self.inputs = json.loads(inputs.read_text()) if inputs.exists() else {}

    def compare(self) -> list[tuple[float, float]]:
        """The times one at a time and overlapping: by the command line, then by the server."""
        with slow_server(Replies(self.fixtures)) as url:
            return [(self.time(front, url, 1), self.time(front, url, 8)) for front in (self.by_command, self.by_server)]

    def time(self, front: Callable[[str, dict[str, str]], tuple[float, Any]], url: str, width: int) -> float:
        with tempfile.TemporaryDirectory() as project:
            shutil.copytree(self.folder.parent, project, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*"))
            services = SERVICES.format(common=f'url = "{url}", token = "a-key-for-them", concurrency = {width}')
            models = [MODEL.format(tier=tier, url=url, width=width) for tier in ("fast", "standard")]
            write(Path(project, "lsc.toml"), "".join([Path(project, "lsc.toml").read_text(), services, *models]))
            write(Path(project, "inputs.json"), json.dumps(self.inputs))
            took, report = front(project, {**os.environ, "LSC_STATE": project})
        if report["status"] != "done":
            raise SystemExit(f"{self.folder.name} did not finish: {report}")
        return took

    def answers(self) -> Iterator[object]:
        # The agent is given its answer at once, and so puts no question.
        return (answer for answer in self.fixtures.get("person", []) if "text" not in answer)

    def by_command(self, project: str, environment: dict[str, str]) -> tuple[float, Any]:
        def lsc(*words: str) -> Json:
            command = [self.lsc, *words, "--json"]
            return json.loads(subprocess.run(command, cwd=project, env=environment, stdout=subprocess.PIPE).stdout)

        began = time.perf_counter()
        report, answers = lsc("run", self.folder.name, "--dry-run", "--inputs", "inputs.json"), self.answers()
        while report["status"] == "waiting":
            request = str(report["request"]["id"])
            report = lsc("answer", report["run"], "--request", request, "--answer", json.dumps(next(answers)))
        return time.perf_counter() - began, report

    def by_server(self, project: str, environment: dict[str, str]) -> tuple[float, Any]:
        with api(self.lsc, project, environment) as server:
            began = time.perf_counter()
            run = server.send(f"apps/{self.folder.name}/runs", {"inputs": self.inputs, "dry_run": True})["run"]
            answers = self.answers()
            while (report := server.wait_for(run))["status"] == "waiting":
                answer = {"request": report["request"]["id"], "answer": next(answers)}
                server.send(f"runs/{run}/answer", answer, user="approver")
            return time.perf_counter() - began, report
