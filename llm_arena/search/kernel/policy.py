"""The policy: a learned guess at the best order for one unit, or the best purchase for a Building.

It looks no further than the order itself. The search uses it to propose turns and to answer them.
An order's score is the sum of the weights for the tile to stand on and for what is done there.
"""

from llm_arena.search.kernel import features as f
from llm_arena.search.kernel.features import ACT_FEATURES, STAND_FEATURES, feature
from llm_arena.search.kernel.intrinsics import (
    LANES,
    count_lanes,
    fill_lanes,
    lower_lanes,
    quotient,
)
from llm_arena.search.kernel.jit import compiled, inlined
from llm_arena.search.kernel.layout import (
    ABILITIES,
    ATTACK,
    BUILD,
    FAR,
    HQ,
    KINDS,
    MAX_OPTIONS,
    MOVED,
    NEUTRAL,
    PARALYZE,
    READY,
    SEIZE,
    TOWER,
    WAIT,
    Kernel,
    Position,
    Site,
    Unit,
)
from llm_arena.search.kernel.orders import NO_UNIT, order_of, parts_of
from llm_arena.search.kernel.routes import apart, explore, neighbours, walk_row, was_reached
from llm_arena.search.kernel.rules import (
    attack_range,
    below,
    can_act,
    can_build,
    can_cast,
    classic_gold,
    damage,
    exchange,
    is_visible,
    suits,
)

ActFeatures = tuple[int, int, int, int, int, int]
_LOWEST = -(1 << 40)
_NEARBY = 3  # steps, for friends


@inlined
def ground_of(k: Kernel, s: Position, tile: int, side: int) -> int:
    """One of twelve categories: three of terrain, and each structure as own, enemy or neutral."""
    if s.site_at[tile] < 0:
        return k.terrain[tile] + 0
    site = s.sites[s.site_at[tile]]
    return 3 + 3 * site.kind + (NEUTRAL if site.owner == NEUTRAL else site.owner ^ side)


@inlined
def times_needed(total: int, each: int, most: int) -> int:
    """How often `each` is needed to make `total`, up to `most`."""
    times = 1
    while times < most and times * each < total:
        times += 1
    return times


@inlined
def seizures_needed(s: Position, unit: Unit, tile: int, most: int) -> int:
    """The seizures with which a unit would capture a tile, or 0 if there is nothing to capture."""
    if s.site_at[tile] < 0 or s.sites[s.site_at[tile]].owner == unit.side:
        return 0
    return times_needed(s.sites[s.site_at[tile]].hp, unit.hp, most)


@inlined
def _lower(k: Kernel, field: list[int], row: int) -> None:
    for tile in range(0, k.tile_count, LANES):
        lower_lanes(field, tile, k.walks, row + tile)


@inlined
def _count(k: Kernel, field: list[int], row: int, within: int) -> None:
    for tile in range(0, k.tile_count, LANES):
        count_lanes(field, tile, k.walks, row + tile, min(within, FAR - 1), 1)


@compiled
def refresh_fields(k: Kernel, s: Position) -> None:
    fields = k.fields
    fields.stale = 0
    for tile in range(0, k.tile_count, LANES):
        for counts in (fields.danger, fields.support):
            fill_lanes(counts, tile, 0)
        for steps in (fields.front, fields.building, fields.tower):
            fill_lanes(steps, tile, FAR)
    for index in range(s.unit_count):
        unit = s.units[index]
        if not unit.hp:
            continue
        row, kind = walk_row(k, unit.tile), k.rules.kinds[unit.kind]
        if unit.side == s.mover:
            _count(k, fields.support, row, _NEARBY)
            continue
        _lower(k, fields.front, row)
        if unit.paralysis <= 1:
            _count(k, fields.danger, row, kind.movement + kind.far)
    for index in range(s.site_count):
        site = s.sites[index]
        occupant = s.unit_at[site.tile]
        holder = site.owner if occupant < 0 else s.units[occupant].side
        if holder != s.mover:
            _lower(
                k, fields.tower if site.kind == TOWER else fields.building, walk_row(k, site.tile)
            )
        if site.kind == HQ and site.owner != s.mover:
            _lower(k, fields.front, walk_row(k, site.tile))


@inlined
def _noise(k: Kernel, temperature: int) -> int:
    return k.noise[below(k, 256)] * temperature >> 4 if temperature else 0


@inlined
def _score(k: Kernel, act: ActFeatures, temperature: int) -> int:
    total = _noise(k, temperature)
    for index in act:
        total += k.weights.policy[index]
    return total


@inlined
def _offer(k: Kernel, order: int, score: int, act: ActFeatures) -> None:
    choice = k.choice
    if score > choice.score:
        choice.order, choice.score = order, score
    if choice.recording and choice.count < MAX_OPTIONS:
        _record(k, order, act)


@compiled
def _record(k: Kernel, order: int, act: ActFeatures) -> None:
    choice = k.choice
    _, stand, verb, _ = parts_of(order)
    row = choice.features[choice.count]
    for index in range(STAND_FEATURES):
        row[index] = 0 if verb == BUILD else choice.stand_features[stand][index]
    for index in range(ACT_FEATURES):
        row[STAND_FEATURES + index] = act[index]
    choice.options[choice.count] = order
    choice.count += 1


@inlined
def _begin(k: Kernel, s: Position) -> None:
    if k.fields.stale:
        refresh_fields(k, s)
    k.choice.score, k.choice.count = _LOWEST, 0


@compiled
def choose_order(k: Kernel, s: Position, index: int, temperature: int) -> int:
    """An order for a unit that can act. The temperature is in sixteenths, and 0 takes the best."""
    _begin(k, s)
    unit = s.units[index]
    _score_stands(k, s, index, temperature)
    kind = k.rules.kinds[unit.kind]
    span = (0 if unit.phase == MOVED else kind.steps) + kind.far + kind.mountain_range
    for aim in range(s.unit_count):
        target = s.units[aim]
        if not target.hp or target.side == unit.side or apart(k, unit.tile, target.tile) > span:
            continue
        if is_visible(s, unit, target):
            _offer_attacks(k, s, index, aim, temperature)
    for verb in range(ABILITIES if kind.abilities else 0):
        if can_cast(k, unit, verb):
            _offer_casts(k, s, index, verb, temperature)
    return k.choice.order


@inlined
def _change(field: list[int], now: int, tile: int) -> int:
    return max(0, 4 + now - field[tile])


@compiled
def _score_stands(k: Kernel, s: Position, index: int, temperature: int) -> None:
    """List the tiles that a unit can stop on with their scores, and offer to wait or seize."""
    unit, choice, fields = s.units[index], k.choice, k.fields
    count = explore(k, s, unit)
    wounded = 1 if 2 * unit.hp <= k.rules.kinds[unit.kind].health + 1 else 0
    who = 2 * unit.kind + wounded
    front, building = fields.front[unit.tile] + 0, fields.building[unit.tile] + 0
    tower = fields.tower[unit.tile] + 0
    waiting = (feature(f.ACT_VERB, WAIT, unit.kind), 0, 0, 0, 0, 0)
    wait_score, stand_count = _score(k, waiting, temperature), 0
    for place in range(count if unit.phase == READY else 1):
        tile = k.queue[place] + 0
        if place and s.unit_at[tile] >= 0:
            continue
        danger, ground = fields.danger[tile] + 0, ground_of(k, s, tile, unit.side)
        there = (
            feature(f.STAND_DANGER, who, danger),
            feature(f.STAND_FRONT, who, fields.front[tile] + 0),
            feature(f.STAND_ADVANCE, min(front, 12), _change(fields.front, front, tile)),
            feature(f.STAND_BUILDING, min(building, 12), _change(fields.building, building, tile)),
            feature(f.STAND_TOWER, min(tower, 12), _change(fields.tower, tower, tile)),
            feature(f.STAND_SUPPORT, min(danger, 4), fields.support[tile] + 0),
            feature(f.STAND_GROUND, 2 * ground + wounded, fields.front[tile] + 0),
        )
        score = _noise(k, temperature)
        for each in there:
            score += k.weights.policy[each]
        if choice.recording:
            for column in range(STAND_FEATURES):
                choice.stand_features[tile][column] = there[column]
        choice.stands[stand_count], choice.stand_scores[tile] = tile, score
        stand_count += 1
        _offer(k, order_of(index, tile, WAIT, 0), score + wait_score, waiting)
        needed = seizures_needed(s, unit, tile, 5)
        if needed:
            act = (
                feature(f.ACT_VERB, SEIZE, unit.kind),
                feature(f.SEIZE_TURNS, ground, needed),
                feature(f.SEIZE_DANGER, needed, danger),
                0, 0, 0,
            )  # fmt: skip
            _offer(k, order_of(index, tile, SEIZE, 0), score + _score(k, act, temperature), act)
    choice.stand_count = stand_count


@compiled
def _offer_attacks(k: Kernel, s: Position, index: int, aim: int, temperature: int) -> None:
    unit, target, choice = s.units[index], s.units[aim], k.choice
    kind = k.rules.kinds[unit.kind]
    adjacent = kind.far + kind.mountain_range == 1
    helpers, last_dealt, last_counter, score = -1, -1, -1, 0
    act = (0, 0, 0, 0, 0, 0)
    for place in range(4 if adjacent else choice.stand_count):
        if adjacent:
            stand = neighbours(k, target.tile)[place]
            is_free = unit.phase == READY and was_reached(k, stand) and s.unit_at[stand] < 0
            if not is_free and stand != unit.tile:
                continue
        else:
            stand = choice.stands[place] + 0
            near, far = attack_range(k, unit, stand)
            if not near <= apart(k, stand, target.tile) <= far:
                continue
        moved = k.steps[stand] if k.rules.charge_by_path else apart(k, unit.tile, stand)
        dealt, counter = exchange(k, s, index, stand, max(moved, unit.run_up), target)
        if dealt != last_dealt or counter != last_counter:
            last_dealt, last_counter = dealt, counter
            if helpers < 0:
                helpers = _helpers(k, s, index, target)
            kills, left = 1 if dealt >= target.hp else 0, target.hp - dealt
            lost = 5 if counter >= unit.hp else counter and times_needed(4 * counter, unit.hp, 4)
            ground = 2 * ground_of(k, s, target.tile, target.side) + min(1, target.paralysis)
            act = (
                feature(f.ACT_VERB, ATTACK, unit.kind),
                feature(f.ATTACK_SHARE, target.kind, quotient(8 * dealt, target.hp)),
                feature(f.ATTACK_COUNTER, unit.kind, lost),
                feature(f.ATTACK_GROUND, ground, kills),
                feature(f.ATTACK_FOCUS, helpers, 0 if kills else times_needed(left, dealt, 4)),
                feature(f.ATTACK_DAMAGE, kills, min(dealt, target.hp) * k.rules.hp_scale >> 16),
            )
            score = _score(k, act, temperature)
        _offer(k, order_of(index, stand, ATTACK, aim), choice.stand_scores[stand] + score, act)


@inlined
def _helpers(k: Kernel, s: Position, index: int, target: Unit) -> int:
    """How many more attacks the side could make on a target in this turn, up to three."""
    row, count = walk_row(k, target.tile), s.units[index].hasted + 0
    for other in range(s.unit_count):
        unit = s.units[other]
        if other != index and can_act(s, unit):
            kind = k.rules.kinds[unit.kind]
            count += k.walks[row + unit.tile] <= kind.movement + kind.far
    return min(count, 3)


@compiled
def _offer_casts(k: Kernel, s: Position, index: int, verb: int, temperature: int) -> None:
    unit, choice, ability = s.units[index], k.choice, k.rules.abilities[verb]
    span = k.rules.kinds[unit.kind].steps + ability.far
    for aim in range(s.unit_count):
        target = s.units[aim]
        if not target.hp or apart(k, unit.tile, target.tile) > span:
            continue
        if not suits(k, s, unit, verb, target) or (aim == index and ability.near):
            continue
        row = 2 * verb + (0 if aim != index and can_act(s, target) else 1)
        act = (
            feature(f.ACT_VERB, verb, unit.kind),
            feature(f.CAST_TARGET, KINDS * verb + target.kind, target.hp * k.rules.hp_scale >> 18),
            feature(f.CAST_FRONT, row, 0 if verb == PARALYZE else k.fields.front[target.tile] + 0),
            feature(f.CAST_PREY, row, _blows_for_a_kill(k, s, target)),
            feature(f.CAST_SEIZE, row, seizures_needed(s, target, target.tile, 4)),
            0,
        )
        score = _score(k, act, temperature)
        for place in range(choice.stand_count):
            stand = choice.stands[place] + 0
            if aim == index or ability.near <= apart(k, stand, target.tile) <= ability.far:
                _offer(
                    k, order_of(index, stand, verb, aim), choice.stand_scores[stand] + score, act
                )


@inlined
def _blows_for_a_kill(k: Kernel, s: Position, unit: Unit) -> int:
    """The fewest attacks with which a unit could kill an enemy in its reach, or 4 for none."""
    kind, row, fewest = k.rules.kinds[unit.kind], walk_row(k, unit.tile), 4
    for other in range(s.unit_count):
        prey = s.units[other]
        if (
            prey.side != unit.side
            and prey.hp
            and k.walks[row + prey.tile] <= kind.movement + kind.far
        ):
            dealt = damage(k, unit, unit.hp, prey, kind.far, 100)
            fewest = min(fewest, times_needed(prey.hp, dealt, 3))
    return fewest


@inlined
def free_buildings(k: Kernel, s: Position) -> int:
    """Those at which the mover has yet to decide what to buy."""
    count = 0
    for index in range(s.site_count):
        count += can_build(k, s, s.sites[index]) and not s.sites[index].passed
    return count


@inlined
def may_pass(k: Kernel, s: Position) -> bool:
    """Whether the search may buy nothing at a Building, to save up or to spend at another.

    The game always allows it. But a side that thinks itself lost would never buy again.
    """
    return s.gold[s.mover] < k.rules.highest_cost or free_buildings(k, s) > 1


@compiled
def choose_purchase(k: Kernel, s: Position, site: Site, temperature: int) -> int:
    """What to buy at a Building where the mover can build. It may be nothing."""
    _begin(k, s)
    others, gold = free_buildings(k, s) - 1, s.gold[s.mover]
    for kind in range(KINDS + may_pass(k, s)):
        owned = worth = 0
        if kind < KINDS:
            if not k.rules.kinds[kind].enabled or k.rules.kinds[kind].cost > gold:
                continue
            worth = k.rules.kinds[kind].worth
            for index in range(s.unit_count):
                unit = s.units[index]
                owned += unit.hp > 0 and unit.side == s.mover and unit.kind == kind
        act = (
            feature(f.BUILD_OWNED, kind, owned),
            feature(f.BUILD_GOLD, kind, classic_gold(k, gold) // 50),
            feature(f.BUILD_FRONT, kind, k.fields.front[site.tile] + 0),
            feature(f.BUILD_ARMY, kind, s.alive[s.mover]),
            feature(f.BUILD_WORTH, kind, worth),
            feature(f.BUILD_OTHERS, kind, max(0, others)),
        )
        _offer(k, order_of(NO_UNIT, site.tile, BUILD, kind), _score(k, act, temperature), act)
    return k.choice.order
