"""Functions as tools: their signatures, and what their exceptions mean."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import Enum
from typing import Annotated, Any, Literal, NamedTuple, NewType, NotRequired, Optional, TypedDict

import logicscript
import pydantic
import pytest
from conftest import Bank, with_read, with_write

POST = "def run():\n    Erp.post()\n    return 'posted'\n"
HANDLED = """
def run():
    try:
        Erp.post()
    except ConnectorError as error:
        return error
    return "posted"
"""


class Side(Enum):
    DEBIT = "debit"
    CREDIT = "credit"


@dataclass
class Line:
    amount: Decimal
    side: Side = Side.DEBIT
    tags: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        assert self.amount >= 0, "the amount is negative"


class Header(TypedDict):
    day: date
    memo: "NotRequired[str]"


class Pair(NamedTuple):
    code: str
    size: int = 1


@dataclass
class Account:
    code: int
    children: "list[Account]"


class Payment(pydantic.BaseModel):
    amount: Decimal = pydantic.Field(gt=0)
    lines: list[Line] = []


Quantity = NewType("Quantity", int)


def taking(annotation: object, seen: list[object]) -> Callable[..., object]:
    def tool(value: object) -> None:
        seen.append(value)

    tool.__annotations__["value"] = annotation
    return tool


@pytest.mark.parametrize(
    ("annotation", "written", "expected"),
    [
        (Any, "[1, 'a']", [Decimal(1), "a"]),
        (Decimal, "0.1 + 0.2", Decimal("0.3")),
        (Decimal, "money(5, 'USD')", Decimal(5)),
        (int, "6 / 2", 3),
        (float, "0.25", 0.25),
        (bool, "True", True),
        (Quantity, "4", 4),
        (date, "'2027-03-31'", date(2027, 3, 31)),
        (datetime, "'2027-03-31T17:00:00Z'", datetime(2027, 3, 31, 17, tzinfo=UTC)),
        ("date | None", "None", None),
        (Optional[date], "'2027-03-31'", date(2027, 3, 31)),  # noqa: UP045
        (float | int, "2", 2),
        (float | Decimal, "0.1", Decimal("0.1")),
        (int | str, "'7'", "7"),
        (Literal["a", 1], "1", 1),
        (Side, "'credit'", Side.CREDIT),
        (Annotated[int, "How many"], "2", 2),
        (list, "[1]", [Decimal(1)]),
        (Sequence[int], "(1, 2)", [1, 2]),
        (set[str], "['a', 'a']", {"a"}),
        (tuple[int, ...], "[1, 2]", (1, 2)),
        (tuple[str, float], "['a', 2]", ("a", 2.0)),
        (Mapping[date, int], "{'2027-03-31': 1}", {date(2027, 3, 31): 1}),
        (Header, "{'day': '2027-03-31'}", {"day": date(2027, 3, 31)}),
        (
            Payment,
            "{'amount': 0.1, 'lines': [{'amount': 2}]}",
            Payment(amount=Decimal("0.1"), lines=[Line(Decimal(2))]),
        ),
        (Pair, "{'code': 'A'}", Pair("A")),
        (list[Line], "[{'amount': 5, 'side': 'credit'}]", [Line(Decimal(5), Side.CREDIT)]),
        (Account, "{'code': 1, 'children': [{'code': 2, 'children': []}]}", Account(1, [Account(2, [])])),
    ],
)
def test_an_argument_arrives_as_its_annotated_type(annotation: object, written: str, expected: object) -> None:
    seen: list[object] = []
    with_write(f"def run():\n    Erp.post(value={written})\n", taking(annotation, seen)).run(allow_updates=True)
    assert repr(seen) == repr([expected])


@pytest.mark.parametrize(
    ("annotation", "given", "problem"),
    [
        (int, 1.5, "whole number"),
        (int, True, "whole number"),
        (Decimal, "5", "a number"),
        (date, "31/03/2027", "value: '31/03/2027' is not a date"),
        (int | None, 1.5, "1.5 is not a whole number"),
        (Literal[1], True, "one of"),
        (Side, "left", "one of"),
        (tuple[int, int], [1], "must have 2 items"),
        (Header, {"memo": "x"}, "day is required"),
        (Header | None, {"day": "2027-03-31", "mmeo": ""}, "no field mmeo"),
        (Payment, {"amount": 0}, "greater than 0"),
        (Line, {"amount": -1}, "the amount is negative"),
        (Account, {"code": 1, "children": [{"code": "x", "children": []}]}, "whole number"),
    ],
)
@pytest.mark.parametrize("dry_run", [False, True])
def test_an_unfit_argument_is_refused_unsent(annotation: object, given: object, problem: str, dry_run: bool) -> None:
    seen: list[object] = []
    script = with_write("def run(value):\n    Erp.post(value=value)\n", taking(annotation, seen))
    try:
        outcome = script.run({"value": given}, allow_updates=True, dry_run=dry_run)
        said = outcome.writes[0].refused
    except logicscript.ConnectorError as error:
        outcome, said = error.outcome, error.message
    assert said is not None and problem in said
    assert not seen and not any(write.sent for write in outcome.writes)


def test_every_kind_of_parameter_is_given_by_name() -> None:
    def get(a: int, b: int = 2, /, c: int = 3, *rest: int, d: int, e: int = 5, **more: float) -> str:
        return repr((a, b, c, rest, d, e, more))

    script = with_read("def run():\n    got = Erp.get(a=1, d=4, f=6)\n    return got\n", get)
    assert script.run().value == "(1, 2, 3, (), 4, 5, {'f': 6.0})"


def test_the_signature_names_and_describes_the_tool() -> None:
    def rate(currency: Annotated[str, "An ISO code"], day: date | None = None) -> "NotImported":  # type: ignore[name-defined]  # noqa: F821
        """The closing rate."""

    tool = logicscript.read(functools.cache(rate))
    assert (tool.name, tool.description, tool.schema["required"]) == ("rate", "The closing rate.", ["currency"])
    assert tool.schema["properties"]["currency"] == {"type": "string", "description": "An ISO code"}
    found = logicscript.check("def run():\n    Fx.rate(curency='EUR')\n", connectors={"Fx": [tool]})
    assert "curency" in found[0].message + found[-1].message


def test_the_schema_of_a_pydantic_model_refers_to_nothing_outside_itself() -> None:
    class Chart(pydantic.BaseModel):
        top: Account

    schema = logicscript.read(taking(Chart, [])).schema
    account = schema["properties"]["value"]["properties"]["top"]["properties"]
    assert (account["code"]["type"], account["children"]["items"]) == ("integer", {}) and "$ref" not in str(schema)


def test_a_script_cannot_replace_what_a_partial_has_bound() -> None:
    def get(database: Bank, *, tenant: Bank, **filters: str) -> None:
        raise AssertionError("it was called")

    script = with_read("def run():\n    Erp.get(tenant='other')\n", functools.partial(get, Bank(), tenant=Bank()))
    with pytest.raises(logicscript.ConnectorError, match="may not give tenant"):
        script.run()


def rows() -> Iterator[int]:
    yield 1


@pytest.mark.parametrize(
    ("declare", "problem"),
    [
        (lambda: logicscript.read(lambda: 1), "give it a name="),
        (lambda: logicscript.write(rows), "generator"),
        (lambda: logicscript.read(taking(Bank, [])), "parameter value: a script has no value for the type .*Bank"),
        (lambda: logicscript.read(taking("Missing", [])), "parameter value: name 'Missing'"),
        (lambda: logicscript.read(taking(dict[int, str], [])), "keys of a dict"),
        (lambda: logicscript.write(Bank().transfer, key="nonce"), "no parameter nonce"),
        (lambda: logicscript.compile("", connectors={"Bank": [Bank().balance]}), "wrap it in"),  # type: ignore[list-item]
        (lambda: logicscript.compile("", connectors={"B": [logicscript.read(Bank().balance)] * 2}), "two tools"),
    ],
)
def test_a_tool_that_cannot_work_is_refused_at_once(declare: Callable[[], object], problem: str) -> None:
    with pytest.raises((TypeError, ValueError), match=problem):
        declare()


def raising(error: BaseException, is_async: bool) -> Callable[[], object]:
    def tool() -> None:
        raise error

    async def async_tool() -> None:
        raise error

    return async_tool if is_async else tool


@pytest.mark.parametrize("is_async", [False, True])
class TestExceptions:
    def test_in_a_read_it_is_a_connector_error(self, is_async: bool) -> None:
        cause = KeyError("no such invoice")
        with pytest.raises(logicscript.ConnectorError, match="KeyError: 'no such invoice'") as raised:
            with_read("def run():\n    Erp.get()\n", raising(cause, is_async)).run()
        assert raised.value.__cause__ is cause

    def test_in_a_write_it_is_an_unknown_outcome_that_no_script_can_handle(self, is_async: bool) -> None:
        cause = EOFError()
        with pytest.raises(logicscript.WriteInterrupted) as raised:
            with_write(HANDLED, raising(cause, is_async)).run(allow_updates=True)
        [write] = raised.value.outcome.writes
        assert (write.sent, write.unknown, write.error, raised.value.__cause__) == (True, True, "EOFError", cause)

    def test_a_refusal_can_be_handled(self, is_async: bool) -> None:
        script = with_write(HANDLED, raising(logicscript.Refused("March is closed"), is_async))
        outcome = script.run(allow_updates=True)
        assert (outcome.value, outcome.writes[0].unknown) == ("Erp.post failed: March is closed", False)

    def test_an_exit_is_not_swallowed(self, is_async: bool) -> None:
        with pytest.raises(SystemExit) as raised:
            with_write(HANDLED, raising(SystemExit(4), is_async)).run(allow_updates=True)
        assert raised.value.code == 4 and vars(raised.value)["outcome"].writes[0].unknown

    def test_a_check_refuses_a_write_in_a_dry_run_too(self, is_async: bool) -> None:
        check = raising(logicscript.Refused("March is closed"), is_async)
        script = with_write(HANDLED, raising(AssertionError("it was sent"), False), check=check)
        assert "March is closed" in (script.run(dry_run=True).writes[0].refused or "")
        outcome = script.run(allow_updates=True)
        assert "March is closed" in outcome.value and not outcome.writes


def test_a_write_that_returns_an_odd_object_was_made() -> None:
    [write] = with_write(POST, lambda: object()).run(allow_updates=True).writes
    assert (write.sent, write.unknown) == (True, False)
    with pytest.raises(logicscript.RunError, match=r"made its change, but .* type object"):
        with_write("def run():\n    made = Erp.post()\n    return made\n", lambda: object()).run(allow_updates=True)


def test_a_read_that_returns_nan_names_the_place() -> None:
    with pytest.raises(logicscript.ConnectorError, match=r"reply\[0\]\['rate'\]: a script has no number NaN"):
        with_read("def run():\n    Erp.get()\n", lambda: [{"rate": float("nan")}]).run()


def test_a_read_may_return_a_pydantic_model() -> None:
    script = with_read("def run():\n    got = Erp.get()\n    return got\n", lambda: Payment(amount=Decimal("0.1")))
    assert script.run().value == {"amount": Decimal("0.1"), "lines": []}


def test_a_tool_may_run_another_script() -> None:
    inner = logicscript.compile("def run(n):\n    return [n * 2]\n")
    script = with_read("def run():\n    got = Erp.get(n=4)\n    return got\n", lambda n: inner.run({"n": n}).value)
    assert script.run().value == [8]
