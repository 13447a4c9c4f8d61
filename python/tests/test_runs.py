"""Checking, gates, limits, pauses and models."""

import doctest
import gc
import pickle
import tomllib
import weakref
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import logicscript
import pytest
from conftest import Bank, with_write
from logicscript import ActionResult, AskPerson, CallTool, Correction, ModelReply, ModelRequest

SWEEP = """
def run(keep):
    balance = Bank.balance()
    amount = approve(balance - keep, "Sweep this?", by="treasurer")
    Bank.transfer(amount=amount)
    log("Swept", amount=amount)
    return amount
"""
ASK = '''
"""You read bills."""

class Bill(Shape):
    amount: float

def run(text):
    bill = ask(Bill, f"What is due on {text}?", model="fast")
    return bill.amount
'''
KEEP = {"keep": Decimal("500.10")}


def test_a_run_pauses_to_bytes_and_goes_on_elsewhere(bank: Bank) -> None:
    waiting = Bank().compile(SWEEP).run(KEEP, allow_updates=True)
    request = waiting.request
    assert request is not None and request.plan is not None
    assert (waiting.status, request.kind, request.by) == ("waiting", "approve", "treasurer")
    assert request.value == Decimal("700.2") and request.expires_at > datetime.now(UTC)
    assert [write.arguments for write in request.plan.writes] == [{"amount": Decimal("700.2")}]

    script = bank.compile(SWEEP)
    assert script.load(waiting.dump()).request == request
    done = script.resume(memoryview(waiting.dump()), answer={"approve": True}, allow_updates=True)  # type: ignore[arg-type]
    assert (done.status, done.value, bank.sent) == ("done", Decimal("700.2"), [Decimal("700.2")])
    assert done.writes[0].sent and done.log == [logicscript.LogLine("Swept", {"amount": Decimal("700.2")})]
    with pytest.raises(ValueError, match="only a waiting run"):
        done.dump()


def test_a_real_run_needs_its_gate_on_run_and_on_resume(bank: Bank) -> None:
    script = bank.compile(SWEEP)
    with pytest.raises(logicscript.GateError, match="allow_updates=True"):
        script.run(KEEP)
    with pytest.raises(TypeError):
        script.run(KEEP, allow_updates="no")  # type: ignore[arg-type]
    data = script.run(KEEP, allow_updates=True).dump()
    with pytest.raises(logicscript.ConnectorError, match="allow_updates=True"):
        script.resume(data, {"approve": True})
    assert not bank.sent


@pytest.mark.parametrize("allow_updates", [False, True])
def test_a_dry_run_stays_dry_and_needs_no_gate(bank: Bank, allow_updates: bool) -> None:
    script = bank.compile(SWEEP)
    done = script.resume(script.run(KEEP, dry_run=True).dump(), {"approve": True}, allow_updates=allow_updates)
    assert done.dry_run and [(write.sent, write.refused) for write in done.writes] == [(False, None)] and not bank.sent


def test_a_connector_that_is_gone_after_a_pause_is_closed(bank: Bank) -> None:
    data = bank.compile(SWEEP).run(KEEP, allow_updates=True).dump()
    with pytest.raises(logicscript.ConnectorError, match="connector is gone"):
        logicscript.compile("def run():\n    return 1\n").resume(data, {"approve": True}, allow_updates=True)


@pytest.mark.parametrize(
    ("call", "help"),
    [
        ("Payroll.pay()", "Add it to the connectors"),
        ("Empty.pay()", "Give the connector a list of tools"),
        ("agent(Bill, 'Pay it.', tools=[Bank.transfer], steps=2, limit=1)", "wrap it in logicscript.read"),
    ],
)
def test_a_help_speaks_of_this_package_and_not_of_lsc(bank: Bank, call: str, help: str) -> None:
    source = f"class Bill(Shape):\n    paid: bool\n\ndef run():\n    got = {call}\n    return got\n"
    [found] = logicscript.check(source, connectors={"Bank": [logicscript.write(bank.transfer)], "Empty": []})
    assert help in (found.help or "") and help in found.excerpt


def test_a_read_that_has_become_a_write_is_not_called_after_a_pause(bank: Bank) -> None:
    source = "def run():\n    request_confirm('Go?')\n    Bank.transfer(amount=1)\n"
    data = logicscript.compile(source, connectors={"Bank": [logicscript.read(bank.transfer)]}).run().dump()
    with pytest.raises(logicscript.RunError):
        bank.compile(source).resume(data, {"confirm": True}, allow_updates=True)
    assert not bank.sent


def test_a_write_has_the_same_key_each_time_that_its_bytes_are_resumed() -> None:
    keys: list[str] = []
    source = "def run():\n    request_confirm('Go?')\n    Erp.post()\n    Erp.post()\n"
    script = with_write(source, lambda key: keys.append(key), key="key")
    data = script.run(allow_updates=True).dump()
    for _ in range(2):
        script.resume(data, {"confirm": True}, allow_updates=True)
    assert keys[:2] == keys[2:] and len(set(keys)) == 2


@pytest.mark.parametrize("answer", [{"confirm": True}, {"approve": "yes"}, {}, True, {"approve": float("nan")}])
def test_an_unfit_answer_sends_nothing(bank: Bank, answer: Any) -> None:  # noqa: ANN401
    script = bank.compile(SWEEP)
    with pytest.raises(logicscript.AnswerError):
        script.resume(script.run(KEEP, allow_updates=True).dump(), answer, allow_updates=True)
    assert not bank.sent


def test_a_no_and_a_timeout_have_their_own_exceptions(bank: Bank) -> None:
    script = bank.compile(SWEEP)
    data = script.run(KEEP, allow_updates=True).dump()
    with pytest.raises(logicscript.Rejected, match="too much"):
        script.resume(data, {"approve": False, "reason": "too much"})
    with pytest.raises(logicscript.TimedOut):
        script.resume(data, {"timeout": True})


def test_a_form_keeps_every_digit() -> None:
    source = "class Form(Shape):\n    rate: float\n\ndef run():\n    form = request_input(Form)\n    return form\n"
    script, form = logicscript.compile(source), {"rate": Decimal("1.234567890123456789012345678")}
    assert script.resume(script.run().dump(), {"form": form}).value == form


def test_damaged_bytes_are_refused(bank: Bank) -> None:
    script = bank.compile(SWEEP)
    data = script.run(KEEP, dry_run=True).dump()
    for damaged in [b"", b"hello", data[:-5], data[:50] + b"x" + data[50:]]:
        with pytest.raises(logicscript.SnapshotError):
            script.resume(damaged, {"approve": True})


def test_ai_output_cannot_reach_a_write(bank: Bank) -> None:
    with pytest.raises(logicscript.CheckError) as raised:
        bank.compile(ASK.replace("return bill.amount", "Bank.transfer(amount=bill.amount)"))
    [found] = [it for it in raised.value.diagnostics if it.severity == "error"]
    assert (found.code, found.line) == ("tainted-write", 9)
    assert "Bank.transfer(amount=bill.amount)" in str(raised.value)


def test_check_lists_errors_and_warnings_without_raising() -> None:
    assert logicscript.check("def run():\n    return 1\n") == []
    assert [found.severity for found in logicscript.check("def run():\n    unused = 1\n    return 1\n")] == ["warning"]
    assert "loop.py:2:5" in str(logicscript.check("def run():\n    while True:\n        pass\n", name="loop.py")[0])


def test_a_script_describes_itself(bank: Bank) -> None:
    script = bank.compile(SWEEP)
    assert [(effect.kind, effect.line) for effect in script.effects] == [("read", 3), ("person", 4), ("write", 5)]
    assert (script.inputs_schema["required"], script.params_schema, script.warnings) == (["keep"], None, [])


def test_a_failure_shows_its_line_and_can_be_pickled() -> None:
    with pytest.raises(logicscript.RunError) as raised:
        logicscript.compile("def run(days):\n    return 100 / days\n").run({"days": 0})
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.kind, error.line, error.outcome.status) == ("RuntimeError", 2, "failed")
    assert "return 100 / days" in str(error) and "days = 0" in str(error)


def test_limits_stop_a_run(bank: Bank) -> None:
    script = bank.compile("def run():\n    for n in range(5):\n        Bank.transfer(amount=n)\n")
    with pytest.raises(logicscript.RunLimit, match="max_updates") as raised:
        script.run(allow_updates=True, limits={"max_updates": 2})
    assert bank.sent == [write.arguments["amount"] for write in raised.value.outcome.writes if write.sent] == [0, 1]


def test_records_are_limited_as_cells_only_on_request() -> None:
    script = logicscript.compile("def run():\n    return [{'a': n, 'b': n} for n in range(50001)]\n")
    assert len(script.run().value) == 50001
    with pytest.raises(logicscript.RunError, match="100,002 cells"):
        script.run(limits={"cells": 100_000})


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"inputs": {}}, "not given: a"),
        ({"inputs": {"a": 1, "b": 2}}, "no input b"),
        ({"inputs": [1]}, "inputs must be"),
        ({"params": {"rate": 1}}, "no parameter rate"),
        ({"limits": {"memory": 1}}, "no limit memory"),
        ({"limits": {"operations": -1}}, "0 or more"),
        ({"limits": {"operations": "9"}}, "must be a number"),
        ({"limits": {"max_cost": float("inf")}}, "no number"),
        ({"time_zone": "Mars/Olympus"}, "Mars/Olympus"),
        ({"now": datetime(1900, 1, 1, tzinfo=UTC)}, "1970"),
        ({"now": "2027-03-31"}, "must be a datetime"),
    ],
)
def test_an_unfit_setting_is_refused(options: dict[str, Any], problem: str) -> None:
    with pytest.raises(logicscript.InputError, match=problem):
        logicscript.compile("def run(a):\n    return a\n").run(**{"inputs": {"a": 1}, **options})


def test_every_limit_is_declared() -> None:
    with pytest.raises(logicscript.InputError) as raised:
        logicscript.compile("def run():\n    return 1\n").run(limits={"none": 1})  # type: ignore[arg-type]
    names = str(raised.value).partition("the limits are ")[2].replace(" and ", ", ").split(", ")
    assert set(names) == set(logicscript.Limits.__annotations__)


def test_params_and_the_clock_can_be_set() -> None:
    source = "class Params(Parameters):\n    rate: float = 1\n\ndef run(params):\n    return [today(), params.rate]\n"
    now = datetime(2027, 3, 31, 23, tzinfo=UTC)
    outcome = logicscript.compile(source).run(params={"rate": 0.2}, now=now, time_zone="Asia/Tokyo")
    assert outcome.value == ["2027-04-01", Decimal("0.2")]


def test_a_model_is_asked_again_until_its_answer_fits(bank: Bank) -> None:
    requests: list[ModelRequest] = []

    def model(request: ModelRequest) -> object:
        requests.append(request)
        replies = ["Sure!", ModelReply({"amount": "ten"}, 0.01), {"amount": Decimal("12.34")}]
        return replies[len(requests) - 1]

    outcome = bank.compile(ASK, model).run({"text": "B-1"})
    assert (outcome.value, outcome.usage.ai_calls, outcome.usage.cost) == (Decimal("12.34"), 3, Decimal("0.01"))
    first = requests[0]
    assert (first.tier, first.background, first.data, first.tools) == ("fast", "You read bills.", {"text": "B-1"}, None)
    assert first.instruction == "What is due on {text}?" and first.schema["required"] == ["amount"]
    assert [type(turn) for turn in requests[2].transcript] == [ModelReply, Correction] * 2


def test_a_model_that_fails_or_is_missing_ends_the_run(bank: Bank) -> None:
    with pytest.raises(logicscript.ModelError) as raised:
        bank.compile(ASK, lambda _: 1 / 0).run({"text": ""})
    assert isinstance(raised.value.__cause__, ZeroDivisionError)
    with pytest.raises(logicscript.ModelError, match="type object") as raised:
        bank.compile(ASK, lambda _: ModelReply(object(), cost=1)).run({"text": ""})
    assert raised.value.outcome.usage.cost == 1
    with pytest.raises(logicscript.RunError, match="Pass model="):
        bank.compile(ASK).run({"text": ""})


@pytest.mark.parametrize("cost", [float("nan"), None, "0.01"])
def test_a_cost_that_could_not_be_counted_is_an_error(bank: Bank, cost: Any) -> None:  # noqa: ANN401
    with pytest.raises(logicscript.ModelError, match="cost"):
        bank.compile(ASK, lambda _: ModelReply({"amount": 1}, cost)).run({"text": ""})


def test_an_agent_reads_asks_a_person_and_cannot_write(bank: Bank) -> None:
    def model(request: ModelRequest) -> object:
        assert [tool.name for tool in request.tools or []] == ["Bank.balance"]
        results = [turn for turn in request.transcript if isinstance(turn, ActionResult)]
        if not results:
            actions = [CallTool("a", "Bank.balance", {}), CallTool("b", "Bank.transfer", '{"amount": 1}')]
            return ModelReply(actions=actions, raw={"signature": [1]})
        if len(results) == 2:
            return ModelReply(actions=[AskPerson("c", "How much is reserved?")])
        assert isinstance(request.transcript[0], ModelReply) and request.transcript[0].raw == {"signature": [1]}
        assert [result.failed for result in results] == [False, True, False]
        return {"amount": Decimal(results[0].text) - Decimal(results[2].text)}

    source = ASK.replace("ask(", "agent(").replace('model="fast"', "tools=[Bank.balance], steps=5, limit=1")
    script = bank.compile(source, model)
    assert script.resume(script.run({"text": ""}).dump(), {"text": "200"}).value == Decimal("1000.3")
    assert not bank.sent


def test_an_object_that_holds_its_own_script_is_collected() -> None:
    bank = Bank()
    vars(bank)["script"] = bank.compile(SWEEP)
    vars(bank)["script"].run(KEEP, dry_run=True)
    alive = weakref.ref(bank)
    del bank
    gc.collect()
    assert alive() is None


def test_the_version_is_that_of_lsc() -> None:
    manifest = tomllib.loads((Path(__file__).parents[2] / "Cargo.toml").read_text(encoding="utf-8"))
    assert logicscript.__version__ == manifest["workspace"]["package"]["version"]


def test_the_example_in_the_docstring() -> None:
    assert doctest.testmod(logicscript) == (0, 2)
