"""The interpreters that lsc is compared with, and which of them are installed."""

import re
from dataclasses import dataclass

from . import adapt
from .measure import Command, Failed, measure
from .places import BENCH, BIN, PYPY, PYTHON

REFERENCE = "cpython-decimal"


@dataclass(frozen=True)
class Peer:
    name: str
    adapter: type[adapt.Python]
    exact: bool
    command: Command
    jit: bool = False
    in_quick: bool = True


PEERS = [
    Peer(REFERENCE, adapt.Python, True, (PYTHON,)),
    Peer("cpython-float", adapt.Python, False, (PYTHON,)),
    Peer("monty-decimal", adapt.Monty, True, (BIN / "monty", "--mount", ".::/data"), in_quick=False),
    Peer("monty-float", adapt.Monty, False, (BIN / "monty", "--mount", ".::/data"), in_quick=False),
    Peer("starlark-float", adapt.Starlark, False, (PYTHON,)),
    Peer("pypy-float", adapt.PyPy, False, (PYPY,), jit=True, in_quick=False),
]


def find_versions(lsc: str | None) -> dict[str, str]:
    """The version of each program that is installed."""
    questions: dict[str, Command] = {
        "cpython": [PYTHON, "--version"],
        "monty": [BIN / "monty", "--version"],
        "starlark": [PYTHON, "-c", "import importlib.metadata as m; print(m.version('starlark-pyo3'))"],
        "pypy": [PYPY, "-c", "import sys; print('%d.%d.%d' % sys.pypy_version_info[:3])"],
        "ruff": [BIN / "ruff", "--version"],
    }
    versions = {"lsc": "(no version)"} if lsc else {}
    if lsc:
        questions["lsc"] = [lsc, "--version"]
    for name, command in questions.items():
        try:
            version = re.search(r"\d\S*", measure(command, BENCH).output)
        except (OSError, Failed):
            continue
        if version:
            versions[name] = version[0]
    return versions
