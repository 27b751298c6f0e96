"""A lead-in: the actions of earlier games, which the harness plays before a game begins.

A position alone lacks what each seat remembers and has just seen happen. The lead-in gives it that.
Its actions are nobody's play in the game, and are numbered backwards from -1.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, field_serializer

from llm_arena.game.entries import Count
from llm_arena.game.turns.calls import can_act
from llm_arena.support.errors import MismatchError
from tactics_engine import Action, EngineError, Game, State, View, load_state, save_state
from tactics_engine.actions import END_TURN
from tactics_engine.dice import Dice, LoadedDice
from tactics_engine.opening import with_odds

NOTHING_TO_DO = "nothing_to_do"  # why the harness passes a turn without asking the player


def _is_empty(value: object) -> bool:
    return not value


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class EarlierAction(_Stored):
    """An action as a replay has it, without what follows from it."""

    action: Action
    rolls: tuple[Count, ...] = Field(default=(), exclude_if=_is_empty)
    forced_by: str | None = Field(default=None, exclude_if=_is_empty)

    @field_serializer("action")
    def _with_named_fields(self, action: Action) -> dict[str, Any]:
        return action.to_dict()


class EarlierGame(_Stored):
    """A game as far as the next one went on from it. Each has its own odds and turn limit."""

    start: dict[str, Any]
    actions: tuple[EarlierAction, ...]


class LeadIn(_Stored):
    """All that came before a game's start. It is empty, and false, for a game with no past."""

    games: tuple[EarlierGame, ...] = ()
    notes: dict[int, str] = Field(default={}, exclude_if=_is_empty)
    # For a prompted seat, the number of the first action after its latest reply was written.
    replies: dict[int, int] = Field(default={}, exclude_if=_is_empty)

    def __bool__(self) -> bool:
        return bool(self.games)

    @property
    def forced_by(self) -> dict[int, str]:
        """For each action that the harness took, why."""
        actions = [each for game in self.games for each in game.actions]
        numbered = enumerate(actions, -len(actions))
        return {index: each.forced_by for index, each in numbered if each.forced_by}

    def followed_by(
        self,
        game: Game,
        forced_by: Mapping[int, str],
        notes: Mapping[int, str] = {},
        replies: Mapping[int, int] = {},
    ) -> Self:
        """The lead-in to where a game stands that had this one. Its steps number the mappings."""
        if not game.steps:
            return self
        actions = tuple(
            EarlierAction(action=step.action, rolls=step.rolls, forced_by=forced_by.get(index))
            for index, step in enumerate(game.steps)
        )
        return type(self)(
            games=(*self.games, EarlierGame(start=save_state(game.start), actions=actions)),
            notes={seat: text for seat, text in sorted(notes.items()) if text},
            replies={seat: index - len(actions) for seat, index in sorted(replies.items())},
        )

    def play_on(self, start: State, actions: Iterable[Action], dice: Dice) -> tuple[Self, State]:
        """This lead-in to `start` with further actions, and the position that they reach.

        Raises IllegalActionError.
        """
        game, forced_by = Game(start), {}
        for action in actions:
            begins = not game.steps or game.steps[-1].action == END_TURN
            if begins and action == END_TURN and not can_act(game.view(game.state.mover)):
                forced_by[len(game.steps)] = NOTHING_TO_DO
            game.play(action, dice)
        return self.followed_by(game, forced_by), game.state

    def game(self, start: State) -> Game:
        """The game at `start`, with what each seat remembers. Raises MismatchError."""
        latest = None
        for latest, _ in self._positions():  # noqa: B007
            pass
        return _going_on(latest, start)

    def views(self, seat: int, *, forced: bool = False) -> Iterator[View]:
        """What a seat knew before each action that it chose, or with `forced` each of its own."""
        for game, coming in self._positions():
            if game.state.mover == seat and (forced or not coming.forced_by):
                yield game.view(seat)

    def _positions(self) -> Iterator[tuple[Game, EarlierAction]]:
        """The game before each action, which is played when the next is asked for."""
        game = None
        for earlier in self.games:
            try:
                game = _going_on(game, load_state(earlier.start))
                for each in earlier.actions:
                    yield game, each
                    if game.play(each.action, LoadedDice(each.rolls)).rolls != each.rolls:
                        raise EngineError(f"{each.action} has rolls that it does not need")
            except EngineError as error:
                problem = str(error).rstrip(".")
                raise MismatchError(f"the lead-in cannot be played: {problem}.") from error


NO_LEAD_IN = LeadIn()


def _going_on(earlier: Game | None, start: State) -> Game:
    """A game that takes over from another. Only the odds and the turn limit may change."""
    if earlier:
        reached = with_odds(earlier.state, start.odds)
        reached.max_turns = start.max_turns
        if save_state(reached) != save_state(start):
            raise MismatchError("the lead-in does not lead to the position that follows it.")
    return Game(start, after=earlier)
