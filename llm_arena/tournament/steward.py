"""The driver's side of one game: it writes the records, and lets each request through."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from llm_arena.errors import InputError, MismatchError, PausedError
from llm_arena.providers.failures import Failure
from llm_arena.ratings.summary import Summariser, Summary, has_begun, write_summary
from llm_arena.records import folder as game_folder
from llm_arena.records.journal import TRANSCRIPT, Appender, Entry, Note, aside
from llm_arena.records.replay import REPLAY
from llm_arena.records.writing import refuse_links, write_whole
from llm_arena.runs.header import Header, read_match
from llm_arena.runs.match import cause_of_pause
from llm_arena.schedule.fixtures import Fixture
from llm_arena.tournament.estimate import CHARACTERS_A_TOKEN
from llm_arena.tournament.hosts import Host, HostLostError, Job
from llm_arena.tournament.purse import Purse
from llm_arena.tournament.thinking import Maker
from llm_arena.tournament.throttle import Throttle

_HOSTS_TO_TRY = 5
_SYNC_SECONDS = 10  # of paid replies, at most, that a power cut can cost a game


class Steward:
    """It is the game's Gate."""

    def __init__(
        self,
        fixture: Fixture,
        folder: Path,
        header: Header,
        purse: Purse,
        throttles: Sequence[Throttle | None],
        on_entry: Callable[["Steward", Entry], None],
    ) -> None:
        """`throttles` has one item for each seat."""
        self.fixture, self.folder, self.header = fixture, folder, header
        self.stopping = False
        self._purse, self._throttles, self._on_entry = purse, throttles, on_entry
        self._summariser = Summariser(header)
        self._inside: Throttle | None = None
        self._synced = time.monotonic()

    @property
    def mover(self) -> int:
        return self._summariser.mover

    @property
    def awaits_reply(self) -> bool:
        return self._inside is not None

    async def play(self, host: Host, scripts: Mapping[int, Maker]) -> Summary:
        """Start or resume the game. Whatever stops it early is noted, and then raised."""
        path = self.folder / TRANSCRIPT
        refuse_links(self.folder.parents[1], path)
        with ExitStack() as held:
            if begun := has_begun(self.folder):
                file, _ = held.enter_context(game_folder.reopen(self.folder))
            else:
                path.unlink(missing_ok=True)
                file = held.enter_context(game_folder.create(self.folder))
            # Waiting for the disk would hold up every game, so a thread does it.
            self._append = Appender(file, syncs_itself=False)
            if not begun:
                self._append({"type": "header", **self.header.model_dump()})
            try:
                replay = await self._play_on(host, scripts, resuming=begun)
            except MismatchError as error:
                raise InputError(f"{path} cannot be resumed: {error}") from error
            except (Exception, asyncio.CancelledError) as error:
                with suppress(PausedError):  # the disk may be the cause
                    self._write(aside("pause", cause=cause_of_pause(error)))
                raise
            with suppress(asyncio.CancelledError):  # the game is over, so nothing is left to stop
                await asyncio.to_thread(self._append.sync)
            summary = self._summariser.summary()
            write_whole(self.folder / REPLAY, replay)
            write_summary(self.folder, summary)
            return summary

    async def _play_on(self, host: Host, scripts: Mapping[int, Maker], *, resuming: bool) -> str:
        tries_left = _HOSTS_TO_TRY
        while True:
            recorded = self._recall() if resuming else []
            try:
                return await host.play(Job(self.header, recorded, scripts), self._write, self)
            except HostLostError:
                resuming, tries_left = True, tries_left - 1
                if not tries_left or self.stopping:
                    raise
            finally:
                self._settle()

    def _recall(self) -> list[Entry]:
        # The players are seated from the plan, which was checked, and never from this header.
        recorded, entries = read_match(self.folder / TRANSCRIPT)
        if not recorded.is_same_game(self.header):
            raise MismatchError("it is not the game that the tournament has in that place.")
        self._summariser = Summariser(recorded, entries)
        return entries

    async def admit(self, worst_case: float | None, input_tokens: int, note: Note) -> None:
        if self.stopping:
            raise asyncio.CancelledError
        throttle = self._throttles[self.mover - 1]
        assert throttle is not None
        if time.monotonic() - self._synced > _SYNC_SECONDS:
            await asyncio.to_thread(self._append.sync)
            self._synced = time.monotonic()
        # Money first: games that wait for an earlier block must not hold the provider's slots.
        await self._purse.reserve(self.fixture, worst_case or 0)
        await throttle.enter(input_tokens / CHARACTERS_A_TOKEN)
        self._inside = throttle
        note("request", reserved=worst_case)

    def _write(self, entry: Entry) -> None:
        self._append(entry)
        self._summariser.hear(entry)
        if entry["type"] in ("reply", "failure"):
            if self._inside and entry.get("kind") == Failure.RATE_LIMIT:
                self._inside.hold(entry["wait"] or 0)  # the limit is on all the games
            self._settle()
        self._on_entry(self, entry)

    def _settle(self) -> None:
        if self._inside:
            self._inside.leave()
        self._inside = None
        charges = self._summariser.charges
        self._purse.settle(self.fixture, charges.charged, charges.paid)
