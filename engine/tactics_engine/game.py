"""A game in progress: the true position, and the history of how it came about."""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple, Self

from tactics_engine.actions import END_TURN, Action
from tactics_engine.dice import Dice, LoadedDice
from tactics_engine.event_visibility import visible_events
from tactics_engine.events import Event
from tactics_engine.legality import check
from tactics_engine.mechanic import JointStage
from tactics_engine.memory import Memory, remember
from tactics_engine.refusals import IllegalActionError
from tactics_engine.state import State
from tactics_engine.step import perform_in_stages
from tactics_engine.view import View, view_of


@dataclass(frozen=True)
class Step:
    """One action that was played, with its rolls and its events."""

    seat: int
    turn: int
    action: Action
    rolls: tuple[int, ...]
    events: tuple[Event, ...]
    told: Mapping[int, tuple[Event, ...]]  # the events as each seat saw them
    # The position before it, if it set off what is no one player's doing.
    joint_from: State | None = field(default=None, compare=False, repr=False)

    def joint_stages(self) -> list["Stage"]:
        """All the stages of a step that has a JointStage, played again. Other steps have none."""
        start = self.joint_from
        return list(_stages(start.copy(), self.action, LoadedDice(self.rolls))) if start else []


class Stage(NamedTuple):
    """A part of a step, after which the players see the board."""

    phase: str  # empty, unless it is a JointStage
    events: tuple[Event, ...]
    told: Mapping[int, tuple[Event, ...]]
    before: State
    after: State


def _stages(state: State, action: Action, dice: Dice) -> Iterator[Stage]:
    before = state.copy()
    for events in perform_in_stages(state, action, dice):
        told = {seat: tuple(visible_events(events, before, state, seat)) for seat in state.seats}
        phase, after = events.phase if isinstance(events, JointStage) else "", state.copy()
        yield Stage(phase, tuple(events), told, before, after)
        before = after


class Game:
    """Plays actions on the true position, and keeps what each player saw of them.

    It holds hidden information, so a player is given its `view` and never the Game.
    """

    def __init__(self, start: State, after: "Game | None" = None) -> None:
        """If it goes on from where the game `after` stands, the players remember that game."""
        self.start = start.copy()
        self.state = start.copy()
        self.steps: list[Step] = []
        # The number of the turn in progress, counting every seat's turns from the start.
        # `state.turn` counts rounds, in which a seat may have any number of turns.
        self.ply = 0
        self.earlier: list[Step] = [*after.earlier, *after.steps] if after else []  # to the start
        first = after._memories[-1] if after else dict.fromkeys(start.seats, Memory())
        self._memories: list[dict[int, Memory]] = [first]  # at first, and after each step

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        """Share what never changes, so that a copy costs about the same however long the game."""
        past = (*self.earlier, *self.steps, *self._memories)
        memo |= {id(each): each for each in (self.state.rules, self.state.board, self.start, *past)}
        copy = memo[id(self)] = object.__new__(type(self))
        fields: Any = self.__getstate__()
        vars(copy).update(deepcopy(fields, memo))
        return copy

    def fork(self) -> "Game":
        """A game that starts from this position, with the players' memories and no history."""
        forked = Game(self.state)
        forked._memories = self._memories[-1:]
        return forked

    def rewound(self) -> "Game":
        """The game at its start, with the players' memories of then and no history."""
        rewound = Game(self.start)
        rewound._memories = self._memories[:1]
        return rewound

    def view(self, seat: int) -> View:
        """What a player knows of the position now."""
        return view_of(self.state, seat, self._memories[-1][seat])

    def told(self, seat: int, since: int = 0) -> list[Event]:
        """What a player saw happen, from the step with that index on."""
        return [event for step in self.steps[since:] for event in step.told[seat]]

    def play(self, action: Action, dice: Dice) -> Step:
        """Apply the mover's action and record it. Cancelling the latest step erases that step."""
        state, recording = self.state, _RecordingDice(dice)
        if refusal := check(state, action):
            raise IllegalActionError(action, refusal)
        mover, turn, start, is_joint = state.mover, state.turn, None, False
        events: tuple[Event, ...] = ()
        told, memories = dict.fromkeys(state.seats, events), self._memories[-1].copy()
        for stage in _stages(state, action, recording):
            events += stage.events
            start, is_joint = start or stage.before, is_joint or bool(stage.phase)
            for seat, seen in stage.told.items():
                told[seat] += seen
                memories[seat] = remember(memories[seat], seen, stage.before, state, seat)
        step = Step(
            mover, turn, action, tuple(recording.rolls), events, told, start if is_joint else None
        )
        latest = self.steps[-1].action if self.steps else action
        if action.kind == "cancel" and latest.kind == "move" and latest.target == action.source:
            self.steps.pop()
            self._memories.pop()
        else:
            self.steps.append(step)
            self._memories.append(memories)
            self.ply += action == END_TURN
        return step


class _RecordingDice:
    """Dice that pass each roll on to others, and keep the results."""

    def __init__(self, dice: Dice) -> None:
        self._dice = dice
        self.rolls: list[int] = []

    def roll(self, chances: Sequence[Fraction]) -> int:
        self.rolls.append(self._dice.roll(chances))
        return self.rolls[-1]
