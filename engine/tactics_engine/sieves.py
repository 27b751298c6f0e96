"""The conditions on each kind of action, written once.

A sieve takes a mask of candidate tiles and returns those that are legal, or the code of the
condition that removed the last of them. Listing passes it every tile in range and checking passes
it one; for moves, both take the free tiles of `span`. Sieves read only what the mover knows, so a
refusal gives nothing away.
"""

from collections.abc import Callable

from tactics_engine.board import BUILDING
from tactics_engine.combat import attack_range, in_range, unblocked
from tactics_engine.grid import tiles_in
from tactics_engine.movement import known_routes, reach
from tactics_engine.refusals import Code
from tactics_engine.state import Outlook, State
from tactics_engine.units import BUILT, READY, Unit

Sieve = Callable[[Outlook, str, Unit, int], int | Code]


def unfit(unit: Unit) -> Code | None:
    """Why a unit can take no order at all."""
    if unit.paralysis:
        return Code.PARALYZED
    if unit.phase is READY:
        return None
    return Code.JUST_BUILT if unit.phase is BUILT else Code.ALREADY_ACTED


def target_range(state: State, kind: str, unit: Unit) -> tuple[int, int]:
    if kind == "attack":
        return attack_range(state, unit.kind, unit.tile)
    ability = state.rules.abilities[kind]
    return ability.near, ability.far


def build_sites(outlook: Outlook, tiles: int) -> int | Code:
    """Where a unit of any type could be built."""
    state = outlook.state
    if not (tiles := tiles & state.holdings[state.mover] & state.board.masks[BUILDING]):
        return Code.NOT_YOUR_BUILDING
    if not (tiles := tiles & ~outlook.occupied):
        return Code.OCCUPIED
    if state.armies[state.mover].bit_count() >= state.rules.max_units_per_player:
        return Code.UNIT_LIMIT
    return tiles


def affordable(state: State) -> list[str]:
    units, gold = state.rules.units, state.gold[state.mover]
    return [kind for kind in state.rules.enabled_units if units[kind].cost <= gold]


def span(outlook: Outlook, unit: Unit) -> int:
    """The tiles that a ready unit could move to if they were free."""
    if unit.trip or unit.paralysis:
        return 0
    state = outlook.state
    if state.rules.even_ground:
        return reach(state.rules, state.board, unit, outlook.ground)
    return known_routes(state, unit).reach


def _move(outlook: Outlook, kind: str, unit: Unit, tiles: int) -> int | Code:
    state = outlook.state
    if unit.trip:
        return Code.ALREADY_MOVED
    if tiles == 1 << unit.tile:
        return Code.ALREADY_THERE
    if not tiles & outlook.free:
        if not (tiles := tiles & outlook.explored):
            return Code.UNEXPLORED
        return Code.OCCUPIED if tiles & state.board.walkable else Code.IMPASSABLE
    return tiles & outlook.free & span(outlook, unit) or Code.OUT_OF_REACH


def _enemy(outlook: Outlook, kind: str, unit: Unit, tiles: int) -> int | Code:
    if not (tiles := tiles & outlook.occupied):
        return Code.UNKNOWN_TARGET
    if not (tiles := tiles & outlook.enemies):
        return Code.TARGET_NOT_ENEMY
    if unit.trip and not (tiles := tiles & unit.trip.enemies_in_view):
        return Code.TARGET_NEWLY_SEEN
    state = outlook.state
    if kind == "attack":
        tiles = in_range(state, unit.kind, unit.tile, tiles)
    else:
        tiles &= state.board.grid.rings[target_range(state, kind, unit)][unit.tile]
    if not tiles or not state.rules.aimers:
        return tiles or Code.OUT_OF_RANGE
    return unblocked(state, outlook.explored, unit.kind, unit.tile, tiles) or Code.NO_LINE_OF_SIGHT


def _friend(outlook: Outlook, kind: str, unit: Unit, tiles: int) -> int | Code:
    state = outlook.state
    ability = state.rules.abilities[kind]
    if not (tiles := tiles & outlook.occupied):
        return Code.UNKNOWN_TARGET
    if not (tiles := tiles & outlook.friends):
        return Code.TARGET_NOT_FRIEND
    if ability.near and not (tiles := tiles & ~(1 << unit.tile)):
        return Code.TARGET_IS_SELF
    return tiles & state.board.grid.rings[ability.near, ability.far][unit.tile] or Code.OUT_OF_RANGE


def _ability(side: Sieve, *needs: tuple[Callable[[State, Unit], bool], Code]) -> Sieve:
    """The sieve of an ability: whom it aims at, and what must hold of the target."""

    def sieve(outlook: Outlook, kind: str, unit: Unit, tiles: int) -> int | Code:
        state = outlook.state
        if kind not in state.rules.units[unit.kind].abilities:
            return Code.NO_SUCH_ABILITY
        if unit.cooldowns and unit.cooldown(kind):
            return Code.ON_COOLDOWN
        targets = side(outlook, kind, unit, tiles)
        if type(targets) is not int:
            return targets
        for holds, code in needs:
            for tile in tiles_in(targets):
                if not holds(state, state.units[tile]):
                    targets ^= 1 << tile
            if not targets:
                return code
        return targets

    return sieve


def _seize(outlook: Outlook, kind: str, unit: Unit, tiles: int) -> int | Code:
    if not outlook.state.board.structures >> unit.tile & 1:
        return Code.NO_STRUCTURE
    return Code.FRIENDLY_STRUCTURE if outlook.held >> unit.tile & 1 else 1 << unit.tile


def _wait(outlook: Outlook, kind: str, unit: Unit, tiles: int) -> int | Code:
    return 1 << unit.tile


def _cancel(outlook: Outlook, kind: str, unit: Unit, tiles: int) -> int | Code:
    if not unit.trip:
        return Code.NOT_MOVED
    if unit.trip.ambushed:
        return Code.AMBUSHED
    if unit.trip.eventful:
        return Code.EVENTFUL_MOVE
    if not outlook.cancellable >> unit.tile & 1:
        return Code.NOT_LATEST
    return Code.ORIGIN_OCCUPIED if outlook.occupied >> unit.trip.origin & 1 else 1 << unit.tile


def restricted(outlook: Outlook, kind: str, unit: Unit, verdict: int | Code) -> int | Code:
    """A sieve's verdict, once the mechanics in play have had their say."""
    for mechanic in outlook.state.rules.mechanics:
        if type(verdict) is int:
            verdict = mechanic.restrict(outlook, kind, unit, verdict)
    return verdict


_HURT = (lambda state, unit: unit.hp < state.rules.units[unit.kind].health, Code.TARGET_UNHURT)
_PARALYZED = (lambda state, unit: unit.paralysis > 0, Code.TARGET_NOT_PARALYZED)
_NOT_PARALYZED = (lambda state, unit: not unit.paralysis, Code.TARGET_PARALYZED)
_OWN = (lambda state, unit: unit.owner == state.mover, Code.TARGET_NOT_OWN)
_NOT_HASTED = (lambda state, unit: not unit.hasted, Code.ALREADY_ACTIVE)
_NO_ATTACK_BUFF = (lambda state, unit: not unit.attack_buff, Code.ALREADY_ACTIVE)
_NO_DEFENCE_BUFF = (lambda state, unit: not unit.defence_buff, Code.ALREADY_ACTIVE)

SIEVES: dict[str, Sieve] = {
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
