"""`bot:tactician` under `legions`: it tries a few goals for each army, and plays each out.

In those trials every army without a path marches on the nearest structure, and every player spends
its gold. It counts in integers, so that a seed gives the same game on every machine.
"""

from random import Random

from llm_arena.players.bots.legions.greedy import armies, prizes
from tactics_engine import Action, State, View
from tactics_engine.actions import END_TURN
from tactics_engine.board import BUILDING, HQ
from tactics_engine.dice import MedianDice, pick
from tactics_engine.grid import UNREACHABLE, steps_to, tiles_in
from tactics_engine.mechanics.legions.marches import MARCH
from tactics_engine.mechanics.legions.marching import path_of, with_path
from tactics_engine.mechanics.legions.stacks import ENLIST, is_scout
from tactics_engine.step import perform
from tactics_engine.structures import income
from tactics_engine.units import Unit, UnitType

_ROUNDS = 2  # that a trial lasts
_PLANNED = 3  # the strongest armies, for which it runs trials
_NEAR = 9  # tiles, beyond which it does not try going for an army or back to the HQ
_INCOME_TURNS = 6  # a structure is worth so many turns of its income
_WIN = 10**9


class Tactician:
    def __init__(self, random: Random) -> None:
        self._random = random
        self._turn, self._marches = -1, list[Action]()

    def next_action(self, view: View) -> Action:
        if purchase := self._purchase(view):
            return purchase
        if view.position.turn != self._turn:
            self._turn, self._marches = view.position.turn, _plan(view)
        return self._marches.pop(0) if self._marches else END_TURN

    def _purchase(self, view: View) -> Action | None:
        """One of the best buys, for the strongest army on a Building, or else the foremost one."""
        state, rules = view.position, view.rules
        values = {k: _value(rules.units[k]) for k in rules.enabled_units if not is_scout(rules, k)}
        least = 7 * max(values.values(), default=0)
        offers = {
            k: at for (_, k), at in view.type_actions().items() if 10 * values.get(k, -1) >= least
        }
        if not offers:
            return None
        kind = pick(self._random, list(offers))
        sites = [state.board.grid.tiles[at] for at in offers[kind]]
        return Action(ENLIST, None, state.board.grid.points[_best_site(view, sites)], kind)


def _value(stats: UnitType) -> int:
    """Strength and speed over the price squared, since numbers count twice in a fight."""
    toughness = stats.health * 2000 // max(2, 20 - stats.defence)
    return 1000 * toughness * stats.attack * (1 + stats.movement) // max(1, stats.cost) ** 2


def _worth(state: State, army: Unit) -> int:
    stats = state.rules.stats(army)
    return stats.cost * army.hp // stats.health


def _steps(state: State, goals: int) -> list[int]:
    return steps_to(state.board.grid, state.board.filled().walkable, goals)


def _best_site(view: View, sites: list[int]) -> int:
    state = view.position
    front = _steps(state, sum(1 << tile for tile in prizes(view)))
    return max(
        sites, key=lambda t: (_worth(state, state.units[t]) if t in state.units else 0, -front[t])
    )


def _plan(view: View) -> list[Action]:
    """A march for each army that should change its path, the strongest first."""
    state, marches = view.hypothetical(), []
    for rank, army in enumerate(sorted(armies(view), key=lambda army: -_worth(state, army))):
        choices = _choices(View(view.seat, state), army)
        if rank < _PLANNED and choices[1:]:
            choices = [max(choices, key=lambda march: _trial(state, march))]
        if march := choices[0]:
            perform(state, march, MedianDice())
            marches.append(march)
    return marches


def _choices(view: View, army: Unit) -> list[Action | None]:
    """The marches worth trying, with the usual one first. None keeps the army's path."""
    state, points = view.position, view.position.board.grid.points
    steps = _steps(state, 1 << army.tile)

    def nearest(tiles: int, count: int = 1, within: int = UNREACHABLE - 1) -> list[int]:
        near = (tile for tile in tiles_in(tiles & ~(1 << army.tile)) if steps[tile] <= within)
        return sorted(near, key=steps.__getitem__)[:count]

    wanted, hqs = sum(1 << tile for tile in prizes(view)), state.board.masks[HQ]
    enemies = sum(state.armies) & ~state.friends(view.seat)
    goals = [
        *nearest(wanted, 2),
        *nearest(wanted & hqs, within=_NEAR),
        *nearest(enemies, within=_NEAR // 2),
        *(nearest(state.holdings[view.seat] & hqs, within=_NEAR) if enemies else ()),
        *nearest(sum(1 << each.tile for each in armies(view)), within=_NEAR // 2),
    ]
    path = path_of(army)
    marches: list[Action | None] = [
        Action(MARCH, army.at, points[goal])
        for goal in dict.fromkeys(goals)
        if [points[goal]] != path
    ]
    is_bound = any(wanted >> state.board.grid.tiles[at] & 1 for at in path)
    return [None, *marches] if is_bound else [*marches, None]


def _trial(start: State, march: Action | None) -> int:
    """The player's lead in gold, some rounds after a march."""
    state, seat, dice = start.copy(), start.mover, MedianDice()
    state.max_turns = None
    if march:
        perform(state, march, dice)
    perform(state, END_TURN, dice)
    while not state.result and (state.turn, state.mover) < (start.turn + _ROUNDS, seat):
        _usual_turn(state)
        perform(state, END_TURN, dice)
    if state.result:
        return (_WIN - state.turn) * (1 if seat in state.result.winners else -1)
    scores = (
        state.gold[each]
        + sum(_worth(state, army) for army in state.army(each))
        + _INCOME_TURNS * income(state, each)
        for each in state.seats
    )
    return sum(
        s if n in state.teams[seat] else -s for n, s in zip(state.seats, scores, strict=True)
    )


def _usual_turn(state: State) -> None:
    view, rules, seat = View(state.mover, state), state.rules, state.mover
    own = armies(view)
    others = sum(state.armies) & ~sum(1 << army.tile for army in own)
    sites = tiles_in(state.holdings[seat] & state.board.masks[BUILDING] & ~others)
    kinds = [rules.units[k] for k in rules.enabled_units if not is_scout(rules, k)]
    if sites and kinds and (buy := max(kinds, key=_value)).cost:
        at = state.board.grid.points[_best_site(view, sites)]
        for _ in range(min(state.gold[seat] // buy.cost, rules.max_units_per_player)):
            perform(state, Action(ENLIST, None, at, buy.code), MedianDice())
    if wanted := prizes(view):
        for army in (each for each in armies(view) if not path_of(each)):
            goal = min(wanted, key=_steps(state, 1 << army.tile).__getitem__)
            state.place(with_path(army, [state.board.grid.points[goal]]))
