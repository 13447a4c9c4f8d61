"""The rewrite for Monty."""

import ast

from .cpython import PYTHON_HEAD, PYTHON_TAIL, Python
from .tree import Unsupported, code


class Monty(Python):
    """Monty has no bound methods as values, no `operator` and no `difflib`."""

    def program(self, source: str, tune_input: bool = True) -> str:
        options = ", parse_float=Decimal" if self.exact else ""
        return PYTHON_HEAD + self.rewrite(source) + PYTHON_TAIL.format(options=options)

    def method(self, owner: str, name: str) -> str:
        return f"{owner}.{name}"

    def divide(self, left: ast.expr, right: ast.expr) -> ast.expr:
        return code("Decimal({0}) / {1}", left, right)

    def sort_key(self, key: ast.Lambda) -> ast.expr:
        return key

    def call_similarity(self, a: ast.expr, b: ast.expr) -> ast.expr:
        raise Unsupported("no difflib")
