"""Why an action is refused: a stable code and facts, all of which the player already knows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Self

from tactics_engine.actions import Action
from tactics_engine.errors import EngineError


class Reason(StrEnum):
    """A reason for a refusal. Records and prompt packs use the values, so never change them.

    Each has a cause in words, for programmers and for `verify`. What a model reads is worded by its
    prompt pack. A mechanic lists its own reasons in a subclass.
    """

    cause: str

    def __new__(cls, value: str, cause: str = "") -> Self:
        member = str.__new__(cls, value)
        member._value_, member.cause = value, cause
        return member


class Code(Reason):
    """The reasons that the base rules give."""

    GAME_OVER = "game_over", "the game is over"
    NOT_YOUR_TURN = "not_your_turn", "it is another player's turn"
    ELIMINATED = "eliminated", "an eliminated player can only end its turn"
    UNKNOWN_ACTION = "unknown_action", "there is no action of that kind and form"
    OFF_BOARD = "off_board", "the tile is not on the {width}x{height} board"
    UNKNOWN_UNIT_TYPE = "unknown_unit_type", "that type of unit is not in this game"
    UNIT_LIMIT = "unit_limit", "the player has the limit of {limit} units"
    NOT_YOUR_BUILDING = "not_your_building", "the tile is not one of the player's Buildings"
    NOT_ENOUGH_GOLD = "not_enough_gold", "it costs {cost} and the player has {gold}"
    UNKNOWN_UNIT = "unknown_unit", "the player has no unit there"
    NOT_YOUR_UNIT = "not_your_unit", "the unit is another player's"
    PARALYZED = "paralyzed", "the unit is paralyzed"
    JUST_BUILT = "just_built", "the unit was built in this turn"
    ALREADY_ACTED = "already_acted", "the unit has already acted"
    ALREADY_MOVED = "already_moved", "the unit has already moved"
    ALREADY_THERE = "already_there", "the unit is already on that tile"
    UNEXPLORED = "unexplored", "the tile is unexplored"
    IMPASSABLE = "impassable", "the tile is water"
    OCCUPIED = "occupied", "a unit stands on the tile"
    OUT_OF_REACH = (
        "out_of_reach",
        "no route to the tile is within the unit's movement of {movement}",
    )
    NO_SUCH_ABILITY = "no_such_ability", "the unit does not have that ability"
    ON_COOLDOWN = "on_cooldown", "the ability is ready in {turns} turn(s)"
    UNKNOWN_TARGET = "unknown_target", "the player sees no such target"
    TARGET_NOT_ENEMY = "target_not_enemy", "the target is not an enemy"
    TARGET_NOT_FRIEND = "target_not_friend", "the target is an enemy"
    TARGET_NOT_OWN = "target_not_own", "the target is not the player's own unit"
    TARGET_IS_SELF = "target_is_self", "the unit cannot use that on itself"
    TARGET_NEWLY_SEEN = (
        "target_newly_seen",
        "the target was not in view when the unit's move was ordered",
    )
    OUT_OF_RANGE = (
        "out_of_range",
        "the target is at distance {distance} and the range is {near}-{far}",
    )
    TARGET_UNHURT = "target_unhurt", "the target has full HP"
    TARGET_PARALYZED = "target_paralyzed", "the target is paralyzed"
    TARGET_NOT_PARALYZED = "target_not_paralyzed", "the target is not paralyzed"
    ALREADY_ACTIVE = "already_active", "the target already has that effect"
    NO_STRUCTURE = "no_structure", "the unit is not on a structure"
    FRIENDLY_STRUCTURE = "friendly_structure", "the structure belongs to the player's side"
    NOT_MOVED = "not_moved", "the unit has no move to cancel"
    AMBUSHED = "ambushed", "a move that met an ambush cannot be cancelled"
    NOT_LATEST = "not_latest", "under fog only the latest action can be cancelled"
    ORIGIN_OCCUPIED = "origin_occupied", "another unit stands where the move began"
    EVENTFUL_MOVE = (
        "eventful_move",
        "a move that was cut short or put the unit in peril cannot be cancelled",
    )
    FATAL_ROUTE = "fatal_route", "the unit would die on the way"
    NO_LINE_OF_SIGHT = "no_line_of_sight", "something high or unexplored is in the way"
    UNKNOWN_DIRECTION = "unknown_direction", "the direction is not up, down, left or right"


@dataclass(frozen=True)
class Refusal:
    """Why an action is not legal: a code, and the numbers that explain it."""

    code: Reason
    facts: Mapping[str, int] = field(default_factory=dict)

    @property
    def cause(self) -> str:
        """The reason in words."""
        return self.code.cause.format_map(self.facts)


class IllegalActionError(EngineError):
    """An action was refused. Nothing has changed."""

    def __init__(self, action: Action, refusal: Refusal) -> None:
        super().__init__(action, refusal)
        self.action = action
        self.refusal = refusal

    def __str__(self) -> str:
        return f"{self.action} is refused ({self.refusal.code}): {self.refusal.cause}"
