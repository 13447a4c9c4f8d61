"""The rewrite for Starlark, and the Python program that hosts it."""

import ast
import re

from .monty import Monty
from .tree import PRELUDE, Unsupported, code, scale_of, written_text

# Starlark optimises a module when it is frozen, so `run` is called after that.
STARLARK_HOST = """\
import json, os, starlark
module = starlark.Module()
library = starlark.Globals.extended_by([starlark.LibraryExtension.Json])
starlark.eval(module, starlark.parse("workload.star", {source!r}, starlark.Dialect.extended()), library)
with open("inputs.json") as file:
    print(json.dumps(module.freeze().call("main", file.read())), flush=True)
os._exit(0)
"""
STARLARK_TAIL = "\ndef main(text):\n    return run(**json.decode(text))\n"


class Starlark(Monty):
    """Floats only: Starlark's decimal extension does not round half up or convert to an int."""

    def program(self, source: str, tune_input: bool = True) -> str:
        prelude = (PRELUDE / "starlark.star").read_text("utf-8")
        return STARLARK_HOST.format(source=prelude + self.rewrite(source) + STARLARK_TAIL)

    def pattern(self, literal: ast.expr) -> str:
        raise Unsupported("no regular expressions")

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.expr:
        listed: ast.expr = self.visit(self.as_list(node))
        return listed

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        new = super().visit_BinOp(node)
        is_power = isinstance(new, ast.BinOp) and isinstance(new.op, ast.Pow)
        return code("_power({0}, {1})", node.left, node.right) if is_power else new

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        super().visit_Compare(node)
        operators = [{ast.Is: ast.Eq(), ast.IsNot: ast.NotEq()}.get(type(op), op) for op in node.ops]
        tests: list[ast.expr] = [
            ast.Compare(a, [op], [b])
            for a, op, b in zip([node.left, *node.comparators], operators, node.comparators, strict=False)
        ]
        return tests[0] if len(tests) == 1 else ast.BoolOp(ast.And(), tests)

    def walkable(self, node: ast.expr) -> ast.expr:
        return code("{0}.elems()", node) if self.types(node) == {str} else node

    def visit_For(self, node: ast.For | ast.comprehension) -> ast.AST:
        self.generic_visit(node)
        node.iter = self.walkable(node.iter)
        return node

    visit_comprehension = visit_For

    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        return ast.If(code("not {0}", self.visit(node.test)), [ast.Expr(code("fail('assertion')"))], [])

    def visit_Expr(self, node: ast.Expr) -> ast.stmt:
        call = self.visit(node.value)
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute) and call.func.attr == "sort":
            return ast.Assign([call.func.value], ast.Call(code("sorted"), [call.func.value], call.keywords))
        return ast.Expr(call)

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.expr:
        text, values = "", []
        for part in node.values:
            if isinstance(part, ast.FormattedValue):
                text += "%s"
                values.append(self.formatted(self.visit(part.value), part.format_spec))
            else:
                text += written_text(part).replace("%", "%%")
        return code("{0} % {1}", ast.Constant(text), values[0] if len(values) == 1 else ast.Tuple(values))

    def formatted(self, value: ast.expr, spec: ast.expr | None) -> ast.expr:
        if not isinstance(spec, ast.JoinedStr):
            return value
        parts = re.fullmatch(r"(0?)(\d*)(,?)\.?(\d*)(.?)", written_text(spec.values[0]))
        if not parts:
            raise Unsupported(f"no format {ast.unparse(spec)}")
        zero, width, commas, places, kind = parts.groups()
        settings = f"{places or 0}, {bool(commas)}, {width or 0}, '{zero or ' '}'"
        return code(f"_format({{0}} * 100, {settings}) + '%'" if kind == "%" else f"_format({{0}}, {settings})", value)

    def call_enumerate(self, items: ast.expr, start: ast.expr | None = None) -> ast.expr:
        return code("enumerate({0}, {1})", self.walkable(items), start or ast.Constant(0))

    def call_floor(self, x: ast.expr) -> ast.expr:
        return code("int({0} // 1)", x)

    def call_ceil(self, x: ast.expr) -> ast.expr:
        return code("-int(-{0} // 1)", x)

    def call_round(self, x: ast.expr, places: ast.expr | None = None) -> ast.expr:
        if places is None:
            return code("int(({0} + 0.5) // 1)", x)
        return code(f"({{0}} * {scale_of(places)} + 0.5) // 1.0 / {scale_of(places)}", x)

    def call_unique(self, items: ast.expr) -> ast.expr:
        return code("{_item: None for _item in {0} }.keys()", items)

    def call_days_between(self, a: ast.expr, b: ast.expr) -> ast.expr:
        return code("_day_number({1}) - _day_number({0})", a, b)

    def add_days(self, d: ast.expr, days: ast.expr) -> ast.expr:
        return code("_add_days({0}, {1})", d, days)
