"""Playing one stage of a plan: the blocks begun already, and then as many more as are due."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from llm_arena.records.plans.plan import (
    ScheduledGame,
    Stage,
    games_to_begin,
    scheduled_games,
)
from llm_arena.records.summary import Summary
from llm_arena.runs.kinds import run_of
from llm_arena.runs.kinds.base import Progress
from llm_arena.runs.scheduling.scheduler import Scheduler
from llm_arena.runs.spending import batch_sizing
from llm_arena.runs.spending.estimate import Range, likely_cost, paid_games
from llm_arena.support.errors import ErrorCode, PausedError
from llm_arena.support.text import count, dollars

_ALLOWANCE = 1.5  # times a block's mean cost


class StageRun:
    """Plays one stage in batches of blocks, each as large as the budget and the design allow."""

    def __init__(self, scheduler: Scheduler, stage: Stage, estimates: Sequence[Range]) -> None:
        """The estimates are needed only under a budget."""
        self._scheduler, self._plan, self._budget = scheduler, scheduler.plan, scheduler.budget
        self._run = run_of(self._plan)
        self._stage, self._estimates = stage, estimates
        self._games = scheduled_games(self._plan, stage)
        self._one_block = [game.seating for game in scheduled_games(self._plan, stage, range(1))]

    async def play(self) -> None:
        scheduler, budget = self._scheduler, self._budget
        scheduler.tracker.games += len(self._games)
        for game in self._games:
            if game.name in scheduler.finished:
                scheduler.tracker.count(scheduler.finished[game.name])
        due = [game for game in self._games if game.name not in scheduler.finished]
        while True:
            blocks = (game.block for game in due)
            budget.expect(blocks, _ALLOWANCE * self._mean_cost() if budget.dollars else 0)
            await scheduler.play(due)
            self._note_any_cut()
            halted = budget.refusal or scheduler.stopping or scheduler.disk_trouble
            due = [] if halted else await self._begin_more()
            if not scheduler.save_plan() or not due:
                return

    def shortfall(self) -> PausedError | None:
        """Why blocks are yet to begin, if the budget is why."""
        plan, stage, budget = self._plan, self._stage, self._budget
        wanted = plan.blocks_wanted(stage)
        if (
            stage.blocks >= wanted
            or not budget.dollars
            or budget.refusal
            or self._scheduler.stopping
            or self._scheduler.disk_trouble
        ):
            return None
        paused = any(game.name in self._scheduler.paused for game in self._games)
        if paused and not self._run.is_adaptive:
            waiting = "More seeds may follow, once the paused games show what the budget has left."
            return PausedError(ErrorCode.WAITING, waiting)
        if not games_to_begin(plan, stage):
            return None
        needed = budget.charged + self._mean_cost() * (wanted - stage.blocks)
        unsure = budget.charged - budget.paid
        held = (
            f", {dollars(unsure)} of it held for requests of unknown cost" if unsure > 1e-6 else ""
        )
        return PausedError(
            ErrorCode.BUDGET,
            f"The budget of ${budget.dollars:g} covers {stage.blocks:,} of {count(wanted, 'seed')}."
            f" The whole would take about {dollars(needed)}{held}. Raise it with --budget.",
        )

    def _note_any_cut(self) -> None:
        stage, paused = self._stage, self._scheduler.paused
        stage.cut_at = min(
            (
                game.block
                for game in self._games
                if game.name in paused
                and (paused[game.name].code == ErrorCode.BUDGET or stage.is_cut_short(game.block))
            ),
            default=None,
        )

    async def _begin_more(self) -> list[ScheduledGame]:
        stage, scheduler = self._stage, self._scheduler
        stuck = {game.block for game in self._games if game.name in scheduler.paused}
        progress = Progress(
            scheduler.folder, scheduler.finished, len(stuck), scheduler.has_suspended
        )
        needed = await asyncio.to_thread(self._run.next_blocks, stage, progress)  # it may search
        wanted = self._plan.blocks_wanted(stage) - stage.blocks
        more = max(0, int(min(wanted, self._affordable(), needed)))
        self._run.begin(stage, more, progress)
        begun = scheduled_games(self._plan, stage, range(stage.blocks - more, stage.blocks))
        self._games += begun
        self._scheduler.tracker.games += len(begun)
        return begun

    def _affordable(self) -> float:
        if self._budget.dollars is None:
            return math.inf
        # Rounded, since the sum's last digits depend on the order in which replies came.
        spare = round(self._budget.dollars - self._budget.charged, 8)
        if not self._games:
            return batch_sizing.first_batch(spare, self._mean_cost())
        costs, finished = self._game_costs(), self._scheduler.finished
        owed = math.fsum(cost for game, cost in costs.items() if game.name not in finished)
        # The last request must fit at its worst, so that much can never be spent.
        dearest = max((finished[g.name].dearest for g in costs if g.name in finished), default=0)
        by_block = [0.0] * self._stage.blocks
        for game, cost in costs.items():
            by_block[game.block] += cost
        paid = paid_games(self._plan, self._one_block)
        return batch_sizing.next_batch(spare - owed - dearest, by_block, paid)

    def _mean_cost(self) -> float:
        if not any(game.name in self._scheduler.finished for game in self._games):
            return likely_cost(self._estimates, self._one_block)
        return math.fsum(self._game_costs().values()) / self._stage.blocks

    def _game_costs(self) -> dict[ScheduledGame, float]:
        """Each game's cost. One that is not over counts as the others of its players."""
        finished = self._scheduler.finished
        known = {g: _usual_cost(finished[g.name]) for g in self._games if g.name in finished}
        alike = defaultdict(list)
        for game, cost in known.items():
            alike[frozenset(game.seating)].append(cost)
        usual = {players: fmean(costs) for players, costs in alike.items()}
        foreseen = likely_cost(self._estimates, (game.seating for game in known))
        scale = batch_sizing.correction(math.fsum(known.values()), foreseen)

        def guess(game: ScheduledGame) -> float:
            estimate = scale * likely_cost(self._estimates, [game.seating])
            return usual.get(frozenset(game.seating), estimate)

        return {game: known[game] if game in known else guess(game) for game in self._games}


def _usual_cost(game: Summary) -> float:
    """A game's cost without what is held for lost requests, which others need not repeat."""
    return sum(tally.known_cost + tally.usage_unknown * game.dearest for tally in game.tallies)
