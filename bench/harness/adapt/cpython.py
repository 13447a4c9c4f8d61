"""The rewrite for CPython, on which those for the other peers build."""

import ast
import re
from collections.abc import Callable
from decimal import Decimal
from itertools import pairwise
from typing import Any

from .tree import Seen, code, is_literal, parse, scale_of, set_site, site_of, written_text

NOTHING = type(None)

PYTHON_HEAD = """\
import json, re
from collections import Counter as _count
from datetime import date as _Date
from decimal import ROUND_HALF_UP, Decimal, getcontext
from math import ceil, floor
getcontext().rounding = ROUND_HALF_UP
"""
CPYTHON_HEAD = """\
import gc, os, sys
from operator import itemgetter
gc.disable()
"""
PYTHON_TAIL = """
with open("inputs.json") as _file:
    _inputs = json.loads(_file.read(){options})
print(json.dumps({{name: str(value) for name, value in run(**_inputs).items()}}))
"""
# Interned keys let CPython find a field by pointer. Leaving at once skips freeing the data.
INTERN_KEYS = ", object_pairs_hook=lambda pairs: {sys.intern(k): v for k, v in pairs}"
CPYTHON_TAIL = "sys.stdout.flush()\nos._exit(0)\n"


DATE_FIELDS = {
    "%Y": "d[:4]",
    "%y": "d[2:4]",
    "%m": "d[5:7]",
    "%d": "d[8:10]",
    "%b": "_MONTH_NAME[d[5:7]][:3]",
    "%B": "_MONTH_NAME[d[5:7]]",
}


class Python(ast.NodeTransformer):
    """The rewrite for CPython, and the base of the others. `call_x` rewrites the built-in x."""

    def __init__(self, exact: bool, seen: Seen) -> None:
        self.exact = exact
        self.seen = seen
        self.hoisted: dict[str, str] = {}
        self.helpers: set[str] = set()

    def rewrite(self, source: str) -> str:
        tree = parse(source)
        self.helpers = {node.name for node in tree.body if isinstance(node, ast.FunctionDef)}
        body = ast.unparse(ast.fix_missing_locations(self.visit(tree)))
        return "".join(text.replace("_HOISTED", name) + "\n" for text, name in self.hoisted.items()) + body + "\n"

    def program(self, source: str, tune_input: bool = True) -> str:
        options = (", parse_float=Decimal" if self.exact else "") + (INTERN_KEYS if tune_input else "")
        return PYTHON_HEAD + CPYTHON_HEAD + self.rewrite(source) + PYTHON_TAIL.format(options=options) + CPYTHON_TAIL

    def define(self, statement: str) -> str:
        """Runs a statement that defines _HOISTED once, ahead of the program, and gives that name."""
        return self.hoisted.setdefault(statement, f"_k{len(self.hoisted)}")

    def hoist(self, expression: str) -> str:
        return self.define(f"_HOISTED = {expression}")

    def method(self, owner: str, name: str) -> str:
        return self.hoist(f"{owner}.{name}")

    def types(self, node: ast.expr) -> set[type]:
        return self.seen.get(site_of(node), set())

    def visit(self, node: ast.AST) -> Any:  # noqa: ANN401 (as NodeTransformer declares it)
        new = super().visit(node)
        if isinstance(new, ast.expr) and new is not node:
            set_site(new, site_of(node))
        return new

    # Numbers

    def fraction(self, value: object) -> ast.expr:
        return code(self.hoist(f"Decimal('{value!s}')")) if self.exact else ast.Constant(float(str(value)))

    def matched(self, node: ast.expr, other: ast.expr) -> ast.expr:
        """A whole literal takes the type of the fraction beside it, which saves a conversion."""
        return self.fraction(node.value) if is_literal(node, int) and self.types(other) == {Decimal} else node

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        return self.fraction(node.value) if is_literal(node, float) else node

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        left, right = node.left, node.right
        if isinstance(node.op, ast.Div) and {Decimal} not in (self.types(left), self.types(right)):
            if is_literal(right, int):
                return code("{0} / {1}", left, self.fraction(right.value))
            if self.exact:
                return self.divide(left, right)
        if not isinstance(node.op, ast.Pow):
            node.left, node.right = self.matched(left, right), self.matched(right, left)
        return node

    def divide(self, left: ast.expr, right: ast.expr) -> ast.expr:
        return code(self.method("getcontext()", "divide") + "({0}, {1})", left, right)

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        first, second = node.left, node.comparators[0]
        node.left = self.matched(first, second)
        node.comparators = [self.matched(b, a) for a, b in pairwise([first, *node.comparators])]
        return node

    def call_round(self, x: ast.expr, places: ast.expr | None = None) -> ast.expr:
        if places is None:
            return code("int(round({0}, 0))" if self.exact else "floor({0} + 0.5)", x)
        if is_literal(places, int) and not self.exact:
            return code(f"floor({{0}} * {scale_of(places)} + 0.5) / {scale_of(places)}", x)
        if is_literal(places, int) and self.types(x) == {Decimal}:
            return code("{0}.quantize({1})", x, self.fraction(f"1e-{places.value!r}"))
        return code("round({0}, {1})", x, places)

    def call_float(self, x: ast.expr) -> ast.expr:
        return code("Decimal({0})" if self.exact else "float({0})", x)

    def call_money(self, x: ast.expr, currency: ast.expr | None = None) -> ast.expr:
        """Money is a bare number: a peer is spared the currency and its checks."""
        if isinstance(x, ast.Constant):
            return self.fraction(x.value)
        return x if self.types(x) == {Decimal} else self.call_float(x)

    # Records, functions and calls

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        record, name = self.visit(node.value), ast.Constant(node.attr)
        if isinstance(node.ctx, ast.Store):
            return ast.Subscript(record, name, ast.Store())
        return self.field(record, name, self.types(node))

    def field(self, record: ast.expr, name: ast.Constant, found: set[type]) -> ast.expr:
        held = self.types(record)
        if name.value == "amount" and held and held <= {Decimal, int}:
            return record
        if not held or NOTHING in held:
            return code(f"({{0}} or {self.hoist('{}')}).get({{1}})", record, name)
        return code("{0}.get({1})" if NOTHING in found else "{0}[{1}]", record, name)

    def visit_arg(self, node: ast.arg) -> ast.arg:
        return ast.arg(node.arg)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        if isinstance(node.func, ast.Attribute):
            node.func.value = self.visit(node.func.value)
        name = getattr(node.func, "id", None)
        if name not in ("any", "all"):
            node.args = [self.as_list(arg) for arg in node.args]
        node.args = [self.visit(arg) for arg in node.args]
        node.keywords = [self.visit(keyword) for keyword in node.keywords]
        rule: Callable[..., ast.expr] | None = getattr(self, f"call_{name}", None)
        if rule and name not in self.helpers:
            return rule(*node.args, **{str(keyword.arg): keyword.value for keyword in node.keywords})
        for keyword in node.keywords:
            if isinstance(keyword.value, ast.Lambda):
                keyword.value = self.sort_key(keyword.value)
        return node

    def as_list(self, node: ast.expr) -> ast.expr:
        return ast.ListComp(node.elt, node.generators) if isinstance(node, ast.GeneratorExp) else node

    def sort_key(self, key: ast.Lambda) -> ast.expr:
        parts = key.body.elts if isinstance(key.body, ast.Tuple) else [key.body]
        fields = [
            ast.unparse(part.slice)
            for part in parts
            if isinstance(part, ast.Subscript)
            and isinstance(part.value, ast.Name)
            and part.value.id == key.args.args[0].arg
            and isinstance(part.slice, ast.Constant)
        ]
        if len(fields) == len(parts):
            return code(self.hoist(f"itemgetter({', '.join(fields)})"))
        return key

    def keyed(self, field: ast.expr | None, key: ast.Lambda | None) -> tuple[ast.expr, ast.expr]:
        """The loop variable and key expression of group_by and its kin, with the lambda inlined."""
        if key:
            return code(key.args.args[0].arg), key.body
        return code("_item"), code("_item.get({0})", field or ast.Constant(None))

    def call_group_by(self, items: ast.expr, field: ast.expr | None = None, key: ast.Lambda | None = None) -> ast.expr:
        return code("(lambda _all: _group([{1} for {0} in _all], _all))({2})", *self.keyed(field, key), items)

    def call_index_by(self, items: ast.expr, field: ast.expr | None = None, key: ast.Lambda | None = None) -> ast.expr:
        return code("{ {1}: {0} for {0} in {2} }", *self.keyed(field, key), items)

    def call_count_by(self, items: ast.expr, field: ast.expr | None = None, key: ast.Lambda | None = None) -> ast.expr:
        return code("_count([{1} for {0} in {2}])", *self.keyed(field, key), items)

    def call_unique(self, items: ast.expr) -> ast.expr:
        return code("list(dict.fromkeys({0}))", items)

    def call_merge(self, *dicts: ast.expr) -> ast.expr:
        return code(" | ".join(f"{{{n}}}" for n in range(len(dicts))), *dicts)

    # Text and dates

    def pattern(self, literal: ast.expr) -> str:
        return self.hoist(f"re.compile({written_text(literal)!r}, re.ASCII)")

    def call_re_search(self, pattern: ast.expr, text: ast.expr) -> ast.expr:
        group = min(re.compile(written_text(pattern)).groups, 1)
        search = self.method(self.pattern(pattern), "search")
        return code(f"_match[{group}] if (_match := {search}({{0}})) else None", text)

    def call_re_sub(self, pattern: ast.expr, replacement: ast.expr, text: ast.expr) -> ast.expr:
        return code(self.method(self.pattern(pattern), "sub") + "({0}, {1})", replacement, text)

    def call_similarity(self, a: ast.expr, b: ast.expr) -> ast.expr:
        matcher = self.define("from difflib import SequenceMatcher as _HOISTED")
        ratio = code(matcher + "(None, {0}, {1}).ratio()", a, b)
        return code("Decimal(repr({0}))", ratio) if self.exact else ratio

    def call_year(self, d: ast.expr) -> ast.expr:
        return code("int({0}[:4])", d)

    def call_month(self, d: ast.expr) -> ast.expr:
        return code("int({0}[5:7])", d)

    def call_month_start(self, d: ast.expr) -> ast.expr:
        return code("{0}[:8] + '01'", d)

    def call_format_date(self, d: ast.expr, pattern: ast.expr) -> ast.expr:
        parts = [DATE_FIELDS.get(part, repr(part)) for part in re.split("(%.)", written_text(pattern)) if part]
        return code(self.define(f"def _HOISTED(d):\n    return {' + '.join(parts)}") + "({0})", d)

    def call_days_between(self, a: ast.expr, b: ast.expr) -> ast.expr:
        read = self.method("_Date", "fromisoformat")
        return code(f"({read}({{1}}) - {read}({{0}})).days", a, b)

    def call_date_add(
        self, d: ast.expr, days: ast.expr | None = None, months: ast.expr | None = None, years: ast.expr | None = None
    ) -> ast.expr:
        if years:
            months = code("{0} * 12 + {1}", years, months or ast.Constant(0))
        if months:
            d = code("_add_months({0}, {1})", d, months)
        return self.add_days(d, days) if days else d

    def add_days(self, d: ast.expr, days: ast.expr) -> ast.expr:
        read, build = self.method("_Date", "fromisoformat"), self.method("_Date", "fromordinal")
        return code(f"{build}({read}({{0}}).toordinal() + {{1}}).isoformat()", d, days)


class PyPy(Python):
    """Its JIT needs neither interned keys nor a stopped collector."""

    def program(self, source: str, tune_input: bool = True) -> str:
        return super().program(source, tune_input=False).replace("gc.disable()\n", "")
