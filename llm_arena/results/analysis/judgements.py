"""What the review says of one turn. Chances and losses are in percentage points."""

import json
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt

from llm_arena.game.messages import ToolCall, assistant_message
from llm_arena.results.stats import rates
from tactics_engine import Action
from tactics_engine.grid import Point

LABELS = {"blunder": 20, "mistake": 10, "inaccuracy": 5}  # each with the least loss that gets it
DECIDED = 10  # percent. A game is open while each side has at least this chance.

Cause = Literal["purchases", "attacks", "exposure", "captures", "other"]
CAUSES: tuple[Cause, ...] = get_args(Cause)
Chance = Annotated[float, Field(ge=0, le=100)]


class _Finite(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class Consequences(_Finite):
    """What a turn does, and what the reply then does. Units have the player's names."""

    buys: list[str] = []
    attacks: list[str] = []  # the targets
    spells: list[str] = []  # as in "haste on W1"
    kills: list[str] = []
    captures: list[str] = []
    seizes: list[str] = []  # without capturing
    places: dict[str, Point] = {}  # where its units end
    loses: list[str] = []  # units and structures
    killers: dict[str, str] = {}  # of the units that the reply kills, as in "a hasted Warrior"
    wounds: dict[str, int] = {}  # the HP that the reply takes from each unit
    behind: dict[str, str] = {}  # for a unit, the neighbour that stands between it and the enemy
    wins: bool = False
    loses_game: bool = False
    resigns: bool = False
    forfeits: bool = False

    @property
    def structures_lost(self) -> list[str]:
        return [each for each in self.loses if each.startswith("the ")]


class Call(_Finite):
    """A tool call, with the names that the player would have had for the units."""

    name: str
    arguments: dict[str, str | int]

    def __str__(self) -> str:
        return " ".join([self.name, *map(str, self.arguments.values())]).strip()


def message_of(calls: Iterable[Call]) -> dict[str, Any]:
    """Calls as an assistant message for `Env.step`."""
    return assistant_message(
        [ToolCall(name=c.name, arguments=json.dumps(c.arguments)) for c in calls]
    )


class Punishment(_Finite):
    """The opponent's best reply to the turn that was played, on the true board."""

    at: NonNegativeInt  # the index in the replay of the first action after that turn
    actions: list[Action]
    calls: list[Call]  # with the opponent's names for the units
    found: bool | None  # whether the real reply took most of what was at risk, if anything was


class Better(_Finite):
    """The best turn found, from where it leaves the one that was played."""

    at: NonNegativeInt  # the index in the replay of the first action that it replaces
    actions: list[Action]
    calls: list[Call]
    consequences: Consequences
    instead_of: Consequences  # those of the turn that was played, from there on

    @property
    def saves(self) -> list[str]:
        """The units and structures that only the played turn loses to the reply."""
        played = self.instead_of
        return [
            each
            for each in played.loses
            if each not in self.consequences.loses
            and (each in played.killers or each in played.structures_lost)
        ]


class Judgement(_Finite):
    """`before` - `loss` + `luck` is `after`. Those four follow from what the player knew."""

    seat: Annotated[int, Field(ge=1, le=2)]
    turn: NonNegativeInt
    ply: NonNegativeInt = 0
    before: Chance
    after: Chance
    loss: Chance
    luck: float
    weight: Annotated[float, Field(ge=0, le=1)]  # how much of a turn it counts as, in a mean
    true_before: Chance  # as the turn began, with nothing hidden
    true_chance: Chance  # and after it
    ends_game: bool = False
    causes: dict[Cause, float] = {}  # they add up to `loss`
    better: Better | None
    minor: Better | None = None  # the same for a loss too small for a label, as an example
    reply: Punishment | None = None
    outcome: Consequences = Consequences()  # of this turn and of the reply that really came
    incomes: tuple[int, int] = (0, 0)  # the player's and the opponent's, after that reply

    @property
    def is_decided(self) -> bool:
        """On the true board, both before the turn and after it."""
        low, high = sorted((self.true_before, self.true_chance))
        return high < DECIDED or low > 100 - DECIDED

    @property
    def is_open(self) -> bool:
        """Whether there was something to lose, in truth and by what the player knew."""
        return not self.is_decided and max(self.before, self.after) >= DECIDED

    def shown_chance(self, seat: int) -> float:
        """A seat's chance on the true board, as charts and stories give it.

        The search flatters whoever is to move, so its figure swings from one turn to the next.
        In the mean of those before and after a turn, each side is to move once.
        """
        own = self.true_chance if self.ends_game else (self.true_before + self.true_chance) / 2
        return round(own if seat == self.seat else 100 - own, 1)

    @property
    def label(self) -> str | None:
        """Only an open turn has one."""
        labels = (label for label, least in LABELS.items() if self.loss >= least)
        return next(labels, None) if self.is_open else None

    @property
    def figures(self) -> dict[str, Any]:
        """Those that the JSON and the export give."""
        stored = self.model_dump(
            include={"before", "after", "loss", "luck", "weight", "true_chance"}
        )
        return stored | {
            "label": self.label,
            "open": self.is_open,
            "shown_chance": self.shown_chance(1),
        }

    @property
    def verdict(self) -> str:
        """Its label, or why it has none."""
        if self.is_open:
            return self.label or "sound"
        return "game decided" if self.is_decided else "seemed lost"


def loss_sample(games: Iterable[Sequence[Judgement]], cause: Cause | None = None) -> rates.Sample:
    """One player's losses and weights in each game, which pool to its loss in a full, open turn.

    Only open turns count. The sample is empty if there is too little to judge,
    which is less than one such turn in all.
    """
    sample = [game_loss(turns, cause) for each in games if (turns := open_turns(each))]
    return sample if sum(weight for _, weight in sample) >= 1 else []


def game_loss(turns: Sequence[Judgement], cause: Cause | None = None) -> tuple[float, float]:
    """The points given away, in all or for one cause, and the full turns that they count as."""
    lost = sum(turn.causes.get(cause, 0) if cause else turn.loss for turn in turns)
    return lost, sum(turn.weight for turn in turns)


def open_turns(turns: Iterable[Judgement]) -> list[Judgement]:
    return [turn for turn in turns if turn.is_open]
