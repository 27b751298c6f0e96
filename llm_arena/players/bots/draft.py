"""A turn in the making: orders played one after another on copies of the position."""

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
    """One unit's action: where it stands, and what it does from there, if anything."""

    number: int
    stand: int
    kind: str | None = None
    target: int | None = None  # a tile


@dataclass(slots=True)
class Draft:
    """Never changed once made, so a search can go back to any earlier one."""

    state: State
    outlook: ActionContext
    waiting: dict[int, int]  # the tile of each unit that has yet to get its order, by number
    order: Order | None = None
    actions: tuple[Action, ...] = ()  # of that order
    previous: "Draft | None" = None

    @classmethod
    def begin(cls, state: State) -> "Draft":
        waiting = {
            unit.number: unit.tile for unit in state.army(state.mover) if not cannot_act(unit)
        }
        return cls(state, ActionContext(state), waiting)

    def unit(self, number: int) -> Unit:
        return self.state.units[self.waiting[number]]

    def stands(self, unit: Unit) -> int:
        return move_mask(self.outlook, unit) | 1 << unit.tile

    def history(self) -> list["Draft"]:
        """The drafts that led here, from the empty one to this."""
        drafts = [self]
        while drafts[-1].previous:
            drafts.append(drafts[-1].previous)
        return drafts[::-1]

    def then(self, order: Order) -> "Draft | None":
        """The draft after one more order, or None if the engine's masks rule it out."""
        number, stand, kind, target = order
        unit = self.unit(number)
        state, outlook, points = self.state, self.outlook, self.state.board.grid.points
        waiting = self.waiting.copy()
        del waiting[number]
        actions: tuple[Action, ...] = ()
        if stand != unit.tile:
            if not move_mask(outlook, unit) >> stand & 1:
                return None
            state, actions = state.copy(), (Action("move", unit.at, points[stand]),)
            perform(state, actions[0], _DICE)
            if stand not in state.units:  # it would die on the way
                return None
            outlook, unit = ActionContext(state), state.units[stand]
        if not kind and unit.hasted and type(restricted(outlook, "wait", unit, 1)) is int:
            kind = "wait"
        if kind:
            aim = stand if target is None else target
            verdict = FILTERS[kind](outlook, kind, unit, 1 << aim)
            if type(restricted(outlook, kind, unit, verdict)) is not int:
                return None
            state = state if actions else state.copy()
            actions += (Action(kind, unit.at, None if target is None else points[target]),)
            perform(state, actions[-1], _DICE)
            outlook = ActionContext(state)
            for tile in (stand, aim) if unit.hasted or kind in ("haste", "cure") else ():
                woken = state.units.get(tile)
                if woken and woken.owner == unit.owner and not cannot_act(woken):
                    waiting[woken.number] = tile
            if state.result or state.mover in state.eliminated:
                waiting = {}
        return Draft(state, outlook, waiting, order, actions, self)
