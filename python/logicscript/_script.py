"""Checking a script, and running it."""

from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from decimal import Decimal
from typing import Any, TypeAlias, TypedDict

from . import _native
from ._calls import Calls
from ._errors import CheckError, InputError
from ._models import Model
from ._outcome import Diagnostic, Effect, Outcome
from ._tools import Tool, is_async

Connectors: TypeAlias = Mapping[str, Iterable[Tool]]


class Limits(TypedDict, total=False):
    """What a run may use, by the names of `lsc run --limit`. The defaults are those of `lsc`, but for `cells`."""

    operations: int
    compute_seconds: Decimal | float
    memory_mb: int
    ai_calls: int
    connector_calls: int
    fetched_mb: Decimal | float
    cells: int
    max_cost: Decimal | float
    max_seconds: Decimal | float
    max_updates: int
    scale: int


class Script:
    """A script that has passed the checker, from `compile`. It serves any number of runs, on any threads."""

    def __init__(self, source: str, connectors: Connectors, model: Model | None, name: str, concurrency: int) -> None:
        if concurrency < 1:
            raise ValueError(f"concurrency must be 1 or more, not {concurrency}")
        self.name = name
        self._model = model
        self._tools: dict[tuple[str, str], Tool] = {}
        catalog = [(connector, [self._add(connector, it) for it in tools]) for connector, tools in connectors.items()]
        self._native = _native.Script(name, source, catalog)
        overlaps = (model is not None and is_async(model)) or any(tool._is_async for tool in self._tools.values())
        self._concurrency = concurrency if overlaps else 1

    def _add(self, connector: str, tool: Tool) -> _native.Tool:
        if not isinstance(tool, Tool):
            raise TypeError(f"{connector} lists {tool!r}; wrap it in logicscript.read(…) or logicscript.write(…)")
        if (connector, tool.name) in self._tools:
            raise ValueError(f"{connector} has two tools named {tool.name}")
        self._tools[connector, tool.name] = tool
        return tool._native

    def __repr__(self) -> str:
        return f"<logicscript.Script {self.name}>"

    @property
    def warnings(self) -> list[Diagnostic]:
        """What the checker doubts, though it lets the script run."""
        return self._native.warnings()

    @property
    def effects(self) -> list[Effect]:
        """Everything that it can read, change, ask and trust. No run of it does anything else."""
        return self._native.effects()

    @property
    def inputs_schema(self) -> dict[str, Any]:
        """The JSON Schema of its inputs."""
        return self._native.inputs_schema()

    @property
    def params_schema(self) -> dict[str, Any] | None:
        """The JSON Schema of its `Parameters` class."""
        return self._native.params_schema()

    def run(
        self,
        inputs: Mapping[str, object] | None = None,
        *,
        params: Mapping[str, object] | None = None,
        dry_run: bool = False,
        allow_updates: bool = False,
        limits: Limits | None = None,
        now: datetime | None = None,
        time_zone: str | None = None,
    ) -> Outcome:
        """Runs the script until it returns or needs a person. A failure raises `RunError`.

        A script that can write needs `allow_updates`, or `dry_run`, which lists its writes and sends none.
        `now` and `time_zone` decide the script's `today()`. They default to the present, and the machine's zone.
        """
        return self._drive(self._start(inputs, params, dry_run, allow_updates, limits, now, time_zone))

    async def run_async(
        self,
        inputs: Mapping[str, object] | None = None,
        *,
        params: Mapping[str, object] | None = None,
        dry_run: bool = False,
        allow_updates: bool = False,
        limits: Limits | None = None,
        now: datetime | None = None,
        time_zone: str | None = None,
    ) -> Outcome:
        """As `run`, without blocking the event loop. `async` functions run on that loop."""
        return await self._drive_async(
            lambda: self._start(inputs, params, dry_run, allow_updates, limits, now, time_zone)
        )

    def resume(self, data: bytes, answer: Mapping[str, object], *, allow_updates: bool = False) -> Outcome:
        """Answers the waiting run that `Outcome.dump` gave, and goes on as `run` does.

        The run keeps the source that it started with, and calls this script's functions. Its writes need
        `allow_updates` again. Resuming the same bytes twice makes the later writes twice, with the same keys.
        """
        return self._drive(self._native.resume(_as_bytes(data), answer, allow_updates))

    async def resume_async(self, data: bytes, answer: Mapping[str, object], *, allow_updates: bool = False) -> Outcome:
        """As `resume`, without blocking the event loop."""
        return await self._drive_async(lambda: self._native.resume(_as_bytes(data), answer, allow_updates))

    def load(self, data: bytes) -> Outcome:
        """The outcome that the bytes were dumped from, with its request. Nothing is called."""
        return self._native.load(_as_bytes(data))

    def _start(
        self,
        inputs: Mapping[str, object] | None,
        params: Mapping[str, object] | None,
        dry_run: bool,
        allow_updates: bool,
        limits: Limits | None,
        now: datetime | None,
        time_zone: str | None,
    ) -> _native.Run:
        if now is not None and not isinstance(now, datetime):
            raise InputError(f"now must be a datetime, not {now!r}")
        inputs, seconds = {} if inputs is None else inputs, None if now is None else now.timestamp()
        return self._native.start(
            inputs, dict(params or {}), dict(limits or {}), dry_run, allow_updates, seconds, time_zone
        )

    def _drive(self, run: _native.Run) -> Outcome:
        calls = Calls(self._tools, self._model)
        return calls.finish(run.drive(calls, calls.canceller, self._concurrency))

    async def _drive_async(self, start: Callable[[], _native.Run]) -> Outcome:
        import asyncio

        from ._loop import on_own_thread

        calls = Calls(self._tools, self._model, asyncio.get_running_loop())
        ended = await on_own_thread(lambda: start().drive(calls, calls.canceller, self._concurrency), calls.interrupt)
        return calls.finish(ended)


def _as_bytes(data: bytes) -> bytes:
    """Database drivers also give a `memoryview` or a `bytearray`."""
    return data if isinstance(data, bytes) else memoryview(data).tobytes()


def compile(
    source: str,
    *,
    connectors: Connectors | None = None,
    model: Model | None = None,
    name: str = "script.py",
    concurrency: int = 8,
) -> Script:
    """Checks and compiles a script. One with errors raises `CheckError`.

    `connectors` gives the tools of each name that the script may call, and `model` answers `ask` and `agent`.
    `name` is what errors call the script. `concurrency` bounds the `async` calls in flight to each connector or tier.
    """
    return Script(source, connectors or {}, model, name, concurrency)


def check(source: str, *, connectors: Connectors | None = None, name: str = "script.py") -> list[Diagnostic]:
    """The errors and the warnings of a script, in the order of their places."""
    try:
        return compile(source, connectors=connectors, name=name).warnings
    except CheckError as error:
        return error.diagnostics
