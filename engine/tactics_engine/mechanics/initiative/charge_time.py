"""Turn order by charge time (CT), which fills at each unit's speed.

A player's turn is the activations of its units that come up one after another. Their order within
the turn is the player's choice, so that one reply can order them all.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import ceil
from typing import Any, ClassVar, NamedTuple

from tactics_engine.errors import RulesError
from tactics_engine.events import Event
from tactics_engine.mechanic import Mechanic, NumberTable, Tag, number, number_table
from tactics_engine.mechanics.initiative import WORDING
from tactics_engine.mechanics.initiative.action_points import AP, USED, action_points, is_active
from tactics_engine.ruleset import Ruleset
from tactics_engine.state import State
from tactics_engine.units import Unit, UnitRef

CT = "ct"
TURNS_SHOWN = 6
_SPEEDS = {"W": 9, "M": 8, "C": 10, "A": 12, "K": 10, "R": 13, "S": 11, "B": 9}


class Clock(NamedTuple):
    """The mechanic's data, which is public: the round, and whose turns have begun in it."""

    round: int = 0
    seats: tuple[int, ...] = ()


class Turn(NamedTuple):
    """A turn to come."""

    ticks: int  # from now
    seat: int
    units: tuple[UnitRef, ...]


@dataclass(frozen=True)
class Timed(Mechanic):
    """A mechanic that follows the clock of `ChargeTime`."""

    wording = WORDING
    needs = ("charge_time",)

    def pass_ticks(self, state: State, ticks: int) -> list[Event]:
        """Update the position as time passes between two turns."""
        return []

    def on_activation(self, state: State, unit: Unit) -> list[Event]:
        """Do something to a unit that has just become active."""
        return []


@dataclass(frozen=True)
class ChargeTime(Mechanic):
    """A unit is active when its CT is full, and pays less CT for spending fewer AP."""

    name = "charge_time"
    wording = WORDING
    needs = ("squads", "action_points")
    excludes: ClassVar = dict.fromkeys(
        ("discipline", "dormancy"), "it counts on each unit acting in each of its player's turns"
    )
    replaces = ("turns",)
    tags: ClassVar = {CT: Tag(("40",), True, "CT {}", pattern=r"0|[1-9][0-9]{0,11}")}
    threshold: int = number(100, 1)
    idle_cost: int = number(60, 1)
    full_cost: int = number(100, 1)
    speeds: NumberTable = number_table(_SPEEDS, 1, 100)
    turns_a_round: int = number(2, 1, 20)  # the most for one player, which bounds a game's cost

    def check_rules(self, rules: Ruleset) -> None:
        if self.idle_cost > self.full_cost:
            raise RulesError(
                f"mechanics.charge_time.idle_cost cannot be {self.idle_cost}: doing nothing may "
                f"not cost more than full_cost, which is {self.full_cost}."
            )

    def speed(self, state: State, seat: int, kind: str) -> int:
        """The CT that a unit gains in a tick. Its player's odds scale it."""
        return max(1, (dict(self.speeds)[kind] * state.odds.get(seat, 100) + 50) // 100)

    def cost(self, rules: Ruleset, unit: Unit) -> int:
        """The CT that an active unit pays if it does nothing more."""
        points, extra = action_points(rules), self.full_cost - self.idle_cost
        spent = max(0, points.seen_spent(rules, unit))
        return self.idle_cost + extra * spent // points.full(rules, unit.kind)

    def finish_turn(self, state: State, seat: int) -> list[Event]:
        """Charge the active units for what they did, and run the clock on to the next turn."""
        for unit in filter(is_active, state.army(seat)):
            paid = _with_ct(unit, charge(unit) - self.cost(state.rules, unit))
            state.place(paid.tagged(AP, None).tagged(USED, None))
        events: list[Event] = []
        if state.result or not (state.turn or state.is_last_seat(seat)):
            return events
        # A turn is no turn if all of its units fall as it begins.
        while not state.result and (turn := self._next(state, list(state.units.values()), seat)):
            now = _clock(state)
            if not now.round or now.seats.count(turn.seat) >= self.turns_a_round:
                now = Clock(max(now.round, state.turn) + 1)
            if state.max_turns is None or now.round < state.max_turns:
                events += self._activate(state, turn)
                if not any(map(is_active, state.army(turn.seat))):
                    continue
            _store(state, now._replace(seats=(*now.seats, turn.seat)))
            return events
        _store(state, Clock(state.turn))
        return events

    def next_turn(self, state: State, seat: int) -> tuple[int, int] | None:
        now = _clock(state)
        return (now.round, now.seats[-1]) if now.seats else None

    def _next(self, state: State, units: Sequence[Unit], last: int) -> Turn | None:
        """The turn after one of the seat `last`. It is another's, so a seat's turns never touch."""
        waits = {
            unit.ref: Fraction(self.threshold - charge(unit), self.speed(state, *unit[:2]))
            for unit in units
        }
        rotation = len(state.seats)
        others = [(wait, (ref.owner - last) % rotation, ref) for ref, wait in waits.items()]
        if not (others := [each for each in others if each[1]]):
            return None
        first, _, (seat, _, _) = min(others)
        cut = max(first, min((w for ref, w in waits.items() if ref.owner != seat), default=first))
        run = sorted((w, ref) for ref, w in waits.items() if ref.owner == seat and w <= cut)
        return Turn(max(0, ceil(run[-1][0])), seat, tuple(ref for _, ref in run))

    def _charged(self, state: State, unit: Unit, ticks: int) -> Unit:
        return _with_ct(unit, charge(unit) + ticks * self.speed(state, unit.owner, unit.kind))

    def _activate(self, state: State, turn: Turn) -> list[Event]:
        rules = state.rules
        timed = [each for each in rules.mechanics if isinstance(each, Timed)]
        for each in list(state.units.values()):
            full = str(action_points(rules).full(rules, each.kind))
            charged = self._charged(state, each, turn.ticks)
            state.place(charged.tagged(AP, full if each.ref in turn.units else None))
        events = [event for each in timed for event in each.pass_ticks(state, turn.ticks)]
        for mechanic in timed:
            for ref in turn.units:
                if not state.result and (unit := state.find(ref)):
                    events += mechanic.on_activation(state, unit)
        return events

    def turns_ahead(self, state: State, count: int = TURNS_SHOWN) -> list[Turn]:
        """The turns after this one, of the position's units, if each spends all of its AP."""
        if not state.turn or state.result:
            return []
        movers = state.army(state.mover)
        # A View hides the AP of others' units. Those that are active are fully charged.
        going = [unit.ref for unit in movers if is_active(unit)] or [
            unit.ref for unit in movers if charge(unit) >= self.threshold
        ]
        units, last, ticks, turns = list(state.units.values()), state.mover, 0, list[Turn]()
        while len(turns) < count:
            units = [
                _with_ct(u, charge(u) - self.full_cost) if u.ref in going else u for u in units
            ]
            # Under fog the position may hold one side alone, whose turns then follow each other.
            turn = self._next(state, units, last) or self._next(state, units, last + 1)
            if not turn:
                break
            units = [self._charged(state, unit, turn.ticks) for unit in units]
            going, last, ticks = list(turn.units), turn.seat, ticks + turn.ticks
            turns.append(turn._replace(ticks=ticks))
        return turns

    def begin_turn(self, state: State, seat: int) -> None:
        _store(state, _clock(state))

    def facts(self, state: State, seat: int) -> dict[str, Any]:
        return {
            "ahead": [turn._asdict() for turn in self.turns_ahead(state)],
            "turn_of_round": _clock(state).seats.count(seat),
        }

    def unit_facts(self, state: State, seat: int, unit: Unit) -> dict[str, Any]:
        """In how many ticks an active unit is next charged, if it stops now or spends all."""
        if not is_active(unit):
            return {"returns": None}
        short, speed = self.threshold - charge(unit), self.speed(state, unit.owner, unit.kind)
        costs = (self.cost(state.rules, unit), self.full_cost)
        return {"returns": [max(0, -(-(short + cost) // speed)) for cost in costs]}

    def unit_notes(self, state: State, unit: Unit) -> list[str]:
        return [f"speed {self.speed(state, unit.owner, unit.kind)}"]

    def position_notes(self, state: State) -> list[str]:
        """Each turn to come, as its ticks from now, its player and its types of unit."""
        turns = [
            f"+{turn.ticks}\xa0P{turn.seat}\xa0{''.join(ref.kind for ref in turn.units)}"
            for turn in self.turns_ahead(state)
        ]
        return [f"Next turns, by ticks: {', '.join(turns)}"] if turns else []

    def visible_data(self, state: State, seat: int) -> Any:
        return _clock(state)

    def load_data(self, state: State, saved: Any) -> Any:
        round_, seats = saved
        if type(round_) is not int or not all(type(n) is int and n in state.seats for n in seats):
            raise ValueError("the turns of this round are not a list of seats")
        if not 0 <= round_ <= state.turn:
            raise ValueError("the clock is ahead of the game")
        return Clock(round_, tuple(seats))


def charge_time(rules: Ruleset) -> ChargeTime:
    found = rules.in_play[ChargeTime.name]
    assert isinstance(found, ChargeTime)
    return found


def charge(unit: Unit) -> int:
    return int(unit.tag(CT) or 0)


def _with_ct(unit: Unit, ct: int) -> Unit:
    return unit.tagged(CT, str(max(0, ct)))


def _clock(state: State) -> Clock:
    found: Clock = state.mechanic_data.get(ChargeTime.name, Clock())
    return found


def _store(state: State, now: Clock) -> None:
    state.mechanic_data = {**state.mechanic_data, ChargeTime.name: now}
