"""The interface through which a variant changes the rules.

A Mechanic is a frozen dataclass of its numbers. Its methods are the seams: the base rules call them
on each mechanic in play, and a mechanic overrides the few that it needs. Whatever decides what is
legal must read only what the acting player knows.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from tactics_engine.actions import Action
from tactics_engine.board import Board
from tactics_engine.dice import Dice
from tactics_engine.events import Event
from tactics_engine.forecasts import AttackOutcome, DamageOdds, Hazard, Seizure
from tactics_engine.grid import Point
from tactics_engine.refusals import Reason
from tactics_engine.routes import EIGHTHS, Footing, MoveCosts
from tactics_engine.units import Unit, UnitType

if TYPE_CHECKING:
    from tactics_engine.ruleset import Ruleset
    from tactics_engine.state import ActionContext, State


Ratio = tuple[int, int]  # numerator and denominator
Stages = Iterator[list[Event]]  # an action's events in parts; sight is updated after each
NumberTable = tuple[tuple[str, int], ...]  # a number for each unit or terrain code


class JointStage(list[Event]):
    """A stage that is no one player's doing, although one player's action sets it off.

    Screens and replays show such stages one at a time, under the name of their phase.
    """

    def __init__(self, phase: str, events: Iterable[Event]) -> None:
        super().__init__(events)
        self.phase = phase


@dataclass(frozen=True)
class DamageStep:
    """One named multiplier in the damage formula, and how the result is rounded after it."""

    name: str
    rounded: bool = True  # whether damage is rounded down after this step
    at_least: int = 0  # the least damage that rounding leaves
    shift: int = 0  # under dice pools, a bonus to the striker's rolls that replaces the multiplier
    guard: int = 0  # the same for the victim's rolls


@dataclass(slots=True)
class Hit:
    """One unit striking another, in an attack or a counterattack: the damage formula's input."""

    state: State
    striker: Unit
    victim: Unit
    distance: int
    is_counter: bool


class Tag(NamedTuple):
    """A kind of label that a mechanic puts on units, and how people are shown it."""

    values: tuple[str, ...]
    public: bool  # whether others see it
    words: str  # with {} for the value
    marks: str = ""  # a character for each value, or one for all
    key: str = ""  # what the marks mean
    pattern: str = ""  # if set, a value is any text that matches, and `values` are examples
    is_group: bool = False  # whether a player's units with one value take their orders together
    is_transient: bool = False  # it lasts only within one action, so no prompt shows it

    def allows(self, value: object) -> bool:
        if self.pattern:
            return isinstance(value, str) and bool(re.fullmatch(self.pattern, value))
        return value in self.values

    def mark(self, value: str) -> str:
        """The character for a value, which is told from others by its first word."""
        if len(self.marks) < 2:
            return self.marks
        return self.marks[[each.split()[0] for each in self.values].index(value.split()[0])]

    def meaning(self, value: str) -> str:
        """What that mark stands for. Of a free value it shows the first word, or nothing."""
        if self.pattern and len(self.marks) == 1:
            return self.key
        return self.words.format(value.split()[0] if self.pattern else value)


class Marker(NamedTuple):
    """Something that a mechanic has on a tile, for a board to draw."""

    at: Point
    kind: str  # a noun, which also names its picture on the page
    mark: str  # one character
    label: str  # up to three more, such as a countdown
    owner: int
    words: str  # its whole description


class Tool(NamedTuple):
    """A kind of action that a mechanic adds, by the fields of the call that orders it.

    The fields are `unit` or `unit_type`, and then `x` and `y`, `target`, `direction` or nothing.
    """

    fields: tuple[str, ...] = ("unit",)
    directions: tuple[str, ...] = ()
    is_shortcut: bool = False  # it does nothing that moves and attacks could not
    is_finishing: bool = False  # it may follow a unit's action, and is no work in itself
    may_attack: bool = False  # at once, so that its first roll is for damage
    is_secret: bool = False  # nothing that other players see may follow from its use

    @property
    def is_aimed(self) -> bool:
        """Whether its action has a target: a tile, or a unit on one."""
        return "x" in self.fields or "target" in self.fields

    def fits(self, action: Action) -> bool:
        """Whether an action has just the parts that this tool takes."""
        chooses = "unit_type" in self.fields or "direction" in self.fields
        given = tuple(part is not None for part in action[1:])
        return given == ("unit" in self.fields, self.is_aimed, chooses)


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
    wording: ClassVar[str]  # the template of a prompt pack that tells models of it
    needs: ClassVar[tuple[str, ...]] = ()  # the mechanics without which it has no meaning
    excludes: ClassVar[Mapping[str, str]] = {}  # those that it cannot be played with, and why
    # What it takes the place of: base tools, the hooks of a turn, and sections of the prompt.
    replaces: ClassVar[tuple[str, ...]] = ()
    keeps_secrets: ClassVar[bool] = False  # whether it hides things from players without fog too
    features: ClassVar[tuple[str, ...]] = ()  # the map codes that it gives a meaning to
    unit_types: ClassVar[tuple[UnitType, ...]] = ()  # further ones, which cannot be bought
    tags: ClassVar[Mapping[str, Tag]] = {}
    tools: ClassVar[Mapping[str, Tool]] = {}  # a name has the same fields in every mechanic
    damage_steps: ClassVar[tuple[DamageStep, ...]] = ()  # they come just before defence
    # What it can bring about and the base rules cannot. Their wording counts only where it is used.
    events: ClassVar[tuple[type[Event], ...]] = ()
    refusals: ClassVar[tuple[Reason, ...]] = ()
    marker_marks: ClassVar[Mapping[str, str]] = {}  # for each kind of its `markers`, for a legend
    harm: ClassVar[str] = ""  # for people, how a unit comes to be Hurt by it
    harms_by_luck: ClassVar[bool] = False

    def overrides(self, seam: str) -> bool:
        """Whether this mechanic has its own version of the method with that name."""
        return getattr(type(self), seam) is not getattr(Mechanic, seam)

    # Setting up

    def modify_unit_type(self, unit: UnitType) -> UnitType:
        """Change a type of unit, such as by giving it a trait, when the Ruleset is made."""
        return unit

    def stats_of(self, rules: Ruleset, unit: Unit) -> UnitType:
        """The statistics of a unit that has tags, where they follow from those."""
        raise NotImplementedError

    def check_rules(self, rules: Ruleset) -> None:
        """Raise RulesError if this mechanic cannot be played with the other settings."""

    def apply_odds(self, state: State) -> None:
        """Give the seats what their `odds` bring besides income, after those have changed."""

    # Movement

    def step_costs(self, costs: MoveCosts) -> None:
        """Change, in place, what steps cost and which tiles end a move."""

    def footing(self, state: State, unit: Unit, footing: Footing, *, as_known: bool) -> Footing:
        """Add what the position does to a unit's move: all of it, or only what its player knows."""
        return footing

    def on_move(self, state: State, unit: Unit, route: Sequence[int]) -> Unit:
        """Change a unit that is about to enter those tiles, such as by making it pay for them."""
        return unit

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

    def forbids(self, state: State, kind: str, unit: Unit) -> Reason | None:
        """Why a unit cannot take that kind of action now, whatever its target."""
        return None

    def restrict(self, context: ActionContext, kind: str, unit: Unit, tiles: int) -> int | Reason:
        """Filter the targets that the base rules allow: return those left, or why none is."""
        return tiles

    def prevents_attack(self, unit: Unit) -> bool:
        """Whether the unit cannot attack in its next turn."""
        return False

    def targets(self, context: ActionContext, tool: str, unit: Unit, tiles: int) -> int | Reason:
        """Filter the targets of one of its tools for a unit: return those left, or why none is.

        A tool that is not aimed is given the unit's own tile.
        """
        raise NotImplementedError

    def sites(self, context: ActionContext, tool: str, kind: str, tiles: int) -> int | Reason:
        """The same for a tool that takes a type of unit. If not aimed, it is given tile 0."""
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

    def on_death(self, state: State, unit: Unit) -> list[Event]:
        """React to the death of a unit, which has just left the board."""
        return []

    def on_elimination(self, state: State, seat: int) -> None:
        """React to a player's elimination, before its units and structures are taken away."""

    # Facts for a prompt's templates, from a View's position. Units are given by their `ref`.

    def facts(self, state: State, seat: int) -> dict[str, Any]:
        """What it adds to `game.variant`."""
        return {}

    def unit_facts(self, state: State, seat: int, unit: Unit) -> dict[str, Any]:
        """What it adds to `unit.variant`."""
        return {}

    # Words for people

    def unit_notes(self, state: State, unit: Unit) -> list[str]:
        """What it adds to the description of a unit, besides its `tags`."""
        return []

    def tile_notes(self, state: State, at: Point) -> list[str]:
        """What it adds to the description of a tile."""
        return []

    def markers(self, state: State) -> list[Marker]:
        """What it has on tiles. Their words are added to the tiles' descriptions."""
        return []

    def position_notes(self, state: State) -> list[str]:
        """Lines to show beside the board, such as the order of the turns to come."""
        return []

    def affected(self, state: State, action: Action) -> int:
        """The tiles that a legal action with one of its tools would affect, besides its target."""
        return 0

    def seat_notes(self, state: State, seat: int) -> list[str]:
        """What it adds to the description of a player, such as what it has in reserve."""
        return []

    def action_notes(self, state: State, seat: int, action: Action) -> list[str]:
        """What an action with one of its tools would cost or do, in short lines for a menu.

        One that takes a type of unit need not be legal, since menus list every type. A mechanic
        with `on_move` is asked about moves too.
        """
        return []

    # Its entry in the State's `mechanic_data`

    def conceal(self, known: State, seat: int, state: State) -> None:
        """Take out of a player's View, in place, what public tags would give away of `state`."""

    def visible_data(self, state: State, seat: int) -> Any:
        """The part of this mechanic's data that a player knows, for its View."""
        raise NotImplementedError

    def load_data(self, state: State, saved: Any) -> Any:
        """Read this mechanic's data back from a save. Raises ValueError if it is damaged."""
        raise ValueError(f"{self.name} keeps no data")
