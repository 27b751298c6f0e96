"""The interface through which a variant changes the rules.

A Mechanic is a frozen dataclass of its numbers. Its methods are the seams: the base rules call them
on each mechanic in play, and a mechanic overrides the few that it needs. Whatever decides what is
legal must read only what the acting player knows.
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


Ratio = tuple[int, int]  # numerator and denominator
Stages = Iterator[list[Event]]  # an action's events in parts; sight is updated after each
NumberTable = tuple[tuple[str, int], ...]  # a number for each unit or terrain code


@dataclass(frozen=True)
class DamageStep:
    """One named multiplier in the damage formula, and how the result is rounded after it."""

    name: str
    rounded: bool = True  # whether damage is rounded down after this step
    at_least: int = 0  # the least damage that rounding leaves
    shift: int = 0  # under dice pools, a bonus to the striker's rolls that replaces the multiplier


@dataclass(slots=True)
class Hit:
    """One unit striking another, in an attack or a counterattack: the damage formula's input."""

    state: State
    striker: Unit
    victim: Unit
    distance: int
    is_counter: bool


class Tag(NamedTuple):
    """A kind of label that a mechanic puts on units, with the values that it can take."""

    values: tuple[str, ...]
    public: bool  # whether others see it


def number(default: int, least: int = 0, most: int = 1000) -> int:
    """Declare a mechanic's whole-number field, which a rules file may set within those bounds."""
    return field(default=default, metadata={"bounds": (least, most)})


def number_table(defaults: Mapping[str, int], least: int, most: int) -> NumberTable:
    """Declare a mechanic's field of one number for each code, each within those bounds."""
    return field(default=tuple(defaults.items()), metadata={"bounds": (least, most)})


@dataclass(frozen=True)
class Mechanic:
    """One optional rule. By default every seam leaves the base rules as they are."""

    name: ClassVar[str]  # its key in a rules file
    features: ClassVar[tuple[str, ...]] = ()  # the map codes that it gives a meaning to
    tags: ClassVar[Mapping[str, Tag]] = {}
    tools: ClassVar[Mapping[str, tuple[str, ...]]] = {}  # orders for one unit, with their choices
    damage_steps: ClassVar[tuple[DamageStep, ...]] = ()  # they come just before defence
    # What it can bring about and the base rules cannot. Their wording counts only where it is used.
    events: ClassVar[tuple[str, ...]] = ()  # by their `type`
    refusals: ClassVar[tuple[Code, ...]] = ()

    def overrides(self, seam: str) -> bool:
        """Whether this mechanic has its own version of the method with that name."""
        return getattr(type(self), seam) is not getattr(Mechanic, seam)

    # Setting up

    def modify_unit_type(self, unit: UnitType) -> UnitType:
        """Change a type of unit, such as by giving it a trait, when the Ruleset is made."""
        return unit

    def check_rules(self, rules: Ruleset) -> None:
        """Raise RulesError if this mechanic cannot be played with the other settings."""

    # Movement

    def step_costs(self, costs: MoveCosts) -> None:
        """Change, in place, what steps cost and which tiles end a move."""

    def cheapest_step(self) -> int:
        """The least that it lets a step cost, in eighths. This bounds how far units can go."""
        return EIGHTHS

    def route_hazards(self, state: State, unit: Unit, route: Sequence[int]) -> list[Hazard]:
        """What may hurt a unit that enters those tiles."""
        return []

    # Range

    def extra_range(self, stats: UnitType, above: int) -> int:
        """The range added to an attack from that many steps above its target."""
        return 0

    def blocks_shot(self, board: Board, explored: int, kind: str, tile: int, target: int) -> bool:
        """Whether something blocks the line from a unit on `tile` to `target`."""
        return False

    # Damage

    def multiplier(self, step: str, hit: Hit) -> Ratio | None:
        """The ratio of one of its `damage_steps`, or None if that does not apply to this hit."""
        return None

    def roll(self, hit: Hit) -> DamageOdds:
        """Replace the damage formula: give each amount that a hit can do, with its chance."""
        raise NotImplementedError

    def sequels(
        self, attacker: Unit, target: Unit, outcome: AttackOutcome, rules: Ruleset
    ) -> dict[str, Fraction]:
        """The chance of each after-effect of an outcome, such as a rout, for a forecast to show."""
        return {}

    def modify_seizure(self, state: State, unit: Unit, seizure: Seizure) -> Seizure:
        """Reduce a seizure's damage, or pass some of it to units that guard the structure."""
        return seizure

    # Orders

    def restrict(self, context: ActionContext, kind: str, unit: Unit, tiles: int) -> int | Code:
        """Filter the targets that the base rules allow: return those left, or why none is."""
        return tiles

    def prevents_attack(self, unit: Unit) -> bool:
        """Whether the unit cannot attack in its next turn."""
        return False

    def validate(self, context: ActionContext, tool: str, unit: Unit) -> Code | None:
        """Why one of the player's units may not use one of its `tools`, or None if it may."""
        raise NotImplementedError

    def execute(self, state: State, seat: int, action: Action, dice: Dice) -> Stages:
        """Play an action that uses one of its `tools`."""
        raise NotImplementedError

    # The turn

    def before_action(self, state: State, seat: int, action: Action, dice: Dice) -> Stages:
        """Act just before any action is played, yielding the events of each stage."""
        return iter(())

    def after_action(self, state: State, action: Action, events: list[Event], dice: Dice) -> Stages:
        """React to a base action and its events, yielding the events of each further stage."""
        return iter(())

    def begin_turn(self, state: State, seat: int) -> None:
        """Update the position as a player's turn starts, and in the opening position."""

    def finish_turn(self, state: State, seat: int) -> list[Event]:
        """Update the position as a player's turn ends, and return what happened."""
        return []

    def next_turn(self, state: State, seat: int) -> tuple[int, int] | None:
        """The round and the seat of the turn after a player's, or None for the order of the seats.

        A seat may have any number of turns in a round, and several in a row.
        """
        return None

    def on_elimination(self, state: State, seat: int) -> None:
        """React to a player's elimination, before its units and structures are taken away."""

    # Its entry in the State's `mechanic_data`

    def visible_data(self, state: State, seat: int) -> Any:
        """The part of this mechanic's data that a player knows, for its View."""
        raise NotImplementedError

    def load_data(self, state: State, saved: Any) -> Any:
        """Read this mechanic's data back from a save. Raises ValueError if it is damaged."""
        raise ValueError(f"{self.name} keeps no data")
