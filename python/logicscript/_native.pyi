from collections.abc import Mapping
from typing import Any, Self, final

from ._calls import Calls
from ._errors import RunError
from ._outcome import Diagnostic, Effect, Outcome

__all__ = ["VERSION", "Canceller", "Run", "Script", "Tool", "to_json"]

VERSION: str

def to_json(value: object, /) -> str:
    """The JSON text of a value, with every digit of each `Decimal`."""

@final
class Canceller:
    def __new__(cls) -> Self: ...
    def cancel(self) -> None: ...

@final
class Tool:
    def __new__(cls, name: str, description: str, writes: bool, schema: Mapping[str, object]) -> Self: ...

@final
class Script:
    def __new__(cls, name: str, source: str, connectors: list[tuple[str, list[Tool]]]) -> Self: ...
    def warnings(self) -> list[Diagnostic]: ...
    def effects(self) -> list[Effect]: ...
    def inputs_schema(self) -> dict[str, Any]: ...
    def params_schema(self) -> dict[str, Any] | None: ...
    def start(
        self,
        inputs: object,
        params: dict[str, object],
        limits: dict[str, object],
        dry_run: bool,
        allow_updates: bool,
        now: float | None,
        time_zone: str | None,
    ) -> Run: ...
    def load(self, data: bytes) -> Outcome: ...
    def resume(self, data: bytes, answer: object, allow_updates: bool) -> Run: ...

@final
class Run:
    def drive(self, calls: Calls, canceller: Canceller, concurrency: int) -> Outcome | RunError: ...
