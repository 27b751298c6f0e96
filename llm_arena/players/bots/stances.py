"""Which way units face as a bot's turn ends, under rules that have facing."""

from tactics_engine import Action, View
from tactics_engine.board import HQ
from tactics_engine.grid import Point, distance
from tactics_engine.mechanics.facing import DIRECTIONS, FACING, aspect

_EXPOSURE = {"front": 0, "side": 1, "back": 2}
_NEARNESS = 10_000  # over the square of the distance, for how much an enemy counts


def next_facing(view: View) -> Action | None:
    """An order that turns one more unit towards the enemy, or None once all are turned."""
    if FACING not in view.rules.in_play:
        return None
    state = view.position
    hqs = sum(state.holdings[foe] for foe in state.foes(view.seat)) & state.board.masks[HQ]
    dangers = [enemy.at for enemy in view.enemy_units] or state.board.grid.points_in(hqs)
    for unit in view.own_units:
        exposure = {way: _exposure(way, unit.at, dangers) for way in DIRECTIONS}
        best = min(exposure, key=exposure.__getitem__)
        # One that has moved and not acted would turn the way that it went.
        settled = not unit.trip and exposure.get(unit.tag(FACING) or "") == exposure[best]
        if not settled and view.check(action := Action("face", unit.at, None, best)) is None:
            return action
    return None


def _exposure(facing: str, at: Point, dangers: list[Point]) -> int:
    return sum(
        _EXPOSURE[aspect(facing, at, danger)] * _NEARNESS // max(1, distance(at, danger)) ** 2
        for danger in dangers
    )
