"""The seams at which a variant's rules plug in.

A Mechanic is a frozen dataclass of its numbers, and overrides the few seams that it needs. A
Ruleset lists those in play, and the base rules ask each in turn. Whatever decides what is legal
must read only what the mover knows.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from tactics_engine.actions import Action
from tactics_engine.board import Board
from tactics_engine.dice import Dice
from tactics_engine.events import Event
from tactics_engine.forecasts import AttackOutcome, DamageOdds, Hazard, Seizure
from tactics_engine.refusals import Code
from tactics_engine.routes import EIGHTHS, MoveCosts
from tactics_engine.units import Unit, UnitType

if TYPE_CHECKING:
    from tactics_engine.ruleset import Ruleset
    from tactics_engine.state import ActionContext, State


Ratio = tuple[int, int]


Stages = Iterator[list[Event]]  # every player looks again after each
NumberTable = tuple[tuple[str, int], ...]  # a number for each unit or terrain code


@dataclass(frozen=True)
class DamageStep:
    """One multiplier of a blow."""

    name: str
    rounded: bool = True
    at_least: int = 0
    shift: int = 0  # its bonus to the striker's dice, which then stands in for the multiplier


@dataclass(slots=True)
class Hit:
    state: State
    striker: Unit
    victim: Unit
    distance: int
    is_counter: bool


class Tag(NamedTuple):
    """Something that a mechanic notes on a unit."""

    values: tuple[str, ...]
    public: bool  # whether others see it


def number(default: int, least: int = 0, most: int = 1000) -> int:
    """A field that a rules file may set, within those bounds."""
    return field(default=default, metadata={"bounds": (least, most)})


def number_table(defaults: Mapping[str, int], least: int, most: int) -> NumberTable:
    return field(default=tuple(defaults.items()), metadata={"bounds": (least, most)})


@dataclass(frozen=True)
class Mechanic:
    name: ClassVar[str]  # of its switch
    features: ClassVar[tuple[str, ...]] = ()  # of a map, that it gives a meaning to
    tags: ClassVar[Mapping[str, Tag]] = {}
    tools: ClassVar[Mapping[str, tuple[str, ...]]] = {}  # orders for one unit, with their choices
    damage_steps: ClassVar[tuple[DamageStep, ...]] = ()  # they come just before defence

    def overrides(self, seam: str) -> bool:
        return getattr(type(self), seam) is not getattr(Mechanic, seam)

    # Setting up

    def modify_unit_type(self, unit: UnitType) -> UnitType:
        return unit

    def check_rules(self, rules: Ruleset) -> None:
        """Raises RulesError if it cannot be played with the other settings."""

    # Movement

    def step_costs(self, costs: MoveCosts) -> None:
        """Change what steps cost, and where they end."""

    def cheapest_step(self) -> int:
        """In eighths, for a bound on how far units can go."""
        return EIGHTHS

    def route_hazards(self, state: State, unit: Unit, route: Sequence[int]) -> list[Hazard]:
        """What may hurt a unit that enters those tiles."""
        return []

    # Range

    def extra_range(self, stats: UnitType, above: int) -> int:
        """For an attack from that many steps above its target."""
        return 0

    def blocks_shot(self, board: Board, explored: int, kind: str, tile: int, target: int) -> bool:
        return False

    # Damage

    def multiplier(self, step: str, hit: Hit) -> Ratio | None:
        """For one of its `damage_steps`. None if that does not apply to this blow."""
        return None

    def roll(self, hit: Hit) -> DamageOdds:
        """Overridden to replace the way in which a blow becomes damage."""
        raise NotImplementedError

    def sequels(
        self, attacker: Unit, target: Unit, outcome: AttackOutcome, rules: Ruleset
    ) -> dict[str, Fraction]:
        """For a forecast: the chance of each thing that may follow an attack that ends so."""
        return {}

    def modify_seizure(self, state: State, unit: Unit, seizure: Seizure) -> Seizure:
        return seizure

    # Orders

    def restrict(self, context: ActionContext, kind: str, unit: Unit, tiles: int) -> int | Code:
        """A further sieve, for targets that the base rules allow."""
        return tiles

    def prevents_attack(self, unit: Unit) -> bool:
        """Whether the unit cannot attack in its next turn."""
        return False

    def validate(self, context: ActionContext, tool: str, unit: Unit) -> Code | None:
        """Why one of the mover's units cannot be given one of its `tools`."""
        raise NotImplementedError

    def execute(self, state: State, action: Action, dice: Dice) -> Stages:
        """Play one of its `tools`."""
        raise NotImplementedError

    # The turn

    def before_action(self, state: State, action: Action, dice: Dice) -> Stages:
        return iter(())

    def after_action(self, state: State, action: Action, events: list[Event], dice: Dice) -> Stages:
        return iter(())

    def begin_turn(self, state: State) -> None:
        """Also called for the opening position."""

    def finish_turn(self, state: State) -> list[Event]:
        return []

    def on_elimination(self, state: State, seat: int) -> None:
        """A player is out, and still has its structures."""

    # Its entry in the State's `mechanic_data`

    def visible_data(self, state: State, seat: int) -> Any:
        """As much of it as a player knows."""
        raise NotImplementedError

    def load_data(self, state: State, saved: Any) -> Any:
        """From JSON. Raises ValueError."""
        raise ValueError(f"{self.name} keeps no data")
