"""The evaluation: the log-odds that the side to move wins, from a small integer network.

Each unit, structure and side is an entity with a few features. Their weights are summed and
rectified, the entities are pooled, and one more layer reads the pool beside the totals of material,
gold and income.
"""

from llm_arena.search.kernel import features as f
from llm_arena.search.kernel.contacts import damage_share, find_contacts, next_tick, sides_in
from llm_arena.search.kernel.features import ENTITY_FEATURES, feature
from llm_arena.search.kernel.intrinsics import (
    add_multiple,
    add_rectified_sum,
    quotient,
)
from llm_arena.search.kernel.jit import compiled, inlined
from llm_arena.search.kernel.layout import (
    ABILITIES,
    BUILDING,
    DRAW,
    FAR,
    HASTE,
    HEAD,
    HEAD_ONE,
    HEAL,
    HQ,
    LOGIT,
    NEUTRAL,
    NONE,
    ONE,
    OUT_ONE,
    TOTALS,
    WIDTH,
    Kernel,
    Position,
)
from llm_arena.search.kernel.policy import ground_of, seizures_needed
from llm_arena.search.kernel.routes import walk_row
from llm_arena.search.kernel.rules import classic_gold, income, income_before_odds

WON = 40 * LOGIT
_UNDECIDED = 30 * LOGIT
_OTHER_SIDE = f.VALUE.size
_MAX_POOLED = 32767  # so that the last layer cannot overflow


@compiled
def evaluate(k: Kernel, s: Position, side: int) -> int:
    """The value for a side of a position in which a turn has just begun, or the game is over."""
    if s.winner != NONE:
        return 0 if s.winner == DRAW else WON if s.winner == side else -WON
    pool_entities(k, s)
    weights, pooled, head = k.weights, k.inputs.pooled, k.inputs.head
    total = 0
    for index in range(HEAD):
        head[index] = weights.head_bias[index] * ONE
    for index in range(WIDTH + TOTALS):
        total += weights.skip[index] * pooled[index]
        add_multiple(head, weights.head, index, min(pooled[index], _MAX_POOLED))
    for index in range(HEAD):
        total += weights.out[index] * max(0, head[index]) // HEAD_ONE
    value = min(_UNDECIDED, max(-_UNDECIDED, total * LOGIT // (ONE * OUT_ONE)))
    return value if side == s.mover else -value


@inlined
def _add(k: Kernel, rows: tuple[int, ...], is_other: bool) -> None:
    inputs = k.inputs
    shift = _OTHER_SIDE if is_other else 0
    add_rectified_sum(inputs.pooled, k.weights.entity, rows, shift)
    if inputs.recording:
        for index in range(ENTITY_FEATURES):
            inputs.entities[inputs.count][index] = rows[index] + shift if index < len(rows) else 0
        inputs.count += 1


@compiled
def pool_entities(k: Kernel, s: Position) -> None:
    """Fill `k.inputs.pooled`."""
    k.inputs.count = 0
    for index in range(WIDTH + TOTALS):
        k.inputs.pooled[index] = 0
    ours, count, width = find_contacts(k, s)
    home = away = 0
    for index in range(s.site_count):
        site = s.sites[index]
        if site.kind == HQ and site.owner == s.mover:
            home = walk_row(k, site.tile)
        elif site.kind == HQ and site.owner != NEUTRAL:
            away = walk_row(k, site.tile)
    for index in range(s.site_count):
        _add_site(k, s, index, ours, count, width, home, away)
    for place in range(count):
        behind, ahead = (home, away) if place < ours else (away, home)
        _add_unit(k, s, place, place * width + count, behind, ahead)
    _add_sides(k, s, ours, count)


@inlined
def _turns(steps: int, most: int) -> int:
    """The turns that most units need for so many steps."""
    return min(most, quotient(steps + 2, 3))


@inlined
def _advance(k: Kernel, tile: int, home: int, away: int) -> int:
    behind, ahead = k.walks[home + tile] + 0, k.walks[away + tile] + 0
    return quotient(9 * behind, behind + ahead + 1)


@inlined
def _add_unit(k: Kernel, s: Position, place: int, to_sites: int, home: int, away: int) -> None:
    c = k.inputs.contacts[place]
    unit = s.units[c.unit]
    own, enemy = k.inputs.surveys[unit.side ^ s.mover], k.inputs.surveys[unit.side ^ s.mover ^ 1]
    goal = 4 * FAR
    for index in range(s.site_count):
        site = s.sites[index]
        goal = min(
            goal,
            4 * k.inputs.steps[to_sites + index] + site.kind + 4 * FAR * (site.owner == unit.side),
        )
    kind, delay = k.rules.kinds[unit.kind], next_tick(s, unit)
    ready = 0
    for verb in range(ABILITIES if kind.abilities else 0):
        if kind.abilities >> verb & 1:
            ready = 2 * ready + (unit.cooldowns[verb] <= delay)
    buffs = 3 * min(2, unit.attack_buff) + min(2, unit.defence_buff)
    attackers = min(4, c.melee_count + c.ranged_count)
    ground = ground_of(k, s, c.tile, unit.side)
    rows = (
        feature(f.UNIT_HP, unit.kind, unit.hp * k.rules.hp_scale >> 16),
        feature(f.UNIT_POWER, kind.armour, kind.power),
        feature(f.UNIT_PACE, unit.kind, kind.movement),
        feature(f.UNIT_EFFECTS, buffs, unit.paralysis + 0),
        feature(f.UNIT_READY, unit.kind, ready),
        feature(f.UNIT_INCOMING, attackers, damage_share(c.melee + c.ranged, unit.hp)),
        feature(f.UNIT_EXPOSED, sides_in(c.open_sides), c.threat),
        feature(f.UNIT_OUTGOING, min(3, c.targets), c.best_blow),
        feature(f.UNIT_FRONT, unit.kind, enemy.nearest[place]),
        feature(f.UNIT_CLOSE, min(4, enemy.within_4[place]), max(0, own.within_2[place] - 1)),
        feature(f.UNIT_AROUND, min(7, enemy.within_7[place]), max(0, own.within_5[place] - 1)),
        feature(f.UNIT_GROUND, ground, seizures_needed(s, unit, c.tile, 4)),
        feature(f.UNIT_RISK, 2 * unit.kind + min(1, enemy.paralyzers[place]), c.threat),
        feature(f.UNIT_SUPPLY, _turns(enemy.buildings[place], 6), own.buildings[place]),
        feature(f.UNIT_GOAL, goal & 3, goal >> 2),
        feature(
            f.UNIT_ADVANCE, 2 * min(2, c.hastes) + min(1, c.extra), _advance(k, c.tile, home, away)
        ),
    )
    _add(k, rows, unit.side != s.mover)


@inlined
def _approach(k: Kernel, side: int, point: int) -> tuple[int, int, int]:
    """A side's steps and turns to a structure, and its HP nearby."""
    survey = k.inputs.surveys[side]
    steps = survey.nearest[point] + 0
    return steps, _turns(steps, 5), min(6, (survey.force[point] + 19) // 24)


@inlined
def _most_seizing(k: Kernel, s: Position, point: int, start: int, end: int, width: int) -> int:
    most = 0
    for place in range(start, end):
        c = k.inputs.contacts[place]
        unit = s.units[c.unit]
        steps, movement = k.inputs.steps[place * width + point], k.rules.kinds[unit.kind].movement
        seizures = 1 + c.hastes - (steps > movement) - (steps > 2 * movement)
        if steps <= 3 * movement and unit.paralysis <= next_tick(s, unit):
            most = max(most, unit.hp * seizures)
    return most


@inlined
def _add_site(
    k: Kernel, s: Position, index: int, ours: int, count: int, width: int, home: int, away: int
) -> None:
    site, point = s.sites[index], count + index
    our_steps, our_turns, our_force = _approach(k, 0, point)
    steps, turns, force = _approach(k, 1, point)
    owner = NEUTRAL if site.owner == NEUTRAL else site.owner ^ s.mover
    what, occupant, held, safe = 3 * site.kind + owner, s.unit_at[site.tile], 0, 0
    if occupant >= 0:
        unit, c = s.units[occupant], k.inputs.contacts[k.inputs.contact_of[occupant]]
        row = 2 * what + (unit.side ^ s.mover)
        held = feature(f.SITE_HELD, row, seizures_needed(s, unit, site.tile, 4))
        safe = feature(f.SITE_SAFE, row, c.threat)
    start, end, nearest = (ours, count, steps) if owner == 0 else (0, ours, our_steps)
    seizing = _most_seizing(k, s, point, start, end, width) if nearest <= 10 else 0
    health, surveys, recruit = k.rules.site_kinds[site.kind].health, k.inputs.surveys, 0
    if site.kind == BUILDING and owner != NEUTRAL:
        gold = classic_gold(k, s.gold[site.owner]) + 300 * owner
        row = 6 * owner + 3 * min(1, surveys[owner].hasters[point]) + (gold >= 300) + (gold >= 400)
        recruit = feature(f.SITE_RECRUIT, row, surveys[1 - owner].nearest[point])
    supply = 6 * owner + _turns(surveys[0].buildings[point], 5)
    rows = (
        feature(f.SITE_HP, what, 5 if site.hp == health else quotient(5 * site.hp, health)),
        held,
        recruit,
        feature(f.SITE_SUPPLY, supply, _turns(surveys[1].buildings[point], 5)),
        safe,
        feature(f.SITE_OURS, what, our_steps),
        feature(f.SITE_THEIRS, what, steps),
        feature(f.SITE_RACE, 6 * owner + our_turns, turns),
        feature(f.SITE_FORCE, 7 * owner + our_force, force),
        feature(f.SITE_SIDE, what, _advance(k, site.tile, home, away)),
        feature(f.SITE_SEIZABLE, what, quotient(8 * seizing, site.hp) if seizing else 0),
    )
    _add(k, rows, False)


@inlined
def _material(k: Kernel, s: Position, start: int, end: int) -> int:
    total = 0
    for place in range(start, end):
        unit = s.units[k.inputs.contacts[place].unit]
        total += k.rules.kinds[unit.kind].hp_value * unit.hp
    return total // ONE


@inlined
def _income(k: Kernel, s: Position, side: int) -> int:
    """Odds are left out until adjudication is near, since a side that seems lost plays wildly."""
    if k.inputs.counts_odds or k.rules.max_turns - s.turn <= 3:
        return income(k, s, side)
    return income_before_odds(k, s, side)


@compiled
def _add_sides(k: Kernel, s: Position, ours: int, count: int) -> None:
    materials = _material(k, s, 0, ours), _material(k, s, ours, count)
    incomes = _income(k, s, s.mover), _income(k, s, 1 - s.mover)
    multiple = k.rules.income_multiple
    scores = materials[0] + multiple * incomes[0], materials[1] + multiple * incomes[1]
    both = scores[0] + scores[1] + 1
    left = k.rules.max_turns - s.turn
    left = left - 1 if left <= 3 else 3 if left <= 5 else 4 if left <= 8 else 5 if left <= 14 else 6
    pooled = k.inputs.pooled
    for other in range(2):
        side = s.mover ^ other
        buildings = healers = hasters = kills = dealt = spoils = 0
        for index in range(s.site_count):
            buildings += s.sites[index].kind == BUILDING and s.sites[index].owner == side
        for place in range(count):
            c = k.inputs.contacts[place]
            unit = s.units[c.unit]
            if unit.side == side:
                healers += k.rules.kinds[unit.kind].abilities >> HEAL & 1
                hasters += k.rules.kinds[unit.kind].abilities >> HASTE & 1
                dealt, spoils = dealt + (c.best_blow > 0), spoils + c.spoils
            else:
                kills += c.threat >= 6
        gold, earned = classic_gold(k, s.gold[side]), classic_gold(k, incomes[other])
        rows = (
            feature(f.SIDE_GOLD, min(3, buildings), gold // 50),
            feature(f.SIDE_ARMY, min(3, s.alive[1 - side] // 3), s.alive[side]),
            feature(f.SIDE_INCOME, 0, earned // 50),
            feature(f.SIDE_TIME, side, s.turn),
            feature(f.SIDE_LIMIT, left, max(0, (81 * scores[other] // both) - 34)),
            feature(f.SIDE_CASTERS, min(3, healers), hasters),
            feature(f.SIDE_THREAT, min(3, kills), dealt),
        )
        _add(k, rows, other == 1)
        # In thousands of gold. A hoard is worth no more than what can soon be spent.
        totals = WIDTH + TOTALS // 2 * other
        pooled[totals] = min(classic_gold(k, materials[other]), 1 << 20) * ONE // 1000
        pooled[totals + 1] = min(gold, 1500) * ONE // 1000
        pooled[totals + 2] = min(earned, 1 << 18) * 4 * ONE // 1000
        pooled[totals + 3] = 4 * ONE * scores[other] // both
        pooled[totals + 4] = min(classic_gold(k, spoils // ONE), 1 << 20) * ONE // 1000
