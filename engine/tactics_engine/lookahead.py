"""What units could do from here: each unit's options, and the tiles that enemies threaten."""

from typing import NamedTuple

from tactics_engine.actions import IN_PLACE, Action
from tactics_engine.combat import Forecast, attack_range, forecast
from tactics_engine.dice import LoadedDice
from tactics_engine.grid import Point, tiles_in
from tactics_engine.legality import unit_masks
from tactics_engine.movement import reach
from tactics_engine.sieves import Outlook
from tactics_engine.state import State, Unit
from tactics_engine.step import apply


class Option(NamedTuple):
    """An attack, ability or seizure, made from `stand`: the unit's tile or one it can move to."""

    kind: str
    stand: Point
    target: Unit | None
    forecast: Forecast | None

    @property
    def action(self) -> Action:
        """The action to take once the unit is on `stand`."""
        return Action(self.kind, self.stand, self.target.at if self.target else None)


def after_move(state: State, unit: Unit, stand: Point) -> State:
    """The position with the unit on `stand`. Raises IllegalActionError if it cannot go there."""
    if stand == unit.at:
        return state
    moved = state.copy()
    apply(moved, Action("move", unit.at, stand), LoadedDice())
    return moved


def options(state: State, unit: Unit) -> list[Option]:
    """Found by making each move on a copy, so that they follow every rule of the real thing."""
    outlook, grid = Outlook(state), state.board.grid
    masks = unit_masks(outlook, unit)
    if not masks:
        return []
    found = []
    for tile in [unit.tile, *tiles_in(masks.get("move", 0))]:
        if not _anything_near(outlook, unit, tile):
            continue
        there = after_move(state, unit, grid.points[tile])
        actor = there.units[tile]
        for kind, targets in unit_masks(Outlook(there), actor).items():
            if kind == "seize":
                found.append(Option(kind, actor.at, None, None))
            elif kind != "move" and kind not in IN_PLACE:
                for target in (there.units[each] for each in tiles_in(targets)):
                    expected = forecast(there, actor, target) if kind == "attack" else None
                    found.append(Option(kind, actor.at, target, expected))
    return found


def _anything_near(outlook: Outlook, unit: Unit, tile: int) -> bool:
    """False only where a move surely opens no option, to spare most of the copies."""
    state = outlook.state
    if state.rules.units[unit.kind].abilities or state.board.structures >> tile & 1:
        return True
    return bool(
        outlook.enemies & state.board.grid.ring(tile, *attack_range(state, unit.kind, tile))
    )


def threatened(state: State, enemy: Unit) -> int:
    """The tiles that a unit could attack in its next turn, if nothing else moved or helped it."""
    if enemy.paralysis > 1:
        return 0
    board = state.board.filled()
    everyone = sum(state.armies)
    ground = board.walkable & ~(everyone & ~state.friends(enemy.owner))
    stands = reach(state.rules, board, enemy, ground) & ~everyone | 1 << enemy.tile
    mask = 0
    for tile in tiles_in(stands):
        mask |= board.grid.ring(tile, *attack_range(state, enemy.kind, tile))
    return mask & board.walkable
