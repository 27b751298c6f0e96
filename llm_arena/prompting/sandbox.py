"""A child process, with limits on CPU time and memory, for all work on a stranger's templates.

A record holds its templates, so verifying a stranger's record runs theirs. A process has one such
child, which starts when it is first needed and is replaced whenever a limit is hit. Work goes to it
as a pickle, and only JSON comes back.
"""

import atexit
import json
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.connection import Connection, Pipe
from typing import Any, NamedTuple

from llm_arena.prompting.environment import TemplateError
from llm_arena.support.errors import ErrorCode, PausedError

MOST_MEGABYTES = 256
_OUT_OF_MEMORY = 86  # the child's exit status when it has too little left to answer
_TOO_MUCH_MEMORY = f"it takes more than {MOST_MEGABYTES} MB of memory."


class RenderJob(NamedTuple):
    work: Callable[[], Any]  # it gives JSON data, or raises TemplateError
    seconds: float  # of CPU time


class _Answer(NamedTuple):
    results: Sequence[Any] = ()
    error: Sequence[Any] = ()  # the arguments of a TemplateError
    limit: str | None = None  # the one that was hit, after which the child is not used again


def run(jobs: Sequence[RenderJob]) -> Sequence[Any]:
    """The jobs' results. Raises TemplateError, or PausedError if the child is lost twice."""
    request = pickle.dumps(jobs)
    with _lock:
        answer = _ask(request)
        # Other packs may have filled the memory, so only a new child's verdict on that counts.
        if answer is None or answer.limit == "memory":
            answer = _ask(request)
    if answer is None:
        raise PausedError(
            ErrorCode.WORKER_LOST,
            "The process that renders prompt packs was killed or could not start, twice in a row. "
            "The pack is not at fault. Check that the machine has memory free, and try again.",
        )
    if answer.error:
        raise TemplateError(*answer.error)
    return answer.results


def _ask(request: bytes) -> _Answer | None:
    """None if the child was lost through no fault of the templates."""
    global _child
    answer = None
    try:
        _child = _child or _Child()
        answer = _child.ask(request)
    except OSError:  # the system has no room for another process
        pass
    finally:  # also on Ctrl-C, or the next request would get this one's answer
        if answer is None or answer.limit:
            _stop()
    return answer


class _Child:
    """The parent's hold on the child."""

    def __init__(self) -> None:
        self.connection, theirs = Pipe()
        # Without the working folder, which may be a stranger's and hold modules.
        path = os.pathsep.join(filter(os.path.isabs, map(str, sys.path)))
        code = f"from {__name__} import serve; serve({theirs.fileno()})"
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", code],
                env=os.environ | {"PYTHONPATH": path},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is for the parent
            )

    def ask(self, request: bytes) -> _Answer | None:
        try:
            self.connection.send_bytes(request)
            return _Answer(*json.loads(self.connection.recv_bytes()))
        except (EOFError, OSError):
            status = self.process.wait()
        if status == -signal.SIGVTALRM:
            return _Answer(error=["it takes more CPU time than is allowed."], limit="time")
        if status in (_OUT_OF_MEMORY, -signal.SIGABRT):
            return _Answer(error=[_TOO_MUCH_MEMORY], limit="memory")
        if status == -signal.SIGSEGV:
            return _Answer(error=["it makes a value that nests too deeply."], limit="stack")
        return None


_lock = threading.Lock()
_child: _Child | None = None


@atexit.register
def _stop() -> None:
    global _child
    child, _child = _child, None
    if child:
        child.connection.close()
        child.process.kill()
        child.process.wait()


def _forget() -> None:
    """After a fork, the child is still the other process's, and a thread may have held the lock."""
    global _child, _lock
    if _child:
        _child.connection.close()
        _child.process.returncode = 0  # or `subprocess` would wait for it
    _child, _lock = None, threading.Lock()


if os.name == "posix":
    os.register_at_fork(after_in_child=_forget)


def serve(descriptor: int) -> None:
    """The child's loop. It ends when the parent's end of the connection closes."""
    import resource

    inherited = resource.getrlimit(resource.RLIMIT_DATA)[0]
    most = min({MOST_MEGABYTES * 2**20, inherited} - {resource.RLIM_INFINITY})
    resource.setrlimit(resource.RLIMIT_DATA, (most, most))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGVTALRM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    connection = Connection(descriptor)
    try:
        while True:
            connection.send_bytes(
                json.dumps(_answer(pickle.loads(connection.recv_bytes()))).encode()
            )
    except MemoryError:
        os._exit(_OUT_OF_MEMORY)


def _answer(jobs: Sequence[RenderJob]) -> _Answer:
    results, late = [], list[str]()

    def interrupt(*_: object) -> None:
        late.append(f"it takes more than {job.seconds:.3g} s of CPU time.")
        raise TemplateError(late[0])  # from within the template, so that its line is known

    signal.signal(signal.SIGPROF, interrupt)
    try:
        for job in jobs:
            with _timers(job.seconds):
                results.append(job.work())
    except TemplateError as error:
        place = error.file, error.line
        if late:
            return _Answer(error=[late[0], *place], limit="time")
        if isinstance(error.__cause__, MemoryError):
            return _Answer(error=[_TOO_MUCH_MEMORY, *place], limit="memory")
        return _Answer(error=error.args)
    return _Answer(error=late, limit="time") if late else _Answer(results)


@contextmanager
def _timers(seconds: float) -> Iterator[None]:
    """A loop in C runs no signal handler, so a second timer ends the process a little later."""
    signal.setitimer(signal.ITIMER_VIRTUAL, 1.5 * seconds)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.setitimer(signal.ITIMER_PROF, 0)
