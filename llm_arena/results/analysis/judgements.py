"""What the review says of one turn. Chances and losses are in percentage points."""

from collections.abc import Iterable, Sequence
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt

from llm_arena.results.stats import rates
from tactics_engine import Action
from tactics_engine.grid import Point

LABELS = {"blunder": 20, "mistake": 10, "inaccuracy": 5}  # each with the least loss that gets it

Chance = Annotated[float, Field(ge=0, le=100)]


class _Finite(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class Consequences(_Finite):
    """What a turn does, and what the best reply found then does. Units have the player's names."""

    buys: list[str] = []
    kills: list[str] = []
    captures: list[str] = []
    seizes: list[str] = []  # without capturing
    places: dict[str, Point] = {}  # where its units end
    loses: list[str] = []  # units and structures
    wins: bool = False
    loses_game: bool = False
    resigns: bool = False
    forfeits: bool = False


class Call(_Finite):
    """A tool call, with the names that the player would have had for the units."""

    name: str
    arguments: dict[str, str | int]

    def __str__(self) -> str:
        return " ".join([self.name, *map(str, self.arguments.values())]).strip()


class Better(_Finite):
    """The best turn found, from where it leaves the one that was played."""

    at: NonNegativeInt  # the index in the replay of the first action that it replaces
    actions: list[Action]
    calls: list[Call]
    consequences: Consequences
    instead_of: Consequences  # those of the turn that was played, from there on


class Judgement(_Finite):
    """`before` - `loss` + `luck` is `after`. Those four follow from what the player knew."""

    seat: Annotated[int, Field(ge=1, le=2)]
    turn: NonNegativeInt
    before: Chance
    after: Chance
    loss: Chance
    luck: float
    weight: Annotated[float, Field(ge=0, le=1)]  # how much of a turn it counts as, in a mean
    true_chance: Chance  # after the turn, with nothing hidden
    better: Better | None

    def true_chance_of(self, seat: int) -> float:
        return self.true_chance if seat == self.seat else 100 - self.true_chance

    @property
    def label(self) -> str | None:
        return next((label for label, least in LABELS.items() if self.loss >= least), None)


def loss_sample(games: Iterable[Sequence[Judgement]]) -> rates.Sample:
    """One player's losses and weights in each game, which pool to its loss in a full, open turn.

    From less than one such turn that would be a far guess, so it is held to all that it lost in its
    worst game.
    """
    sample = [(sum(t.loss for t in each), sum(t.weight for t in each)) for each in games if each]
    worst, mean = max((loss for loss, _ in sample), default=0), rates.pooled(sample)
    return [(loss * worst / mean if mean > worst else loss, weight) for loss, weight in sample]
