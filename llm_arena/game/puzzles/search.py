"""Solving a puzzle: searching one turn of a position without fog, and proving the result."""

from collections.abc import Callable, Iterator
from heapq import heappop, heappush
from itertools import count, product

from llm_arena.game.outcome import Goal
from tactics_engine import Action, EngineError, State, apply, legal_actions
from tactics_engine.action_filters import cannot_act
from tactics_engine.actions import END_TURN
from tactics_engine.board import HQ
from tactics_engine.combat import attack_range
from tactics_engine.dice import LoadedDice, MedianDice
from tactics_engine.grid import tiles_in
from tactics_engine.legality import check, move_mask
from tactics_engine.state import ActionContext
from tactics_engine.step import perform
from tactics_engine.units import Unit

Line = tuple[Action, ...]  # a sequence of actions, as in chess
Ban = Callable[[State, Action], bool]  # whether an action is forbidden in a position

_MAX_POSITIONS = 3000
_STANDS_TO_CAST_FROM = 2
_NO_PROGRESS = ("end_turn", "resign", "cancel", "wait")


class SearchLimitError(Exception):
    """The search visited too many positions, so it is unknown whether a solution exists."""


def solve(start: State, goal: Goal, ban: Ban | None = None) -> Line | None:
    """Find the shortest line that meets the goal, or None, by uniform-cost search.

    Only what `orders` yields and `ban` allows is tried. Raises SearchLimitError.
    """
    tie_breaks, seen = count(), {_key(start): 0}
    queue: list[tuple[int, int, State, Line]] = [(0, 0, start, ())]
    while queue:
        _, _, state, line = heappop(queue)
        if _has_won(state, start.mover) or (goal == "hold" and _seems_safe(state)):
            return line
        if len(seen) > _MAX_POSITIONS:
            raise SearchLimitError
        if state.result or (goal == "win" and _is_hopeless(state)):
            continue
        for order, after in orders(state, goal, ban):
            calls, key = len(line) + len(order), _key(after)
            if calls < seen.get(key, calls + 1):
                seen[key] = calls
                heappush(queue, (calls, next(tie_breaks), after, line + order))
    return None


def orders(state: State, goal: Goal, ban: Ban | None = None) -> Iterator[tuple[Line, State]]:
    """The search's successors: each unit's moves and actions, with the position after each.

    To keep the search small, most moves that lead to no action are left out, and so are most tiles
    to cast an ability from. It assumes that no Rogue evades.
    """
    context, points = ActionContext(state, state.mover), state.board.grid.points
    for unit in state.army(state.mover):
        if cannot_act(unit):
            continue
        moved: dict[int, State] = {unit.tile: state}
        for stand, action in _candidates(context, unit, goal):
            walk = () if stand == unit.tile else (Action("move", unit.at, points[stand]),)
            if stand not in moved:
                moved[stand] = _after(state, *walk)
            there = moved[stand]
            if action is None:
                yield walk, there
            elif not check(there, action) and not (ban and ban(there, action)):
                yield (*walk, action), _after(there, action)


def _candidates(
    context: ActionContext, unit: Unit, goal: Goal
) -> Iterator[tuple[int, Action | None]]:
    """The tiles worth moving a unit to, each with an action to try there, or None."""
    state, grid = context.state, context.state.board.grid
    moves = tiles_in(move_mask(context, unit))
    for stand in (unit.tile, *moves):
        at = grid.points[stand]
        for tile in tiles_in(
            context.enemies & grid.ring(stand, *attack_range(state, unit.kind, stand))
        ):
            yield stand, Action("attack", at, grid.points[tile])
        if state.board.masks[HQ] >> stand & 1:
            yield stand, Action("seize", at)
        if unit.hasted and stand != unit.tile:
            yield stand, Action("wait", at)
    for name, target in product(state.rules.units[unit.kind].abilities, state.units.values()):
        ability = state.rules.abilities[name]
        if goal == "win" and name == "defence_buff":
            continue
        if target is unit:
            casts = [(stand, stand) for stand in (unit.tile, *(moves if goal == "hold" else ()))]
        else:
            near = grid.ring(target.tile, ability.near, ability.far)
            stands = [stand for stand in (unit.tile, *moves) if near >> stand & 1]
            casts = [(stand, target.tile) for stand in stands[:_STANDS_TO_CAST_FROM]]
        for stand, aim in casts:
            yield stand, Action(name, grid.points[stand], grid.points[aim])
    flanks = grid.spread(context.enemies) if _has_flanker(state) else 0
    in_the_way = (grid.spread(context.enemies) | state.board.masks[HQ]) >> unit.tile & 1
    for number, stand in enumerate(moves):
        if goal == "hold" or flanks >> stand & 1 or (in_the_way and number == 0):
            yield stand, None


def proves(start: State, goal: Goal, line: Line) -> bool:
    """Whether the line is legal and meets the goal, however its dice fall."""
    attacks = sum(action.kind == "attack" for action in line) if _has_flanker(start) else 0
    for rolls in product((0, 1), repeat=attacks):
        state, dice = start.copy(), LoadedDice(rolls)
        try:
            for action in line:
                apply(state, action, dice)
        except EngineError:
            return False
        if not _has_won(state, start.mover) and (
            goal == "win" or state.result or winning_line(_after(state, END_TURN)) is not None
        ):
            return False
    return True


def winning_line(start: State) -> Line | None:
    """Find a win in this turn, or None, by breadth-first search of every legal action.

    It is exhaustive, so it suits only positions with few units and no dice.
    """
    seen = set()
    stack: list[tuple[State, Line]] = [(start, ())]
    for state, line in stack:  # it grows on the way, so the shortest comes first
        for action in legal_actions(state):
            if action.kind in _NO_PROGRESS:
                continue
            after = _after(state, action)
            if _has_won(after, start.mover):
                return (*line, action)
            if not after.result and (key := _key(after)) not in seen:
                seen.add(key)
                stack.append((after, (*line, action)))
    return None


def _seems_safe(state: State) -> bool:
    """Whether `solve` finds no winning reply. `proves` makes the exhaustive check."""
    return not state.result and solve(_after(state, END_TURN), "win") is None


def _is_hopeless(state: State) -> bool:
    """Whether the attacks that are left could not kill every enemy, even at their strongest."""
    rules = state.rules
    ready = [u for u in state.army(state.mover) if not cannot_act(u) or u.paralysis]
    if not ready:
        return True
    if state.structure_hp:  # then the HQ may fall instead
        return False
    casters = sum("haste" in rules.units[unit.kind].abilities for unit in ready)

    def most_damage(unit: Unit) -> float:
        stats = rules.units[unit.kind]
        bonus = max(rules.charge_percent, rules.flank_percent) if stats.traits else 0
        buff = rules.abilities["attack_buff"].amount if casters or unit.attack_buff else 0
        return max(stats.attack, stats.ranged_attack or 0) * (1 + bonus / 100) * (1 + buff / 100)

    attacks = [most_damage(unit) for unit in ready for _ in range(1 + unit.hasted)]
    attacks += [max(map(most_damage, state.army(state.mover)))] * casters
    enemies = [unit for unit in state.units.values() if unit.owner != state.mover]
    toughness = sum(
        unit.hp * 100 / (100 - rules.defence_percent * rules.units[unit.kind].defence)
        for unit in enemies
    )
    return len(attacks) < len(enemies) or sum(attacks) < toughness - 1e-9


def _has_flanker(state: State) -> bool:
    return any("flank" in state.rules.units[unit.kind].traits for unit in state.army(state.mover))


def _has_won(state: State, seat: int) -> bool:
    return state.result is not None and seat in state.result.winners


def _after(state: State, action: Action) -> State:
    after = state.copy()
    perform(after, action, MedianDice())
    return after


def _key(state: State) -> object:
    return frozenset(state.units.values()), tuple(state.structure_hp.items()), state.result
