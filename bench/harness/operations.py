"""Reads `operations.toml`, and writes each of its entries as a program for lsc and one for CPython."""

import ast
import re
import textwrap
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from .places import BENCH

# Generated from the declarations in stdlib/src/builtins, and kept equal to them by a test.
BUILTINS_PAGE = BENCH.parent / "docs" / "reference" / "builtins.md"

# Two loops, because a `range` is limited in length. The result is sent back only when it is to be compared.
RUN = """\
{helpers}

def run(n, outer, inner, show):
{set_up}
    y = None
    for outer_pass in range(outer):
        for inner_pass in range(inner):
{statement}
    return {{"y": y if show else None}}
"""
LSC_HEAD = 'OUTPUT = "json"\n'
PYTHON_HEAD = "import gc, json, os\ngc.disable()\n"
PYTHON_TAIL = """
with open("inputs.json") as file:
    y = run(**json.load(file))["y"]
print(json.dumps({"value": {"y": {str(k): v for k, v in y.items()} if isinstance(y, dict) else y}}), flush=True)
os._exit(0)
"""
PYTHON_IMPORTS = {
    "calendar": "import calendar",
    "datetime": "import datetime",
    "html": "import html",
    "re": "import re",
    "ceil": "from math import ceil",
    "floor": "from math import floor",
    "Counter": "from collections import Counter",
    "defaultdict": "from collections import defaultdict",
    "itemgetter": "from operator import itemgetter",
    "SequenceMatcher": "from difflib import SequenceMatcher",
}


@dataclass(frozen=True)
class Operation:
    name: str
    size: int
    statement: str
    programs: dict[str, str]  # By runner: "lsc", and "python" if it has an equivalent.


def names_in(source: str) -> list[str]:
    return [node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)]


def set_up(source: str, given: Mapping[str, str]) -> dict[str, str]:
    """The given values that `source` needs, each after those that it is made from."""
    needed: dict[str, str] = {}
    for name in names_in(source):
        if name in given:
            needed |= set_up(given[name], given) | {name: given[name]}
    return needed


def run_function(statement: str, given: Mapping[str, str], helpers: Mapping[str, str]) -> str:
    return RUN.format(
        helpers="\n".join(helper for name, helper in helpers.items() if name in names_in(statement)),
        set_up="\n".join(f"    {name} = {value}" for name, value in set_up(statement, given).items()),
        statement=textwrap.indent(statement, " " * 12),
    )


def python_program(run: str) -> str:
    imports = "".join(f"{line}\n" for name, line in PYTHON_IMPORTS.items() if name in names_in(run))
    return PYTHON_HEAD + imports + run + PYTHON_TAIL


def in_loop(statement: str, each: str) -> str:
    return f"for {each}:\n{textwrap.indent(statement, '    ')}" if each else statement


def by_runner(entry: str | Mapping[str, str]) -> dict[str, str]:
    """The source for each runner that has one. Python's is LogicScript's unless the entry says otherwise."""
    if isinstance(entry, str):
        return {"lsc": entry, "python": entry}
    sources = {"lsc": entry.get("lsc"), "python": entry.get("python", entry.get("lsc"))}
    return {runner: source for runner, source in sources.items() if source}


def load() -> list[Operation]:
    data = tomllib.loads((BENCH / "operations.toml").read_text("utf-8"))
    given: dict[str, dict[str, str]] = {"lsc": {}, "python": {}}
    for name, value in data["given"].items():
        for runner, source in by_runner(value).items():
            given[runner][name] = source

    operations = []
    for family_name, family in data["families"].items():
        for name, entry in family["entries"].items():
            settings = family if isinstance(entry, str) else family | entry
            statements = {runner: in_loop(text, settings.get("each", "")) for runner, text in by_runner(entry).items()}
            runs = {runner: run_function(text, given[runner], data["helpers"]) for runner, text in statements.items()}
            programs = {
                runner: LSC_HEAD + run if runner == "lsc" else python_program(run) for runner, run in runs.items()
            }
            operations.append(Operation(f"{family_name}/{name}", settings["size"], statements["lsc"], programs))
    return operations


def untimed_builtins(operations: Iterable[Operation]) -> list[str]:
    """The functions and `.methods` that no statement calls. Steps wait on the outside world and are left out."""
    page, _steps = BUILTINS_PAGE.read_text("utf-8").split("\n## Steps\n")
    called = {
        f".{node.func.attr}" if isinstance(node.func, ast.Attribute) else ast.unparse(node.func)
        for operation in operations
        for node in ast.walk(ast.parse(operation.statement))
        if isinstance(node, ast.Call)
    }
    return [name for name in re.findall(r"^### `([.\w]+)\(", page, re.MULTILINE) if name not in called]
