"""Positions in the middle of a battle under `initiative`."""

from tactics_engine.mechanics.initiative.action_points import action_points
from tactics_engine.mechanics.initiative.charge_time import Clock
from tactics_engine.mechanics.initiative.things import Thing, keepers
from tests.support.positions import position


def battle(text, *, waiting=(), things=(), extends="initiative", **rules):
    """Seat 1 is to move in round 1, with all its units active but those `waiting`.

    Active units have 100 CT and the others none. No unit faces any way. Each of `things` is a kind,
    a point and then any other fields of a Thing.
    """
    scene = position(text, extends=extends, **rules)
    state = scene.state
    state.turn = 1
    state.mechanic_data = {**state.mechanic_data, "charge_time": Clock(1, (1,))}
    for unit in list(state.units.values()):
        scene.tag(unit.at, "ct", "0")
        if unit.owner == 1 and unit.at not in waiting:
            full = action_points(state.rules).full(state.rules, unit.kind)
            scene.tag(unit.at, "ct", "100").tag(unit.at, "ap", str(full))
    placed = [Thing(kind, scene.tile(at), *rest) for kind, at, *rest in things]
    for keeper in keepers(state):
        own = (each for each in placed if each.kind in keeper.marker_marks)
        keeper.store(state, (*keeper.things(state), *own))
    scene.start = state.copy()
    return scene


def lying(state, kind):
    """The things of one kind, by their points."""
    things = (each for keeper in keepers(state) for each in keeper.things(state))
    return {state.board.grid.points[each.tile]: each for each in things if each.kind == kind}
