"""Searching one side's turn by simulated annealing, without regard to the reply."""

from llm_arena.search.kernel.evaluation import WON, evaluate
from llm_arena.search.kernel.jit import compiled, inlined
from llm_arena.search.kernel.layout import (
    BUILDING,
    FAR,
    HASTE,
    HQ,
    NEUTRAL,
    NONE,
    Kernel,
    Plan,
    Position,
)
from llm_arena.search.kernel.plans import begin, copy_plan, fingerprint, follow, vary
from llm_arena.search.kernel.routes import walk_row
from llm_arena.search.kernel.rules import below, can_act, can_cast, end_turn

_HEAT = 250  # at first, in the unit of a value
_CAPTURED = 1 << 20
_CAPTURE_HEAT = 100


@inlined
def slack(k: Kernel, heat: int, end: int, effort: int) -> int:
    """How much worse a turn may be and still be kept. It falls to nothing as effort runs out."""
    return below(k, 1 + heat * max(0, end - k.positions) // max(1, effort))


@compiled
def anneal(k: Kernel, start: Position, plan: Plan, effort: int) -> int:
    """Improve a plan for the mover by the evaluation, and return its value.

    A capture that takes several orders gains nothing until the last, so it is searched for apart.
    """
    end, site = k.positions + effort, _site_within_reach(k, start)
    if site != NONE:
        copy_plan(plan, k.capture)
        share = effort // 2 if start.sites[site].kind == HQ else effort // 6
        if _climb(k, start, k.capture, share, site) == _CAPTURED:
            value = _climb(k, start, k.capture, effort // 6, NONE)
            if value > _climb(k, start, plan, effort // 6 if value < WON else 0, NONE):
                copy_plan(k.capture, plan)
    return _climb(k, start, plan, end - k.positions, NONE)


@compiled
def _climb(k: Kernel, start: Position, best: Plan, effort: int, site: int) -> int:
    """Anneal for the evaluation, or if a site is given, for its capture."""
    s, current, end = k.after_reply, k.other_reply, k.positions + effort
    heat, goal = (_HEAT, WON) if site == NONE else (_CAPTURE_HEAT, _CAPTURED)
    begin(k, start, s, current)
    follow(k, s, best, 0, current)
    copy_plan(current, best)
    known = fingerprint(s)
    top = value = _score(k, s, site)
    while k.positions < end and top < goal and current.length:
        vary(k, start, current, s, k.discarded)
        reached = fingerprint(s)
        if reached == known and site == NONE:
            continue
        new = _score(k, s, site)
        if new >= value - slack(k, heat, end, effort):
            known, value = reached, new
            copy_plan(k.discarded, current)
            if value > top:
                top = value
                copy_plan(current, best)
    return top


@inlined
def _score(k: Kernel, s: Position, site: int) -> int:
    if site != NONE:
        return _progress(k, s, site)
    mover = s.mover
    end_turn(k, s)
    return evaluate(k, s, mover)


@compiled
def _progress(k: Kernel, s: Position, index: int) -> int:
    """How near a turn came to capturing a structure: its HP, its defender's, and the way to it."""
    site = s.sites[index]
    if site.owner == s.mover or s.winner == s.mover:
        return _CAPTURED
    row, nearest, unspent = walk_row(k, site.tile), FAR, 0
    for each in range(s.unit_count):
        unit = s.units[each]
        if unit.hp and unit.side == s.mover:
            nearest = min(nearest, k.walks[row + unit.tile])
            unspent += can_cast(k, unit, HASTE)
    score = 30 * unspent - 40 * nearest - 1000 * site.hp // k.rules.site_kinds[site.kind].health
    if s.unit_at[site.tile] >= 0 and s.units[s.unit_at[site.tile]].side != s.mover:
        defender = s.units[s.unit_at[site.tile]]
        score -= 200 + 600 * defender.hp // k.rules.kinds[defender.kind].health
    return score


@compiled
def _site_within_reach(k: Kernel, s: Position) -> int:
    """A structure that the mover may be able to capture now: the HQ, or else any of them."""
    hastes = 0
    for index in range(s.unit_count):
        unit = s.units[index]
        hastes += unit.hasted + (can_act(s, unit) and can_cast(k, unit, HASTE))
    chosen, count = NONE, 0
    for number in range(s.site_count):
        site = s.sites[number]
        if site.owner == s.mover:
            continue
        row, seizures, strongest = walk_row(k, site.tile), 0, 0
        for index in range(s.unit_count):
            unit = s.units[index]
            if unit.hp and unit.side == s.mover:
                steps, movement = k.walks[row + unit.tile], k.rules.kinds[unit.kind].movement
                actions = 1 + hastes - max(0, steps - 1) // max(1, movement)
                seizures, strongest = (
                    max(seizures, actions),
                    max(strongest, unit.hp * (actions > 0)),
                )
        if seizures * strongest < site.hp:
            continue
        if site.kind == HQ and site.owner != NEUTRAL:
            return number
        if site.kind == BUILDING or site.owner != NEUTRAL:
            count += 1
            chosen = chosen if below(k, count) else number
    return chosen
