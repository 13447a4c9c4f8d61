"""Threads, event loops and Ctrl-C. Nothing is timed: `PATIENCE` only ends a test that would otherwise hang."""

import asyncio
import contextvars
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import logicscript
import pytest
from conftest import with_read, with_write

PATIENCE = 60
NO_LIMIT: logicscript.Limits = {"operations": 10**15, "compute_seconds": PATIENCE}
GET = "def run():\n    got = Erp.get()\n    return got\n"
TWO_WRITES = "def run():\n    Erp.post()\n    Erp.post()\n"
LOOP = """
def run():
    rows = []
    for n in range(12):
        row = Erp.get(n=n)
        rows.append(row)
    return rows
"""
ENDLESS = """
def run():
    Erp.get()
    total = 0
    for a in range(100000):
        for b in range(100000):
            total += 1
    return total
"""
on_posix = pytest.mark.skipif(os.name != "posix", reason="it sends a signal, or forks")

Runner = Callable[[logicscript.Script], logicscript.Outcome]


async def blocking_in_a_loop(script: logicscript.Script) -> logicscript.Outcome:
    return script.run()


in_every_way = pytest.mark.parametrize(
    "run",
    [
        pytest.param(lambda script: script.run(), id="run"),
        pytest.param(lambda script: asyncio.run(script.run_async()), id="run_async"),
        pytest.param(lambda script: asyncio.run(blocking_in_a_loop(script)), id="run in a running loop"),
    ],
)


class Crowd:
    """Holds each call until `size` are in flight at once."""

    def __init__(self, size: int) -> None:
        self.size, self.inside, self.most, self.full = size, 0, 0, asyncio.Event()

    async def join(self) -> None:
        self.inside += 1
        self.most = max(self.most, self.inside)
        if self.inside == self.size:
            self.full.set()
        await asyncio.wait_for(self.full.wait(), PATIENCE)
        self.inside -= 1


@in_every_way
def test_async_reads_overlap_up_to_the_concurrency(run: Runner) -> None:
    crowd = Crowd(5)

    async def get(n: int) -> int:
        await crowd.join()
        return n

    script = logicscript.compile(LOOP, connectors={"Erp": [logicscript.read(get)]}, concurrency=5)
    assert (run(script).value, crowd.most) == (list(range(12)), 5)


@in_every_way
def test_calls_of_an_async_model_overlap(run: Runner) -> None:
    crowd = Crowd(8)

    async def model(request: logicscript.ModelRequest) -> object:
        # The first is made alone, to learn what a call costs.
        if request.data["n"] > 0:
            await crowd.join()
        return logicscript.ModelReply({"n": request.data["n"]}, Decimal("0.001"))

    source = "class Row(Shape):\n    n: int\n" + LOOP.replace("Erp.get(n=n)", "ask(Row, f'Repeat {n}')")
    outcome = run(logicscript.compile(source, model=model))
    assert (outcome.value, outcome.usage.cost, crowd.most) == ([{"n": n} for n in range(12)], Decimal("0.012"), 8)


def test_async_writes_go_one_at_a_time_and_in_order() -> None:
    events = []

    async def post(n: int) -> None:
        events.append(n)
        await asyncio.sleep(0)
        events.append(n)

    with_write(LOOP.replace("get", "post"), post).run(allow_updates=True)
    assert events == sorted([*range(12)] * 2)


@in_every_way
@pytest.mark.parametrize("is_async", [False, True])
def test_a_tool_sees_the_context_of_the_caller(run: Runner, is_async: bool) -> None:
    tenant = contextvars.ContextVar[str]("tenant")
    tenant.set("acme")

    async def get() -> str:
        return tenant.get()

    assert run(with_read(GET, get if is_async else lambda: tenant.get())).value == "acme"


def test_sync_tools_stay_on_the_calling_thread_beside_async_ones() -> None:
    async def other() -> None: ...

    tools = [logicscript.read(lambda n: threading.get_ident(), name="get"), logicscript.read(other)]
    assert set(logicscript.compile(LOOP, connectors={"Erp": tools}).run().value) == {threading.get_ident()}


def test_run_async_calls_tools_on_the_callers_loop_and_resumes() -> None:
    async def main() -> None:
        async def get() -> bool:
            return asyncio.get_running_loop() is loop

        loop, script = asyncio.get_running_loop(), with_read(GET.replace("    got", "    approve(1)\n    got", 1), get)
        waiting = await script.run_async()
        assert (await script.resume_async(waiting.dump(), {"approve": True})).value is True

    asyncio.run(main())


def test_more_runs_than_the_executor_has_threads_can_wait_at_once() -> None:
    async def main() -> None:
        crowd = Crowd(100)

        async def get() -> int:
            await crowd.join()
            return await asyncio.to_thread(int, "7")

        script = with_read(GET, get)
        assert {outcome.value for outcome in await asyncio.gather(*(script.run_async() for _ in range(100)))} == {7}

    asyncio.run(main())


def test_one_script_serves_many_threads() -> None:
    script = with_read("def run(n):\n    got = Erp.get(n=n)\n    return [got]\n", lambda n: n * 2)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda n: script.run({"n": n}).value[0], range(400))) == list(range(0, 800, 2))


def test_a_blocking_run_inside_an_async_tool_fails_rather_than_hangs() -> None:
    async def inner() -> None: ...

    async def outer() -> None:
        with_read(GET, inner).run()

    with pytest.raises(logicscript.ConnectorError, match="run_async"):
        with_read(GET, outer).run()


def test_the_loop_runs_while_a_script_computes_and_can_cancel_it() -> None:
    async def main() -> None:
        began = asyncio.Event()

        async def get() -> None:
            began.set()

        task = asyncio.create_task(with_read(ENDLESS, get).run_async(limits=NO_LIMIT))
        await began.wait()
        # With the GIL held, this would end only when the script reached its limit of time.
        await asyncio.sleep(0.2)
        assert task.cancel()
        with pytest.raises(asyncio.CancelledError) as raised:
            await task
        assert vars(raised.value)["outcome"].usage.connector_calls == 1

    asyncio.run(main())


def test_a_timeout_cancels_the_reads_in_flight() -> None:
    async def main() -> None:
        cancelled = asyncio.Event()

        async def get(n: int) -> None:
            timeout.reschedule(0)
            try:
                await asyncio.sleep(PATIENCE)
            except asyncio.CancelledError:
                cancelled.set()
                raise

        with pytest.raises(TimeoutError):
            async with asyncio.timeout(None) as timeout:
                await with_read(GET.replace("get()", "get(n=1)"), get).run_async()
        await asyncio.wait_for(cancelled.wait(), PATIENCE)

    asyncio.run(main())


@pytest.mark.parametrize(("cancellations", "unknown"), [(1, False), (2, True)])
def test_a_cancelled_run_waits_for_its_write_unless_cancelled_again(cancellations: int, unknown: bool) -> None:
    async def main() -> None:
        async def post() -> None:
            for _ in range(cancellations):
                task.cancel()
                await asyncio.sleep(0.05)
            await asyncio.sleep(PATIENCE if unknown else 0)

        task = asyncio.create_task(with_write(TWO_WRITES, post).run_async(allow_updates=True))
        with pytest.raises(asyncio.CancelledError) as raised:
            await task
        assert [(write.sent, write.unknown) for write in vars(raised.value)["outcome"].writes] == [(True, unknown)]

    asyncio.run(main())


def press_ctrl_c_soon() -> None:
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()


@pytest.fixture
def ctrl_c() -> None:
    # A shell that starts a job in the background has it ignore the signal.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@on_posix
@pytest.mark.usefixtures("ctrl_c")
class TestCtrlC:
    def test_it_stops_a_script_that_computes(self) -> None:
        with pytest.raises(KeyboardInterrupt) as raised:
            with_read(ENDLESS, press_ctrl_c_soon).run(limits={**NO_LIMIT, "operations": 10**9})
        assert vars(raised.value)["outcome"].usage.operations < 10**9

    def test_it_stops_the_wait_for_an_async_read(self) -> None:
        finished = []

        async def get() -> None:
            press_ctrl_c_soon()
            finished.append(await asyncio.sleep(PATIENCE, True))

        with pytest.raises(KeyboardInterrupt):
            with_read(GET, get).run()
        assert not finished

    def test_a_script_cannot_handle_it(self) -> None:
        calls = []

        def get(n: int) -> None:
            calls.append(n)
            signal.raise_signal(signal.SIGINT)

        handled = "try:\n            row = Erp.get(n=n)\n        except ConnectorError:\n            continue"
        with pytest.raises(KeyboardInterrupt):
            with_read(LOOP.replace("row = Erp.get(n=n)", handled), get).run()
        assert calls == [0]

    def test_inside_a_write_it_leaves_the_outcome_unknown(self) -> None:
        with pytest.raises(KeyboardInterrupt) as raised:
            with_write(TWO_WRITES, lambda: signal.raise_signal(signal.SIGINT)).run(allow_updates=True)
        assert [write.unknown for write in vars(raised.value)["outcome"].writes] == [True]
        assert "Nobody knows" in raised.value.__notes__[0]


@on_posix
def test_a_forked_child_runs_async_tools_and_both_exit_cleanly() -> None:
    program = f"""
import logicscript, os
async def get():
    return 1
script = logicscript.compile({GET!r}, connectors={{"Erp": [logicscript.read(get)]}})
script.run()
if os.fork():
    os.wait()
print(script.run().value)
"""
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", program]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=True)
    assert (done.stdout, done.stderr) == ("1\n1\n", "")
