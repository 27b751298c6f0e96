"""The themes. Each has ideas: a way to lay a position out, and a way to do without the idea."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from random import Random

from llm_arena.match.outcome import Goal
from llm_arena.puzzles.layouts import between, field, fit_enemies, hq_of, middle, put
from llm_arena.puzzles.search import Line, solve
from tactics_engine import Action, State
from tactics_engine.dice import pick
from tactics_engine.grid import distance

_FIGHTERS = "WWBAM"
_TARGETS = "WWKBBAMC"
_RAIDERS = "WWKB"  # no abilities and no dice, so that every reply can be tried


@dataclass(frozen=True)
class Idea:
    goal: Goal
    lay_out: Callable[[Random, int], State | None]  # with that many units besides its own
    without: Callable[[State, Goal], Line | None]  # a solution that does not use it
    grades: int = 3  # it is too rare, or too wide to search, in the longer ones
    resting: tuple[str, ...] = ()  # abilities that are on cooldown, and so cannot stand in for it


def _rout(own: str, steps: tuple[str, ...], random: Random, extras: int) -> State | None:
    """Every enemy can be killed, with nothing to spare."""
    state = field(random)
    for _ in range(between(random, 1, 2) + (extras > 1)):
        put(random, state, 2, pick(random, _TARGETS), middle(state), (0, 3))
    if not state.armies[2]:
        return None
    for kind in [*own, *(pick(random, _FIGHTERS) for _ in range(extras))]:
        enemy, kind = pick(random, state.army(2)), kind.replace("*", pick(random, _FIGHTERS))
        most = state.rules.units[kind].movement + state.rules.units[kind].far
        if not put(random, state, 1, kind, enemy.tile, (1, most + (kind == "A"))):
            return None
    if "cure" in steps:
        state.place(max(state.army(1), key=lambda unit: unit.number)._replace(paralysis=1))
    return state if fit_enemies(random, state, (*steps, *["attack"] * extras)) else None


def _storm(random: Random, extras: int) -> State | None:
    """The enemy's HQ is damaged, and perhaps guarded."""
    state = field(random)
    hq = hq_of(state, 2)
    state.structure_hp[hq] = between(random, 8, 19)
    if extras and (guard := put(random, state, 2, pick(random, _TARGETS), hq, (0, 0))):
        state.place(guard.with_hp(min(guard.hp, between(random, 3, 8 * extras))))
    put(random, state, 2, pick(random, _RAIDERS), hq, (1, 5))
    for _ in range(max(2, 1 + extras)):
        put(random, state, 1, pick(random, "WWKBCAM"), hq, (1, 4))
    return state if all(state.armies[1:]) else None


def _siege(own: str, on_hq: int, random: Random, extras: int) -> State | None:
    """The player's HQ is about to fall. A unit of the seat `on_hq` stands on it."""
    state = field(random)
    hq = hq_of(state, 1)
    state.structure_hp[hq] = between(random, 2, 9)
    put(random, state, on_hq, pick(random, _RAIDERS), hq, (0, 0))
    for _ in range(2 if on_hq == 1 else min(extras, 1)):
        put(random, state, 2, pick(random, _RAIDERS), hq, (1, 3))
    for kind in [own, *(pick(random, _FIGHTERS) for _ in range(min(extras, on_hq - 1)))]:
        put(random, state, 1, kind, hq, (1, 4))
    return state if all(state.armies[1:]) else None


def _never(kind: str) -> Callable[[State, Goal], Line | None]:
    return partial(solve, ban=lambda state, action: action.kind == kind)


def _no_further_than(tiles: int) -> Callable[[State, Goal], Line | None]:
    def too_far(state: State, action: Action) -> bool:
        source, target = action.source, action.target
        return action.kind == "attack" and bool(
            source and target and distance(source, target) > tiles
        )

    return partial(solve, ban=too_far)


def _one_blow_each(start: State, goal: Goal) -> Line | None:
    def is_second(state: State, action: Action) -> bool:
        tile = state.board.grid.tiles.get(action.target or (-1, -1))
        return action.kind == "attack" and state.units[tile or 0].hp < start.units[tile or 0].hp

    return solve(start, goal, is_second)


def _no_charge(start: State, goal: Goal) -> Line | None:
    return solve(replace(start.copy(), rules=replace(start.rules, charge_percent=0)), goal)


def _no_flank(start: State, goal: Goal) -> Line | None:
    return solve(replace(start.copy(), rules=replace(start.rules, flank_percent=0)), goal)


def _rout_by(own: str, *steps: str) -> Callable[[Random, int], State | None]:
    """In `own`, a star is any fighter."""
    return partial(_rout, own, steps)


THEMES: dict[str, tuple[Idea, ...]] = {
    "seizing": (Idea("win", _storm, _never("seize")),),
    "focus fire": (Idea("win", _rout_by("**", "attack", "attack"), _one_blow_each),),
    "charge": (Idea("win", _rout_by("K", "attack"), _no_charge),),
    "flank": (Idea("win", _rout_by("R*", "attack", "attack"), _no_flank),),
    "range and mountains": (
        Idea("win", _rout_by("A", "attack"), _no_further_than(3)),
        Idea("win", _rout_by("M", "attack"), _no_further_than(1)),
    ),
    "paralysis and cure": (
        Idea("hold", partial(_siege, "M", 2), _never("paralyze"), grades=2),
        Idea("win", _rout_by("C*", "cure", "attack"), _never("cure")),
    ),
    "buffs": (
        Idea("hold", partial(_siege, "S", 1), _never("defence_buff"), 1, ("attack_buff", "haste")),
        Idea(
            "win",
            _rout_by("S*", "attack_buff", "attack"),
            _never("attack_buff"),
            resting=("haste",),
        ),
    ),
    "haste": (Idea("win", _rout_by("S*", "attack", "haste", "attack"), _never("haste")),),
}
