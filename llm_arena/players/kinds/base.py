"""What every kind of player decides: how it is written, who plays it, and how it is described."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol

from llm_arena.game.outcome import Goal
from llm_arena.players.bots.rule_sets import Maker
from llm_arena.support.errors import InputError
from tactics_engine import State
from tactics_engine.errors import quote

# The user's code for a seat, which no record holds.
Code = Callable[..., Any]


class Recorded(Protocol):
    """What a kind reads of an entrant."""

    name: str
    model: str
    bot_version: int | None
    odds: int


class PlayerKind:
    """A kind of player. The rest of the code asks it, and never tests its name."""

    name: str  # as users write it and records store it
    form: str | None = None  # how it is written, as `bot:NAME`, if it can be
    options: Sequence[str] = ("name",)
    templates: Sequence[str] = ()  # that it reads, besides those that every pack must have

    is_prompted = False  # it gets a model's prompts, tools and limits
    is_model = False  # the harness sends it requests
    is_in_process = False  # its weights are loaded here, and it chooses among the legal calls
    is_script = False  # `strategy` chooses its actions
    is_users_code = False  # so its faults are its own, and what it spends is unknown
    is_bot = False
    is_competitor = True  # results list it
    is_outside = False  # the harness waits for its moves
    is_guest = False  # it is outside the process, and could read the screen or the records
    is_person = False
    uses_stdio = False

    def read_model(self, written: str) -> str:
        """The model or bot that the text after the colon names. Raises InputError."""
        if written:
            raise InputError(
                f"{quote(f'{self.name}:{written}')} is not a player. To give a name, write "
                f"{self.name},name=NAME."
            )
        return ""

    def completions(self) -> list[str]:
        return [self.name] if self.form else []

    def identity(self, name: str, model: str, odds: int) -> dict[str, Any]:
        """The `fingerprint` of one that is not prompted, and any other fields of its entrant."""
        raise NotImplementedError

    def check(self, entrant: Recorded, starts: Iterable[State]) -> None:
        """Raise InputError if it cannot play games that begin so."""
        if not (self.is_script or self.is_model or self.is_outside):
            raise InputError(f"This release cannot seat a player of kind {quote(self.name)}.")

    def prepare(self, entrant: Recorded) -> None:
        """Do any slow work that its games share, such as compiling the search."""

    def strategy(self, entrant: Recorded, goal: Goal | None, code: Code | None) -> Maker:
        raise NotImplementedError

    def is_slow(self, entrant: Recorded, goal: Goal | None) -> bool:
        """Whether it may think long enough to hold up other games."""
        return False

    def describe(self, entrant: Recorded) -> str:
        return f"{self.name}:{entrant.model}"


class UnknownKind(PlayerKind):
    """A kind that only another release knows. Its records open, but it cannot play."""

    def __init__(self, name: str) -> None:
        self.name = name
