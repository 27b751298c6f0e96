"""How a position's units stand to each other and to its structures: distances and threats."""

from llm_arena.search.kernel.intrinsics import (
    LANES,
    count_lanes,
    fill_lanes,
    lower_lanes,
    quotient,
)
from llm_arena.search.kernel.jit import compiled, inlined
from llm_arena.search.kernel.layout import (
    ATTACK_BUFF,
    BUILDING,
    FAR,
    HASTE,
    NEUTRAL,
    PARALYZE,
    Kernel,
    Position,
    Survey,
    Unit,
)
from llm_arena.search.kernel.routes import apart, explore, neighbours, walk_row, was_reached
from llm_arena.search.kernel.rules import attack_range, damage

_SHOT = 16


@inlined
def find_contacts(k: Kernel, s: Position) -> tuple[int, int, int]:
    """Fill the contacts, steps and surveys of `k.inputs`, the mover's first.

    Returns the mover's contacts, all contacts, and the length of a row of steps.
    """
    ours = _list_side(k, s, s.mover, 0)
    count = _list_side(k, s, 1 - s.mover, ours)
    for index in range(s.site_count):
        k.inputs.points[count + index] = s.sites[index].tile
    width = _measure(k, count, count + s.site_count)
    _survey(k, s, k.inputs.surveys[0], 0, ours, width)
    _survey(k, s, k.inputs.surveys[1], ours, count, width)
    _measure_supply(k, s, count + s.site_count)
    _find_threats(k, s, 0, ours, count, width)
    _find_threats(k, s, 1, ours, count, width)
    return ours, count, width


@inlined
def _list_side(k: Kernel, s: Position, side: int, count: int) -> int:
    for index in range(s.unit_count):
        unit = s.units[index]
        if unit.hp and unit.side == side:
            c = k.inputs.contacts[count]
            c.unit, c.tile, c.row = index, unit.tile, walk_row(k, unit.tile)
            c.melee = c.melee_count = c.open_sides = c.ranged = c.ranged_count = c.extra = 0
            c.targets = c.best_blow = c.spoils = 0
            k.inputs.contact_of[index], k.inputs.points[count] = count, unit.tile
            count += 1
    return count


@compiled
def _measure(k: Kernel, count: int, points: int) -> int:
    """Fill `k.inputs.steps`, and return the length of its rows."""
    inputs, width = k.inputs, (points + LANES - 1) // LANES * LANES
    for point in range(points, points + 3):
        inputs.points[point] = 0
    for place in range(count):
        walks, steps = k.walks[inputs.contacts[place].row :], inputs.steps[place * width :]
        for point in range(0, points, 4):
            for each in range(4):
                steps[point + each] = walks[inputs.points[point + each]]
    return width


@compiled
def _measure_supply(k: Kernel, s: Position, points: int) -> None:
    for index in range(s.site_count):
        site = s.sites[index]
        if site.kind == BUILDING and site.owner != NEUTRAL:
            walks = k.walks[walk_row(k, site.tile) :]
            buildings = k.inputs.surveys[site.owner ^ s.mover].buildings
            for point in range(points):
                buildings[point] = min(buildings[point], walks[k.inputs.points[point]])


@compiled
def _survey(k: Kernel, s: Position, survey: Survey, start: int, end: int, width: int) -> None:
    steps = k.inputs.steps
    for lanes in range(0, width, LANES):
        fill_lanes(survey.nearest, lanes, FAR)
        fill_lanes(survey.buildings, lanes, FAR)
        for counts in (
            survey.within_2,
            survey.within_4,
            survey.within_5,
            survey.within_7,
            survey.force,
            survey.hasters,
            survey.buffers,
            survey.paralyzers,
        ):
            fill_lanes(counts, lanes, 0)
        for place in range(start, end):
            unit, row = s.units[k.inputs.contacts[place].unit], place * width + lanes
            force = min(100, unit.hp * k.rules.hp_scale >> 16)
            lower_lanes(survey.nearest, lanes, steps, row)
            count_lanes(survey.within_2, lanes, steps, row, 2, 1)
            count_lanes(survey.within_4, lanes, steps, row, 4, 1)
            count_lanes(survey.within_5, lanes, steps, row, 5, 1)
            count_lanes(survey.within_7, lanes, steps, row, 7, 1)
            count_lanes(survey.force, lanes, steps, row, 3, force)
            count_lanes(survey.force, lanes, steps, row, 6, force)
            for verb, casters in (
                (HASTE, survey.hasters),
                (ATTACK_BUFF, survey.buffers),
                (PARALYZE, survey.paralyzers),
            ):
                if _is_ready(k, s, unit, verb):
                    span = k.rules.kinds[unit.kind].movement + k.rules.abilities[verb].far
                    count_lanes(casters, lanes, steps, row, min(span, FAR - 1), 1)
    for place in range(start, end):
        c = k.inputs.contacts[place]
        c.hastes = min(
            3, survey.hasters[place] - (1 if _is_ready(k, s, s.units[c.unit], HASTE) else 0)
        )


@inlined
def _is_ready(k: Kernel, s: Position, unit: Unit, verb: int) -> bool:
    """Whether a unit can use an ability when its side next moves."""
    if not k.rules.kinds[unit.kind].abilities >> verb & 1:
        return False
    return max(unit.cooldowns[verb], unit.paralysis) <= next_tick(s, unit)


@inlined
def next_tick(s: Position, unit: Unit) -> int:
    """The counters that will have run out when a unit's side next moves."""
    return 0 if unit.side == s.mover else 1


@compiled
def _find_threats(k: Kernel, s: Position, side: int, ours: int, count: int, width: int) -> None:
    """Add up what the mover's units could do to the other's, or if `side` is 1, the reverse."""
    contacts, steps = k.inputs.contacts, k.inputs.steps
    start, end, first, last = (ours, count, 0, ours) if side else (0, ours, ours, count)
    for place in range(start, end):
        c = contacts[place]
        unit = s.units[c.unit]
        kind = k.rules.kinds[unit.kind]
        span = kind.movement + kind.far + kind.mountain_range
        widest = span + (kind.movement if c.hastes else 0)
        farthest = max(widest, span + 2 * (kind.far - 1))  # a shot can cross water
        if (
            unit.paralysis > next_tick(s, unit)
            or k.inputs.surveys[1 - side].nearest[place] > farthest
        ):
            continue
        reached = 0
        for other in range(first, last):
            walk = steps[place * width + other] + 0
            if walk > farthest:
                continue
            victim = contacts[other]
            target, sides, distance = s.units[victim.unit], 0, apart(k, c.tile, victim.tile)
            if distance <= span:
                reached = reached or explore(k, s, unit)
                sides = _sides_reached(k, unit, victim.tile, reached)
            if not sides and not (c.hastes and walk <= widest):
                continue
            percent = 100
            if kind.charges and distance >= k.rules.charge_tiles:
                percent += k.rules.charge_percent
            elif kind.flanks and k.inputs.surveys[side].within_4[other] > 1:
                percent += k.rules.flank_percent
            dealt = damage(k, unit, unit.hp, target, 2 if sides == _SHOT else 1, percent)
            extra = dealt * c.hastes
            if not unit.attack_buff and k.inputs.surveys[side].buffers[place] > c.hastes:
                blows = c.hastes + (sides > 0)
                extra += quotient(blows * dealt * k.rules.abilities[ATTACK_BUFF].amount, 100)
            victim.extra = max(victim.extra, extra)
            prey = k.rules.kinds[target.kind]
            c.spoils = max(c.spoils, prey.hp_value * min(target.hp, dealt) * (sides > 0))
            if sides == _SHOT:
                victim.ranged, victim.ranged_count = victim.ranged + dealt, victim.ranged_count + 1
            elif sides:
                victim.melee, victim.melee_count = victim.melee + dealt, victim.melee_count + 1
                victim.open_sides |= sides
            if sides:
                c.targets, c.best_blow = (
                    c.targets + 1,
                    max(c.best_blow, quotient(8 * dealt, target.hp)),
                )
    for other in range(first, last):
        victim = contacts[other]
        room = sides_in(victim.open_sides)
        if victim.melee_count > room:
            victim.melee = victim.melee * room // victim.melee_count
        victim.threat = damage_share(
            victim.melee + victim.ranged + victim.extra, s.units[victim.unit].hp
        )


@inlined
def _sides_reached(k: Kernel, unit: Unit, tile: int, count: int) -> int:
    """A bit for each neighbour of a tile that the unit last explored reaches, or _SHOT."""
    kind = k.rules.kinds[unit.kind]
    for place in range(count if kind.far > 1 else 0):
        if 2 <= apart(k, k.queue[place], tile) <= attack_range(k, unit, k.queue[place])[1]:
            return _SHOT
    up, down, left, right = neighbours(k, tile)
    sides = was_reached(k, up) + 2 * was_reached(k, down)
    return sides + 4 * was_reached(k, left) + 8 * was_reached(k, right) if kind.near == 1 else 0


@inlined
def sides_in(sides: int) -> int:
    return 0x4332322132212110 >> 4 * sides & 7


@inlined
def damage_share(dealt: int, hp: int) -> int:
    """Damage in fifths of a unit's HP. 6 is just enough to kill."""
    return 1 + quotient(5 * dealt, hp) if dealt else 0
