"""Why an action is refused: a stable code and facts, all of which the player already knows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto

from tactics_engine.actions import Action
from tactics_engine.errors import EngineError


class Code(StrEnum):
    """The reason for a refusal. Records and prompt packs use the values, so never change them."""

    GAME_OVER = auto()
    NOT_YOUR_TURN = auto()
    ELIMINATED = auto()
    UNKNOWN_ACTION = auto()
    OFF_BOARD = auto()
    UNKNOWN_UNIT_TYPE = auto()
    UNIT_LIMIT = auto()
    NOT_YOUR_BUILDING = auto()
    NOT_ENOUGH_GOLD = auto()
    UNKNOWN_UNIT = auto()
    NOT_YOUR_UNIT = auto()
    PARALYZED = auto()
    JUST_BUILT = auto()
    ALREADY_ACTED = auto()
    ALREADY_MOVED = auto()
    ALREADY_THERE = auto()
    UNEXPLORED = auto()
    IMPASSABLE = auto()
    OCCUPIED = auto()
    OUT_OF_REACH = auto()
    NO_SUCH_ABILITY = auto()
    ON_COOLDOWN = auto()
    UNKNOWN_TARGET = auto()
    TARGET_NOT_ENEMY = auto()
    TARGET_NOT_FRIEND = auto()
    TARGET_NOT_OWN = auto()
    TARGET_IS_SELF = auto()
    TARGET_NEWLY_SEEN = auto()
    OUT_OF_RANGE = auto()
    TARGET_UNHURT = auto()
    TARGET_PARALYZED = auto()
    TARGET_NOT_PARALYZED = auto()
    ALREADY_ACTIVE = auto()
    NO_STRUCTURE = auto()
    FRIENDLY_STRUCTURE = auto()
    NOT_MOVED = auto()
    AMBUSHED = auto()
    NOT_LATEST = auto()
    ORIGIN_OCCUPIED = auto()
    EVENTFUL_MOVE = auto()
    FATAL_ROUTE = auto()
    NO_LINE_OF_SIGHT = auto()
    UNKNOWN_DIRECTION = auto()
    ALREADY_FACED = auto()
    NOTHING_TO_EXPLORE = auto()
    ROUTED = auto()
    DORMANT = auto()


# For programmers and for `verify`. What a model reads is worded by its prompt pack.
_CAUSES = {
    Code.GAME_OVER: "the game is over",
    Code.NOT_YOUR_TURN: "it is another player's turn",
    Code.ELIMINATED: "an eliminated player can only end its turn",
    Code.UNKNOWN_ACTION: "there is no action of that kind and form",
    Code.OFF_BOARD: "the tile is not on the {width}x{height} board",
    Code.UNKNOWN_UNIT_TYPE: "that type of unit is not in this game",
    Code.UNIT_LIMIT: "the player has the limit of {limit} units",
    Code.NOT_YOUR_BUILDING: "the tile is not one of the player's Buildings",
    Code.NOT_ENOUGH_GOLD: "it costs {cost} and the player has {gold}",
    Code.UNKNOWN_UNIT: "the player has no unit there",
    Code.NOT_YOUR_UNIT: "the unit is another player's",
    Code.PARALYZED: "the unit is paralyzed",
    Code.JUST_BUILT: "the unit was built in this turn",
    Code.ALREADY_ACTED: "the unit has already acted",
    Code.ALREADY_MOVED: "the unit has already moved",
    Code.ALREADY_THERE: "the unit is already on that tile",
    Code.UNEXPLORED: "the tile is unexplored",
    Code.IMPASSABLE: "the tile is water",
    Code.OCCUPIED: "a unit stands on the tile",
    Code.OUT_OF_REACH: "no route to the tile is within the unit's movement of {movement}",
    Code.NO_SUCH_ABILITY: "the unit does not have that ability",
    Code.ON_COOLDOWN: "the ability is ready in {turns} turn(s)",
    Code.UNKNOWN_TARGET: "the player sees no such target",
    Code.TARGET_NOT_ENEMY: "the target is not an enemy",
    Code.TARGET_NOT_FRIEND: "the target is an enemy",
    Code.TARGET_NOT_OWN: "the target is not the player's own unit",
    Code.TARGET_IS_SELF: "the unit cannot use that on itself",
    Code.TARGET_NEWLY_SEEN: "the target was not in view when the unit's move was ordered",
    Code.OUT_OF_RANGE: "the target is at distance {distance} and the range is {near}-{far}",
    Code.TARGET_UNHURT: "the target has full HP",
    Code.TARGET_PARALYZED: "the target is paralyzed",
    Code.TARGET_NOT_PARALYZED: "the target is not paralyzed",
    Code.ALREADY_ACTIVE: "the target already has that effect",
    Code.NO_STRUCTURE: "the unit is not on a structure",
    Code.FRIENDLY_STRUCTURE: "the structure belongs to the player's side",
    Code.NOT_MOVED: "the unit has no move to cancel",
    Code.AMBUSHED: "a move that met an ambush cannot be cancelled",
    Code.NOT_LATEST: "under fog only the latest action can be cancelled",
    Code.ORIGIN_OCCUPIED: "another unit stands where the move began",
    Code.EVENTFUL_MOVE: "a move that was cut short or put the unit in peril cannot be cancelled",
    Code.FATAL_ROUTE: "the unit would die on the way",
    Code.NO_LINE_OF_SIGHT: "something high or unexplored is in the way",
    Code.UNKNOWN_DIRECTION: "the direction is not up, down, left or right",
    Code.ALREADY_FACED: "the unit has already chosen its facing",
    Code.NOTHING_TO_EXPLORE: "no tile is unexplored",
    Code.ROUTED: "the unit is routed, and can only move away from the enemy",
    Code.DORMANT: "the structure is dormant, and is taken by standing on it",
}


@dataclass(frozen=True)
class Refusal:
    """Why an action is not legal: a code, and the numbers that explain it."""

    code: Code
    facts: Mapping[str, int] = field(default_factory=dict)

    @property
    def cause(self) -> str:
        """The reason in words."""
        return _CAUSES[self.code].format_map(self.facts)


class IllegalActionError(EngineError):
    """An action was refused. Nothing has changed."""

    def __init__(self, action: Action, refusal: Refusal) -> None:
        super().__init__(action, refusal)
        self.action = action
        self.refusal = refusal

    def __str__(self) -> str:
        return f"{self.action} is refused ({self.refusal.code}): {self.refusal.cause}"
