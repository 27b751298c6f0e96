"""Playing one stage of a plan: the blocks begun already, and then as many more as are due."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from llm_arena.ratings.summary import RESULT, has_begun, read_summary
from llm_arena.schedule.fixtures import Fixture, fixtures
from llm_arena.schedule.plan import GAMES, Stage, write_plan
from llm_arena.text import count, dollars
from llm_arena.tournament import waves
from llm_arena.tournament.driver import Driver
from llm_arena.tournament.estimate import Range, likely_cost, paid_games
from llm_arena.tournament.purse import Purse

_ALLOWANCE = 1.5  # times a block's mean cost


class StageRun:
    def __init__(self, driver: Driver, stage: Stage, estimates: Sequence[Range]) -> None:
        """The estimates are needed only under a budget."""
        self._driver, self._plan, self._stage = driver, driver.plan, stage
        self._estimates = estimates
        self._purse = Purse(stage.budget)
        self._games = fixtures(self._plan, stage)
        self._one_block = [game.seating for game in fixtures(self._plan, stage, range(1))]

    async def play(self) -> None:
        driver, stage, purse = self._driver, self._stage, self._purse
        driver.tracker.budget = stage.budget
        driver.tracker.games += len(self._games)
        due = [game for game in self._games if not self._restore(game)]
        while True:
            purse.expect(due, _ALLOWANCE * self._mean_cost() if stage.budget else 0)
            await driver.play(due, purse)
            self._note_any_cut(due)
            due = [] if purse.refusal or driver.stopping else self._begin_more()
            write_plan(driver.folder, self._plan)
            if not due:
                return

    @property
    def games_left(self) -> int:
        """That were asked for and have not been begun."""
        if self._plan.is_open_ended(self._stage):
            return 0
        return (self._plan.blocks_wanted(self._stage) - self._stage.blocks) * len(self._one_block)

    def shortfall(self) -> str | None:
        stage, purse = self._stage, self._purse
        if not self.games_left or stage.budget is None or purse.refusal or self._driver.paused:
            return None
        wanted = self._plan.blocks_wanted(stage)
        needed = self._mean_cost() * wanted
        return (
            f"The budget of ${stage.budget:g} covers {stage.blocks:,} of {count(wanted, 'seed')}, "
            f"which would cost about {dollars(needed)} in all. Raise it with --budget."
        )

    def _restore(self, game: Fixture) -> bool:
        """Count what the game has spent so far, and say whether it is over."""
        folder = self._driver.folder / GAMES / game.name
        if not has_begun(folder):
            return False
        summary = read_summary(folder)
        paid = math.fsum(tally.known_cost for tally in summary.tallies)
        self._purse.settle(game, summary.charged, paid)
        self._driver.tracker.spent += paid
        if over := (folder / RESULT).is_file():
            self._driver.finish(game, summary)
        return over

    def _note_any_cut(self, due: Sequence[Fixture]) -> None:
        stage, paused = self._stage, self._driver.paused
        if refusal := self._purse.refusal:
            stage.cut_at = min(game.block for game in due if paused.get(game.name) == str(refusal))
        elif not self._driver.stopping:
            stage.cut_at = None

    def _begin_more(self) -> list[Fixture]:
        stage = self._stage
        more = int(min(self._plan.blocks_wanted(stage) - stage.blocks, self._affordable()))
        begun = fixtures(self._plan, stage, range(stage.blocks, stage.blocks + more))
        stage.blocks += max(0, more)
        self._games += begun
        self._driver.tracker.games += len(begun)
        return begun

    def _affordable(self) -> float:
        budget = self._stage.budget
        if budget is None:
            return math.inf
        if not self._games:
            return waves.first_wave(budget, self._mean_cost())
        costs = self._block_costs()
        finished = (self._driver.finished.get(game.name) for game in self._games)
        # The last request must fit at its worst, so that much can never be spent.
        dearest = max((summary.dearest for summary in finished if summary), default=0)
        paid = paid_games(self._plan, self._one_block)
        return waves.next_wave(budget - math.fsum(costs) - dearest, costs, paid)

    def _mean_cost(self) -> float:
        if not any(game.name in self._driver.finished for game in self._games):
            return likely_cost(self._estimates, self._one_block)
        return fmean(self._block_costs())

    def _block_costs(self) -> list[float]:
        """A game that is not over is counted at what others between those players have cost."""
        finished, alike = self._driver.finished, defaultdict(list)
        for game in self._games:
            if game.name in finished:
                alike[frozenset(game.seating)].append(finished[game.name].charged)
        usual = {players: fmean(charges) for players, charges in alike.items()}
        costs = [0.0] * self._stage.blocks
        for game in self._games:
            if game.name in finished:
                costs[game.block] += finished[game.name].charged
            else:
                guess = waves.unmeasured(likely_cost(self._estimates, [game.seating]))
                costs[game.block] += usual.get(frozenset(game.seating), guess)
        return costs
