"""Reads and builds the syntax trees that the rewrites work on."""

import ast
import re
from typing import TypeGuard

from ..places import BENCH

PRELUDE = BENCH / "prelude"

# The types that each numbered expression took in the trial run.
Seen = dict[int | None, set[type]]


class Unsupported(Exception):
    """The peer has no equivalent of something that the workload uses."""


def code(template: str, *parts: ast.expr) -> ast.expr:
    """The expression `template`, with each {0}, {1}... replaced by a node."""

    class Fill(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            return parts[int(node.id[6:])] if node.id.startswith("_part_") else node

    filled: ast.expr = Fill().visit(ast.parse(re.sub(r"\{(\d)\}", r"_part_\1", template), mode="eval").body)
    return filled


def is_literal(node: ast.AST, kind: type) -> TypeGuard[ast.Constant]:
    return isinstance(node, ast.Constant) and type(node.value) is kind


def written_text(node: ast.expr) -> str:
    """The text of a pattern or a format, which a rewrite must know ahead of the run."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value
    raise Unsupported(f"{ast.unparse(node)} is not written out as text")


def scale_of(places: ast.expr) -> float:
    """The power of ten that makes a written-out number of decimal places whole."""
    return 10.0 ** int(ast.literal_eval(places))


def site_of(node: ast.AST) -> int | None:
    return getattr(node, "site", None)


def set_site(node: ast.AST, site: int | None) -> None:
    vars(node)["site"] = site


def parse(source: str) -> ast.Module:
    """The common prelude and the workload as one tree, with every expression numbered."""
    tree = ast.parse((PRELUDE / "common.py").read_text("utf-8") + source)
    for number, node in enumerate(ast.walk(tree)):
        set_site(node, number)
    return tree
