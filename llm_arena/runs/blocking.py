"""Running the async match loop from ordinary code."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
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
            if (task := running.result()) and not task.done():
                task.get_loop().call_soon_threadsafe(task.cancel)
            raise
