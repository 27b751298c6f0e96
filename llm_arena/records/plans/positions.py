"""A position from a real game, to be played for one turn."""

from functools import cached_property
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, PlainSerializer

from llm_arena.support.text import fingerprint
from tactics_engine import Action, Game, SeededDice, State, new_state, parse_map

Theme = Literal["combination", "defence", "restraint", "purchase", "manoeuvre"]
Grade = Literal["easy", "medium", "hard"]


class StoredPosition(BaseModel):
    """A game under the classic rules and fog, up to the start of one of its turns."""

    model_config = ConfigDict(frozen=True)

    theme: Theme
    grade: Grade
    seat: Annotated[int, Field(ge=1, le=2)]  # that is to move
    seed: int  # of the game's dice
    max_turns: int
    map: str  # as CSV
    actions: tuple[Annotated[Action, PlainSerializer(Action.to_dict)], ...]

    @cached_property
    def digest(self) -> str:
        return fingerprint([self.seed, self.max_turns, self.map, self.actions])

    def game(self) -> Game:
        """The game at the position. Raises IllegalActionError."""
        game, dice = Game(self.opening()), SeededDice(self.seed)
        for action in self.actions:
            game.play(action, dice)
        return game

    def opening(self) -> State:
        """The start of the game, before the actions."""
        return new_state(parse_map(self.map), fog=True, max_turns=self.max_turns)
