"""What a player may do: each unit's legal targets as masks, and the check of one action.

Both go through `action_filters`, so they cannot disagree.
"""

from tactics_engine.action_filters import (
    FILTERS,
    affordable,
    build_sites,
    cannot_act,
    forbidden,
    move_range,
    restricted,
    target_range,
)
from tactics_engine.actions import END_TURN, IN_PLACE, RESIGN, Action
from tactics_engine.combat import height_bonus
from tactics_engine.grid import Point, distance
from tactics_engine.movement import known_routes
from tactics_engine.refusals import Code, Reason, Refusal
from tactics_engine.state import ActionContext, State
from tactics_engine.units import Unit


def unit_masks(context: ActionContext, unit: Unit) -> dict[str, int]:
    """For each kind of action open to one of the player's units, the mask of its targets."""
    moves = move_mask(context, unit)
    acts = (act_masks if context.state.rules.mechanics else base_masks)(context, unit)
    return {"move": moves, **acts} if moves else acts


def move_mask(context: ActionContext, unit: Unit) -> int:
    """The mask of the tiles that a unit may move to."""
    rules = context.state.rules
    if cannot_act(unit) or "move" in rules.replaced or forbidden(context.state, "move", unit):
        return 0
    goals = move_range(context, unit) & context.free
    if not goals or not rules.mechanics:
        return goals
    allowed = restricted(context, "move", unit, goals)
    return allowed if type(allowed) is int else 0


def act_masks(context: ActionContext, unit: Unit) -> dict[str, int]:
    """For each kind of action other than a move that is open to a unit, the mask of its targets."""
    masks, rules = base_masks(context, unit), context.state.rules
    if not rules.mechanics:
        return masks
    results = {
        kind: forbidden(context.state, kind, unit) or restricted(context, kind, unit, tiles)
        for kind, tiles in masks.items()
    }
    for name, tool in rules.own_tools.items():
        if "unit" in tool.fields:
            tiles = context.state.board.grid.everywhere if tool.is_aimed else 1 << unit.tile
            results[name] = _own_targets(context, name, unit, tiles)
    return {kind: tiles for kind, tiles in results.items() if type(tiles) is int}


def _own_targets(context: ActionContext, tool: str, unit: Unit, tiles: int) -> int | Reason:
    """Filter the targets of a mechanic's tool for a unit."""
    if reason := forbidden(context.state, tool, unit):
        return reason
    allowed = context.state.rules.tool_owners[tool].targets(context, tool, unit, tiles)
    return restricted(context, tool, unit, allowed)


def type_masks(context: ActionContext) -> dict[tuple[str, str], int]:
    """For each mechanic's tool that takes a type of unit, and each type allowed, its sites."""
    rules, everywhere = context.state.rules, context.state.board.grid.everywhere
    results = {
        (name, kind): rules.tool_owners[name].sites(
            context, name, kind, everywhere if tool.is_aimed else 1
        )
        for name, tool in rules.own_tools.items()
        if "unit_type" in tool.fields
        for kind in rules.enabled_units
    }
    return {key: tiles for key, tiles in results.items() if type(tiles) is int}


def base_masks(context: ActionContext, unit: Unit) -> dict[str, int]:
    """Like `act_masks`, but under the base rules alone, without the mechanics."""
    if cannot_act(unit):
        return {}
    rules, board = context.state.rules, context.state.board
    nearby = board.grid.rings[0, rules.longest_range[unit.kind]][unit.tile]
    # Most units have nothing to do but wait, so filters that cannot pass are left out.
    kinds = ["attack"] if nearby & context.enemies else []
    if board.structures >> unit.tile & 1:
        kinds.append("seize")
    kinds += ("wait", "cancel") if unit.trip else ("wait",)
    kinds += rules.units[unit.kind].abilities
    masks = {}
    for kind in kinds:
        targets = FILTERS[kind](context, kind, unit, nearby)
        if type(targets) is int:
            masks[kind] = targets
    return masks


def site_mask(context: ActionContext) -> int:
    """The mask of the tiles where the player could build, if it had the gold."""
    if "create_unit" in context.state.rules.replaced:
        return 0
    sites = build_sites(context, context.explored)
    return sites if type(sites) is int else 0


def check(state: State, action: Action) -> Refusal | None:
    """Why the mover may not take an action, or None if it may."""
    seat = state.mover
    code = _refusal_code(state, seat, action)
    return None if code is None else Refusal(code, _facts(state, seat, action, code))


def _refusal_code(state: State, seat: int, action: Action) -> Reason | None:
    if state.result:
        return Code.GAME_OVER
    if action == END_TURN:
        return None
    if seat in state.eliminated:
        return Code.ELIMINATED
    if action == RESIGN:
        return None
    if action.kind in state.rules.replaced:
        return Code.UNKNOWN_ACTION
    kind, source, target, choice = action
    tiles, context = state.board.grid.tiles, ActionContext(state, seat)
    result: int | Reason
    if kind == "create_unit" and source is None and target and choice is not None:
        if target not in tiles:
            return Code.OFF_BOARD
        if choice not in state.rules.enabled_units:
            return Code.UNKNOWN_UNIT_TYPE
        result = build_sites(context, 1 << tiles[target])
        if type(result) is int and choice not in affordable(state, seat):
            return Code.NOT_ENOUGH_GOLD
    elif kind in FILTERS and source and (target is None) == (kind in IN_PLACE) and choice is None:
        if not isinstance(unit := _own_unit(context, source), Unit):
            return unit
        if code := forbidden(state, kind, unit) or cannot_act(unit):
            return code
        if target and target not in tiles:
            return Code.OFF_BOARD
        result = FILTERS[kind](context, kind, unit, 1 << tiles[target or source])
        if state.rules.mechanics:
            result = restricted(context, kind, unit, result)
    else:
        return _own_tool_refusal_code(context, action)
    return None if isinstance(result, int) else result


def _own_tool_refusal_code(context: ActionContext, action: Action) -> Reason | None:
    kind, source, target, choice = action
    rules, tiles = context.state.rules, context.state.board.grid.tiles
    tool = rules.own_tools.get(kind)
    if not tool or not tool.fits(action):
        return Code.UNKNOWN_ACTION
    unit = source and _own_unit(context, source)
    if isinstance(unit, Code):
        return unit
    if target and target not in tiles:
        return Code.OFF_BOARD
    aim = 1 << tiles[target or source or (0, 0)]
    if unit:
        result = _own_targets(context, kind, unit, aim)
    elif choice in rules.enabled_units:
        result = rules.tool_owners[kind].sites(context, kind, choice, aim)
    else:
        return Code.UNKNOWN_UNIT_TYPE
    if isinstance(result, Reason):
        return result
    return Code.UNKNOWN_DIRECTION if tool.directions and choice not in tool.directions else None


def _own_unit(context: ActionContext, source: Point) -> Unit | Code:
    """The player's unit on a point, or the reason why it has none there."""
    state = context.state
    tile = state.board.grid.tiles.get(source)
    if tile is None or not context.occupied >> tile & 1:
        return Code.UNKNOWN_UNIT
    unit = state.units[tile]
    return unit if unit.owner == context.seat else Code.NOT_YOUR_UNIT


def _facts(state: State, seat: int, action: Action, code: Reason) -> dict[str, int]:
    """The numbers that explain a refusal, such as a cost or a range."""
    rules, grid = state.rules, state.board.grid
    if code is Code.OFF_BOARD:
        return {"width": grid.width, "height": grid.height}
    if code is Code.UNIT_LIMIT:
        return {"limit": rules.max_units_per_player}
    if code is Code.NOT_ENOUGH_GOLD and action.choice:
        return {"cost": rules.units[action.choice].cost, "gold": state.gold[seat]}
    if code in (Code.OUT_OF_REACH, Code.ON_COOLDOWN, Code.OUT_OF_RANGE):
        assert action.source and action.target
        unit = state.unit_on(action.source)
        if code is Code.OUT_OF_REACH:
            return {"movement": known_routes(state, unit).costs.stats.movement}
        if code is Code.ON_COOLDOWN:
            return {"turns": unit.cooldown(action.kind)}
        near, far = target_range(state, action.kind, unit)
        if action.kind == "attack":
            far += height_bonus(state, unit.kind, unit.tile, grid.tiles[action.target])
        return {"distance": distance(unit.at, action.target), "near": near, "far": far}
    return {}
