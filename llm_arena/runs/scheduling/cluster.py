"""Workers on Ray: joining a cluster or starting one on this machine, and the actors on it."""

import logging
import os
import secrets
import socket
import tempfile
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import aclosing, asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from llm_arena.records.header import release
from llm_arena.runs.scheduling.pool import RemotePool, WorkerPool
from llm_arena.runs.scheduling.worker import (
    FromWorker,
    ScriptCall,
    ScriptResult,
    ToWorker,
    Worker,
    call_script,
)
from llm_arena.support.errors import ErrorCode, InputError, PausedError
from llm_arena.support.extras import require_extra

LOCAL = "local"
_STORE_BYTES = 200_000_000  # messages are small, and Ray would claim a third of the memory
# An actor asks for a little CPU so that it is kept off a head node that has none. The rest of each
# core is for the slow scripts' tasks.
_ACTOR_CPUS, _SCRIPT_CPUS = 0.001, 0.95


@asynccontextmanager
async def ray_workers(address: str, count: int | None) -> AsyncIterator[WorkerPool]:
    """One worker for each core of the cluster, unless `count` says otherwise."""
    require_extra("ray", "--cluster")
    home = str(Path.home()) if address == LOCAL else None
    with _own_ray(count) if address == LOCAL else _joined(address):
        import ray

        if not (cores := int(ray.cluster_resources().get("CPU", 0))):
            raise InputError("The Ray cluster has no CPUs. Start a worker node.")
        ready = [_ActorChannel(home) for _ in range(count or cores)]
        if {await each.release() for each in ready} != {release()}:
            raise InputError(f"Install llm-arena {release()} on every machine of the cluster.")
        pool = RemotePool(len(ready), lambda: ready.pop() if ready else _ActorChannel(home))
        async with aclosing(pool):
            yield pool


class GameWorker(Worker):
    """A Worker as a Ray actor. Its slow scripts think in Ray tasks."""

    def __init__(self, home: str | None) -> None:
        import ray
        from ray.exceptions import RayError, RayTaskError

        task = ray.remote(num_cpus=_SCRIPT_CPUS)(call_script)

        async def call_in_task(call: ScriptCall) -> ScriptResult:
            try:
                result: ScriptResult = await task.remote(call)
            except RayTaskError:  # raised by the task's own code
                raise
            except RayError as error:
                lost = f"A worker was lost ({type(error).__name__})."
                return PausedError(ErrorCode.WORKER_LOST, lost)
            return result

        super().__init__(call_in_task)
        if home:
            os.environ["HOME"] = home

    async def release(self) -> str:
        return release()


class _ActorChannel:
    """Starts a GameWorker on the cluster."""

    def __init__(self, home: str | None) -> None:
        import ray

        actor = ray.remote(num_cpus=_ACTOR_CPUS, scheduling_strategy="SPREAD")(GameWorker)
        self._actor = actor.remote(home)

    async def release(self) -> str | None:
        try:
            return str(await self._call(self._actor.release))
        except ConnectionError:
            return None

    async def send(self, messages: Sequence[ToWorker]) -> None:
        await self._call(self._actor.handle, messages)

    async def receive(self) -> list[FromWorker]:
        return list(await self._call(self._actor.poll))

    async def close(self) -> None:
        import ray

        ray.kill(self._actor)

    async def _call(self, method: Any, *arguments: object) -> Any:
        from ray.exceptions import RayError

        try:
            return await method.remote(*arguments)
        except RayError as error:
            raise ConnectionError(type(error).__name__) from error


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
