"""Special abilities under `orders`. Each is a trait that the phases of a round look for."""

from dataclasses import dataclass, replace
from typing import ClassVar

from tactics_engine.events import AutoHealed, Event
from tactics_engine.mechanic import DamageStep, Hit, Mechanic, Ratio, number
from tactics_engine.mechanics.dice_pools import HP_A_WOUND
from tactics_engine.ruleset import Ruleset
from tactics_engine.state import State
from tactics_engine.units import Unit, UnitType

CHARGING = "charging"  # a tag on the striker of a Hit, and never on the board


@dataclass(frozen=True)
class _Ability(Mechanic):
    wording = "variant_orders.jinja"
    needs: ClassVar[tuple[str, ...]] = ("secret_orders",)
    units: tuple[str, ...] = ()

    def modify_unit_type(self, unit: UnitType) -> UnitType:
        return replace(unit, traits=(*unit.traits, self.name)) if unit.code in self.units else unit

    @classmethod
    def of(cls, rules: Ruleset, unit: Unit) -> bool:
        """Whether a unit has this ability."""
        return cls.name in rules.units[unit.kind].traits


@dataclass(frozen=True)
class Sturdy(_Ability):
    """A charge gets no bonus against it."""

    name = "sturdy"
    units: tuple[str, ...] = ("K",)


@dataclass(frozen=True)
class SavageCharge(_Ability):
    """Its charge bonus is 2 instead of 1."""

    name = "savage_charge"
    damage_steps = (DamageStep("savage_charge", rounded=False, shift=1),)
    units: tuple[str, ...] = ("B",)

    def multiplier(self, step: str, hit: Hit) -> Ratio | None:
        return (5, 4) if has_charge_bonus(hit) and self.of(hit.state.rules, hit.striker) else None


@dataclass(frozen=True)
class Piercing(_Ability):
    """Its victim has -1 to defence rolls."""

    name = "piercing"
    damage_steps = (DamageStep("piercing", rounded=False, guard=-1),)
    units: tuple[str, ...] = ("A", "S")

    def multiplier(self, step: str, hit: Hit) -> Ratio | None:
        return (4, 3) if self.of(hit.state.rules, hit.striker) else None


@dataclass(frozen=True)
class Command(_Ability):
    """A friendly regiment next to it may use its discipline."""

    name = "command"
    needs = ("secret_orders", "discipline")
    units: tuple[str, ...] = ("K",)


@dataclass(frozen=True)
class Fear(_Ability):
    """An enemy regiment next to it has 1 less discipline."""

    name = "fear"
    needs = ("secret_orders", "discipline")
    units: tuple[str, ...] = ("S", "B")


@dataclass(frozen=True)
class Regeneration(_Ability):
    """It and the friends next to it heal a wound as each round ends."""

    name = "regeneration"
    units: tuple[str, ...] = ("C",)
    wound: int = number(HP_A_WOUND, 1)


def regenerate(state: State) -> list[Event]:
    """Heal each unit that has Regeneration, or is next to a friend that has."""
    rules, events = state.rules, list[Event]()
    if not isinstance(ability := rules.in_play.get(Regeneration.name), Regeneration):
        return events
    healers = sum(1 << unit.tile for unit in state.units.values() if ability.of(rules, unit))
    for _, unit in sorted(state.units.items()):
        is_near = state.board.grid.ring(unit.tile, 0, 1) & healers & state.friends(unit.owner)
        if is_near and (gain := min(ability.wound, rules.units[unit.kind].health - unit.hp)):
            state.place(unit.with_hp(unit.hp + gain))
            events.append(AutoHealed(unit.ref, gain, 0))
    return events


def charge_bonus(rules: Ruleset, unit: Unit) -> int:
    """What a charge adds to a unit's move, its initiative and its attack rolls."""
    return 1 + SavageCharge.of(rules, unit)


def has_charge_bonus(hit: Hit) -> bool:
    return bool(hit.striker.tag(CHARGING)) and not Sturdy.of(hit.state.rules, hit.victim)
