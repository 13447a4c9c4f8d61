"""Values on their way into and out of a script."""

import json
import random
import sqlite3
from collections import OrderedDict, deque
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import Enum, IntEnum, StrEnum
from fractions import Fraction
from types import MappingProxyType
from typing import NamedTuple
from uuid import UUID

import logicscript
import pytest
from conftest import with_read

ECHO = logicscript.compile("def run(value):\n    return [value]\n")


def echoed(value: object) -> object:
    return ECHO.run({"value": value}).value[0]


@dataclass
class Bill:
    amount: Decimal
    due: date


class Pair(NamedTuple):
    code: str
    size: int


class Side(Enum):
    DEBIT = "debit"


class Level(IntEnum):
    HIGH = 3


class Code(StrEnum):
    OPS = "ops"


class Markup(str):
    def __str__(self) -> str:
        return "something else"


class Amount(Decimal):
    def __str__(self) -> str:
        return "$5"


class NotADate(date):
    """As the NaT of pandas, it is unequal to itself."""

    def __ne__(self, other: object) -> bool:
        return True


def nested(depth: int) -> object:
    return [nested(depth - 1)] if depth else 1


def cycle() -> object:
    row: dict[str, object] = {}
    row["parent"] = [row]
    return row


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (Decimal("123456789012345678.9012345678"), Decimal("123456789012345678.9012345678")),
        (Decimal("500.10"), Decimal("500.1")),
        (Decimal("1E+3"), Decimal(1000)),
        (Decimal("-0"), Decimal(0)),
        (Decimal("0E-10"), Decimal(0)),
        (Decimal("1.5E-9"), Decimal("0.0000000015")),
        (Amount("5.25"), Decimal("5.25")),
        (0.1, Decimal("0.1")),
        (1e21, Decimal(10**21)),
        (2.5e-7, Decimal("0.00000025")),
        (-(10**28) + 1, Decimal(-(10**28) + 1)),
        (True, True),
        (None, None),
        ("0012", "0012"),
        ('"\\\n\0 é 日本 🧾', '"\\\n\0 é 日本 🧾'),
        (Markup("plain"), "plain"),
        (date(2027, 3, 31), "2027-03-31"),
        (datetime(2027, 3, 31, 17, tzinfo=UTC), "2027-03-31T17:00:00+00:00"),
        (UUID(int=1), "00000000-0000-0000-0000-000000000001"),
        (Side.DEBIT, "debit"),
        (Level.HIGH, Decimal(3)),
        ({Code.OPS: Code.OPS}, {"ops": "ops"}),
        ((1, "a"), [Decimal(1), "a"]),
        (deque(["a"]), ["a"]),
        (OrderedDict(b="1", a="2"), {"b": "1", "a": "2"}),
        (MappingProxyType({"a": None}), {"a": None}),
        (Pair("A", 2), {"code": "A", "size": Decimal(2)}),
        (Bill(Decimal("9.99"), date(2027, 1, 2)), {"amount": Decimal("9.99"), "due": "2027-01-02"}),
    ],
)
def test_a_value_comes_back(given: object, expected: object) -> None:
    assert repr(echoed(given)) == repr(expected)


@pytest.mark.parametrize(
    ("given", "problem"),
    [
        (float("nan"), "no number NaN"),
        (float("-inf"), "no number -inf"),
        (Decimal("NaN"), "no number NaN"),
        (Decimal("sNaN7"), "no number sNaN7"),
        (Decimal("Infinity"), "no number Infinity"),
        (1e300, "at most 28 digits"),
        (10**28 + 1, "at most 28 digits"),
        pytest.param(10**5000, "at most 28 digits", id="5000 digits"),
        (Decimal("1E+999999"), "at most 28 digits"),
        (Fraction(1, 3), "no value of type Fraction"),
        (object(), "no value of type object"),
        (Bill, "no value of type type"),
        (NotADate(1, 1, 1), "no date"),
        (b"bytes", "decode them"),
        ({"a"}, "no order"),
        (iter([1]), "give list"),
        ("\ud800", "surrogates"),
        ({1: "a"}, "a key must be a str, not 1"),
        (cycle(), "contains itself"),
        (nested(300), "more than 200 deep"),
    ],
)
def test_a_value_that_a_script_cannot_hold_is_refused_with_its_place(given: object, problem: str) -> None:
    with pytest.raises(logicscript.InputError, match=problem) as raised:
        echoed([0, {"rows": given}])
    assert str(raised.value).startswith("inputs['value'][1]['rows']")
    assert len(str(raised.value)) < 200


def test_deep_nesting_within_the_limit_comes_back() -> None:
    assert echoed(nested(190)) == nested(190)


def test_rows_of_sqlite_are_records() -> None:
    with closing(sqlite3.connect(":memory:")) as database:
        database.row_factory = sqlite3.Row
        source = "def run():\n    rows = Erp.get()\n    return rows[0].net + rows[0].tax\n"
        script = with_read(source, lambda: database.execute("select 0.1 as net, 0.2 as tax").fetchall())
        assert script.run().value == Decimal("0.3")


def test_a_dict_that_changes_while_it_is_read_is_an_error() -> None:
    row: dict[str, object] = {}

    class Meddler:
        def model_dump(self) -> int:
            row["late"] = 1
            return 1

    row.update(first=Meddler(), second=2)
    with pytest.raises(logicscript.InputError, match="changed while"):
        echoed(row)


def test_random_records_come_back_as_json_would_read_them() -> None:
    chance = random.Random(7)

    def text() -> str:
        return "".join(chance.choices('ab1"\\\0é🧾', k=chance.randrange(18)))

    def number() -> Decimal:
        digits = chance.randrange(1, 29)
        return Decimal(chance.randrange(-(10**digits), 10**digits)).scaleb(-chance.randrange(digits))

    rows = [{text(): chance.choice([text, number])() for _ in range(chance.randrange(8))} for _ in range(3000)]
    assert echoed(rows) == rows
    assert json.loads(logicscript.to_json(rows), parse_float=Decimal) == rows
