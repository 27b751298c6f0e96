"""The game's rules for two players without mechanics. Tests hold them to the engine's."""

import numpy as np

from llm_arena.search.kernel.intrinsics import (
    quotient,
)
from llm_arena.search.kernel.jit import compiled, inlined
from llm_arena.search.kernel.layout import (
    ABILITIES,
    ATTACK,
    ATTACK_BUFF,
    BUILD,
    BUILDING,
    CURE,
    DEFENCE_BUFF,
    DONE,
    DRAW,
    HASTE,
    HEAL,
    HIDDEN,
    HQ,
    KINDS,
    MOUNTAIN,
    MOVED,
    NEUTRAL,
    NEWLY_SEEN,
    NONE,
    PARALYZE,
    READY,
    SEEN,
    SEIZE,
    WAIT,
    Kernel,
    Position,
    Site,
    Unit,
)
from llm_arena.search.kernel.orders import parts_of
from llm_arena.search.kernel.routes import apart, neighbours, route_length
from llm_arena.search.limits import MAX_UNITS

_MULTIPLIER, _INCREMENT = np.uint64(6364136223846793005), np.uint64(1442695040888963407)


@inlined
def below(k: Kernel, limit: int) -> int:
    """A random number from 0 up to a limit, from a linear congruential generator."""
    k.random = k.random * _MULTIPLIER + _INCREMENT
    return (np.int64(k.random) >> 33 & 0x7FFFFFFF) * limit >> 31  # type: ignore[return-value]


@compiled
def copy_position(k: Kernel, source: Position, to: Position) -> None:
    to.mover, to.turn, to.winner = source.mover, source.turn, source.winner
    to.fogged, to.unit_count, to.site_count = source.fogged, source.unit_count, source.site_count
    for side in range(2):
        to.gold[side], to.alive[side] = source.gold[side], source.alive[side]
    for index in range(source.unit_count):
        to.units[index] = source.units[index]
    for index in range(source.site_count):
        to.sites[index] = source.sites[index]
    for tile in range(k.tile_count):
        to.unit_at[tile], to.site_at[tile] = source.unit_at[tile], source.site_at[tile]


@inlined
def can_act(s: Position, unit: Unit) -> bool:
    return unit.hp > 0 and unit.side == s.mover and unit.phase != DONE and not unit.paralysis


@inlined
def attack_range(k: Kernel, unit: Unit, tile: int) -> tuple[int, int]:
    kind = k.rules.kinds[unit.kind]
    return kind.near, kind.far + (kind.mountain_range if k.terrain[tile] == MOUNTAIN else 0)


@inlined
def is_visible(s: Position, unit: Unit, target: Unit) -> bool:
    """Whether fog lets a unit aim at an enemy."""
    if not s.fogged or target.sighting == SEEN:
        return True
    return target.sighting != HIDDEN and not (target.sighting == NEWLY_SEEN and unit.phase == MOVED)


@inlined
def can_cast(k: Kernel, unit: Unit, verb: int) -> bool:
    return k.rules.kinds[unit.kind].abilities >> verb & 1 != 0 and not unit.cooldowns[verb]


@inlined
def suits(k: Kernel, s: Position, unit: Unit, verb: int, target: Unit) -> bool:
    """Whether a living unit may be the target of an attack or an ability, range aside."""
    if verb in (ATTACK, PARALYZE):
        is_enemy = target.side != unit.side and is_visible(s, unit, target)
        return is_enemy and (verb == ATTACK or not target.paralysis)
    if target.side != unit.side:
        return False
    if verb == HEAL:
        return target.hp < k.rules.kinds[target.kind].health
    if verb == CURE:
        return target.paralysis > 0
    if verb == HASTE:
        return not target.paralysis and not target.hasted
    return not (target.attack_buff if verb == ATTACK_BUFF else target.defence_buff)


@inlined
def can_build(k: Kernel, s: Position, site: Site) -> bool:
    """Whether the mover could buy a unit there, if it had the gold."""
    if site.kind != BUILDING or site.owner != s.mover or s.unit_at[site.tile] >= 0:
        return False
    return s.alive[s.mover] < k.rules.max_units and s.unit_count < MAX_UNITS


@compiled
def is_legal(k: Kernel, s: Position, order: int) -> bool:
    index, stand, verb, aim = parts_of(order)
    site = s.site_at[stand]
    if verb == BUILD:
        if site < 0 or not can_build(k, s, s.sites[site]):
            return False
        if aim == KINDS:
            return not s.sites[site].passed
        return k.rules.kinds[aim].enabled != 0 and k.rules.kinds[aim].cost <= s.gold[s.mover]
    if index >= s.unit_count or not can_act(s, s.units[index]):
        return False
    unit = s.units[index]
    if verb == SEIZE:
        if site < 0 or s.sites[site].owner == s.mover:
            return False
    elif verb != WAIT:
        if aim >= s.unit_count or not s.units[aim].hp or not suits(k, s, unit, verb, s.units[aim]):
            return False
        if verb == ATTACK:
            near, far = attack_range(k, unit, stand)
        elif can_cast(k, unit, verb):
            near, far = k.rules.abilities[verb].near, k.rules.abilities[verb].far
        else:
            return False
        if not near <= (0 if aim == index else apart(k, stand, s.units[aim].tile)) <= far:
            return False
    if stand == unit.tile:
        return True
    return unit.phase == READY and s.unit_at[stand] < 0 and route_length(k, s, unit, stand) > 0


@inlined
def _scaled(value: int, percent: int, divisor: int) -> int:
    value = quotient(value * percent, 100)
    return value if divisor == 1 else quotient(value, divisor)


@inlined
def damage(k: Kernel, striker: Unit, hp: int, victim: Unit, distance: int, percent: int) -> int:
    """A hit's damage, from a striker with that HP. `percent` is for a counter, charge or flank."""
    kind = k.rules.kinds[striker.kind]
    value, divisor = kind.attack if distance == 1 else kind.ranged_attack, 1
    if k.rules.hp_scaled:
        value, divisor = value * hp, kind.health
    if percent != 100:
        value, divisor = _scaled(value, percent, divisor), 1
    if striker.attack_buff:
        value, divisor = _scaled(value, 100 + k.rules.abilities[ATTACK_BUFF].amount, divisor), 1
    value = max(1, _scaled(value, k.rules.kinds[victim.kind].unabsorbed, divisor))
    if victim.defence_buff:
        value = max(1, _scaled(value, 100 - k.rules.abilities[DEFENCE_BUFF].amount, 1))
    return value


@inlined
def exchange(
    k: Kernel, s: Position, index: int, stand: int, run_up: int, target: Unit
) -> tuple[int, int]:
    """The damage that a unit would deal from `stand`, and that of the counterattack."""
    unit = s.units[index]
    kind, distance, percent = k.rules.kinds[unit.kind], apart(k, stand, target.tile), 100
    if kind.charges and run_up >= k.rules.charge_tiles:
        percent += k.rules.charge_percent
    elif kind.flanks:
        for tile in neighbours(k, target.tile):
            helper = s.unit_at[tile]
            if helper >= 0 and helper != index and s.units[helper].side == unit.side:
                percent = 100 + k.rules.flank_percent
    dealt = damage(k, unit, unit.hp, target, distance, percent)
    near, far = attack_range(k, target, target.tile)
    if dealt >= target.hp or target.paralysis or not near <= distance <= far:
        return dealt, 0
    return dealt, damage(k, target, target.hp - dealt, unit, distance, k.rules.counter_percent)


@compiled
def play(k: Kernel, s: Position, order: int) -> None:
    """Play a legal order. There are no dice, so no counterattack is evaded."""
    k.positions += 1
    index, stand, verb, aim = parts_of(order)
    if verb == BUILD:
        _build(k, s, stand, aim)
        return
    unit = s.units[index]
    if stand != unit.tile:
        _move(k, s, index, stand)
    if verb == ATTACK:
        dealt, counter = exchange(k, s, index, stand, unit.run_up, s.units[aim])
        _hurt(k, s, s.units[aim], dealt)
        if counter:
            _hurt(k, s, unit, counter)
    elif verb == SEIZE:
        _seize(k, s, unit, s.sites[s.site_at[stand]])
    elif verb != WAIT:
        _cast(k, s, unit, verb, s.units[aim])
    unit.phase, unit.hasted, unit.run_up = READY if unit.hasted else DONE, 0, 0


@inlined
def _move(k: Kernel, s: Position, index: int, stand: int) -> None:
    unit = s.units[index]
    if k.rules.kinds[unit.kind].charges:
        by_path = k.rules.charge_by_path
        unit.run_up = route_length(k, s, unit, stand) if by_path else apart(k, unit.tile, stand)
    if s.site_at[unit.tile] >= 0:
        s.sites[s.site_at[unit.tile]].vacated = 1
    if s.site_at[stand] >= 0:
        s.sites[s.site_at[stand]].regenerating = 0
    s.unit_at[unit.tile], s.unit_at[stand], unit.tile = NONE, index, stand


@inlined
def _hurt(k: Kernel, s: Position, unit: Unit, amount: int) -> None:
    unit.hp = max(0, unit.hp - amount)
    if unit.hp:
        return
    k.fields.stale, s.unit_at[unit.tile] = 1, NONE
    if s.site_at[unit.tile] >= 0:
        site = s.sites[s.site_at[unit.tile]]
        if site.hp < k.rules.site_kinds[site.kind].health:
            site.regenerating = 1
    s.alive[unit.side] -= 1
    if not s.alive[unit.side]:
        s.winner = 1 - unit.side


@inlined
def _seize(k: Kernel, s: Position, unit: Unit, site: Site) -> None:
    k.fields.stale = 1
    site.hp -= unit.hp
    if site.hp <= 0:
        if site.kind == HQ and site.owner != NEUTRAL:
            s.winner = unit.side
        site.hp, site.owner = k.rules.site_kinds[site.kind].health, unit.side
        site.regenerating = 0


@inlined
def _cast(k: Kernel, s: Position, unit: Unit, verb: int, target: Unit) -> None:
    ability = k.rules.abilities[verb]
    unit.cooldowns[verb] = ability.cooldown
    if verb == HEAL:
        target.hp = min(target.hp + ability.amount, k.rules.kinds[target.kind].health)
    elif verb == CURE:
        target.paralysis = 0
    elif verb == PARALYZE:
        target.paralysis = ability.duration + 1
    elif verb == ATTACK_BUFF:
        target.attack_buff = ability.duration
    elif verb == DEFENCE_BUFF:
        target.defence_buff = ability.duration
    elif target.phase == DONE:
        target.phase = READY
    else:
        target.hasted = 1


@inlined
def _build(k: Kernel, s: Position, tile: int, kind: int) -> None:
    site = s.sites[s.site_at[tile]]
    if kind == KINDS:
        site.passed = 1
        return
    unit = s.units[s.unit_count]
    unit.hp, unit.tile, unit.kind, unit.side = k.rules.kinds[kind].health, tile, kind, s.mover
    unit.phase, unit.sighting = DONE, SEEN
    unit.run_up = unit.hasted = unit.paralysis = unit.attack_buff = unit.defence_buff = 0
    for verb in range(ABILITIES):
        unit.cooldowns[verb] = 0
    s.unit_at[tile], site.regenerating = s.unit_count, 0
    s.unit_count += 1
    s.alive[s.mover] += 1
    s.gold[s.mover] -= k.rules.kinds[kind].cost


@compiled
def income_before_odds(k: Kernel, s: Position, side: int) -> int:
    total = 0
    for index in range(s.site_count):
        if s.sites[index].owner == side:
            total += k.rules.site_kinds[s.sites[index].kind].income
    return total


@inlined
def income(k: Kernel, s: Position, side: int) -> int:
    return income_before_odds(k, s, side) * k.rules.income_percent[side] // 100


@inlined
def classic_gold(k: Kernel, gold: int) -> int:
    """Gold at the classic rules' prices. The cap is beyond what any feature tells apart."""
    return min(gold, 1 << 34) * k.rules.gold_scale >> 16


@compiled
def end_turn(k: Kernel, s: Position) -> None:
    """End the mover's turn and begin the other's, or adjudicate the game at its limit."""
    if s.winner != NONE:
        return
    for index in range(s.site_count):
        site = s.sites[index]
        health = k.rules.site_kinds[site.kind].health
        if site.vacated and s.unit_at[site.tile] < 0:
            site.hp = health
        elif site.regenerating:
            site.hp = min(health, site.hp + health * k.rules.regeneration_percent // 100)
        site.vacated = site.passed = 0
        if site.hp == health:
            site.regenerating = 0
    s.turn, s.mover, s.fogged = s.turn + s.mover, 1 - s.mover, 0
    if s.turn >= k.rules.max_turns:
        s.winner = _adjudicated(k, s)
        return
    for index in range(s.unit_count):
        unit = s.units[index]
        unit.phase, unit.hasted, unit.run_up = READY, 0, 0
        if unit.side == s.mover:
            unit.paralysis = max(0, unit.paralysis - 1)
            unit.attack_buff = max(0, unit.attack_buff - 1)
            unit.defence_buff = max(0, unit.defence_buff - 1)
            if k.rules.kinds[unit.kind].abilities:
                for verb in range(ABILITIES):
                    unit.cooldowns[verb] = max(0, unit.cooldowns[verb] - 1)
    s.gold[s.mover] += income(k, s, s.mover)
    _auto_heal(k, s)


@compiled
def _auto_heal(k: Kernel, s: Position) -> None:
    """Heal those nearest the enemy HQ first, and of those the oldest."""
    hq = NONE
    for index in range(s.site_count):
        site = s.sites[index]
        if site.kind == HQ and site.owner == 1 - s.mover and (hq == NONE or site.tile < hq):
            hq = site.tile
    done = NONE
    while True:
        first = NONE
        for index in range(s.site_count):
            site = s.sites[index]
            occupant = s.unit_at[site.tile]
            if site.owner == s.mover and occupant >= 0:
                unit = s.units[occupant]
                rank = (0 if hq == NONE else apart(k, site.tile, hq)) * MAX_UNITS + occupant
                is_hurt = unit.side == s.mover and unit.hp < k.rules.kinds[unit.kind].health
                if is_hurt and rank > done and (first == NONE or rank < first):
                    first = rank
        if first == NONE:
            return
        done, unit = first, s.units[first % MAX_UNITS]
        kind = k.rules.kinds[unit.kind]
        healing = k.rules.site_kinds[s.sites[s.site_at[unit.tile]].kind].healing
        for gain in range(min(healing, kind.health - unit.hp), 0, -1):
            price, rest = divmod(kind.cost * gain, kind.health)
            price += 2 * rest + price % 2 > kind.health  # a half goes to the even number
            if price <= s.gold[s.mover]:
                s.gold[s.mover] -= price
                unit.hp += gain
                break


@compiled
def _adjudicated(k: Kernel, s: Position) -> int:
    parts = 5040  # of a gold piece, which makes the classic rules' shares of HP exact
    first = parts * k.rules.income_multiple * income(k, s, 0)
    second = parts * k.rules.income_multiple * income(k, s, 1)
    for index in range(s.unit_count):
        unit = s.units[index]
        worth = parts * k.rules.kinds[unit.kind].cost * unit.hp // k.rules.kinds[unit.kind].health
        first, second = (first, second + worth) if unit.side else (first + worth, second)
    lead = abs(first - second)
    if not lead or lead * 100 < min(first, second) * k.rules.lead_percent:
        return DRAW
    return 0 if first > second else 1


@compiled
def drop_the_dead(s: Position) -> None:
    """Free the dead units' places. This changes the others' indices."""
    count = 0
    for index in range(s.unit_count):
        if s.units[index].hp:
            s.units[count] = s.units[index]
            s.unit_at[s.units[count].tile] = count
            count += 1
    s.unit_count = count
