"""Listing the legal actions and checking one, both through the sieves."""

from functools import lru_cache

from tactics_engine.actions import END_TURN, IN_PLACE, RESIGN, Action
from tactics_engine.grid import Grid, Point, distance
from tactics_engine.refusals import Code, Refusal
from tactics_engine.sieves import SIEVES, Outlook, build_sites, target_range, unfit
from tactics_engine.state import State, Unit

_COMMON = ("move", "attack", "seize", "wait", "cancel")


def unit_masks(outlook: Outlook, unit: Unit) -> dict[str, int]:
    """For each kind of action open to one of the mover's units, the mask of its targets."""
    if unfit(unit):
        return {}
    state = outlook.state
    everywhere = state.board.grid.everywhere
    masks = {}
    for kind in _COMMON + state.rules.units[unit.kind].abilities:
        targets = SIEVES[kind](outlook, kind, unit, everywhere)
        if type(targets) is int:
            masks[kind] = targets
    return masks


def build_masks(outlook: Outlook) -> dict[str, int]:
    """For each type of unit that the mover can build, the mask of its sites."""
    state = outlook.state
    masks = {}
    for unit_type in state.rules.enabled_units:
        sites = build_sites(outlook, unit_type, state.board.grid.everywhere)
        if type(sites) is int:
            masks[unit_type] = sites
    return masks


def legal_actions(state: State) -> list[Action]:
    """Every action that `apply` accepts now, in an order that depends on the position alone."""
    if state.result:
        return []
    if state.mover in state.eliminated:
        return [END_TURN]
    outlook, grid = Outlook(state), state.board.grid
    actions: list[Action] = []
    for unit_type, sites in build_masks(outlook).items():
        actions += _expand(grid, "create_unit", None, sites, unit_type)
    for unit in state.army(state.mover):
        for kind, targets in unit_masks(outlook, unit).items():
            actions += _expand(grid, kind, unit.at, targets, None)
    actions += (END_TURN, RESIGN)
    return actions


@lru_cache(maxsize=4096)
def _expand(
    grid: Grid, kind: str, source: Point | None, targets: int, choice: str | None
) -> tuple[Action, ...]:
    if kind in IN_PLACE:
        return (Action(kind, source),)
    return tuple(Action(kind, source, target, choice) for target in grid.points_in(targets))


def check(state: State, action: Action) -> Refusal | None:
    """Why the mover may not take an action, or None if it may."""
    code = _objection(state, action)
    return None if code is None else Refusal(code, _facts(state, action, code))


def _objection(state: State, action: Action) -> Code | None:
    if state.result:
        return Code.GAME_OVER
    if action == END_TURN:
        return None
    if state.mover in state.eliminated:
        return Code.ELIMINATED
    if action == RESIGN:
        return None
    kind, source, target, choice = action
    tiles, outlook = state.board.grid.tiles, Outlook(state)
    if kind == "create_unit" and source is None and target and choice is not None:
        if target not in tiles:
            return Code.OFF_BOARD
        verdict = build_sites(outlook, choice, 1 << tiles[target])
    elif kind in SIEVES and source and (target is None) == (kind in IN_PLACE) and choice is None:
        if source not in tiles or not outlook.occupied >> tiles[source] & 1:
            return Code.UNKNOWN_UNIT
        unit = state.units[tiles[source]]
        if unit.owner != state.mover:
            return Code.NOT_YOUR_UNIT
        if code := unfit(unit):
            return code
        if target and target not in tiles:
            return Code.OFF_BOARD
        verdict = SIEVES[kind](outlook, kind, unit, 1 << tiles[target or source])
    else:
        return Code.UNKNOWN_ACTION
    return verdict if isinstance(verdict, Code) else None


def _facts(state: State, action: Action, code: Code) -> dict[str, int]:
    rules, grid = state.rules, state.board.grid
    if code is Code.OFF_BOARD:
        return {"width": grid.width, "height": grid.height}
    if code is Code.UNIT_LIMIT:
        return {"limit": rules.max_units_per_player}
    if code is Code.NOT_ENOUGH_GOLD and action.choice:
        return {"cost": rules.units[action.choice].cost, "gold": state.gold[state.mover]}
    if code in (Code.OUT_OF_REACH, Code.ON_COOLDOWN, Code.OUT_OF_RANGE):
        assert action.source and action.target
        unit = state.units[grid.tiles[action.source]]
        if code is Code.OUT_OF_REACH:
            return {"movement": rules.units[unit.kind].movement}
        if code is Code.ON_COOLDOWN:
            return {"turns": unit.cooldown(action.kind)}
        near, far = target_range(state, action.kind, unit)
        return {"distance": distance(unit.at, action.target), "near": near, "far": far}
    return {}
