"""`bot:tactician` under `orders`: it tries its orders against a few guesses at the enemy's.

The guesses are drawn afresh in each turn, so the same position does not always bring the same
orders. A set of orders scores what it wins in this round, a share of what the plain orders of
the next would win, and its regiments' progress towards their goals.
"""

from math import isqrt
from random import Random
from typing import NamedTuple

from llm_arena.players.bots.orders.army import deployment, recruits, shopping_list
from llm_arena.players.bots.orders.campaign import Campaign, Task
from llm_arena.players.bots.orders.skirmish import FLEE, HOLD, PARTS, Order, Regiment, Skirmish
from llm_arena.search.symmetry import mirrored
from tactics_engine import Action, View
from tactics_engine.actions import END_TURN
from tactics_engine.board import BUILDING, HQ, TOWER
from tactics_engine.dice import pick
from tactics_engine.grid import steps_to, tiles_in
from tactics_engine.mechanics.orders.muster import RECRUIT
from tactics_engine.mechanics.orders.regiments import ADVANCE, CHARGE, RETREAT, SUPPORT
from tactics_engine.structures import structure_hp

Plan = dict[int, Order]  # by the index of each of the bot's regiments


class Weights(NamedTuple):
    """Values are in thousandths of the cost of the unit concerned, or of a mean unit."""

    alive: int = 250  # of a unit's value, what it keeps until it dies
    step: int = 8  # for each step nearer to its goal
    impatience: int = 1  # added to that in each turn
    straying: int = 40  # for each step by which it is too far from the army
    tower: int = 450
    building: int = 900
    hq: int = 6000
    next_round: int = 80  # percent
    guesses: int = 5
    effort: int = 7000  # units moved through a trial, in a turn; a large army gets fewer guesses


class Guess(NamedTuple):
    """The orders of all regiments, of which the bot replaces its own, and who wins ties."""

    orders: list[Order]
    luck: list[int]


class Tactician:
    weights = Weights()

    def __init__(self, random: Random) -> None:
        self._random = random
        self._purchases: list[str] = []
        self._turn = 0
        self._actions: list[Action] = []

    def next_action(self, view: View) -> Action:
        if not view.position.turn:
            return self._recruit(view) or deployment(view, self._random) or END_TURN
        if view.position.turn != self._turn:
            self._turn = view.position.turn
            self._actions = self._planner(view).actions() if view.own_units else []
        while self._actions:
            if not view.check(action := self._actions.pop(0)):  # a save may hold some orders
                return action
        return END_TURN

    def _recruit(self, view: View) -> Action | None:
        if not recruits(view):
            return None
        self._purchases = self._purchases or shopping_list(view, self._random)
        return Action(RECRUIT, choice=self._purchases.pop(0))

    def _planner(self, view: View) -> "Planner":
        return Planner(view, self._random, self.weights)


class Planner:
    """Chooses one turn's orders."""

    def __init__(self, view: View, random: Random, weights: Weights) -> None:
        self._view, self._random, self._weights = view, random, weights
        state = view.position
        board, holdings = mirrored(view)
        self._model = model = Skirmish(state, board.filled())
        self._tasks = self.assign(Campaign(view, model, holdings))
        self._side = state.teams[view.seat][0]
        # A third side gains as much from an enemy's loss as the bot does.
        enemy = -100 // max(1, len({state.teams[seat] for seat in state.foes(view.seat)}))
        self._signs = [100 if each.side == self._side else enemy for each in model.regiments]
        self._prizes = {
            each.side: self._prizes_of(state.teams[each.owner], holdings)
            for each in model.regiments
        }
        self._near = {  # for each regiment, the enemies that it could meet, the nearest first
            index: self._enemies_near(each) for index, each in enumerate(model.regiments)
        }

    def assign(self, campaign: Campaign) -> dict[int, Task]:
        return campaign.tasks()

    def actions(self) -> list[Action]:
        model, actions = self._model, []
        for index, (kind, aim) in self._search().items():
            target = None
            if kind == ADVANCE:
                target = model.board.grid.points[aim]
            elif kind == CHARGE:
                target = model.units[model.regiments[aim].members[0]].at
            actions.append(Action(kind, model.units[model.regiments[index].members[0]].at, target))
        return actions

    def _search(self) -> Plan:
        """Take the best order for the whole army, and then better it a regiment at a time."""
        choices = {index: self.choices(index) for index in self._tasks}
        trials = len(self._model.units) * sum(map(len, choices.values()))
        count = min(self._weights.guesses, self._weights.effort // trials)
        in_touch = any(self._near[index] for index in choices)
        guesses = [self._guess() for _ in range(max(1, count * in_touch))]
        scores: dict[tuple[Order, ...], list[int]] = {}

        def score(plan: Plan, count: int) -> int:
            known = scores.setdefault(tuple(plan.values()), [])
            known += [self._trial(plan, guess, in_touch) for guess in guesses[len(known) : count]]
            return sum(known[:count])

        def best(*plans: Plan) -> Plan:
            """Only the first, and the best two against two guesses, are tried against all."""
            ahead = sorted(plans[1:], key=lambda plan: -score(plan, 2))[:2]
            return max([plans[0], *ahead], key=lambda plan: score(plan, len(guesses)))

        def alike(*kinds: str) -> Plan:
            return {
                index: next((each for k in kinds for each in orders if each.kind == k), orders[0])
                for index, orders in choices.items()
            }

        plan = best(alike(ADVANCE), alike(CHARGE, ADVANCE), alike(SUPPORT), alike(RETREAT))
        for index in self._shuffled(list(choices)):
            plan = best(plan, *(plan | {index: o} for o in choices[index] if o != plan[index]))
        return plan

    def choices(self, index: int) -> list[Order]:
        """The orders worth trying for a regiment, with the likeliest of each kind first."""
        regiment = self._model.regiments[index]
        if regiment.routed:
            return [FLEE]
        near = self._near[index]
        orders = [HOLD, *(Order(ADVANCE, tile) for tile in self._goals(index))]
        if regiment.stats.near == 1:
            orders += [Order(CHARGE, each) for each in near[:3]]
        return [*orders, FLEE] if near else orders

    def _goals(self, index: int) -> list[int]:
        """Tiles to advance to: all the way, a little way, onto a structure, and near an enemy."""
        model, regiment, steps = self._model, self._model.regiments[index], self._tasks[index].steps
        reach = self._view.masks(model.units[regiment.members[0]]).get(ADVANCE, 0)
        if not reach:
            return []
        grid, tiles = model.board.grid, self._shuffled(tiles_in(reach))
        ahead = min(steps[model.units[unit].tile] for unit in regiment.members)
        goals = [min(tiles, key=steps.__getitem__)]
        goals.append(min(tiles, key=lambda tile: abs(steps[tile] - ahead + 1)))
        goals += [tile for tile in tiles if tile in self._prizes[self._side]][:2]
        if self._near[index]:
            away = steps_to(grid, grid.everywhere, model.enemies(regiment))
            goals.append(min(tiles, key=lambda tile: abs(away[tile] - max(2, regiment.stats.far))))
            goals.append(tiles[0])
        return list(dict.fromkeys(goals))

    def _enemies_near(self, regiment: Regiment) -> list[int]:
        model, stats = self._model, regiment.stats
        found = []
        for index, other in enumerate(model.regiments):
            if other.side != regiment.side:
                reach = stats.movement + other.stats.movement + max(2, stats.far, other.stats.far)
                if (apart := model.apart(regiment, other)) <= reach:
                    found.append((apart, index))
        return [index for _, index in sorted(found)]

    def _shuffled(self, items: list[int]) -> list[int]:
        return sorted(items, key=lambda _: self._random.random())

    # The others' orders

    def _guess(self) -> Guess:
        """Draw how bold the others are in this turn, and then an order for each regiment."""
        indexes, bold = list(range(len(self._model.regiments))), self._random.random() < 0.7
        return Guess([self._likely_order(each, bold) for each in indexes], self._shuffled(indexes))

    def _likely_order(self, index: int, bold: bool) -> Order:
        model, regiment, near = self._model, self._model.regiments[index], self._near[index]
        if regiment.routed:
            return FLEE
        if not near:
            return HOLD
        target = pick(self._random, [near[0], *near[:2]])
        stats, apart = regiment.stats, model.apart(regiment, model.regiments[near[0]])
        forward = Order(ADVANCE, model.units[model.regiments[target].members[0]].tile)
        if stats.far > 1:
            orders = [HOLD, FLEE] if apart < stats.near else [HOLD, HOLD, HOLD]
            orders += [forward] * 3 * (bold and apart > stats.far + 1)
        elif apart <= stats.movement + regiment.bonus + 1:
            orders = [Order(CHARGE, target)] * (9 if bold else 3) + [HOLD] + [FLEE] * (not bold)
        else:
            orders = [Order(CHARGE, target)] * 3 + [forward] if bold else [HOLD]
        return pick(self._random, orders)

    def _plain_order(self, regiment: Regiment) -> Order:
        """Charge whatever is in reach, or else support."""
        stats = regiment.stats
        if stats.far > 1:
            return HOLD
        target = self._model.nearest_enemy(regiment, stats.movement + regiment.bonus + 1)
        return HOLD if target is None else Order(CHARGE, target)

    # Scoring

    def _trial(self, plan: Plan, guess: Guess, in_touch: bool) -> int:
        model = self._model
        orders = [plan.get(index, order) for index, order in enumerate(guess.orders)]
        model.play(orders, guess.luck)
        material = self._material()
        score = material + self._seizing(orders) + 100 * self._progress()
        if in_touch:
            model.play([self._plain_order(each) for each in model.regiments], guess.luck[::-1])
            score += (self._material() - material) * self._weights.next_round // 100
        model.reset()
        return score

    def _material(self) -> int:
        hp, alive, total = self._model.hp, self._weights.alive, 0
        for regiment, sign in zip(self._model.regiments, self._signs, strict=True):
            stats, left = regiment.stats, hp[regiment.members.start : regiment.members.stop]
            health = (1000 - alive) * sum(left) // (stats.health * PARTS)
            total += sign * max(1, stats.cost) * (health + alive * (len(left) - left.count(0)))
        return total

    def _prizes_of(self, team: tuple[int, ...], holdings: list[int]) -> dict[int, tuple[int, int]]:
        """The value and the HP of each structure that a side could seize."""
        view, weights, board = self._view, self._weights, self._view.position.board
        costs = [view.rules.units[kind].cost for kind in view.rules.enabled_units]
        values = {TOWER: weights.tower, BUILDING: weights.building, HQ: weights.hq}
        owned = sum(holdings[1:])
        prizes = {}
        for tile in tiles_in(board.structures & ~sum(holdings[seat] for seat in team)):
            kind = board.terrain(tile)
            value = values[BUILDING if kind == HQ and not owned >> tile & 1 else kind]
            prizes[tile] = (
                value * max(1, sum(costs) // len(costs)),
                structure_hp(view.position, tile),
            )
        return prizes

    def _seizing(self, orders: list[Order]) -> int:
        """Each seizure is worth the share that it takes of a structure's remaining HP."""
        model, total = self._model, 0
        for index, regiment in enumerate(model.regiments):
            prizes, sign = self._prizes[regiment.side], self._signs[index]
            has_time = index not in self._tasks or self._tasks[index].seizes
            for unit in regiment.members if orders[index].kind != RETREAT else ():
                tile = model.tiles[unit]
                if tile in prizes and model.hp[unit] and not model.contact(regiment) >> tile & 1:
                    value, left = prizes[tile]
                    share = min(100, 100 * model.hp[unit] // (left * PARTS))
                    total += sign * value * share // 100 if has_time or share == 100 else 0
        return total

    def _progress(self) -> int:
        """How near its regiments are to their goals, and to each other."""
        model, weights, total = self._model, self._weights, 0
        points, tiles = model.board.grid.points, model.tiles
        army = [points[tiles[u]] for index in self._tasks for u in model.regiments[index].members]
        x, y = (sum(each) for each in zip(*army, strict=True))
        count, step = len(army), weights.step + weights.impatience * self._view.position.turn
        leash = count * (2 + isqrt(count) // 2)
        for index, (steps, urgency, alone, _) in self._tasks.items():
            regiment = model.regiments[index]
            for unit in regiment.members:  # the dead too, or a death would count as progress
                cost = step * urgency * steps[tiles[unit]]
                if not alone:
                    across, down = points[tiles[unit]]
                    apart = abs(across * count - x) + abs(down * count - y)
                    cost += weights.straying * max(0, apart - leash) // count
                total -= cost * max(1, regiment.stats.cost)
        return total
