"""One run's calls of tools and models. `src/host.rs` calls these methods, and decides what an exception means."""

import inspect
from collections.abc import Awaitable, Mapping
from concurrent.futures import Future
from typing import TYPE_CHECKING

from . import _native
from ._errors import RunError, Unavailable
from ._models import Model, ModelRequest
from ._outcome import Outcome
from ._tools import Tool

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop


class Calls:
    def __init__(
        self, tools: Mapping[tuple[str, str], Tool], model: Model | None, loop: "AbstractEventLoop | None" = None
    ) -> None:
        self.canceller = _native.Canceller()
        self._tools, self._model, self._loop = tools, model, loop
        self._interruption: BaseException | None = None
        # For each coroutine that has not ended, whether it writes.
        self._in_flight: dict[Future[object], bool] = {}

    def prepare_write(self, connector: str, name: str, arguments: dict[str, object], key: str | None) -> object:
        return self._started(self._tool(connector, name)._prepare(arguments, key), False)

    def call_tool(self, connector: str, name: str, arguments: dict[str, object], key: str | None) -> object:
        tool = self._tool(connector, name)
        return self._started(tool._apply(tool.function, arguments, key), tool.writes)

    def ask_model(self, request: ModelRequest) -> object:
        if self._model is None:
            raise Unavailable("The script asks a model, and has none. Pass model= to logicscript.compile.")
        return self._started(self._model(request), False)

    def interrupt(self, error: BaseException) -> None:
        """Ends the run. A write in flight is left to finish, unless this is the second interruption."""
        is_second = self._interruption is not None
        self._interruption = self._interruption or error
        self.canceller.cancel()
        for future, writes in self._in_flight.copy().items():
            if is_second or not writes:
                future.cancel()

    def finish(self, ended: Outcome | RunError) -> Outcome:
        """Gives the outcome, or raises what ended the run."""
        if (error := self._interruption) is not None:
            outcome = ended.outcome if isinstance(ended, RunError) else ended
            vars(error)["outcome"] = outcome
            if sent := [write for write in outcome.writes if write.sent]:
                unknown = " Nobody knows whether the last was made." if sent[-1].unknown else ""
                error.add_note(f"The run had sent {len(sent)} of its writes, which .outcome.writes lists.{unknown}")
            raise error
        if isinstance(ended, RunError):
            raise ended
        return ended

    def _tool(self, connector: str, name: str) -> Tool:
        try:
            return self._tools[connector, name]
        except KeyError:
            raise Unavailable(f"{connector}.{name} is no longer among the script's connectors.") from None

    def _started(self, result: object, writes: bool) -> object:
        return self._submit(result, writes) if inspect.isawaitable(result) else result

    def _submit(self, awaitable: Awaitable[object], writes: bool) -> Future[object]:
        # Importing asyncio takes longer than all the rest, and many programs never need it.
        from ._loop import submit

        future = submit(awaitable, self._loop)
        self._in_flight[future] = writes
        future.add_done_callback(self._in_flight.pop)
        # Another thread may have interrupted the run since the call began.
        if self._interruption is not None and not writes:
            future.cancel()
        return future
