"""Playing a list of games at once, and keeping one entrant's trouble from the others."""

import asyncio
import math
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from llm_arena.providers.registry import provider_of
from llm_arena.puzzles.judge import Judge
from llm_arena.ratings.summary import Summary, has_begun, read_summary, stored_summary
from llm_arena.records.folder import GAMES
from llm_arena.records.journal import Entry
from llm_arena.runs.entrant import Entrant
from llm_arena.runs.match import cause_of_pause
from llm_arena.schedule.fixtures import Fixture, fixtures, header_for
from llm_arena.schedule.plan import Plan
from llm_arena.schedule.settings import ProviderLimits
from llm_arena.text import spaced
from llm_arena.tournament.hosts import Host, HostLostError
from llm_arena.tournament.purse import OutOfMoneyError, Purse
from llm_arena.tournament.readiness import Readiness
from llm_arena.tournament.steward import Steward
from llm_arena.tournament.throttle import Throttle
from llm_arena.tournament.tracking import Tracker

PAUSES_TO_BENCH = 3  # in a row, without a finished game between
_LOCAL_GAMES = 2  # each holds a cache of hundreds of megabytes


class Driver:
    def __init__(
        self,
        plan: Plan,
        folder: Path,
        host: Host,
        ready: Readiness,
        timeout: float | None,
    ) -> None:
        self.plan, self.folder = plan, folder
        self.purse = Purse(plan.budget)
        self.tracker = Tracker(self.purse)
        self.stopping = False
        self.finished: dict[str, Summary] = {}
        self.paused: dict[str, str] = {}  # and why
        self._host, self._scripts, self._benched = host, ready.scripts, dict(ready.benched)
        self._timeout = timeout
        self._playing: dict[Steward, asyncio.Task[Summary]] = {}
        self._pauses: Counter[int] = Counter()
        self._throttles: dict[str, Throttle] = {}

    def restore(self) -> None:
        """Count what every game on disk has spent, and note those that are over."""
        for game in (game for stage in self.plan.stages for game in fixtures(self.plan, stage)):
            folder = self.folder / GAMES / game.name
            if not has_begun(folder):
                continue
            stored = stored_summary(folder)
            summary = stored or read_summary(folder)
            paid = math.fsum(tally.known_cost for tally in summary.tallies)
            self.purse.settle(game, summary.charged, paid)
            if stored:
                self.finished[game.name] = stored

    async def play(self, games: Sequence[Fixture]) -> None:
        """Each game ends up among the finished or the paused."""
        lanes: defaultdict[str, deque[Fixture]] = defaultdict(deque)
        for game in games:
            lanes[self._lane(game)].append(game)
        most = self.plan.pace.concurrency
        # Games between scripts are bound by the cores, and more of them would only keep the
        # models' opponents waiting.
        widths = {"scripts": self._host.workers + 1, "local": _LOCAL_GAMES, "models": most}

        async def work_through(lane: deque[Fixture]) -> None:
            while lane:
                game = lane.popleft()
                await self._play_one(game)
                self.purse.close(game)

        await asyncio.gather(*(
            work_through(lane)
            for kind, lane in lanes.items()
            for _ in range(min(widths[kind], most, len(lane)))
        ))  # fmt: skip

    def stop(self, *, at_once: bool = False) -> None:
        """Pause every game. Unless `at_once`, a reply that is being paid for is first awaited."""
        self.stopping = True
        for steward, task in self._playing.items():
            steward.stopping = True
            if at_once or not steward.awaits_reply:
                task.cancel()
            else:
                self.tracker.tell(
                    "Waiting for the replies on their way. Ctrl-C again gives them up."
                )

    def _lane(self, game: Fixture) -> str:
        entrants = [self.plan.entrants[each] for each in game.seating]
        if any(entrant.kind == "local" for entrant in entrants):
            return "local"
        return "models" if any(entrant.settings for entrant in entrants) else "scripts"

    async def _play_one(self, game: Fixture) -> None:
        if cause := self._obstacle(game):
            self._pause(game, cause)
            return
        header = header_for(self.plan, game).with_timeout(self._timeout)
        throttles = [self._throttle(player) for player in header.players]
        folder = self.folder / GAMES / game.name
        steward = Steward(game, folder, header, self.purse, throttles, self._hear)
        scripts = {s: self._scripts[n] for s, n in enumerate(game.seating, 1) if n in self._scripts}
        if goal := header.adjudication.goal:
            scripts[2] = partial(Judge, goal)
        self._playing[steward] = asyncio.create_task(steward.play(self._host, scripts))
        self.tracker.playing += 1
        try:
            self.finished[game.name] = await self._playing[steward]
        except (Exception, asyncio.CancelledError) as error:
            cause = f"{folder}: {error.strerror}." if isinstance(error, OSError) else None
            self._pause(game, cause or cause_of_pause(error))
            if not isinstance(error, OutOfMoneyError | HostLostError | asyncio.CancelledError):
                self._blame(game.seating[steward.mover - 1], self.paused[game.name])
        else:
            self.tracker.count(self.finished[game.name])
            for entrant in game.seating:
                self._pauses[entrant] = 0
        finally:
            del self._playing[steward]
            self.tracker.playing -= 1

    def _obstacle(self, game: Fixture) -> str | None:
        if self.stopping:
            return "Interrupted."
        benched = (self._benched[each] for each in game.seating if each in self._benched)
        return next(benched, str(self.purse.refusal) if self.purse.refusal else None)

    def _pause(self, game: Fixture, cause: str) -> None:
        self.paused[game.name] = cause
        self.tracker.paused += 1

    def _blame(self, entrant: int, cause: str) -> None:
        self._pauses[entrant] += 1
        self.tracker.tell(f"A game is paused. {cause}")
        if self._pauses[entrant] >= PAUSES_TO_BENCH:
            self._benched.setdefault(entrant, cause)
            name = self.plan.entrants[entrant].name
            self.tracker.tell(f"No more games are started for {name}. The others play on.")

    def _throttle(self, entrant: Entrant) -> Throttle | None:
        if entrant.settings is None:
            return None
        provider = provider_of(entrant.kind, entrant.model, entrant.settings)
        if provider not in self._throttles:
            limits = self.plan.pace.providers.get(provider, ProviderLimits())
            self._throttles[provider] = Throttle(limits)
        return self._throttles[provider]

    def _hear(self, steward: Steward, entry: Entry) -> None:
        match entry["type"]:
            case "reply":
                self.tracker.requests += 1
            case "warning" | "failure":
                name = steward.header.players[entry["seat"] - 1].name
                trouble = spaced(entry["kind"])
                self.tracker.tell(f"{name}: {trouble}, first in {steward.fixture.name}.")
        if self.stopping and entry["type"] == "failure":  # or it would wait to try again
            self._playing[steward].cancel()
