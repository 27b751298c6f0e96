"""The conditions on each kind of action, shared by listing actions and checking one.

A filter takes a mask of candidate tiles and returns those that are legal, or the code of the
condition that removed the last of them. Listing passes it every tile in range and checking passes
it one; for moves, both take the free tiles of `move_range`. Filters read only what the player
knows, so a refusal gives nothing away.
"""

from collections.abc import Callable

from tactics_engine.board import BUILDING
from tactics_engine.combat import attack_range, in_range, unblocked
from tactics_engine.grid import tiles_in
from tactics_engine.movement import known_routes, reach
from tactics_engine.refusals import Code, Reason
from tactics_engine.state import ActionContext, State
from tactics_engine.units import BUILT, READY, Unit

ActionFilter = Callable[[ActionContext, str, Unit, int], int | Code]


def cannot_act(unit: Unit) -> Code | None:
    """Why a unit can take no order at all, or None if it can."""
    if unit.paralysis:
        return Code.PARALYZED
    if unit.phase is READY:
        return None
    return Code.JUST_BUILT if unit.phase is BUILT else Code.ALREADY_ACTED


def target_range(state: State, kind: str, unit: Unit) -> tuple[int, int]:
    """The least and greatest distance of a unit's attack or ability."""
    if kind == "attack":
        return attack_range(state, unit.kind, unit.tile)
    ability = state.rules.abilities[kind]
    return ability.near, ability.far


def build_sites(context: ActionContext, tiles: int) -> int | Code:
    """Filter tiles down to those where the player could build, if it had the gold."""
    state, seat = context.state, context.seat
    if not (tiles := tiles & state.holdings[seat] & state.board.masks[BUILDING]):
        return Code.NOT_YOUR_BUILDING
    if not (tiles := tiles & ~context.occupied):
        return Code.OCCUPIED
    if state.armies[seat].bit_count() >= state.rules.max_units_per_player:
        return Code.UNIT_LIMIT
    return tiles


def affordable(state: State, seat: int) -> list[str]:
    """The types of unit that a player has the gold for."""
    units, gold = state.rules.units, state.gold[seat]
    return [kind for kind in state.rules.enabled_units if units[kind].cost <= gold]


def move_range(context: ActionContext, unit: Unit) -> int:
    """The tiles that a ready unit could move to if they were free."""
    if unit.trip or unit.paralysis:
        return 0
    state = context.state
    if state.rules.even_ground:
        return reach(state.rules, state.board, unit, context.ground)
    return known_routes(state, unit).reach


def _move(context: ActionContext, kind: str, unit: Unit, tiles: int) -> int | Code:
    state = context.state
    if unit.trip:
        return Code.ALREADY_MOVED
    if tiles == 1 << unit.tile:
        return Code.ALREADY_THERE
    if not tiles & context.free:
        if not (tiles := tiles & context.explored):
            return Code.UNEXPLORED
        return Code.OCCUPIED if tiles & state.board.walkable else Code.IMPASSABLE
    return tiles & context.free & move_range(context, unit) or Code.OUT_OF_REACH


def _enemy(context: ActionContext, kind: str, unit: Unit, tiles: int) -> int | Code:
    if not (tiles := tiles & context.occupied):
        return Code.UNKNOWN_TARGET
    if not (tiles := tiles & context.enemies):
        return Code.TARGET_NOT_ENEMY
    if unit.trip and not (tiles := tiles & unit.trip.enemies_in_view):
        return Code.TARGET_NEWLY_SEEN
    state = context.state
    if kind == "attack":
        tiles = in_range(state, unit.kind, unit.tile, tiles)
    else:
        tiles &= state.board.grid.rings[target_range(state, kind, unit)][unit.tile]
    if not tiles or not state.rules.aimers:
        return tiles or Code.OUT_OF_RANGE
    return unblocked(state, context.explored, unit.kind, unit.tile, tiles) or Code.NO_LINE_OF_SIGHT


def _friend(context: ActionContext, kind: str, unit: Unit, tiles: int) -> int | Code:
    state = context.state
    ability = state.rules.abilities[kind]
    if not (tiles := tiles & context.occupied):
        return Code.UNKNOWN_TARGET
    if not (tiles := tiles & context.friends):
        return Code.TARGET_NOT_FRIEND
    if ability.near and not (tiles := tiles & ~(1 << unit.tile)):
        return Code.TARGET_IS_SELF
    return tiles & state.board.grid.rings[ability.near, ability.far][unit.tile] or Code.OUT_OF_RANGE


def _ability(
    side: ActionFilter, *needs: tuple[Callable[[ActionContext, Unit], bool], Code]
) -> ActionFilter:
    """Make an ability's filter from the side that it aims at and the conditions on its target."""

    def action_filter(context: ActionContext, kind: str, unit: Unit, tiles: int) -> int | Code:
        state = context.state
        if kind not in state.rules.units[unit.kind].abilities:
            return Code.NO_SUCH_ABILITY
        if unit.cooldowns and unit.cooldown(kind):
            return Code.ON_COOLDOWN
        targets = side(context, kind, unit, tiles)
        if type(targets) is not int:
            return targets
        for holds, code in needs:
            for tile in tiles_in(targets):
                if not holds(context, state.units[tile]):
                    targets ^= 1 << tile
            if not targets:
                return code
        return targets

    return action_filter


def _seize(context: ActionContext, kind: str, unit: Unit, tiles: int) -> int | Code:
    if not context.state.board.structures >> unit.tile & 1:
        return Code.NO_STRUCTURE
    return Code.FRIENDLY_STRUCTURE if context.held >> unit.tile & 1 else 1 << unit.tile


def _wait(context: ActionContext, kind: str, unit: Unit, tiles: int) -> int | Code:
    return 1 << unit.tile


def _cancel(context: ActionContext, kind: str, unit: Unit, tiles: int) -> int | Code:
    if not unit.trip:
        return Code.NOT_MOVED
    if unit.trip.ambushed:
        return Code.AMBUSHED
    if unit.trip.eventful:
        return Code.EVENTFUL_MOVE
    if not context.cancellable >> unit.tile & 1:
        return Code.NOT_LATEST
    return Code.ORIGIN_OCCUPIED if context.occupied >> unit.trip.origin & 1 else 1 << unit.tile


def forbidden(state: State, kind: str, unit: Unit) -> Reason | None:
    """Why a mechanic forbids a unit that kind of action, or None if none does."""
    for mechanic in state.rules.gatekeepers:
        if reason := mechanic.forbids(state, kind, unit):
            return reason
    return None


def restricted(context: ActionContext, kind: str, unit: Unit, result: int | Reason) -> int | Reason:
    """Pass a filter's result through the `restrict` of each mechanic in play."""
    if kind in context.state.rules.replaced:
        return Code.UNKNOWN_ACTION
    for mechanic in context.state.rules.mechanics:
        if type(result) is int:
            result = mechanic.restrict(context, kind, unit, result)
    return result


_HURT = (lambda now, unit: unit.hp < now.state.rules.units[unit.kind].health, Code.TARGET_UNHURT)
_PARALYZED = (lambda now, unit: unit.paralysis > 0, Code.TARGET_NOT_PARALYZED)
_NOT_PARALYZED = (lambda now, unit: not unit.paralysis, Code.TARGET_PARALYZED)
_OWN = (lambda now, unit: unit.owner == now.seat, Code.TARGET_NOT_OWN)
_NOT_HASTED = (lambda now, unit: not unit.hasted, Code.ALREADY_ACTIVE)
_NO_ATTACK_BUFF = (lambda now, unit: not unit.attack_buff, Code.ALREADY_ACTIVE)
_NO_DEFENCE_BUFF = (lambda now, unit: not unit.defence_buff, Code.ALREADY_ACTIVE)

FILTERS: dict[str, ActionFilter] = {
    "move": _move,
    "attack": _enemy,
    "seize": _seize,
    "wait": _wait,
    "cancel": _cancel,
    "heal": _ability(_friend, _HURT),
    "cure": _ability(_friend, _PARALYZED),
    "paralyze": _ability(_enemy, _NOT_PARALYZED),
    "haste": _ability(_friend, _OWN, _NOT_PARALYZED, _NOT_HASTED),
    "attack_buff": _ability(_friend, _NO_ATTACK_BUFF),
    "defence_buff": _ability(_friend, _NO_DEFENCE_BUFF),
}
