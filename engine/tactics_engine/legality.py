"""What is legal, as masks, and the check of one action, both through the sieves."""

from tactics_engine.actions import END_TURN, IN_PLACE, RESIGN, Action
from tactics_engine.combat import height_bonus
from tactics_engine.grid import Point, distance
from tactics_engine.refusals import Code, Refusal
from tactics_engine.sieves import (
    SIEVES,
    affordable,
    build_sites,
    restricted,
    span,
    target_range,
    unfit,
)
from tactics_engine.state import Outlook, State
from tactics_engine.units import Unit


def unit_masks(outlook: Outlook, unit: Unit) -> dict[str, int]:
    """For each kind of action open to one of the mover's units, the mask of its targets."""
    moves = move_mask(outlook, unit)
    acts = (act_masks if outlook.state.rules.mechanics else base_masks)(outlook, unit)
    return {"move": moves, **acts} if moves else acts


def move_mask(outlook: Outlook, unit: Unit) -> int:
    goals = 0 if unfit(unit) else span(outlook, unit) & outlook.free
    if not goals or not outlook.state.rules.mechanics:
        return goals
    allowed = restricted(outlook, "move", unit, goals)
    return allowed if type(allowed) is int else 0


def act_masks(outlook: Outlook, unit: Unit) -> dict[str, int]:
    """`unit_masks` without the move."""
    masks, rules = base_masks(outlook, unit), outlook.state.rules
    if not rules.mechanics:
        return masks
    verdicts = {kind: restricted(outlook, kind, unit, tiles) for kind, tiles in masks.items()}
    verdicts |= {tool: _own_tool(outlook, tool, unit) for tool in rules.own_tools}
    return {kind: tiles for kind, tiles in verdicts.items() if type(tiles) is int}


def _own_tool(outlook: Outlook, tool: str, unit: Unit) -> int | Code:
    code = outlook.state.rules.own_tools[tool].objection(outlook, tool, unit)
    return code or restricted(outlook, tool, unit, 1 << unit.tile)


def base_masks(outlook: Outlook, unit: Unit) -> dict[str, int]:
    """`act_masks`, before any mechanic has had its say."""
    if unfit(unit):
        return {}
    rules, board = outlook.state.rules, outlook.state.board
    nearby = board.grid.rings[0, rules.longest_range[unit.kind]][unit.tile]
    # Most units have nothing to do but wait, so sieves that cannot pass are left out.
    kinds = ["attack"] if nearby & outlook.enemies else []
    if board.structures >> unit.tile & 1:
        kinds.append("seize")
    kinds += ("wait", "cancel") if unit.trip else ("wait",)
    kinds += rules.units[unit.kind].abilities
    masks = {}
    for kind in kinds:
        targets = SIEVES[kind](outlook, kind, unit, nearby)
        if type(targets) is int:
            masks[kind] = targets
    return masks


def site_mask(outlook: Outlook) -> int:
    sites = build_sites(outlook, outlook.explored)
    return sites if type(sites) is int else 0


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
        if choice not in state.rules.enabled_units:
            return Code.UNKNOWN_UNIT_TYPE
        verdict = build_sites(outlook, 1 << tiles[target])
        if type(verdict) is int and choice not in affordable(state):
            return Code.NOT_ENOUGH_GOLD
    elif kind in SIEVES and source and (target is None) == (kind in IN_PLACE) and choice is None:
        if not isinstance(unit := _commanded(outlook, source), Unit):
            return unit
        if code := unfit(unit):
            return code
        if target and target not in tiles:
            return Code.OFF_BOARD
        verdict = SIEVES[kind](outlook, kind, unit, 1 << tiles[target or source])
        if state.rules.mechanics:
            verdict = restricted(outlook, kind, unit, verdict)
    else:
        return _objection_to_own_tool(outlook, action)
    return verdict if type(verdict) is Code else None


def _objection_to_own_tool(outlook: Outlook, action: Action) -> Code | None:
    kind, source, target, choice = action
    mechanic = outlook.state.rules.own_tools.get(kind)
    if not mechanic or not source or target or (choice is None) == bool(mechanic.tools[kind]):
        return Code.UNKNOWN_ACTION
    unit = _commanded(outlook, source)
    verdict = _own_tool(outlook, kind, unit) if isinstance(unit, Unit) else unit
    if isinstance(verdict, Code):
        return verdict
    return None if choice in (None, *mechanic.tools[kind]) else Code.UNKNOWN_DIRECTION


def _commanded(outlook: Outlook, source: Point) -> Unit | Code:
    state = outlook.state
    tile = state.board.grid.tiles.get(source)
    if tile is None or not outlook.occupied >> tile & 1:
        return Code.UNKNOWN_UNIT
    unit = state.units[tile]
    return unit if unit.owner == state.mover else Code.NOT_YOUR_UNIT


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
        unit = state.unit_on(action.source)
        if code is Code.OUT_OF_REACH:
            return {"movement": rules.units[unit.kind].movement}
        if code is Code.ON_COOLDOWN:
            return {"turns": unit.cooldown(action.kind)}
        near, far = target_range(state, action.kind, unit)
        if action.kind == "attack":
            far += height_bonus(state, unit.kind, unit.tile, grid.tiles[action.target])
        return {"distance": distance(unit.at, action.target), "near": near, "far": far}
    return {}
