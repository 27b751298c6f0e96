"""Whole turns: following a plan where the position has changed, and varying one at random."""

from llm_arena.search.kernel.jit import compiled, inlined
from llm_arena.search.kernel.layout import (
    ATTACK,
    BUILD,
    HASTE,
    KINDS,
    NONE,
    READY,
    Kernel,
    Plan,
    Position,
)
from llm_arena.search.kernel.orders import NO_UNIT, parts_of
from llm_arena.search.kernel.policy import choose_order, choose_purchase, may_pass, refresh_fields
from llm_arena.search.kernel.routes import apart
from llm_arena.search.kernel.rules import (
    below,
    can_act,
    can_build,
    can_cast,
    copy_position,
    is_legal,
    play,
)
from llm_arena.search.limits import MAX_UNITS

# Each variation draws one of each.
_GROUP_SIZES = (1, 1, 1, 1, 2, 2, 2, 3, 3, 4)
_TEMPERATURES = (8, 12, 16, 16, 24, 40)
_AT_RANDOM = 1000  # a temperature, for the orders that the policy would never think of
_LAST = 256  # more than any distance
_FINGERPRINT = (1 << 49) - 1


@inlined
def copy_plan(source: Plan, to: Plan) -> None:
    to.length = source.length
    for index in range(source.length):
        to.orders[index] = source.orders[index]


@inlined
def begin(k: Kernel, start: Position, s: Position, out: Plan) -> None:
    """Make `s` a copy of `start`, on which the turn `out` is about to be played."""
    copy_position(k, start, s)
    out.length, k.fields.stale = 0, 1


@inlined
def _extend(k: Kernel, s: Position, order: int, out: Plan) -> None:
    play(k, s, order)
    out.orders[out.length] = order
    out.length += 1


@inlined
def _actor_of(s: Position, order: int) -> int:
    """Who an order is for: a unit's index, or MAX_UNITS more than a Building's."""
    unit, stand, _, _ = parts_of(order)
    return MAX_UNITS + s.site_at[stand] if unit == NO_UNIT else unit


@compiled
def _decide(k: Kernel, s: Position, actor: int, temperature: int, out: Plan) -> None:
    """Let the policy give an actor its order, if it can take one."""
    if s.winner != NONE:
        return
    if actor >= MAX_UNITS:
        site = s.sites[actor - MAX_UNITS]
        if can_build(k, s, site) and not site.passed:
            _extend(k, s, choose_purchase(k, s, site, temperature), out)
    elif actor < s.unit_count and can_act(s, s.units[actor]):
        _extend(k, s, choose_order(k, s, actor, temperature), out)


@inlined
def _keep(k: Kernel, s: Position, order: int, out: Plan) -> None:
    """Play an order, or if it is no longer open, the policy's choice in its place."""
    _, _, verb, aim = parts_of(order)
    hoards = verb == BUILD and aim == KINDS and not may_pass(k, s)
    if s.winner == NONE and not hoards and is_legal(k, s, order):
        _extend(k, s, order, out)
    elif s.winner == NONE and (order & 0xFFFF != NO_UNIT or s.site_at[parts_of(order)[1]] >= 0):
        _decide(k, s, _actor_of(s, order), 0, out)


@compiled
def follow(k: Kernel, s: Position, plan: Plan, temperature: int, out: Plan) -> None:
    """Play a plan as far as it is legal, and let the policy do the rest. `out` gets the orders."""
    for index in range(plan.length):
        _keep(k, s, plan.orders[index], out)
    complete(k, s, temperature, out)


@compiled
def complete(k: Kernel, s: Position, temperature: int, out: Plan) -> None:
    """Let the policy finish the turn. Units that can haste go last, when recruits have come."""
    for hasters_too in (False, True):
        while s.winner == NONE:
            first, least = NONE, 1 << 20 if hasters_too else _LAST
            for index in range(s.unit_count):
                unit = s.units[index]
                if can_act(s, unit):
                    rank = _steps_to_enemy(k, s, unit.tile) + _LAST * can_cast(k, unit, HASTE)
                    if rank < least:
                        first, least = index, rank
            if first == NONE:
                break
            _decide(k, s, first, temperature, out)
        for index in range(s.site_count):
            if s.sites[index].owner == s.mover:
                _decide(k, s, MAX_UNITS + index, temperature, out)


@inlined
def _steps_to_enemy(k: Kernel, s: Position, tile: int) -> int:
    if k.fields.stale:
        refresh_fields(k, s)
    return k.fields.front[tile] + 0


@inlined
def _tile_of(s: Position, order: int) -> int:
    unit, stand, _, _ = parts_of(order)
    return s.units[unit].tile + 0 if unit < s.unit_count else stand


@compiled
def _draw_group(k: Kernel, start: Position, plan: Plan) -> int:
    """Put a few actors that are near each other in `k.group`, and return how many."""
    first = plan.orders[below(k, plan.length)]
    if parts_of(first)[2] > ATTACK:  # orders in a fight are varied more often
        first = plan.orders[below(k, plan.length)]
    k.group[0], size = _actor_of(start, first), 1
    centre = _tile_of(start, first) if below(k, 2) else parts_of(first)[1]
    for _ in range(_GROUP_SIZES[below(k, len(_GROUP_SIZES))] - 1):
        nearest, least = NONE, 1 << 20
        for index in range(plan.length):
            order = plan.orders[index]
            if not _in_group(k, size, _actor_of(start, order)):
                distance = min(
                    apart(k, centre, _tile_of(start, order)), apart(k, centre, parts_of(order)[1])
                )
                distance = distance * 4 + below(k, 16)
                if distance < least:
                    nearest, least = _actor_of(start, order), distance
        if nearest == NONE:
            break
        place = below(k, size + 1)
        k.group[size] = k.group[place]
        k.group[place] = nearest
        size += 1
    return size


@inlined
def _in_group(k: Kernel, size: int, actor: int) -> bool:
    for index in range(size):  # noqa: SIM110
        if k.group[index] == actor:
            return True
    return False


@compiled
def vary(k: Kernel, start: Position, plan: Plan, s: Position, out: Plan) -> None:
    """Play a turn on `s` that is like `plan`, but has new orders for a few actors."""
    begin(k, start, s, out)
    if not plan.length:
        return
    size = _draw_group(k, start, plan)
    temperature = _TEMPERATURES[below(k, len(_TEMPERATURES))]
    # The new orders go where the group's began, or anywhere else.
    cut, where = below(k, plan.length + 1), below(k, 4)
    for index in range(plan.length if where < 2 else 0):
        if _in_group(k, size, _actor_of(start, plan.orders[index])):
            cut = index
            if where or (size == 1 and below(k, 2)):
                break
    for index in range(plan.length + 1):
        if index == cut:
            for member in range(size):
                at_random = not member and not below(k, 8)
                _decide(k, s, k.group[member], _AT_RANDOM if at_random else temperature, out)
                if k.group[member] < s.unit_count and s.units[k.group[member]].phase == READY:
                    _decide(k, s, k.group[member], temperature, out)
        if index < plan.length and not _in_group(k, size, _actor_of(start, plan.orders[index])):
            _keep(k, s, plan.orders[index], out)
    complete(k, s, temperature // 2, out)


@compiled
def fingerprint(s: Position) -> int:
    """A number that is the same for two ways of reaching one position within a turn."""
    total = s.gold[s.mover]
    for index in range(s.unit_count):
        unit = s.units[index]
        effects = unit.paralysis + 4 * unit.attack_buff + 16 * unit.defence_buff + 64 * unit.kind
        total = (total * 8191 + unit.tile + 20011 * unit.hp + 1000003 * effects) & _FINGERPRINT
        total += unit.cooldowns[HASTE]
    for index in range(s.site_count):
        total = (total * 8191 + 3 * s.sites[index].hp + s.sites[index].owner) & _FINGERPRINT
    return total
