"""The Python package beside pydantic-monty: a small script, many tool calls, and many records in and out."""

import argparse
import gc
import math
import platform
import random
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from importlib.metadata import version
from typing import Any

import logicscript
import pydantic_monty

CALLS = 10_000
RECORDS = 50_000

SMALL = """
def run(prices, rate):
    net = 0
    for price in prices:
        if price > 10:
            net += price
    return {"net": net, "tax": round(net * rate, 2)}
"""
MANY_CALLS = """
def run(count):
    total = 0
    for n in range(count):
        price = Shop.price(item=n)
        total += price
    return [total]
"""
MANY_RECORDS = """
def run(rows):
    return [
        {"id": row["id"], "customer": row["customer"], "paid": row["paid"], "gross": row["net"] + row["tax"]}
        for row in rows
    ]
"""


@dataclass(frozen=True)
class Case:
    name: str
    source: str
    inputs: dict[str, Any]
    # So many runs make one timing.
    repeats: int = 1


def price(item: int) -> int:
    return item % 7


def cases() -> Iterator[Case]:
    prices = [Decimal(text) for text in ["19.99", "4.50", "120.00", "33.10", "9.99"]]
    yield Case("Compile and run a small script", SMALL, {"prices": prices, "rate": Decimal("0.2")}, repeats=300)
    yield Case(f"{CALLS:,} tool calls", MANY_CALLS, {"count": CALLS})
    chance = random.Random(1)
    rows = [
        {
            "id": f"INV-{number:06}",
            "customer": f"Customer {chance.randrange(2_000)} Limited",
            "paid": chance.random() < 0.5,
            "net": Decimal(chance.randrange(1_000_000)) / 100,
            "tax": Decimal(chance.randrange(100_000)) / 100,
        }
        for number in range(RECORDS)
    ]
    yield Case(f"{RECORDS:,} records in and out", MANY_RECORDS, {"rows": rows})


def as_floats(value: object) -> Any:  # noqa: ANN401
    match value:
        case Decimal():
            return float(value)
        case list():
            return [as_floats(item) for item in value]
        case dict():
            return {key: as_floats(item) for key, item in value.items()}
    return value


def is_close(got: object, wanted: object) -> bool:
    if isinstance(got, list) and isinstance(wanted, list):
        return len(got) == len(wanted) and all(map(is_close, got, wanted))
    if isinstance(got, dict) and isinstance(wanted, dict):
        return list(got) == list(wanted) and is_close(list(got.values()), list(wanted.values()))
    return math.isclose(got, wanted) if isinstance(got, float) and isinstance(wanted, Decimal) else got == wanted


def in_cpython(case: Case) -> object:
    namespace: dict[str, Any] = {"price_of": price}
    exec(case.source.replace("Shop.price", "price_of"), namespace)
    return namespace["run"](**case.inputs)


def in_logicscript(case: Case) -> Callable[[], object]:
    connectors = {"Shop": [logicscript.read(price)]}
    limits: logicscript.Limits = {"connector_calls": CALLS}
    return lambda: logicscript.compile(case.source, connectors=connectors).run(case.inputs, limits=limits).value


def in_monty(case: Case, session: Any, inputs: dict[str, Any]) -> Callable[[], object]:  # noqa: ANN401
    source = case.source.replace("Shop.price", "price_of") + f"run({', '.join(inputs)})"
    return lambda: session.feed_run(source, inputs=inputs, external_lookup={"price_of": price})


def seconds(job: Callable[[], object], repeats: int) -> float:
    gc.collect()
    began = time.perf_counter()
    for _ in range(repeats):
        job()
    return (time.perf_counter() - began) / repeats


def measure(case: Case, pool: pydantic_monty.Monty, rounds: int) -> dict[str, float]:
    wanted, floats = in_cpython(case), as_floats(case.inputs)
    best: dict[str, float] = {}
    for _ in range(rounds):
        with pool.checkout(limits={"max_suspensions": 10 * CALLS}) as session:
            jobs = {
                "lsc": in_logicscript(case),
                "decimal": in_monty(case, session, case.inputs),
                "float": in_monty(case, session, floats),
            }
            for name, job in jobs.items():
                got = job()
                if not (is_close(got, wanted) if name == "float" else got == wanted):
                    raise SystemExit(f"{case.name}: {name} gave a wrong result")
                del got
                best[name] = min(best.get(name, math.inf), seconds(job, case.repeats))
    return best


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7, help="how often each is timed; the best counts")
    rounds = parser.parse_args().rounds
    print(f"Python {platform.python_version()}, pydantic-monty {version('pydantic-monty')}\n")
    print("| Job | Monty ms, `Decimal` | Monty ms, `float` | `logicscript` ms | vs `Decimal` | vs `float` |")
    print("|---|--:|--:|--:|--:|--:|")
    with pydantic_monty.Monty() as pool:
        for case in cases():
            best = measure(case, pool, rounds)
            times = [f"{best[name] * 1e3:,.{3 if case.repeats > 1 else 0}f}" for name in ["decimal", "float", "lsc"]]
            ratios = [f"{best[name] / best['lsc']:.2f}x" for name in ["decimal", "float"]]
            print(f"| {' | '.join([case.name, *times, *ratios])} |", flush=True)
    return 0
