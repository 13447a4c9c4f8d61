"""Runs one process and reads the CPU time that it took."""

import json
import os
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

NO_LIMITS = ["--limit", "operations=1000000000000", "--limit", "compute_seconds=600"]
TIMEOUT_SECONDS = 600


Command = Sequence[str | Path]


class Failed(Exception):
    """A command that gave no time worth reporting."""


@dataclass
class Sample:
    cpu: float
    wall: float
    output: str


def measure(command: Command, folder: Path, expect: int = 0) -> Sample:
    """Runs a command to its end. Its CPU time covers every thread, and children that it waited for."""
    environment = {**os.environ, "LSC_STATE": str(folder / "state"), "PYTHON_JIT": "0", "PYTHONUTF8": "1"}
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        started = time.perf_counter()
        child = subprocess.Popen(command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=out, stderr=err)
        watchdog = threading.Timer(TIMEOUT_SECONDS, child.kill)
        watchdog.start()
        try:
            _, status, usage = os.wait4(child.pid, 0)
        finally:
            watchdog.cancel()
        wall = time.perf_counter() - started
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        output, errors = out.read().decode(errors="replace"), err.read().decode(errors="replace")
    if child.returncode != expect:
        raise Failed(f"exit {child.returncode}: {' '.join((output + errors).split())[-400:]}")
    return Sample(usage.ru_utime + usage.ru_stime, wall, output)


def write(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def lsc_run(lsc: str, script: Path) -> Command:
    return [lsc, "run", script, "--inputs", "inputs.json", "--json", *NO_LIMITS]


def empty_state(folder: Path) -> None:
    shutil.rmtree(folder / "state", ignore_errors=True)
    (folder / "state").mkdir()
