"""Prints seeded cases as JSON: LogicScript expressions, each with what CPython makes of it, or null for an error."""

import difflib
import html
import json
import random
import re
import sys
import warnings
from collections.abc import Callable
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction

warnings.simplefilter("ignore")
rng = random.Random(int(sys.argv[1]))
ALPHABETS = ["ab", "ab ,", "aB1 \t\n_-.", "aé😀ß ,İΣς", "0123²٣ '\"\\<&\x1c\xa0\x00\u200b"]
LIMIT = 79 * 10**27

Case = tuple[str, str | None]


def text(longest: int = 8) -> str:
    alphabet = rng.choice(ALPHABETS)
    return "".join(rng.choices(alphabet, k=rng.randint(0, rng.choice([2, longest, 20, longest * 20]))))


def bound() -> int | None:
    return rng.choice([None, rng.randint(-4, 4), rng.randint(-20, 20), rng.randint(-170, 170)])


def text_case() -> str:
    s = text()
    start = rng.randrange(len(s) + 1)
    part = rng.choice([s[start : start + rng.randint(0, 3)], text(1)[:2]])
    return rng.choice(
        [
            f"{s!r}.{rng.choice(['lower', 'upper', 'strip', 'lstrip', 'rstrip', 'split', 'isdigit'])}()",
            f"{s!r}.{rng.choice(['strip', 'lstrip', 'rstrip', 'split'])}({part!r})",
            f"{s!r}.split({rng.choice([None, part])!r}, {rng.randint(-1, 3)})",
            f"{s!r}.{rng.choice(['find', 'startswith', 'endswith'])}({part!r}, {bound()}, {bound()})",
            f"{s!r}.replace({part!r}, {text(2)[:18]!r}, {rng.randint(-1, 3)})",
            f"{part!r}.join({[text(3) for _ in range(rng.randint(0, 4))]!r})",
            f"[{part!r} in {s!r}, {s!r} < {text()!r}, {s!r} + {part!r} == {s + part!r}, len({s!r} + {part!r})]",
            f"{s!r}[{rng.randint(-170, 170) if len(s) > 20 else rng.randint(-5, 5)}]",
            f"[c for c in {s!r}]",
            f"html_escape({s!r})",
        ]
    )


def slice_case() -> str:
    items = list(range(rng.randint(0, 9)))
    return f"{rng.choice([text(), items, tuple(items)])!r}[{bound()}:{bound()}:{rng.choice([None, None, bound()])}]"


def sort_case() -> str:
    stem = text()
    makers: list[Callable[[], object]] = [
        lambda: rng.randint(-3, 3),
        lambda: rng.choice([0, 1, True, 10**20, -(10**20), 10**20 + 1]),
        lambda: text(3),
        lambda: stem + text(1)[:2],
    ]
    columns = rng.choices(makers, k=3)
    key: Callable[[], object] = rng.choice(
        [
            columns[0],
            lambda: tuple(column() for column in columns),
            lambda: [column() for column in columns[: rng.randint(0, 3)]],
            lambda: (columns[0](), (columns[1](), columns[2]())[: rng.randint(0, 2)], columns[1]()),
            lambda: (rng.randint(0, 30), rng.choice([None, None, "a"])),
        ]
    )
    rows = [(key(), n) for n in range(rng.choice([0, 1, 2, 5, 12, 40]))]
    return rng.choice(
        [
            f"[r[1] for r in sorted({rows!r}, key=lambda r: r[0], reverse={rng.random() < 0.5})]",
            f"[r[1] for r in sorted({rows!r})]",
            f"{rng.choice(['min', 'max'])}({rows!r}, key=lambda r: r[0], default=None)",
        ]
    )


def pattern(depth: int = 0) -> str:
    """Nothing that can match the empty text is repeated: there, engines differ in what a group holds."""
    atoms = [
        "a",
        "b",
        ".",
        " ",
        "é",
        r"\d",
        r"\w",
        r"\W",
        r"\s",
        r"\.",
        "[ab]",
        "[^a ]",
        r"[\d-]",
        "[]a]",
        "{",
        "[a&&b]",
    ]
    parts = []
    for position in range(rng.randint(1, 3)):
        atom = rng.choice(atoms)
        if depth < 2 and rng.random() < 0.25:
            atom = f"{rng.choice(['(', '(?:'])}{pattern(depth + 1)}|{pattern(depth + 1)})"
        repeats = ["", "", "+", "+?", "{2}", "{1,3}"] + (["*", "?", "*?", "{,2}"] if position or not depth else [])
        parts.append(atom + rng.choice(repeats))
    return rng.choice(["", "", "", "^", r"\b"]) + "".join(parts) + rng.choice(["", "", "", "$", r"\b"])


def pattern_case() -> str:
    subject = "".join(rng.choices("aabb 1.é{-&]\n", k=rng.randint(0, 10)))
    source = next(source for source in iter(pattern, None) if len(source) <= 200)
    return rng.choice([f"re_search({source!r}, {subject!r})", f"re_sub({source!r}, '<>', {subject!r})"])


def compiled(source: str) -> re.Pattern[str]:
    return re.compile(source.replace("$", r"\Z"), re.ASCII)


def re_search(source: str, subject: str) -> str | None:
    found = compiled(source).search(subject)
    return found and found[min(1, found.re.groups)]


def similarity_case() -> Case:
    a = "".join(
        rng.choices(
            rng.choice(["ab", "abcdé ", "abcdefghijklmnopqrstuvwxyz" * 3 + "XYZ012"]), k=rng.choice([0, 5, 30, 260])
        )
    )
    b = "".join(rng.choice([c, c, c, c, c + "q", ""]) for c in rng.choice([a, a[::-1], a[len(a) // 3 :]]))
    matched = sum(block.size for block in difflib.SequenceMatcher(None, a, b).get_matching_blocks())
    return f"similarity({a!r}, {b!r})", shown(Fraction(2 * matched, len(a + b)) if a + b else Fraction(1))


def shown(exact: Fraction, digits: int = 28) -> str | None:
    """A fraction rounded once, halves away from zero, as LogicScript writes it. None if it is too large."""
    if abs(exact) >= 10**30:
        return None
    places = 28
    while abs(exact) * Fraction(10) ** places >= 10**digits:
        places -= 1
    size = int(abs(exact) * Fraction(10) ** places + Fraction(1, 2))
    if size * Fraction(10) ** -places >= LIMIT:
        return None
    written = f"{Decimal((int(exact < 0 and size > 0), tuple(map(int, str(size))), -places)):f}"
    return (written.rstrip("0").rstrip(".") if "." in written else written) if size else "0"


def number() -> Fraction:
    size = rng.choice([rng.randint(0, 99), rng.randrange(10 ** rng.randint(1, 28)), 2**63 + rng.randint(-2, 2)])
    return Fraction(size * rng.choice([1, -1]), 10 ** rng.choice([0, 0, 1, 2, 2, 6, 15, 28]))


def number_case() -> Case:
    a, b, op = number(), number(), rng.choice(["+", "-", "*", "/", "/", "//", "%", "**"])
    if op == "**":
        a, b = Fraction(rng.randint(-30000, 30000), 10 ** rng.randint(2, 4)), Fraction(rng.randint(-60, 360))
    try:
        expected = shown(Fraction(eval(f"a {op} b")))
    except ZeroDivisionError:
        expected = None
    return f"({shown(a)}) {op} ({shown(b)})", expected


def root_case() -> Case:
    base = Fraction(rng.randint(1, 10**9), 10 ** rng.randint(0, 16))
    exponent = Fraction(rng.randint(-1500, 1500) * 2 + 1, 2000)
    power = Decimal(f"{shown(base)}") ** Decimal(f"{shown(exponent)}")
    return f"{shown(base)} ** ({shown(exponent)})", shown(Fraction(power), 15)


def format_case() -> Case:
    value = Decimal(rng.randrange(-(10 ** rng.randint(1, 12)), 10**9)).scaleb(-rng.randint(0, 6))
    places, style = rng.randint(0, 5), rng.choice("f%")
    spec = f"{rng.choice(['', '', '9', '012', '08', '013'])}{rng.choice(['', ','])}.{places}{style}"
    rounded = value.quantize(Decimal(1).scaleb(-places - 2 * (style == "%")), ROUND_HALF_UP)
    return f'f"{{{value:f}:{spec}}}"', format(rounded if rounded else abs(rounded), spec)


def date_case() -> Case:
    start, days = date(1900, 1, 1) + timedelta(rng.randrange(80000)), rng.randint(-5000, 5000)
    end = start + timedelta(days)
    written = f"format_date(date_add('{start}', days={days}), '%Y %y %m %d %b %B')"
    expected = [f"{end:%Y %y %m %d %b %B}", days, str(end)]
    return f"[{written}, days_between('{start}', '{end}'), date('{end:%b} {end.day}, {end.year}')]", str(expected)


def as_python(expression: str) -> Case:
    names = {"html_escape": html.escape, "re_search": re_search, "re_sub": lambda p, r, s: compiled(p).sub(r, s)}
    try:
        return expression, str(eval(expression, names))
    except (TypeError, ValueError, IndexError, re.error):
        return expression, None


cases: list[Case] = []
for _ in range(int(sys.argv[2])):
    cases += [as_python(make()) for make in (text_case, text_case, slice_case, sort_case, pattern_case)]
    cases += [make() for make in (similarity_case, number_case, number_case, root_case, format_case, date_case)]
json.dump(cases, sys.stdout)
