"""What the games of an `Env` share: a budget, a place for records, and connections."""

import weakref
from contextlib import ExitStack, aclosing
from functools import cached_property
from pathlib import Path

from anyio.from_thread import BlockingPortal, start_blocking_portal

from llm_arena.records.folder import claim_fresh, is_used
from llm_arena.records.header import Header
from llm_arena.records.recorder import NoRecorder, Recorder
from llm_arena.runs.envs.forks import abandon
from llm_arena.runs.match.lineup import (
    Connections,
)
from llm_arena.runs.spending.budget import Budget
from llm_arena.support.errors import InputError, UnwritableError


class Resources:
    """A copy keeps only the budget. It writes no records, and makes connections of its own."""

    def __init__(self, budget: Budget, out: Path | None = None) -> None:
        self.budget, self._out = budget, out
        self.dir: Path | None = None  # of the latest game's records
        self.connections = Connections()
        self.open_game, self._event_loop = ExitStack(), ExitStack()
        # Python would wait for ever at its exit for the loop of an Env that was never closed.
        weakref.finalize(self, _close, self.open_game, self._event_loop)

    def __reduce__(self) -> tuple[type["Resources"], tuple[Budget]]:
        return Resources, (self.budget,)

    @cached_property
    def portal(self) -> BlockingPortal:
        """An event loop in a thread of its own, for opponents that are models."""
        portal = self._event_loop.enter_context(start_blocking_portal())
        self._event_loop.enter_context(
            portal.wrap_async_context_manager(aclosing(self.connections))
        )
        return portal

    def new_recorder(self, header: Header, stack: ExitStack) -> Recorder | NoRecorder:
        """Begin a game's records in `out`, or beside it if another game or process has that."""
        if (out := self._out) is None:
            return NoRecorder(header)
        if not is_used(out):
            try:
                folder = out if out.exists() else out.resolve()
                recorder = stack.enter_context(Recorder.create(folder, header))
                self.dir = folder
                return recorder
            except UnwritableError:
                raise
            except InputError:
                pass
        self.dir = claim_fresh(out.resolve())
        return stack.enter_context(Recorder.create(self.dir, header))

    def close(self) -> None:
        """Let go of the files and connections. A later game makes new ones."""
        _close(self.open_game, self._event_loop)
        vars(self).pop("portal", None)
        self.connections = Connections()

    def leave_to_parent(self) -> None:
        """In a forked process: the files and connections are the parent's, and the loop is gone."""
        abandon(self.open_game.pop_all(), self._event_loop.pop_all(), self.connections)
        self.close()


def _close(*stacks: ExitStack) -> None:
    for stack in stacks:
        stack.close()
