"""Scripted players whose turns are worked out in another process.

A whole turn goes at once, since a trip for each action would cost more than the thinking. The
worker tries it out on a copy of the game and its dice, and shows the strategy only its Views.
"""

import traceback
from collections.abc import Awaitable, Callable
from functools import partial
from random import Random
from typing import NamedTuple

import cloudpickle

from llm_arena.errors import PausedError
from llm_arena.match.seat import Seat
from llm_arena.match.table import Table
from llm_arena.players.bots import Strategy
from tactics_engine import Action, State, View, apply
from tactics_engine.dice import Dice
from tactics_engine.errors import quote
from tactics_engine.refusals import IllegalActionError
from tactics_engine.view import view_of

Maker = Callable[[Random], Strategy]


class Task(NamedTuple):
    name: str
    mind: bytes  # the pickled strategy, or before its first turn the call that makes it
    state: State
    dice: Dice


class Thought(NamedTuple):
    actions: list[Action]
    mind: bytes


Think = Callable[[Task], Awaitable[Thought]]  # runs `take_turn` somewhere else


class DistantPlayer:
    def __init__(self, name: str, make: Maker, random: Random, table: Table, think: Think) -> None:
        self._name, self._table, self._think = name, table, think
        self._mind: bytes = cloudpickle.dumps(partial(make, random))

    async def play_turn(self, seat: Seat) -> None:
        table = self._table
        task = Task(self._name, self._mind, table.game.state, table.dice)
        actions, self._mind = await self._think(task)
        for action in actions:
            seat.act(action)


def take_turn(task: Task) -> Thought:
    """Whatever goes wrong in a script is a bug and not a way of playing, so it pauses the game."""
    state, seat, actions = task.state, task.state.mover, []
    try:
        strategy = cloudpickle.loads(task.mind)
        strategy = strategy() if isinstance(strategy, partial) else strategy
        while not state.result and state.mover == seat and seat not in state.eliminated:
            actions.append(_choose(strategy, view_of(state, seat)))
            apply(state, actions[-1], task.dice)
        return Thought(actions, cloudpickle.dumps(strategy))
    except (Exception, SystemExit) as error:
        raise PausedError(f"{task.name}: {_describe(error)}") from None


def _choose(strategy: Strategy, view: View) -> Action:
    action = strategy.next_action(view)
    if not isinstance(action, Action):
        raise PausedError(f"next_action returned {quote(action)}, which is not an Action.")
    if action.kind == "cancel":
        raise PausedError("it tried to cancel a move, which would show it what fog hides.")
    if refusal := view.check(action):  # by the View, so that the message tells nothing hidden
        raise PausedError(f"it chose an illegal action: {IllegalActionError(action, refusal)}.")
    return action


def _describe(error: BaseException) -> str:
    if isinstance(error, PausedError):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"its code raised {error!r} in {frame.name}, line {frame.lineno}."
