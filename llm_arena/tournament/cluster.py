"""Joining a Ray cluster, or starting one on this machine."""

import logging
import os
import secrets
import socket
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from llm_arena.errors import InputError
from llm_arena.extras import require_extra
from llm_arena.tournament.hosts import Host

LOCAL = "local"
_STORE_BYTES = 200_000_000  # messages are small, and Ray would claim a third of the memory


@asynccontextmanager
async def ray_cluster(address: str, workers: int | None) -> AsyncIterator[Host]:
    require_extra("ray", "--cluster")
    home = str(Path.home()) if address == LOCAL else None
    with _own_ray(workers) if address == LOCAL else _joined(address):
        from llm_arena.tournament.relay import hire_workers

        yield await hire_workers(workers, home)


@contextmanager
def _joined(address: str) -> Iterator[None]:
    import ray

    try:
        if address != "auto":  # Ray would try a wrong address for minutes
            url = urlsplit(address if "://" in address else f"//{address}")
            socket.create_connection((url.hostname, url.port or 0), timeout=10).close()
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(
            f"No Ray cluster can be joined at {address}: {str(error).splitlines()[0]}. Give the "
            "HOST:PORT that `ray start --head` printed, or local."
        ) from error
    try:
        yield
    finally:
        ray.shutdown()


@contextmanager
def _own_ray(cores: int | None) -> Iterator[None]:
    with tempfile.TemporaryDirectory() as home:
        with quiet_ray(Path(home)):
            import ray  # it reads some of that environment as it loads

            ray.init(
                LOCAL,
                num_cpus=cores,
                include_dashboard=False,
                object_store_memory=_STORE_BYTES,
                log_to_driver=False,
                logging_level=logging.ERROR,
            )
        try:
            yield
        finally:
            ray.shutdown()


@contextmanager
def quiet_ray(home: Path) -> Iterator[None]:
    """The environment in which to start a Ray that talks to no other machine.

    Even with its usage reports off, Ray asks the cloud providers' metadata addresses where it is,
    unless it finds this file in its home.
    """
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    quiet = {
        "HOME": str(home),
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # which keeps it to loopback on any system
    }
    before = dict(os.environ)
    os.environ.update(quiet)
    try:
        yield
    finally:
        for name in quiet:
            del os.environ[name]
        os.environ.update({name: before[name] for name in quiet.keys() & before.keys()})
