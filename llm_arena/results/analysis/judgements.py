"""What the review says of one turn. Chances and losses are in percentage points."""

import json
from collections.abc import Iterable, Iterator, Sequence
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
    true_chance: Chance  # after the turn, with nothing hidden
    causes: dict[Cause, float] = {}  # they add up to `loss`
    better: Better | None
    minor: Better | None = None  # the same for a loss too small for a label, as an example
    reply: Punishment | None = None
    outcome: Consequences = Consequences()  # of this turn and of the reply that really came
    incomes: tuple[int, int] = (0, 0)  # the player's and the opponent's, after that reply

    @property
    def is_open(self) -> bool:
        """Whether, by what the player knew, there was something to win or lose."""
        return (
            max(self.before, self.after) >= DECIDED
            and min(self.before, self.after) <= 100 - DECIDED
        )

    def true_chance_of(self, seat: int) -> float:
        return self.true_chance if seat == self.seat else 100 - self.true_chance

    @property
    def label(self) -> str | None:
        return next((label for label, least in LABELS.items() if self.loss >= least), None)


def loss_sample(games: Iterable[Sequence[Judgement]], cause: Cause | None = None) -> rates.Sample:
    """One player's losses and weights in each game, which pool to its loss in a full, open turn.

    A game that was never open is left out. The sample is empty if there is too little to judge,
    which is less than one such turn in all.
    """
    sample = [game_loss(each, cause) for each in games if any(turn.is_open for turn in each)]
    return sample if sum(weight for _, weight in sample) >= 1 else []


def game_loss(turns: Sequence[Judgement], cause: Cause | None = None) -> tuple[float, float]:
    """The points given away, in all or for one cause, and the full turns that they count as."""
    lost = sum(turn.causes.get(cause, 0) if cause else turn.loss for turn in turns)
    return lost, sum(turn.weight for turn in turns)


def open_turns(turns: Sequence[Judgement]) -> Iterator[Judgement]:
    """The turns of a game whose player still had a chance, as it thought and on the true board."""
    for earlier, turn in zip([None, *turns], turns, strict=False):
        truth = earlier.true_chance_of(turn.seat) if earlier else turn.before
        if turn.is_open and min(turn.before, truth) >= DECIDED:
            yield turn
