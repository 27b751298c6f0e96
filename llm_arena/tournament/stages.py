"""Playing one stage of a plan: the blocks begun already, and then as many more as are due."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from llm_arena.ratings.summary import Summary
from llm_arena.schedule.fixtures import Fixture, fixtures, games_to_begin
from llm_arena.schedule.plan import Stage, write_plan
from llm_arena.text import count, dollars
from llm_arena.tournament import waves
from llm_arena.tournament.driver import Driver
from llm_arena.tournament.estimate import Range, likely_cost, paid_games

_ALLOWANCE = 1.5  # times a block's mean cost
_PAIRS_AT_ONCE = 8


class StageRun:
    def __init__(self, driver: Driver, stage: Stage, estimates: Sequence[Range]) -> None:
        """The estimates are needed only under a budget."""
        self._driver, self._plan, self._purse = driver, driver.plan, driver.purse
        self._stage, self._estimates = stage, estimates
        self._games = fixtures(self._plan, stage)
        self._one_block = [game.seating for game in fixtures(self._plan, stage, range(1))]

    async def play(self) -> None:
        driver, purse = self._driver, self._purse
        driver.tracker.games += len(self._games)
        for game in self._games:
            if game.name in driver.finished:
                driver.tracker.count(driver.finished[game.name])
        due = [game for game in self._games if game.name not in driver.finished]
        while True:
            purse.expect(due, _ALLOWANCE * self._mean_cost() if purse.dollars else 0)
            await driver.play(due)
            self._note_any_cut()
            due = [] if purse.refusal or driver.stopping else self._begin_more()
            write_plan(driver.folder, self._plan)
            if not due:
                return

    def shortfall(self) -> str | None:
        """Why blocks are yet to begin, if the budget is why."""
        plan, stage, purse = self._plan, self._stage, self._purse
        wanted = plan.blocks_wanted(stage)
        if stage.blocks >= wanted or not purse.dollars or purse.refusal or self._driver.stopping:
            return None
        if any(game.name in self._driver.paused for game in self._games):
            return "More seeds may follow, once the paused games show what the budget has left."
        if not games_to_begin(plan, stage):
            return None
        needed = purse.charged + self._mean_cost() * (wanted - stage.blocks)
        unsure = purse.charged - purse.paid
        held = (
            f", {dollars(unsure)} of it held for requests of unknown cost" if unsure > 1e-6 else ""
        )
        return (
            f"The budget of ${purse.dollars:g} covers {stage.blocks:,} of {count(wanted, 'seed')}. "
            f"The whole would take about {dollars(needed)}{held}. Raise it with --budget."
        )

    def _note_any_cut(self) -> None:
        stage, paused, refusal = self._stage, self._driver.paused, self._purse.refusal
        stage.cut_at = min(
            (
                game.block
                for game in self._games
                if game.name in paused
                and (paused[game.name] == str(refusal) or stage.is_cut_short(game.block))
            ),
            default=None,
        )

    def _begin_more(self) -> list[Fixture]:
        stage = self._stage
        wanted = self._plan.blocks_wanted(stage) - stage.blocks
        more = max(0, int(min(wanted, self._affordable(), self._needed())))
        begun = fixtures(self._plan, stage, range(stage.blocks, stage.blocks + more))
        stage.blocks += more
        self._games += begun
        self._driver.tracker.games += len(begun)
        return begun

    def _needed(self) -> float:
        """A comparison goes a few pairs at a time, since any of them may settle it."""
        if not self._plan.min_effect:
            return math.inf
        from llm_arena.ratings.comparison import is_settled  # NumPy is needed only now

        if self._driver.paused or is_settled(self._plan, self._driver.finished):
            return 0
        return max(_PAIRS_AT_ONCE, self._stage.blocks // 4)

    def _affordable(self) -> float:
        if self._purse.dollars is None:
            return math.inf
        # Rounded, since the sum's last digits depend on the order in which replies came.
        spare = round(self._purse.dollars - self._purse.charged, 8)
        if not self._games:
            return waves.first_wave(spare, self._mean_cost())
        costs, finished = self._game_costs(), self._driver.finished
        owed = math.fsum(cost for game, cost in costs.items() if game.name not in finished)
        # The last request must fit at its worst, so that much can never be spent.
        dearest = max((finished[g.name].dearest for g in costs if g.name in finished), default=0)
        by_block = [0.0] * self._stage.blocks
        for game, cost in costs.items():
            by_block[game.block] += cost
        paid = paid_games(self._plan, self._one_block)
        return waves.next_wave(spare - owed - dearest, by_block, paid)

    def _mean_cost(self) -> float:
        if not any(game.name in self._driver.finished for game in self._games):
            return likely_cost(self._estimates, self._one_block)
        return math.fsum(self._game_costs().values()) / self._stage.blocks

    def _game_costs(self) -> dict[Fixture, float]:
        """A game that is not over is counted at what others between those players have cost."""
        finished = self._driver.finished
        known = {g: _usual_cost(finished[g.name]) for g in self._games if g.name in finished}
        alike = defaultdict(list)
        for game, cost in known.items():
            alike[frozenset(game.seating)].append(cost)
        usual = {players: fmean(costs) for players, costs in alike.items()}
        foreseen = likely_cost(self._estimates, (game.seating for game in known))
        scale = waves.correction(math.fsum(known.values()), foreseen)

        def guess(game: Fixture) -> float:
            estimate = scale * likely_cost(self._estimates, [game.seating])
            return usual.get(frozenset(game.seating), estimate)

        return {game: known[game] if game in known else guess(game) for game in self._games}


def _usual_cost(game: Summary) -> float:
    """Without what is held for lost requests, which the next games need not repeat."""
    return sum(tally.known_cost + tally.usage_unknown * game.dearest for tally in game.tallies)
