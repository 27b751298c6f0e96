"""Fights that resolve themselves in rounds, and structures that fall level by level."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from tactics_engine.board import BUILDING, HQ, TOWER
from tactics_engine.events import Died, Event, Hurt, Names, Observer
from tactics_engine.grid import Point, tiles_in
from tactics_engine.mechanic import Mechanic, NumberTable, number, number_table
from tactics_engine.mechanics.comeback import comeback_bonus
from tactics_engine.mechanics.dormancy import dormant
from tactics_engine.mechanics.garrison import Garrison
from tactics_engine.mechanics.legions.stacks import damaged, is_scout
from tactics_engine.state import State
from tactics_engine.structures import structure_hp, structure_type
from tactics_engine.units import Unit, UnitRef

PATH = "path"  # a tag, such as "(3,4) (6,4)"
_TO_THE_END = 300  # rounds, for a forecast


@dataclass(frozen=True, slots=True)
class Fought(Event):
    """An army fought for a tile next to it. What each army and the tile lost comes next."""

    unit: UnitRef
    at: Point
    rounds: int

    def seen_by(self, observer: Observer) -> Event | None:
        unit = observer.if_seen(self.unit)
        # The length of a fight would tell an onlooker of armies that it does not see.
        is_party = self.unit.owner == observer.seat or observer.watches(self.at)
        return replace(self, unit=unit) if unit and is_party else None

    def words(self, names: Names) -> str:
        rounds = f"{self.rounds} round{'s' * (self.rounds != 1)}"
        return f"{names.unit(self.unit)} fights for {names.tile(self.at)}: {rounds}"


@dataclass(frozen=True, slots=True)
class Battered(Event):
    """A structure lost HP in a fight, and still stands."""

    at: Point
    structure: str
    hp: int
    level: int

    def seen_by(self, observer: Observer) -> Event | None:
        return self if observer.watches(self.at) else None

    def words(self, names: Names) -> str:
        place = f"the {names.structure(self.structure)} at {names.tile(self.at)}"
        return f"{place} is down to level {self.level}, with {self.hp} HP"


@dataclass(frozen=True)
class Levels(Mechanic):
    """A structure's HP are split into levels, and one round's damage stops at the end of one."""

    name = "levels"
    wording = "variant_legions.jinja"
    needs = ("fights",)
    counts: NumberTable = number_table({HQ: 6, BUILDING: 4, TOWER: 3}, 1, 100)

    def tile_notes(self, state: State, at: Point) -> list[str]:
        tile = state.board.grid.tiles[at]
        if not state.board.structures >> tile & 1:
            return []
        return [f"level {level_of(state, tile, structure_hp(state, tile))}"]


def _level_hp(state: State, tile: int) -> int:
    kind, levels = structure_type(state, tile), state.rules.in_play.get(Levels.name)
    return (
        -(-kind.health // dict(levels.counts)[kind.code])
        if isinstance(levels, Levels)
        else kind.health
    )


def level_of(state: State, tile: int, hp: int) -> int:
    return -(-hp // _level_hp(state, tile))


class Fight(NamedTuple):
    """How a fight stands after some rounds. An army that has died has 0 HP."""

    attacker: Unit
    opponents: tuple[Unit, ...]  # in the order in which they take damage
    tile_hp: int  # 0 if the tile is not attacked, or has fallen
    rounds: int = 0

    @property
    def is_won(self) -> bool:
        return bool(self.attacker.hp) and not self.tile_hp and not any(u.hp for u in self.opponents)


@dataclass(frozen=True)
class Fights(Mechanic):
    """Both sides strike at once in each round. Damage goes through defenders, army and tile."""

    name = "fights"
    wording = "variant_legions.jinja"
    needs = ("marches",)
    replaces = ("attack", "seize", "forecast", "threats", "restore_vacated", "regenerate", "combat")
    events = (Fought, Battered, Hurt)
    harm = "in the fight"
    rounds: int = number(6, 1, 100)  # in one turn
    round_percent: int = number(20, 1)  # of an army's attack, in one round

    def fight(
        self, state: State, attacker: Unit, tile: int, *, besieges: bool, rounds: int
    ) -> Fight:
        """What that many rounds for a tile would come to. It changes nothing."""
        now = Fight(
            attacker, _opponents(state, attacker, tile), besieges and structure_hp(state, tile)
        )
        while now.rounds < rounds and now.attacker.hp and not now.is_won:
            now = self._round(state, now, tile)
        return now

    def _round(self, state: State, now: Fight, tile: int) -> Fight:
        rules, attacker, alive = state.rules, now.attacker, [u for u in now.opponents if u.hp]
        victim = alive[0] if alive else state.owner(tile)
        left, opponents = round_damage(state, [attacker], victim, self.round_percent), []
        for army in now.opponents:
            taken = min(left, army.hp)
            opponents.append(damaged(rules, army, taken) if taken else army)
            left -= taken
        if alive:
            attacker = damaged(
                rules, attacker, round_damage(state, alive, attacker, self.round_percent)
            )
        if hp := now.tile_hp:
            below = (level_of(state, tile, hp) - 1) * _level_hp(state, tile)
            hp = max(hp - left, below, 0 if attacker.hp else 1)
        return Fight(attacker, tuple(opponents), hp, now.rounds + 1)

    def play(
        self, state: State, attacker: Unit, tile: int, *, besieges: bool
    ) -> tuple[list[Event], bool]:
        """Fight this turn's rounds. Gives the events, and whether the attacker has won the tile."""
        end = self.fight(state, attacker, tile, besieges=besieges, rounds=self.rounds)
        at = state.board.grid.points[tile]
        events: list[Event] = [Fought(attacker.ref, at, end.rounds)]
        for army in (*end.opponents, end.attacker):
            events += suffer(state, army, self.name)
        if end.tile_hp and end.tile_hp < structure_hp(state, tile):
            state.structure_hp[tile] = hp = end.tile_hp
            events.append(Battered(at, state.board.terrain(tile), hp, level_of(state, tile, hp)))
        return events, end.is_won

    def outcome(self, state: State, attacker: Unit, tile: int, *, besieges: bool = False) -> Fight:
        """How a fight would end, if no other army joined it."""
        return self.fight(state, attacker, tile, besieges=besieges, rounds=_TO_THE_END)

    def unit_facts(self, state: State, seat: int, unit: Unit) -> dict[str, Any]:
        """For a player's own army, how an attack on each enemy army would end."""
        fights = unit.owner == seat and not is_scout(state.rules, unit.kind)
        foes = (each for foe in state.foes(seat) for each in state.army(foe)) if fights else ()
        ends = (
            (u, self.outcome(state, unit, u.tile))
            for u in foes
            if not is_scout(state.rules, u.kind)
        )
        return {
            "is_scout": is_scout(state.rules, unit.kind),
            "attacks": [
                {"target": u.ref, "hp": end.attacker.hp, "rounds": end.rounds} for u, end in ends
            ],
        }


def fights_of(state: State) -> Fights:
    found = state.rules.in_play[Fights.name]
    assert isinstance(found, Fights)
    return found


def is_prize(state: State, seat: int, tile: int) -> bool:
    """Whether a tile holds a structure that the player could take by a fight."""
    is_foreign = state.board.structures >> tile & 1 and state.owner(tile) not in state.teams[seat]
    return bool(is_foreign) and state.board.grid.points[tile] not in dormant(state)


def _opponents(state: State, attacker: Unit, tile: int) -> tuple[Unit, ...]:
    """The defenders of an enemy structure, the lowest HP first, and then the army on the tile."""
    rules, owner, defenders = state.rules, state.owner(tile), []
    if Garrison.name in rules.in_play and owner in state.foes(attacker.owner):
        posts = state.board.grid.ring(tile, 1, 1) & state.friends(owner)
        defenders = [u for u in map(state.units.__getitem__, tiles_in(posts)) if not u.tag(PATH)]
    on_it = (
        [state.units[tile]]
        if (sum(state.armies) & ~state.friends(attacker.owner)) >> tile & 1
        else []
    )
    armies = (*sorted(defenders, key=lambda army: army.hp), *on_it)
    return tuple(army for army in armies if not is_scout(rules, army.kind))


def round_damage(state: State, strikers: Sequence[Unit], victim: Unit | int, percent: int) -> int:
    """One round's damage to an army, or to a structure of that seat's."""
    rules = state.rules
    attack = sum(rules.stats(army).attack for army in strikers)
    seat, defence = (
        (victim, 0) if isinstance(victim, int) else (victim.owner, rules.stats(victim).defence)
    )
    through = 100 - min(rules.max_defence_percent, rules.defence_percent * defence)
    millionths = attack * percent * through * (100 - comeback_bonus(state, seat))
    return max(1, (millionths + 500_000) // 1_000_000)


def suffer(state: State, army: Unit, cause: str, by: UnitRef | None = None) -> list[Event]:
    """Put an army on the board as damage has left it. Losing the last one puts nobody out."""
    lost = state.units[army.tile].hp - army.hp
    events: list[Event] = [Hurt(army.ref, cause, lost, army.hp, by)] if lost else []
    if army.hp:
        state.place(army)
        return events
    state.remove(army)
    return [*events, Died(army.ref, army.at)]
