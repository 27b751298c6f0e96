"""Structures: building, seizing, recovery, income and auto-heal."""

from fractions import Fraction
from functools import lru_cache

from tactics_engine.board import HQ
from tactics_engine.elimination import deal_damage, eliminate, end_game
from tactics_engine.events import AutoHealed, Built, Earned, Event, Recovered, Seized
from tactics_engine.fog import known_holdings
from tactics_engine.forecasts import Seizure
from tactics_engine.grid import distance, tiles_in
from tactics_engine.ruleset import StructureType
from tactics_engine.state import NOBODY, State
from tactics_engine.units import BUILT, Unit


def structure_type(state: State, tile: int) -> StructureType:
    return state.rules.structures[state.board.terrain(tile)]


def structure_hp(state: State, tile: int) -> int:
    """The HP that the structure on a tile has left."""
    return state.structure_hp.get(tile) or structure_type(state, tile).health


def income(state: State, seat: int) -> int:
    """The gold that a seat's structures give it each turn, with its odds."""
    held, masks = state.holdings[seat], state.board.masks
    total = 0
    for kind in state.rules.structure_types:
        total += kind.income * (held & masks[kind.code]).bit_count()
    return total * state.odds.get(seat, 100) // 100


def build(state: State, seat: int, kind: str, tile: int) -> list[Event]:
    """Pay for a new unit, and place it."""
    state.gold[seat] -= state.rules.units[kind].cost
    unit = add_unit(state, seat, kind, tile)
    return [Built(unit.ref, unit.at)]


def add_unit(state: State, seat: int, kind: str, tile: int) -> Unit:
    """Put a new unit on the board, under its player's next number."""
    state.built[seat] += 1
    at, health = state.board.grid.points[tile], state.rules.units[kind].health
    unit = Unit(seat, kind, state.built[seat], tile, at, health, BUILT)
    state.place(unit)
    state.regenerating &= ~(1 << tile)
    return unit


def seizure(state: State, unit: Unit) -> Seizure:
    """What a unit would do by seizing where it stands."""
    result = Seizure(unit.hp)
    for mechanic in state.rules.mechanics:
        result = mechanic.modify_seizure(state, unit, result)
    return result


def seize(state: State, unit: Unit) -> list[Event]:
    """Damage the structure under a unit, and capture it if its HP run out."""
    tile, kind = unit.tile, structure_type(state, unit.tile)
    force, shields = seizure(state, unit) if state.rules.mechanics else (unit.hp, ())
    left = state.structure_hp.get(tile, kind.health) - force
    events: list[Event] = []
    if left <= 0:
        events = capture(state, unit, kind.health)
    elif force:
        state.structure_hp[tile] = left
        events = [Seized(unit.ref, unit.at, kind.code, left, captured=False)]
    # These come second, since a death can put the owner out and so leave the structure nobody's.
    for shield, damage in shields:
        if shield.tile in state.units and not state.result:
            events += deal_damage(state, shield, "garrison", damage, unit.ref)
    return events


def capture(state: State, unit: Unit, hp: int) -> list[Event]:
    """Give the structure under a unit to the unit's owner, with that many HP.

    Taking an HQ can eliminate its owner or end the game.
    """
    tile, code = unit.tile, state.board.terrain(unit.tile)
    loser = state.owner(tile)
    state.holdings[loser] &= ~(1 << tile)
    state.holdings[unit.owner] |= 1 << tile
    set_hp(state, tile, hp)
    events: list[Event] = [Seized(unit.ref, unit.at, code, hp, captured=True)]
    if code == HQ and loser != NOBODY:
        if len(state.sides) == 2:
            events += end_game(state, state.teams[unit.owner], "hq_capture")
        elif not state.holdings[loser] & state.board.masks[HQ]:
            events += eliminate(state, loser, "hq_capture")
    return events


def restore_vacated(state: State, seat: int) -> list[Event]:
    """Restore to full HP the damaged structures that were left in this turn and stand empty."""
    left = sorted(state.structure_hp.keys() & state.vacated)
    state.vacated = ()
    return [
        recover(state, tile, structure_type(state, tile).health)
        for tile in left
        if tile not in state.units
    ]


def regenerate(state: State, seat: int) -> list[Event]:
    """Give some HP back to each damaged structure on which a unit has died."""
    percent = state.rules.regeneration_percent
    return [
        recover(state, tile, structure_type(state, tile).health * percent // 100)
        for tile in tiles_in(state.regenerating)
    ]


def recover(state: State, tile: int, gain: int) -> Event:
    """Give a structure up to `gain` HP."""
    kind = structure_type(state, tile)
    hp = min(kind.health, structure_hp(state, tile) + gain)
    set_hp(state, tile, hp)
    return Recovered(state.board.grid.points[tile], kind.code, hp)


def set_hp(state: State, tile: int, hp: int) -> None:
    """Set a structure's HP. At full HP it stops regenerating."""
    if hp < structure_type(state, tile).health:
        state.structure_hp[tile] = hp
    else:
        state.structure_hp.pop(tile, None)
        state.regenerating &= ~(1 << tile)


def collect_income(state: State, seat: int) -> list[Event]:
    gold = income(state, seat)
    state.gold[seat] += gold
    return [Earned(seat, gold)]


def auto_heal(state: State, seat: int) -> list[Event]:
    """Heal a player's units that stand on its structures, as far as its gold goes."""
    healed: dict[int, Event] = {}
    for unit in _units_to_heal(state, seat):
        stats = state.rules.units[unit.kind]
        most = min(structure_type(state, unit.tile).healing, stats.health - unit.hp)
        for gain in range(most, 0, -1):
            price = _heal_price(stats.cost, stats.health, gain)
            if price <= state.gold[seat]:
                state.gold[seat] -= price
                state.place(unit.with_hp(unit.hp + gain))
                healed[unit.tile] = AutoHealed(unit.ref, gain, price)
                break
    # Told in row-major order: the order of payment would show an onlooker which unit is older.
    return [healed[tile] for tile in sorted(healed)]


@lru_cache(maxsize=256)
def _heal_price(cost: int, health: int, gain: int) -> int:
    return round(Fraction(cost * gain, health))


def _units_to_heal(state: State, seat: int) -> list[Unit]:
    """Hurt units on the player's own structures, in the order in which they are paid for."""
    housed = [state.units[tile] for tile in tiles_in(state.armies[seat] & state.holdings[seat])]
    wounded = [unit for unit in housed if unit.hp < state.rules.units[unit.kind].health]
    if len(wounded) < 2:
        return wounded
    holdings = known_holdings(state, seat)
    hostile = sum(holdings[other] for other in state.seats if other not in state.teams[seat])
    first_hq = state.board.grid.points_in(hostile & state.board.masks[HQ])[:1]
    return sorted(wounded, key=lambda u: ([distance(u.at, hq) for hq in first_hq], u.number))
