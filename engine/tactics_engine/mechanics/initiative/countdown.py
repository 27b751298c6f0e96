"""The fallen, who stay on their tiles for some of their own turns and can be revived till then."""

from dataclasses import dataclass
from typing import Any, ClassVar

from tactics_engine.actions import Action
from tactics_engine.events import Built, Event, Names, Observer
from tactics_engine.grid import Point
from tactics_engine.mechanic import number
from tactics_engine.mechanics.facing import facing_centre
from tactics_engine.mechanics.initiative.charge_time import CT, charge_time
from tactics_engine.mechanics.initiative.skills import AT_TILE, SkillCode, aimed, uses
from tactics_engine.mechanics.initiative.things import FALLEN, Keeper, Thing, mask_of
from tactics_engine.refusals import Reason
from tactics_engine.state import ActionContext, State
from tactics_engine.units import Unit, UnitRef

REVIVE = "revive"


@dataclass(frozen=True, slots=True)
class Revived(Built):
    """A fallen unit stood up again."""

    is_new = False

    hp: int

    def words(self, names: Names) -> str:
        return f"{names.unit(self.unit)} is revived with {self.hp} HP"


@dataclass(frozen=True, slots=True)
class LeftBattle(Event):
    """A fallen unit's countdown ran out."""

    owner: int
    kind: str
    at: Point

    def seen_by(self, observer: Observer) -> Event | None:
        return self if self.owner == observer.seat or observer.watches(self.at) else None

    def words(self, names: Names) -> str:
        return f"the fallen {names.kind(self.kind)} at {names.tile(self.at)} leaves the battle"


@dataclass(frozen=True)
class Countdown(Keeper):
    """Any unit can revive a fallen one of its player's beside it. A healer does it better."""

    name = "countdown"
    marker_marks: ClassVar = {FALLEN: "†"}
    events = (Revived, LeftBattle)
    tools: ClassVar = {REVIVE: AT_TILE}
    turns: int = number(3, 1, 20)
    percent: int = number(25, 1, 100)  # of its HP, with which a unit is revived
    healers: tuple[str, ...] = ("C",)
    healer_percent: int = number(50, 1, 100)
    healer_range: int = number(3, 1, 20)

    def on_death(self, state: State, unit: Unit) -> list[Event]:
        body = Thing(FALLEN, unit.tile, unit.owner, unit_kind=unit.kind, number=unit.number)
        self.store(state, (*self.things(state), body))
        return []

    def turns_left(self, state: State, body: Thing) -> int:
        return self.turns - body.amount // charge_time(state.rules).threshold

    def ticks_left(self, state: State, body: Thing) -> int:
        short = self.turns * charge_time(state.rules).threshold - body.amount
        return -(-short // _speed(state, body))

    def pass_ticks(self, state: State, ticks: int) -> list[Event]:
        bodies = [
            b._replace(amount=b.amount + ticks * _speed(state, b)) for b in self.things(state)
        ]
        gone = [body for body in bodies if self.turns_left(state, body) <= 0]
        self.store(state, (body for body in bodies if body not in gone))
        return [LeftBattle(b.owner, b.unit_kind, state.board.grid.points[b.tile]) for b in gone]

    def is_known(self, state: State, seat: int, thing: Thing) -> bool:
        return thing.owner == seat or super().is_known(state, seat, thing)

    def has_skill(self, tool: str, kind: str) -> bool:
        return True

    def in_range(self, state: State, tool: str, unit: Unit) -> int:
        far = self.healer_range if unit.kind in self.healers else 1
        return state.board.grid.ring(unit.tile, 1, far)

    def aims(self, context: ActionContext, tool: str, unit: Unit, tiles: int) -> int | Reason:
        own = (body for body in self.things(context.state) if body.owner == context.seat)
        return tiles & mask_of(own, FALLEN) or SkillCode.NOTHING_THERE

    def revived_hp(self, state: State, reviver: Unit, body: Thing) -> int:
        percent = self.healer_percent if reviver.kind in self.healers else self.percent
        return -(-state.rules.units[body.unit_kind].health * percent // 100)

    def body_on(self, state: State, tile: int) -> Thing:
        return next(body for body in self.things(state) if body.tile == tile)

    def use(self, state: State, tool: str, unit: Unit, tile: int) -> list[Event]:
        body, at = self.body_on(state, tile), state.board.grid.points[tile]
        self.store(state, (each for each in self.things(state) if each != body))
        hp, ct = (
            self.revived_hp(state, unit, body),
            body.amount % charge_time(state.rules).threshold,
        )
        risen = Unit(body.owner, body.unit_kind, body.number, tile, at, hp).tagged(CT, str(ct))
        state.place(facing_centre(state, risen))
        state.regenerating &= ~(1 << tile)
        return [Revived(risen.ref, at, hp)]

    def facts(self, state: State, seat: int) -> dict[str, Any]:
        return {
            "fallen": [
                {
                    "unit": _ref(body) if body.owner == seat else None,
                    "owner": body.owner,
                    "kind": body.unit_kind,
                    "at": state.board.grid.points[body.tile],
                    "turns": self.turns_left(state, body),
                    "ticks": self.ticks_left(state, body),
                }
                for body in self.things(state)
            ]
        }

    def unit_facts(self, state: State, seat: int, unit: Unit) -> dict[str, Any]:
        found: dict[int, dict[str, Any]] = {}
        for _, there, aim in uses(state, REVIVE, unit) if self.things(state) else ():
            body, at = self.body_on(state, aim), state.board.grid.points[aim]
            way = {"unit": _ref(body), "at": at, "hp": self.revived_hp(state, unit, body)}
            found.setdefault(aim, way | {"stands": []})["stands"].append(there.at)
        return {"revivals": list(found.values())}

    def action_notes(self, state: State, seat: int, action: Action) -> list[str]:
        unit, tile = aimed(state, action)
        hp = self.revived_hp(state, unit, self.body_on(state, tile))
        return [*super().action_notes(state, seat, action), f"it has {hp} HP"]

    def label(self, state: State, thing: Thing) -> str:
        return f"{thing.unit_kind}:{min(9, self.turns_left(state, thing))}"

    def describe(self, state: State, thing: Thing) -> str:
        name, left = state.rules.units[thing.unit_kind].name, self.turns_left(state, thing)
        return f"fallen {name} of player {thing.owner}, with {left} of its turns left"

    def load_data(self, state: State, saved: Any) -> Any:
        bodies = super().load_data(state, saved)
        numbers = [(u.owner, u.number) for u in (*bodies, *state.units.values()) if u.number]
        if len(set(numbers)) < len(numbers) or any(b.number > state.built[b.owner] for b in bodies):
            raise ValueError("a fallen unit has a number that is taken, or was never given")
        return bodies


def _speed(state: State, body: Thing) -> int:
    return charge_time(state.rules).speed(state, body.owner, body.unit_kind)


def _ref(body: Thing) -> UnitRef:
    return UnitRef(body.owner, body.unit_kind, body.number)
