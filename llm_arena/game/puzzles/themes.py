"""The puzzles' themes, and the tactical motifs that each of them tests."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from random import Random

from llm_arena.game.outcome import Goal
from llm_arena.game.puzzles.layouts import (
    between,
    centre_tile,
    empty_board,
    fit_enemy_hp,
    hq_of,
    place_unit,
)
from llm_arena.game.puzzles.search import Line, solve
from tactics_engine import Action, State
from tactics_engine.dice import pick
from tactics_engine.grid import distance

_FIGHTERS = "WWBAM"
_TARGETS = "WWKBBAMC"
_SIMPLE_UNITS = "WWKB"  # no abilities and no dice, so that every reply can be tried


@dataclass(frozen=True)
class Motif:
    """A tactic for a puzzle to test: how to generate positions, and check that they need it."""

    goal: Goal
    generate: Callable[[Random, int], State | None]  # a candidate, given a number of extra units
    solve_without: Callable[[State, Goal], Line | None]  # a solution that avoids the motif
    grades: int = 3  # how many, from the shortest; in longer ones it is too rare or slow to find
    on_cooldown: tuple[str, ...] = ()  # abilities that could otherwise stand in for it


def _kill_all_layout(own: str, steps: tuple[str, ...], random: Random, extras: int) -> State | None:
    """A position in which every enemy can be killed, with no damage to spare.

    `own` lists the player's unit types, and `steps` the kinds of action in the intended line.
    """
    state = empty_board(random)
    for _ in range(between(random, 1, 2) + (extras > 1)):
        place_unit(random, state, 2, pick(random, _TARGETS), centre_tile(state), (0, 3))
    if not state.armies[2]:
        return None
    for kind in [*own, *(pick(random, _FIGHTERS) for _ in range(extras))]:
        enemy, kind = pick(random, state.army(2)), kind.replace("*", pick(random, _FIGHTERS))
        most = state.rules.units[kind].movement + state.rules.units[kind].far
        if not place_unit(random, state, 1, kind, enemy.tile, (1, most + (kind == "A"))):
            return None
    if "cure" in steps:
        state.place(max(state.army(1), key=lambda unit: unit.number)._replace(paralysis=1))
    return state if fit_enemy_hp(random, state, (*steps, *["attack"] * extras)) else None


def _capture_hq_layout(random: Random, extras: int) -> State | None:
    """A position in which the enemy's HQ is damaged, and perhaps guarded."""
    state = empty_board(random)
    hq = hq_of(state, 2)
    state.structure_hp[hq] = between(random, 8, 19)
    if extras and (guard := place_unit(random, state, 2, pick(random, _TARGETS), hq, (0, 0))):
        state.place(guard.with_hp(min(guard.hp, between(random, 3, 8 * extras))))
    place_unit(random, state, 2, pick(random, _SIMPLE_UNITS), hq, (1, 5))
    for _ in range(max(2, 1 + extras)):
        place_unit(random, state, 1, pick(random, "WWKBCAM"), hq, (1, 4))
    return state if all(state.armies[1:]) else None


def _defend_hq_layout(own: str, on_hq: int, random: Random, extras: int) -> State | None:
    """A position in which the player's HQ is about to fall, with a unit of seat `on_hq` on it."""
    state = empty_board(random)
    hq = hq_of(state, 1)
    state.structure_hp[hq] = between(random, 2, 9)
    place_unit(random, state, on_hq, pick(random, _SIMPLE_UNITS), hq, (0, 0))
    for _ in range(2 if on_hq == 1 else min(extras, 1)):
        place_unit(random, state, 2, pick(random, _SIMPLE_UNITS), hq, (1, 3))
    for kind in [own, *(pick(random, _FIGHTERS) for _ in range(min(extras, on_hq - 1)))]:
        place_unit(random, state, 1, kind, hq, (1, 4))
    return state if all(state.armies[1:]) else None


def _without_action(kind: str) -> Callable[[State, Goal], Line | None]:
    """A solver that may not use this kind of action."""
    return partial(solve, ban=lambda state, action: action.kind == kind)


def _no_further_than(tiles: int) -> Callable[[State, Goal], Line | None]:
    """A solver that may not attack from further away than this."""

    def too_far(state: State, action: Action) -> bool:
        source, target = action.source, action.target
        return action.kind == "attack" and bool(
            source and target and distance(source, target) > tiles
        )

    return partial(solve, ban=too_far)


def _one_attack_each(start: State, goal: Goal) -> Line | None:
    """Solve without attacking any enemy twice."""

    def is_second(state: State, action: Action) -> bool:
        tile = state.board.grid.tiles.get(action.target or (-1, -1))
        return action.kind == "attack" and state.units[tile or 0].hp < start.units[tile or 0].hp

    return solve(start, goal, is_second)


def _no_charge(start: State, goal: Goal) -> Line | None:
    return solve(replace(start.copy(), rules=replace(start.rules, charge_percent=0)), goal)


def _no_flank(start: State, goal: Goal) -> Line | None:
    return solve(replace(start.copy(), rules=replace(start.rules, flank_percent=0)), goal)


def _kill_all_by(own: str, *steps: str) -> Callable[[Random, int], State | None]:
    """`_kill_all_layout` for these unit types and actions. In `own`, a star is any fighter."""
    return partial(_kill_all_layout, own, steps)


THEMES: dict[str, tuple[Motif, ...]] = {
    "seizing": (Motif("win", _capture_hq_layout, _without_action("seize")),),
    "focus fire": (Motif("win", _kill_all_by("**", "attack", "attack"), _one_attack_each),),
    "charge": (Motif("win", _kill_all_by("K", "attack"), _no_charge),),
    "flank": (Motif("win", _kill_all_by("R*", "attack", "attack"), _no_flank),),
    "range and mountains": (
        Motif("win", _kill_all_by("A", "attack"), _no_further_than(3)),
        Motif("win", _kill_all_by("M", "attack"), _no_further_than(1)),
    ),
    "paralysis and cure": (
        Motif("hold", partial(_defend_hq_layout, "M", 2), _without_action("paralyze"), grades=2),
        Motif("win", _kill_all_by("C*", "cure", "attack"), _without_action("cure")),
    ),
    "buffs": (
        Motif(
            "hold",
            partial(_defend_hq_layout, "S", 1),
            _without_action("defence_buff"),
            grades=1,
            on_cooldown=("attack_buff", "haste"),
        ),
        Motif(
            "win",
            _kill_all_by("S*", "attack_buff", "attack"),
            _without_action("attack_buff"),
            on_cooldown=("haste",),
        ),
    ),
    "haste": (
        Motif("win", _kill_all_by("S*", "attack", "haste", "attack"), _without_action("haste")),
    ),
}
