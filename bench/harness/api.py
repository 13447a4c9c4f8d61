"""A running `lsc serve`, and a client of its API."""

import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from typing import Any, TypeAlias

from .serve import serving

Json: TypeAlias = Any


@dataclass
class Api:
    connection: HTTPConnection
    tokens: dict[str, str]

    def send(self, path: str, body: object = None, user: str = "runner") -> Json:
        method, text = ("GET", None) if body is None else ("POST", json.dumps(body))
        self.connection.request(method, f"/api/{path}", text, {"Authorization": f"Bearer {self.tokens[user]}"})
        reply = self.connection.getresponse()
        if reply.status >= 400:
            raise SystemExit(f"{path}: {reply.read().decode()}")
        return json.load(reply)

    def wait_for(self, run: str) -> Json:
        """The report of the newest run, once it is over or waits for a person. The list is cheaper to poll."""
        while self.send("runs")[0]["state"] in ("queued", "running"):
            time.sleep(0.02)
        return self.send(f"runs/{run}")


@contextmanager
def api(lsc: str, folder: str, environment: dict[str, str]) -> Iterator[Api]:
    """It has two admins, `runner` and `approver`."""

    def users(*words: str) -> str:
        done = subprocess.run([lsc, "users", *words], cwd=folder, env=environment, capture_output=True, check=True)
        return done.stdout.decode().strip()

    tokens = {}
    for user in ("runner", "approver"):
        users("add", user, "--admin")
        tokens[user] = users("token", user)
    with serving(lsc, folder, environment) as (connection, _):
        yield Api(connection, tokens)
