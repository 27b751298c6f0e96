"""Players that are code: the bots, a puzzle's judge, and a user's own."""

import asyncio
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, Protocol

from llm_arena.game.lead_in import NO_LEAD_IN, LeadIn
from llm_arena.game.seat import Seat
from llm_arena.players.bots import Strategy, bot_stream
from llm_arena.players.bots.rule_sets import Maker, Recalling
from llm_arena.support.errors import (
    ErrorCode,
    InputError,
    MismatchError,
    PausedError,
    machine_error,
)
from tactics_engine import Action, IllegalActionError, State, View
from tactics_engine.actions import END_TURN
from tactics_engine.dice import Dice, LoadedDice
from tactics_engine.errors import quote


class PastAction(NamedTuple):
    action: Action
    rolls: Sequence[int]
    forced: bool  # by the harness


class Rehearsal(Protocol):
    """A copy of the game, on which a script can play without a record."""

    state: State

    def view(self, seat: int) -> View: ...

    def play(self, action: Action, dice: Dice) -> object: ...


class Script:
    """A strategy in one seat of one game. It is shown only Views, and can be pickled.

    Whatever goes wrong in it is a bug and not a way of playing, so it pauses the game.
    """

    def __init__(
        self,
        name: str,
        make: Maker,
        seed: int,
        seat: int,
        *,
        slow: bool,
        lead_in: LeadIn = NO_LEAD_IN,
    ) -> None:
        self.name, self.slow = name, slow
        self._make, self._seed, self._seat = make, seed, seat
        self._lead_in = lead_in
        self._strategy: Strategy | None = None

    def choose(self, view: View) -> Action:
        """The strategy's next action, which is legal."""
        with self.errors_as_pauses(self.name):
            if self._strategy is None:
                self._strategy = self._new_strategy()
            action = self._strategy.next_action(view.copy())
            if not isinstance(action, Action):
                problem = f"next_action returned {quote(action)}, which is not an Action"
            elif action.kind == "cancel":
                problem = "it tried to cancel a move, which would show it what fog hides"
            elif refusal := view.check(action):  # by the View, so that nothing hidden is told
                problem = f"it chose an illegal action: {IllegalActionError(action, refusal)}"
            else:
                return action
        raise PausedError(ErrorCode.PLAYER_ERROR, f"{self.name}: {problem}.")

    def _new_strategy(self) -> Strategy:
        strategy = self._make(bot_stream(self._seed, self._seat))
        if isinstance(strategy, Recalling):
            for view in self._lead_in.views(self._seat):
                strategy.recall_view(view)
        self._lead_in = NO_LEAD_IN  # or it would be pickled again for each turn
        return strategy

    def take_turn(self, seat: Seat) -> None:
        while seat.to_move:
            seat.act(self.choose(seat.view))

    def plan_turn(self, game: Rehearsal, dice: Dice) -> list[Action]:
        """Play the rest of the turn on a copy of the game and its dice, and give the actions."""
        actions: list[Action] = []
        while actions[-1:] != [END_TURN] and self._plays_on(game):
            actions.append(self.choose(game.view(self._seat)))
            game.play(actions[-1], dice)
        return actions

    def _plays_on(self, game: Rehearsal) -> bool:
        state = game.state
        return state.mover == self._seat and not state.result and self._seat not in state.eliminated

    def catch_up(self, game: Rehearsal, past: Sequence[PastAction]) -> None:
        """Think through a game so far. Raises MismatchError unless it chooses as is recorded."""
        for index, (action, rolls, forced) in enumerate(past):
            if game.state.mover == self._seat and not forced:
                chosen = self.choose(game.view(self._seat))
                if chosen != action:
                    raise MismatchError(
                        f"action {index}: {self.name} plays {chosen}, not {action}."
                    )
            game.play(action, LoadedDice(rolls))

    @staticmethod
    @contextmanager
    def errors_as_pauses(name: str) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            if failure := machine_error(error):
                raise PausedError(failure.code, str(failure)) from error
            frame = traceback.extract_tb(error.__traceback__)[-1]
            problem = f"its code raised {error!r} in {frame.name}, line {frame.lineno}"
            if isinstance(error, InputError):  # it misused the harness, which says how
                problem = str(error).rstrip(".")
            raise PausedError(ErrorCode.PLAYER_ERROR, f"{name}: {problem}.") from error


class ScriptPlayer:
    """Plays a Script on the event loop. A slow one thinks in a thread."""

    def __init__(self, script: Script) -> None:
        self._script = script

    async def catch_up(self, game: Rehearsal, past: Sequence[PastAction]) -> None:
        await asyncio.to_thread(self._script.catch_up, game, past)

    async def play_turn(self, seat: Seat) -> None:
        if self._script.slow:
            while seat.to_move:
                seat.act(await asyncio.to_thread(self._script.choose, seat.view))
        else:
            self._script.take_turn(seat)
            await asyncio.sleep(0)  # or a game among bots would shut out Ctrl-C and other games
