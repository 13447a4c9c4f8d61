"""Where coroutines run: on the caller's event loop, or for a blocking run on one that the process shares."""

import asyncio
import contextlib
import contextvars
import os
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import TypeVar

from ._errors import Unavailable

T = TypeVar("T")


class _SharedLoop:
    """It outlives each run, so that a client which is bound to a loop can serve many."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._lock = threading.Lock()
        self._loop: asyncio.AbstractEventLoop | None = None
        self.thread: threading.Thread | None = None

    def get(self) -> asyncio.AbstractEventLoop:
        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                self.thread = threading.Thread(target=_serve, args=[self._loop], name="logicscript", daemon=True)
                self.thread.start()
            return self._loop


def _serve(loop: asyncio.AbstractEventLoop) -> None:
    while True:
        # A task that raises one of these stops its loop. Its own run is told through its future.
        with contextlib.suppress(KeyboardInterrupt, SystemExit):
            loop.run_forever()


_SHARED = _SharedLoop()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_SHARED.forget)


def submit(awaitable: Awaitable[T], loop: asyncio.AbstractEventLoop | None) -> Future[T]:
    async def awaited() -> T:
        return await awaitable

    coroutine = awaitable if asyncio.iscoroutine(awaitable) else awaited()
    if loop is None and threading.current_thread() is _SHARED.thread:
        coroutine.close()
        raise Unavailable("Inside an async tool, run() would wait for itself. Await run_async().")
    return asyncio.run_coroutine_threadsafe(coroutine, loop or _SHARED.get())


async def on_own_thread(work: Callable[[], T], interrupt: Callable[[BaseException], None]) -> T:
    """A cancellation is passed to `interrupt`, and the work is still awaited.

    The loop's executor would not do: runs could fill it, and then wait for tools that need it too.
    """
    result: Future[T] = Future()

    def run() -> None:
        try:
            result.set_result(work())
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=[run], name="logicscript run", daemon=True).start()
    done = asyncio.wrap_future(result)
    while not done.done():
        try:
            await asyncio.wait([done])
        except asyncio.CancelledError as error:
            interrupt(error)
    return done.result()
