"""What a player remembers of others' units: where it last saw them, and the abilities they used.

No rule depends on it, so a Game keeps it and a State does not.
"""

from collections.abc import Sequence
from typing import NamedTuple

from tactics_engine import events as ev
from tactics_engine.grid import Point, tiles_in
from tactics_engine.state import State, known_units
from tactics_engine.units import UnitRef


class Sighting(NamedTuple):
    """An enemy that is out of sight, as it was last seen."""

    unit: UnitRef
    at: Point
    hp: int
    turn: int
    effects: tuple[tuple[str, int], ...]  # each with the turn of its owner's at whose start it ends


class Memory(NamedTuple):
    """One player's memory, with units numbered as in its View. It is replaced, never changed."""

    last_seen: tuple[Sighting, ...] = ()
    # For an ability that a unit was seen to use, the turn in which it is ready again.
    ready: tuple[tuple[UnitRef, str, int], ...] = ()


def remember(
    memory: Memory, told: Sequence[ev.Event], before: State, after: State, seat: int
) -> Memory:
    """The memory after one stage of an action, of which the player was `told` those events."""
    last_seen, ready = memory
    for event in told:
        if isinstance(event, ev.UsedAbility) and event.unit and event.unit.owner != seat:
            again = before.turn + before.rules.abilities[event.ability].cooldown
            running = (each for each in ready if each[2] >= before.turn)
            ready = (*running, (event.unit, event.ability, again))
        elif isinstance(event, ev.Eliminated):
            last_seen = tuple(each for each in last_seen if each.unit.owner != event.seat)
    saw, sees = _enemies(before, seat), _enemies(after, seat)
    if before.fog and saw != sees:
        in_sight = {_as_met(after, seat, tile) for tile in tiles_in(sees)}
        lost = [
            _sighting(before, tile, _as_met(before, seat, tile), told)
            for tile in tiles_in(saw & ~sees)
            # A unit that was in sight is always seen to die.
            if after.find(before.units[tile].ref)
        ]
        last_seen = tuple(each for each in (*last_seen, *lost) if each.unit not in in_sight)
    return Memory(last_seen, ready)


def _enemies(state: State, seat: int) -> int:
    return known_units(state, seat) & ~state.friends(seat)


def _as_met(state: State, seat: int, tile: int) -> UnitRef:
    ref = state.units[tile].ref
    return ref._replace(number=state.knowledge[seat].met[ref])


def _sighting(before: State, tile: int, ref: UnitRef, told: Sequence[ev.Event]) -> Sighting:
    unit = before.units[tile]
    hp: dict[UnitRef | None, int | None] = {}
    for event in told:  # the blow may have killed the only unit that saw it
        if isinstance(event, ev.Attacked):
            hp |= {event.unit: event.unit_hp, event.target: event.target_hp}
        elif isinstance(event, ev.Hurt):
            hp[event.unit] = event.hp
    effects = tuple(unit.effect_ends(before.turn, before.mover).items())
    return Sighting(ref, unit.at, hp.get(ref) or unit.hp, before.turn, effects)
