"""The conditions on each kind of action, written once.

A sieve takes a mask of candidate tiles and returns those that are legal, or the code of the
condition that removed the last of them. Listing passes it the whole board and checking passes it
one tile, so the two cannot disagree. Sieves read only what the mover knows, so a refusal gives
nothing away.
"""

from collections.abc import Callable

from tactics_engine.board import BUILDING
from tactics_engine.combat import attack_range
from tactics_engine.fog import known_units
from tactics_engine.grid import tiles_in
from tactics_engine.movement import passable, reach
from tactics_engine.refusals import Code
from tactics_engine.state import Phase, State, Unit


class Outlook:
    """The masks that all of the mover's sieves share."""

    __slots__ = ("enemies", "explored", "friends", "ground", "occupied", "state")

    def __init__(self, state: State) -> None:
        seat = state.mover
        self.state = state
        self.occupied = known_units(state, seat)
        self.friends = state.friends(seat)
        self.enemies = self.occupied & ~self.friends
        self.ground = passable(state, seat)
        self.explored = state.knowledge[seat].explored if state.fog else state.board.grid.everywhere


Sieve = Callable[[Outlook, str, Unit, int], int | Code]


def unfit(unit: Unit) -> Code | None:
    """Why a unit can take no order at all."""
    if unit.paralysis:
        return Code.PARALYZED
    if unit.phase is Phase.READY:
        return None
    return Code.JUST_BUILT if unit.phase is Phase.BUILT else Code.ALREADY_ACTED


def target_range(state: State, kind: str, unit: Unit) -> tuple[int, int]:
    if kind == "attack":
        return attack_range(state, unit.kind, unit.tile)
    ability = state.rules.abilities[kind]
    return ability.near, ability.far


def build_sites(outlook: Outlook, unit_type: str, tiles: int) -> int | Code:
    state = outlook.state
    rules, seat = state.rules, state.mover
    if unit_type not in rules.enabled_units:
        return Code.UNKNOWN_UNIT_TYPE
    if not (tiles := tiles & state.holdings[seat] & state.board.masks[BUILDING]):
        return Code.NOT_YOUR_BUILDING
    if not (tiles := tiles & ~outlook.occupied):
        return Code.OCCUPIED
    if state.armies[seat].bit_count() >= rules.max_units_per_player:
        return Code.UNIT_LIMIT
    return tiles if rules.units[unit_type].cost <= state.gold[seat] else Code.NOT_ENOUGH_GOLD


def _move(outlook: Outlook, kind: str, unit: Unit, tiles: int) -> int | Code:
    state = outlook.state
    if unit.trip:
        return Code.ALREADY_MOVED
    if not (tiles := tiles & ~(1 << unit.tile)):
        return Code.ALREADY_THERE
    if not (tiles := tiles & outlook.explored):
        return Code.UNEXPLORED
    if not (tiles := tiles & state.board.walkable):
        return Code.IMPASSABLE
    if not (tiles := tiles & ~outlook.occupied):
        return Code.OCCUPIED
    return tiles & reach(state.rules, state.board, unit, outlook.ground) or Code.OUT_OF_REACH


def _enemy(outlook: Outlook, kind: str, unit: Unit, tiles: int) -> int | Code:
    state = outlook.state
    if not (tiles := tiles & outlook.occupied):
        return Code.UNKNOWN_TARGET
    if not (tiles := tiles & outlook.enemies):
        return Code.TARGET_NOT_ENEMY
    if unit.trip and not (tiles := tiles & unit.trip.enemies_in_view):
        return Code.TARGET_NEWLY_SEEN
    near, far = target_range(state, kind, unit)
    return tiles & state.board.grid.ring(unit.tile, near, far) or Code.OUT_OF_RANGE


def _friend(outlook: Outlook, kind: str, unit: Unit, tiles: int) -> int | Code:
    state = outlook.state
    near, far = target_range(state, kind, unit)
    if not (tiles := tiles & outlook.occupied):
        return Code.UNKNOWN_TARGET
    if not (tiles := tiles & outlook.friends):
        return Code.TARGET_NOT_FRIEND
    if near and not (tiles := tiles & ~(1 << unit.tile)):
        return Code.TARGET_IS_SELF
    return tiles & state.board.grid.ring(unit.tile, near, far) or Code.OUT_OF_RANGE


def _ability(side: Sieve, *needs: tuple[Callable[[State, Unit], bool], Code]) -> Sieve:
    """The sieve of an ability: whom it aims at, and what must hold of the target."""

    def sieve(outlook: Outlook, kind: str, unit: Unit, tiles: int) -> int | Code:
        state = outlook.state
        if kind not in state.rules.units[unit.kind].abilities:
            return Code.NO_SUCH_ABILITY
        if unit.cooldown(kind):
            return Code.ON_COOLDOWN
        targets = side(outlook, kind, unit, tiles)
        if isinstance(targets, Code):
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
    state = outlook.state
    if not state.board.structures >> unit.tile & 1:
        return Code.NO_STRUCTURE
    if state.owner(unit.tile) in state.teams[unit.owner]:
        return Code.FRIENDLY_STRUCTURE
    return 1 << unit.tile


def _wait(outlook: Outlook, kind: str, unit: Unit, tiles: int) -> int | Code:
    return 1 << unit.tile


def _cancel(outlook: Outlook, kind: str, unit: Unit, tiles: int) -> int | Code:
    state = outlook.state
    if not unit.trip:
        return Code.NOT_MOVED
    if unit.trip.ambushed:
        return Code.AMBUSHED
    if state.fog and not (state.undo and state.undo.tile == unit.tile):
        return Code.NOT_LATEST
    return Code.ORIGIN_OCCUPIED if outlook.occupied >> unit.trip.origin & 1 else 1 << unit.tile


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
