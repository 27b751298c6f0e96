"""`bot:master`: searches whole turns, and judges each by the fighting that would follow it.

The search is simulated annealing from the tactician's plans. Each step takes back the orders of a
few neighbouring units, gives them new ones, and keeps the result unless it is worse. Early on it
also keeps a slightly worse one, to escape local optima.
"""

from random import Random

from llm_arena.players.bots.evaluation import Evaluator
from llm_arena.players.bots.plan import Order, TurnPlan
from llm_arena.players.bots.planner import TurnPlanner
from llm_arena.players.bots.tactician import Tactician
from llm_arena.players.bots.weights import MASTER
from tactics_engine.dice import pick
from tactics_engine.grid import distance, tiles_in

_PATIENCE = 200  # tries for each unit without a better plan, after which the search stops early
_CONTACT = 7  # tiles from an enemy
# The share of tries in which a unit just goes anywhere: to block, flee or make room, against the
# heuristics.
_RANDOM_MOVE_RATE = 0.15

# Each try draws one of each.
_CAUTIONS = (100, 0, 40, 200, 400)  # percent
_NOISES = (10, 30, 80, 200)  # gold
_GROUP_SIZES = (1, 1, 1, 1, 2, 2, 2, 3, 3, 5)


class Master(Tactician):
    """A Tactician that improves each plan by search, within a budget of positions a turn."""

    weights = MASTER
    effort = 50_000  # positions a turn

    def __init__(self, random: Random) -> None:
        super().__init__(random)
        self._turn, self._effort_left = -1, 0
        self._orders: list[Order] = []

    def _choose(self, planner: TurnPlanner) -> TurnPlan:
        state = planner.context.start
        if state.turn != self._turn:
            self._turn, self._effort_left, self._orders = state.turn, self.effort, []
        # What fog reveals on the way calls for new plans, so some effort is held back for them.
        share = (
            self._effort_left // 2 if planner.context.hidden_enemies else self._effort_left * 7 // 8
        )
        search = _Search(planner, self._random)
        best = search.run(max(share, self.effort // 16), self._orders)
        self._effort_left -= search.positions
        self._orders = [each.order for each in best.history() if each.order]
        return best


class _Search:
    """One run of simulated annealing over the plans for a turn."""

    def __init__(self, planner: TurnPlanner, random: Random) -> None:
        self._planner, self._random = planner, random
        self._evaluator = Evaluator(planner)
        self._scores: dict[frozenset[object], int] = {}
        units = [planner.start.unit(number) for number in planner.start.waiting]
        self._near = {
            unit.number: [o.number for o in sorted(units, key=lambda o: distance(o.at, unit.at))]
            for unit in units
        }
        # Units within reach of a fight are picked more often.
        grid, hostile = planner.context.grid, planner.context.hostile
        self._picks = [
            unit.number
            for unit in units
            for _ in range(4 if grid.ring(unit.tile, 0, _CONTACT) & hostile else 1)
        ]

    @property
    def positions(self) -> int:
        return self._planner.positions + self._evaluator.rollout.positions

    def run(self, effort: int, earlier: list[Order]) -> TurnPlan:
        """The best plan found in about `effort` positions. `earlier` is one more starting point."""
        planner = self._planner
        if not planner.start.waiting:
            return planner.start
        plans = [planner.complete(planner.start, caution=caution) for caution in _CAUTIONS]
        if earlier:
            plans.append(self._finish(planner.start, earlier))
        best = current = max(plans, key=self._score)
        top = score = self._score(best)
        stale, patience = 0, _PATIENCE * len(self._near)
        while self.positions < effort and stale < patience:
            plan = self._mutate(current)
            value, stale = self._score(plan), stale + 1
            temperature = planner.context.weights.temperature * (effort - self.positions) // effort
            if value >= score - int(temperature * self._random.random()):
                current, score = plan, value
                if value > top:
                    best, top, stale = plan, value, 0
        return best

    def _score(self, plan: TurnPlan) -> int:
        state = plan.state
        key = frozenset([*state.units.values(), *state.structure_hp.items(), *state.holdings])
        if key not in self._scores:
            self._scores[key] = self._evaluator.score(plan)
        return self._scores[key]

    def _mutate(self, plan: TurnPlan) -> TurnPlan:
        """A neighbour of the plan, in which a few units near each other have new orders."""
        random, planner = self._random, self._planner
        near, size = self._near[pick(random, self._picks)], pick(random, _GROUP_SIZES)
        group = [near[0], *sorted(near[1 : 2 * size], key=lambda _: random.random())[: size - 1]]
        noise, caution = pick(random, _NOISES), pick(random, _CAUTIONS)

        history = plan.history()
        orders = [each.order for each in history if each.order]
        first = min(
            (index for index, order in enumerate(orders) if order.number in group),
            default=len(orders),
        )
        # The new orders go before some of the old ones, or after them all.
        kept = [order for order in orders if order.number not in group]
        cut = len(kept) if random.random() < 0.6 else int(random.random() * (len(kept) + 1))
        shared = min(first, cut)
        plan = planner.follow(history[shared], kept[shared:cut])
        if random.random() < _RANDOM_MOVE_RATE and group[0] in plan.waiting:
            stand = pick(random, tiles_in(plan.stands(plan.unit(group[0]))))
            plan = planner.follow(plan, [Order(group[0], stand)])
        for number in group:
            if number in plan.waiting:
                plan = planner.order_unit(plan, number, noise, caution)
        return self._finish(plan, kept[cut:])

    def _finish(self, plan: TurnPlan, orders: list[Order]) -> TurnPlan:
        """Follow the orders, and find new ones for the units that are left over."""
        plan = self._planner.follow(plan, orders)
        while plan.waiting:
            plan = self._planner.order_unit(plan, next(iter(plan.waiting)), _NOISES[0], 100)
        return plan
