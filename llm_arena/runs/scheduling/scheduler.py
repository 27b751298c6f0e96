"""Playing a list of games at once, and keeping one entrant's trouble from the others."""

import asyncio
import math
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from llm_arena.game.entries import Entry, FailureEntry, ReplyEntry, WarningEntry
from llm_arena.providers.failures import Failure
from llm_arena.providers.registry import provider_of
from llm_arena.records.folder import GAMES, OpenFolder, disk_pause
from llm_arena.records.forfeit import forfeit_game
from llm_arena.records.header import Entrant, Header
from llm_arena.records.plans.pace import ProviderLimits
from llm_arena.records.plans.plan import (
    Plan,
    ScheduledGame,
    header_for,
    scheduled_games,
    write_plan,
)
from llm_arena.records.recorder import Recorder
from llm_arena.records.summary import Summary, read_summary, write_result
from llm_arena.records.transcript import TRANSCRIPT, Transcript, has_begun
from llm_arena.results.ratings.gather import Found
from llm_arena.runs.match.runner import Job, as_pause, record_outcome
from llm_arena.runs.scheduling.pool import WorkerPool
from llm_arena.runs.scheduling.prepare import Readiness
from llm_arena.runs.spending.budget import Budget
from llm_arena.runs.spending.limiter import RequestLimiter
from llm_arena.runs.spending.throttle import Throttle
from llm_arena.support.errors import ErrorCode, MismatchError, PausedError
from llm_arena.support.files import refuse_links
from llm_arena.support.text import spaced

PAUSES_TO_SUSPEND = 3  # an entrant's in a row, without a finished game between
_LOCAL_GAMES = 2  # each holds a cache of hundreds of megabytes
_WORKERS_TO_TRY = 5
_NO_ENTRANTS_FAULT = (
    ErrorCode.BUDGET,
    ErrorCode.DISK,
    ErrorCode.WORKER_LOST,
    ErrorCode.INTERRUPTED,
)


@dataclass
class Tracker:
    """How a tournament stands while it is played, for a display to read."""

    budget: Budget
    games: int = 0  # in the blocks begun so far
    finished: int = 0
    playing: int = 0
    paused: int = 0
    requests: int = 0  # answered since the scheduler started
    records: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    notices: list[str] = field(default_factory=list)

    def count(self, summary: Summary) -> None:
        self.finished += 1
        for number, side in enumerate(summary.sides):
            players = (summary.players[seat - 1] for seat in side)
            for name in {
                player.name
                for player in players
                if player.traits.is_competitor and not summary.one_turn
            }:
                self.records[name][summary.result(number)] += 1

    def tell(self, notice: str) -> None:
        if notice not in self.notices:
            self.notices.append(notice)


class Scheduler:
    """Hands games to the workers. It keeps all the records, the budget and the rate limits."""

    def __init__(
        self,
        plan: Plan,
        folder: OpenFolder,
        workers: WorkerPool,
        ready: Readiness,
        timeout: float | None,
        forfeit: bool,
    ) -> None:
        """With `forfeit`, a player loses the games that it has stalled, or now times out in."""
        self.plan, self._folder = plan, folder
        self.budget = Budget(plan.budget)
        self.tracker = Tracker(self.budget)
        self.stopping = False
        self.finished: dict[str, Summary] = {}  # by the games' names
        self.paused: dict[str, PausedError] = {}
        self.disk_trouble: PausedError | None = None  # once set, no more games are begun
        self._disk_pauses = 0  # in a row
        self._workers, self._timeout, self._forfeit = workers, timeout, forfeit
        self._stalled: set[str] = set()  # the games that were stalled before this run
        self._own, self._suspended = ready.own, dict(ready.unready)
        self._playing: dict[RequestLimiter, asyncio.Task[None]] = {}
        self._pauses: Counter[int] = Counter()  # by entrant
        self._throttles: dict[str, Throttle] = {}

    @property
    def folder(self) -> Path:
        """Where the run is now, since it may be renamed while it plays."""
        return self._folder.path

    def save(self, what: str, write: Callable[[Path], None]) -> bool:
        """Call `write` with the run's folder. Gives False, and pauses the run, if it fails."""
        try:
            write(self._folder.find())
        except OSError as error:
            self.disk_trouble = disk_pause(what, error)
        except PausedError as pause:
            self.disk_trouble = pause
        else:
            return True
        return False

    def save_plan(self) -> bool:
        return self.save("the plan", lambda folder: write_plan(folder, self.plan))

    def restore(self, recorded: Iterable[Found]) -> None:
        """Count what the games on disk have spent, and note those that are over."""
        planned = (game for stage in self.plan.stages for game in scheduled_games(self.plan, stage))
        blocks = {game.name: game.block for game in planned}
        for game in recorded:
            name, summary = game.folder.name, game.summary
            paid = math.fsum(tally.known_cost for tally in summary.tallies)
            self.budget.add(blocks[name], summary.charged, paid)
            spent = zip(summary.players, summary.tallies, strict=True)
            self.budget.free_players.restore((each.name, tally.known_cost) for each, tally in spent)
            if summary.stalled_by:
                self._stalled.add(name)
            if game.is_complete:
                self.finished[name] = summary
                if not game.cached:
                    refuse_links(self.folder, game.folder)
                    with suppress(OSError):  # it is only a cache
                        write_result(game.folder, summary)

    async def play(self, games: Sequence[ScheduledGame]) -> None:
        """Play the games, each of which ends up among the finished or the paused."""
        queues: defaultdict[str, deque[ScheduledGame]] = defaultdict(deque)
        for game in games:
            queues[self._kind(game)].append(game)
        most = self.plan.pace.concurrency
        # Games between scripts are bound by the cores, and more of them would only keep the
        # models' opponents waiting.
        widths = {"scripts": self._workers.count + 1, "local": _LOCAL_GAMES, "models": most}

        self._workers.expect(min(most, len(queues.get("models", ()))))

        async def work_through(queue: deque[ScheduledGame]) -> None:
            while queue:
                game = queue.popleft()
                if pause := await self._play_one(game):
                    self.paused[game.name] = pause
                    self.tracker.paused += 1
                self.budget.game_stopped(game.block)

        await asyncio.gather(*(
            work_through(queue)
            for kind, queue in queues.items()
            for _ in range(min(widths[kind], most, len(queue)))
        ))  # fmt: skip

    @property
    def has_suspended(self) -> bool:
        """Whether some entrant's games are no longer being started."""
        return bool(self._suspended)

    def stop(self, *, at_once: bool = False) -> None:
        """Pause every game. Unless `at_once`, a reply that is being paid for is first awaited."""
        self.stopping = True
        for limiter, task in self._playing.items():
            limiter.stopping = True
            if at_once or not limiter.awaits_reply:
                task.cancel()
            else:
                self.tracker.tell(
                    "Waiting for the replies on their way. Ctrl-C again gives them up."
                )

    def _kind(self, game: ScheduledGame) -> str:
        entrants = [self.plan.entrants[each] for each in game.seating]
        if any(entrant.traits.is_in_process for entrant in entrants):
            return "local"
        return "models" if any(entrant.settings for entrant in entrants) else "scripts"

    def _obstacle(self, game: ScheduledGame) -> PausedError | None:
        if self.stopping:
            return PausedError(ErrorCode.INTERRUPTED, "Interrupted.")
        suspended = (self._suspended[each] for each in game.seating if each in self._suspended)
        return self.disk_trouble or next(suspended, self.budget.refusal)

    async def _play_one(self, game: ScheduledGame) -> PausedError | None:
        """Play a game, or the rest of it. Gives what paused it, if anything."""
        run = self.folder
        self.tracker.playing += 1
        try:
            pause = await self._play_to_the_end(game)
            if pause is None:
                self.tracker.count(self.finished[game.name])
        except OSError as error:
            pause = disk_pause("a game's records", error)
        except Exception as error:  # one game's records must not stop the others
            self.tracker.tell(f"A game is paused. {(pause := as_pause(error))}")
        finally:
            self.tracker.playing -= 1
        if pause is None:
            self._disk_pauses = 0
        elif pause.code in (ErrorCode.DISK, ErrorCode.BAD_INPUT) and self.folder != run:
            return await self._play_one(game)  # the run was renamed just as a path was in use
        elif pause.code == ErrorCode.DISK:
            self.tracker.tell(f"A game is paused. {pause}")
            self._disk_pauses += 1
            if self._disk_pauses >= PAUSES_TO_SUSPEND:
                self.disk_trouble = pause
        return pause

    async def _play_to_the_end(self, game: ScheduledGame) -> PausedError | None:
        """Play on after a forfeit if sides are left, and on another worker if one is lost."""
        workers_lost, to_forfeit = 0, self._forfeit and game.name in self._stalled
        while True:
            run = self._folder.find()
            folder = run / GAMES / game.name
            refuse_links(run, folder / TRANSCRIPT)
            forfeited = to_forfeit and forfeit_game(folder, in_run=True)
            if forfeited and (summary := read_summary(folder)).finished:
                self.finished[game.name] = summary
                return None
            if obstacle := self._obstacle(game):
                return obstacle
            with self._opened(game, folder) as (recorder, transcript):
                pause = await self._run(game, recorder, transcript)
            if pause is None:
                self.finished[game.name] = recorder.summariser.summary()
                for entrant in game.seating:
                    self._pauses[entrant] = 0
                return None
            workers_lost += pause.code == ErrorCode.WORKER_LOST
            to_forfeit = self._forfeit and pause.code == Failure.TIMEOUT
            try_again = pause.code == ErrorCode.WORKER_LOST and workers_lost < _WORKERS_TO_TRY
            if not (to_forfeit or try_again):
                if pause.code not in _NO_ENTRANTS_FAULT:
                    self._count_pause(game, game.seating[recorder.summariser.mover - 1], pause)
                return pause

    @contextmanager
    def _opened(self, game: ScheduledGame, folder: Path) -> Iterator[tuple[Recorder, Transcript]]:
        """A game's records, new or as they were left."""
        header = header_for(self.plan, game).with_timeout(self._timeout)
        if not has_begun(folder):
            (folder / TRANSCRIPT).unlink(missing_ok=True)
            for each in (folder.parent, folder):  # never the run's own, which may have moved
                each.mkdir(exist_ok=True)
            players = tuple(each.with_service_tiers() for each in header.players)
            header = header.model_copy(update={"players": players})
            with Recorder.create(folder, header, in_run=True) as recorder:
                yield recorder, Transcript(header, [])
            return
        with Recorder.reopen(folder, in_run=True) as (recorder, transcript):
            if not transcript.header.is_same_game(header):
                raise MismatchError(
                    f"{folder} cannot be resumed: it is not the game that the tournament has in "
                    "that place."
                )
            if not transcript.finished:
                recorder.resume(transcript, None, header.players)
            transcript.header = _seated_as_planned(transcript.latest_header, header)
            yield recorder, transcript

    async def _run(
        self, game: ScheduledGame, recorder: Recorder, transcript: Transcript
    ) -> PausedError | None:
        seats = list(enumerate(transcript.header.players, 1))
        limiter = RequestLimiter(
            recorder,
            self.budget,
            last_request=recorder.summariser.ledger.last_request,
            block=game.block,
            throttles={seat: self._throttle(each) for seat, each in seats if each.settings},
        )
        recorder.listeners.append(partial(self._on_entry, game, limiter))
        own = {seat: self._own[n] for seat, n in enumerate(game.seating, 1) if n in self._own}
        playing = asyncio.create_task(self._workers.play(Job(transcript, own), limiter))
        self._playing[limiter] = playing
        try:
            return await record_outcome(recorder, limiter, playing)
        finally:
            del self._playing[limiter]

    def _count_pause(self, game: ScheduledGame, entrant: int, pause: PausedError) -> None:
        # A game that is known to be stuck says nothing about the entrant's others.
        self._pauses[entrant] += game.name not in self._stalled
        self.tracker.tell(f"A game is paused. {pause}")
        if self._pauses[entrant] >= PAUSES_TO_SUSPEND:
            self._suspended.setdefault(entrant, pause)
            name = self.plan.entrants[entrant].name
            self.tracker.tell(f"No more games are started for {name}. The others play on.")

    def _throttle(self, entrant: Entrant) -> Throttle:
        assert entrant.settings is not None
        provider = provider_of(entrant.kind, entrant.model, entrant.settings)
        if provider not in self._throttles:
            limits = self.plan.pace.providers.get(provider, ProviderLimits())
            self._throttles[provider] = Throttle(provider, **limits.model_dump())
        return self._throttles[provider]

    def _on_entry(self, game: ScheduledGame, limiter: RequestLimiter, entry: Entry) -> None:
        if isinstance(entry, ReplyEntry):
            self.tracker.requests += 1
        elif isinstance(entry, WarningEntry | FailureEntry):
            name = self.plan.entrants[game.seating[entry.seat - 1]].name
            self.tracker.tell(f"{name}: {spaced(entry.kind)}, first in {game.name}.")
        if self.stopping and isinstance(entry, FailureEntry):  # or it would wait to try again
            self._playing[limiter].cancel()


def _seated_as_planned(recorded: Header, planned: Header) -> Header:
    """The header to resume with: the plan's addresses and keys, which were checked.

    The prices are those on the game's own record, so that they bear out its costs.
    """
    players = tuple(
        entrant.model_copy(update={"price": was.price})
        for was, entrant in zip(recorded.players, planned.players, strict=True)
    )
    return recorded.model_copy(update={"players": players})
