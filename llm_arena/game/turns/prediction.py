"""Predicting one's own turn from a View: the position if fog and dice hold no surprise."""

from collections.abc import Iterable

from llm_arena.game.messages import ToolCall
from llm_arena.game.turns.calls import to_call
from tactics_engine import Action, View
from tactics_engine.dice import Dice, MedianDice
from tactics_engine.events import Eliminated, Event, GameEnded
from tactics_engine.legality import check
from tactics_engine.step import perform


class Prediction:
    """A player's position as it expects it to be. Nothing that is played here reaches the game."""

    def __init__(self, view: View, *, endless: bool = False) -> None:
        """If `endless`, orders go on being played even after one that would end the game."""
        self.view = view.copy()
        self.events: list[Event] = []  # of the latest action
        self._endless = endless

    def play(self, action: Action) -> bool:
        """Play an action if it is legal, and say whether it was."""
        if check(self.view.position, action):
            return False
        self.events = []
        if action.kind not in ("end_turn", "resign"):  # a View lacks what the next turn needs
            self.perform(action, MedianDice())
        return True

    def perform(self, action: Action, dice: Dice) -> None:
        """Give a unit's action or a purchase its effect, legal or not."""
        state = self.view.position
        eliminated, self.events = state.eliminated, perform(state, action, dice)
        # The last enemy in sight may not be the last.
        is_doubtful = state.fog and state.result and state.result.reason == "elimination"
        if self._endless or is_doubtful:
            state.result, state.eliminated = None, eliminated
            self.events = [e for e in self.events if not isinstance(e, Eliminated | GameEnded)]

    def matches(self, view: View) -> bool:
        """Whether the real View holds nothing that this one does not."""
        return _facts(view) <= _facts(self.view)


def planned_calls(view: View, actions: Iterable[Action]) -> list[ToolCall]:
    """The calls that order a plan, less any that would be refused once the earlier ones had run."""
    prediction, calls = Prediction(view), list[ToolCall]()
    for action in actions:
        if not prediction.view.check(action):
            calls.append(to_call(prediction.view, action))
            prediction.play(action)
    return calls


def _facts(view: View) -> set[object]:
    units = ((unit.ref, unit.at, unit.hp) for unit in view.position.units.values())
    return {*units, *((each.at, each.owner, each.hp) for each in view.structures)}
