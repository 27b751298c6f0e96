"""A partly planned turn: orders played one after another on copies of the position."""

from dataclasses import dataclass
from typing import NamedTuple

from tactics_engine import Action, State
from tactics_engine.action_filters import FILTERS, cannot_act, restricted
from tactics_engine.dice import MedianDice
from tactics_engine.legality import move_mask
from tactics_engine.state import ActionContext
from tactics_engine.step import perform
from tactics_engine.units import Unit

_DICE = MedianDice()


class Order(NamedTuple):
    """One unit's part in a turn: the tile that it moves to, and its action there, if any."""

    number: int
    stand: int
    kind: str | None = None
    target: int | None = None  # a tile


@dataclass(slots=True)
class TurnPlan:
    """The orders given so far in a turn, and the position that they lead to.

    A plan is never changed: `then` makes a new one that links back to it. So a search can return to
    any earlier plan.
    """

    state: State
    action_context: ActionContext
    waiting: dict[int, int]  # the tile of each unit that has yet to get its order, by number
    order: Order | None = None
    actions: tuple[Action, ...] = ()  # of that order
    previous: "TurnPlan | None" = None

    @classmethod
    def begin(cls, state: State) -> "TurnPlan":
        """The empty plan, in which every unit that can act is waiting for an order."""
        waiting = {
            unit.number: unit.tile for unit in state.army(state.mover) if not cannot_act(unit)
        }
        return cls(state, ActionContext(state, state.mover), waiting)

    def unit(self, number: int) -> Unit:
        return self.state.units[self.waiting[number]]

    def stands(self, unit: Unit) -> int:
        """A mask of the tiles on which the unit can end its move, including its own."""
        return move_mask(self.action_context, unit) | 1 << unit.tile

    def history(self) -> list["TurnPlan"]:
        """The plans that led here, from the empty one to this."""
        plans = [self]
        while plans[-1].previous:
            plans.append(plans[-1].previous)
        return plans[::-1]

    def then(self, order: Order) -> "TurnPlan | None":
        """The plan after one more order, or None if the order is illegal or fatal."""
        number, stand, kind, target = order
        unit = self.unit(number)
        state, action_context, points = (
            self.state,
            self.action_context,
            self.state.board.grid.points,
        )
        waiting = self.waiting.copy()
        del waiting[number]
        actions: tuple[Action, ...] = ()
        if stand != unit.tile:
            if not move_mask(action_context, unit) >> stand & 1:
                return None
            state, actions = state.copy(), (Action("move", unit.at, points[stand]),)
            perform(state, actions[0], _DICE)
            if stand not in state.units:  # it would die on the way
                return None
            action_context, unit = ActionContext(state, state.mover), state.units[stand]
        if not kind and unit.hasted and type(restricted(action_context, "wait", unit, 1)) is int:
            kind = "wait"
        if kind:
            aim = stand if target is None else target
            verdict = FILTERS[kind](action_context, kind, unit, 1 << aim)
            if type(restricted(action_context, kind, unit, verdict)) is not int:
                return None
            state = state if actions else state.copy()
            actions += (Action(kind, unit.at, None if target is None else points[target]),)
            perform(state, actions[-1], _DICE)
            action_context = ActionContext(state, state.mover)
            for tile in (stand, aim) if unit.hasted or kind in ("haste", "cure") else ():
                woken = state.units.get(tile)
                if woken and woken.owner == unit.owner and not cannot_act(woken):
                    waiting[woken.number] = tile
            if state.result or state.mover in state.eliminated:
                waiting = {}
        return TurnPlan(state, action_context, waiting, order, actions, self)
