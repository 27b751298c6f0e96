"""`bot:greedy`: each unit takes what pays most now, or else walks to the nearest objective.

It does not look at the enemy's reply. Values are in gold, so that damage, healing and captures can
be compared.
"""

from random import Random

from llm_arena.players.bots.combat import expected_route_damage
from llm_arena.players.bots.movement import move_costs_to, next_facing
from tactics_engine import Action, View
from tactics_engine.actions import END_TURN
from tactics_engine.board import BUILDING, HQ, TOWER
from tactics_engine.dice import pick
from tactics_engine.grid import Point, distance, steps_to
from tactics_engine.lookahead import Option
from tactics_engine.mechanics.dormancy import dormant
from tactics_engine.structures import structure_hp
from tactics_engine.units import Unit, UnitType

_STRUCTURE_VALUES = {HQ: 2000, BUILDING: 600, TOWER: 400}
_KILL_BONUS = 0.5  # of the victim's cost
_COUNTER_WEIGHT = 0.6  # under 1, so that it takes even trades and games come to an end
_RECRUITS = "WWWWKKBBMA"  # drawn from, among those that it can pay for
_BEST_BUYS = 3  # of shuffled units, the best buys that it draws from instead


class Greedy:
    """Orders its units one at a time from the front to the back, and then builds."""

    def __init__(self, random: Random) -> None:
        self._random = random
        self._turn = -1
        self._goals: list[int] = []
        self._waiting: list[int] = []  # unit numbers

    def next_action(self, view: View) -> Action:
        if view.position.turn != self._turn:
            self._turn, self._goals = view.position.turn, _steps_to_objectives(view)
            # Front units go first, to clear the way for those behind.
            units = sorted(view.own_units, key=lambda unit: self._goals[unit.tile])
            self._waiting = [unit.number for unit in units]
        while self._waiting:
            unit = next((each for each in view.own_units if each.number == self._waiting[0]), None)
            action = unit and _order(view, unit, self._random)  # it may have died on its way
            # After a move it chooses afresh, since fog may have cut the move short.
            if action is None or action.kind != "move":
                del self._waiting[0]
            if action:
                return action
        return self._build(view) or next_facing(view) or END_TURN

    def _build(self, view: View) -> Action | None:
        if not (builds := view.builds()):
            return None
        liked = [code for code in _RECRUITS if code in builds]
        if view.rules.shuffle_percent:
            liked = sorted(builds, key=lambda code: -_value_for_money(view.rules.units[code]))[
                :_BEST_BUYS
            ]
        kind = pick(self._random, liked or list(builds))
        tiles = view.position.board.grid.tiles
        site = min(builds[kind], key=lambda at: self._goals[tiles[at]])
        return Action("create_unit", target=site, choice=kind)


def _value_for_money(stats: UnitType) -> float:
    """Rates a shuffled type: strength and speed over its price squared, as numbers count twice."""
    toughness = stats.health / max(0.1, 1 - stats.defence / 20)
    return toughness * stats.attack_at(stats.far) * (2 + stats.movement) / max(1, stats.cost) ** 2


def _order(view: View, unit: Unit, random: Random) -> Action | None:
    """A unit's next action: its best option, a move towards that, or a step to the front."""
    occupying = bool(view.position.mechanic_data) and unit.at in dormant(view.position)
    options = (each for each in view.options(unit) if not occupying or each.stand == unit.at)
    valued = [(_value(view, unit, option), option) for option in options]
    best = max((value for value, _ in valued), default=0)
    option = pick(random, [each for value, each in valued if value == best]) if best > 0 else None
    if option and option.stand == unit.at:
        return option.action
    stand = option.stand if option else unit.at if occupying else _advance(view, unit, random)
    return None if stand == unit.at else Action("move", unit.at, stand)


def _value(view: View, unit: Unit, option: Option) -> float:
    """What an attack, ability or seizure gains at once, in gold."""
    state, target = view.position, option.target
    if target is None:
        tile = state.board.grid.tiles[option.stand]
        kind = state.board.terrain(tile)
        prize = _STRUCTURE_VALUES[kind if state.owner(tile) else BUILDING if kind == HQ else kind]
        # Leaving a structure throws away the progress made on it.
        staying = 1.5 if option.stand == unit.at else 1
        force, shields = view.seizure(unit, option.stand)
        harm = sum(_loss(view, guard, guard.hp - damage) for guard, damage in shields)
        return prize * staying * min(1, force / structure_hp(state, tile)) + harm
    if option.forecast:
        return sum(
            float(hit.chance)
            * (
                _loss(view, target, hit.target_hp)
                - _COUNTER_WEIGHT * _loss(view, unit, hit.attacker_hp)
            )
            for hit in option.forecast.outcomes
        )
    stats = view.rules.units[target.kind]
    if option.kind == "heal":
        return -_loss(
            view, target, min(stats.health, target.hp + view.rules.abilities["heal"].amount)
        )
    return stats.cost * 0.3 if option.kind in ("paralyze", "cure") else 0


def _loss(view: View, unit: Unit, hp_after: int) -> float:
    stats = view.rules.units[unit.kind]
    return stats.cost * ((unit.hp - hp_after) / stats.health + (0 if hp_after else _KILL_BONUS))


def _advance(view: View, unit: Unit, random: Random) -> Point:
    """The tile to move to for a unit with nothing worth doing this turn."""
    stands = view.destinations(unit)
    if not stands:
        return unit.at
    state = view.position
    steps = move_costs_to(view.rules, state.board.filled(), unit.kind, objectives(view))
    tiles = state.board.grid.tiles
    harm_on_route = {
        at: expected_route_damage(state, unit, tiles[at]) for at in view.route_hazards(unit)
    }
    stands = [at for at in stands if 2 * harm_on_route.get(at, 0) < unit.hp]
    buildings = state.board.grid.points_in(state.holdings[view.seat] & state.board.masks[BUILDING])
    enemies = [enemy.at for enemy in view.enemy_units]

    def cost(point: Point) -> tuple[bool, int, int]:
        # Off its own Buildings first of all, where it would block a recruit.
        nearest_enemy = min((distance(point, enemy) for enemy in enemies), default=0)
        return point in buildings, steps[tiles[point]] + harm_on_route.get(point, 0), nearest_enemy

    least = min(map(cost, [*stands, unit.at]))
    return pick(random, [point for point in [*stands, unit.at] if cost(point) == least])


def objectives(view: View) -> int:
    """A mask of the enemies, and of the structures that its side neither owns nor stands on."""
    state = view.position
    ours = state.friends(view.seat) | sum(state.holdings[seat] for seat in state.teams[view.seat])
    return state.board.structures & ~ours | sum(state.armies) & ~state.friends(view.seat)


def _steps_to_objectives(view: View) -> list[int]:
    board = view.position.board.filled()
    return steps_to(board.grid, board.walkable, objectives(view))
