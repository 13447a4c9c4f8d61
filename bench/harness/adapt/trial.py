"""The trial run, which records the types that each expression of a workload takes."""

import ast
import json
from collections import defaultdict
from decimal import ROUND_HALF_UP, Decimal, localcontext
from typing import Any

from .cpython import PYTHON_HEAD, Python
from .tree import Seen, code, is_literal, site_of


class Trial(Python):
    """The general rewrite, with every expression reporting its type."""

    WATCHED = (ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.IfExp)

    def visit(self, node: ast.AST) -> Any:  # noqa: ANN401 (as NodeTransformer declares it)
        watched = isinstance(node, self.WATCHED) or is_literal(node, float)
        new = super().visit(node)
        if watched and not isinstance(getattr(node, "ctx", None), ast.Store):
            return code(f"_note({site_of(node)}, {{0}})", new)
        return new

    def field(self, record: ast.expr, name: ast.Constant, found: set[type]) -> ast.expr:
        return code("_field({0}, {1})", record, name)


def trial_run(source: str, inputs_json: str) -> Seen:
    """Runs the workload once, in this process, and gives the types seen at each expression."""
    seen: Seen = defaultdict(set)

    def note(site: int, value: object) -> object:
        seen[site].add(type(value))
        return value

    def field(record: object, name: str) -> object:
        return record.get(name) if isinstance(record, dict) else record

    scope: dict[str, Any] = {"_note": note, "_field": field}
    with localcontext() as context:
        context.rounding = ROUND_HALF_UP
        exec(PYTHON_HEAD + Trial(True, {}).rewrite(source), scope)
        scope["run"](**json.loads(inputs_json, parse_float=Decimal))
    return seen
