"""Worker processes, for work that would hold up the event loop or leave cores idle."""

import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager, redirect_stderr
from multiprocessing import resource_tracker
from typing import TypeVar

from llm_arena.support.errors import MachineError

T = TypeVar("T")
R = TypeVar("R")


def default_workers() -> int:
    import loky

    return int(loky.cpu_count())


@contextmanager
def process_pool(workers: int) -> Iterator[Executor]:
    """A pool that, unlike the standard one, runs a notebook's classes and stops at once."""
    import loky
    from loky.backend import resource_tracker as lokys_tracker

    # They are handed standard error, which a full screen replaces with something that is no file.
    with redirect_stderr(sys.__stderr__):
        for tracker in (resource_tracker, lokys_tracker) if os.name == "posix" else ():
            tracker.ensure_running()
    pool = loky.ProcessPoolExecutor(workers, initializer=follow_parent, initargs=(os.getpid(),))
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)  # this needs psutil


@contextmanager
def reporting_lost_workers() -> Iterator[None]:
    """Turn the death of one of a pool's processes into an error for the user."""
    from loky.process_executor import TerminatedWorkerError

    try:
        yield
    except TerminatedWorkerError as error:
        raise MachineError(
            "A worker process was killed, as happens when memory runs out. Run the command again."
        ) from error


def map_in_workers(work: Callable[[T], R], items: Sequence[T], *, least: int = 9) -> Iterator[R]:
    """Like `map`, over the cores. Fewer than `least` items are not worth starting workers for."""
    if len(items) < least:
        yield from map(work, items)
        return
    with reporting_lost_workers(), process_pool(min(default_workers(), len(items))) as pool:
        # Not `pool.map`: it cancels what is left, and the pool then stumbles as it is stopped.
        futures = deque(pool.submit(work, item) for item in items)
        while futures:
            yield futures.popleft().result()


def follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
