"""Keeping Python's garbage collector out of the way."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def rare_collections() -> Iterator[None]:
    """For work that holds many games or modules, which the collector would keep looking through."""
    usual = gc.get_threshold()
    gc.set_threshold(50_000, 20, 100)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def skip_collection_at_exit() -> None:
    """For a process of our own, which would otherwise look through all its modules as it ends."""
    atexit.register(gc.freeze)
