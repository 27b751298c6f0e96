"""Running the async match loop from ordinary code."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")


def run_blocking(work: Coroutine[Any, Any, T]) -> T:
    """Like `asyncio.run`, but also in a notebook, where a loop is already running.

    Ctrl-C cancels the work, lets it record that, and then raises KeyboardInterrupt.
    """
    running: Future[asyncio.Task[Any] | None] = Future()

    async def cancellable() -> T:
        running.set_result(asyncio.current_task())
        return await work

    with ThreadPoolExecutor(1) as thread:
        done = thread.submit(asyncio.run, cancellable())
        try:
            return done.result()
        except KeyboardInterrupt:
            # A tournament waits for the replies on their way, unless Ctrl-C comes again.
            while (task := running.result()) and not done.done():
                with suppress(KeyboardInterrupt, RuntimeError):  # the loop may have just closed
                    task.get_loop().call_soon_threadsafe(task.cancel)
                    wait([done])
            raise
