from collections.abc import Callable
from decimal import Decimal
from typing import Any

import logicscript
import pytest


class Bank:
    """A read and a write, and a record of what was sent."""

    def __init__(self) -> None:
        self.sent: list[Decimal] = []

    def balance(self) -> Decimal:
        return Decimal("1200.30") - sum(self.sent)

    def transfer(self, amount: Decimal) -> None:
        self.sent.append(amount)

    def compile(self, source: str, model: logicscript.Model | None = None) -> logicscript.Script:
        tools = [logicscript.read(self.balance), logicscript.write(self.transfer)]
        return logicscript.compile(source, connectors={"Bank": tools}, model=model)


@pytest.fixture
def bank() -> Bank:
    return Bank()


def with_read(source: str, function: Callable[..., object]) -> logicscript.Script:
    """The script calls the function as `Erp.get`."""
    return logicscript.compile(source, connectors={"Erp": [logicscript.read(function, name="get")]})


def with_write(source: str, function: Callable[..., object], **options: Any) -> logicscript.Script:  # noqa: ANN401
    """The script calls the function as `Erp.post`."""
    return logicscript.compile(source, connectors={"Erp": [logicscript.write(function, name="post", **options)]})
