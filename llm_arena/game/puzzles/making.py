"""Generating puzzles. The same seed and number always give the same one."""

import json
from contextlib import suppress
from functools import partial
from itertools import count
from random import Random
from typing import Any

from pydantic import BaseModel, ConfigDict

from llm_arena.game.outcome import Goal
from llm_arena.game.puzzles.layouts import between, finalise
from llm_arena.game.puzzles.search import Line, SearchLimitError, proves, solve
from llm_arena.game.puzzles.themes import THEMES, Motif
from llm_arena.game.turns.calls import to_call
from llm_arena.support.processes import map_in_workers
from tactics_engine import Game, State, save_state
from tactics_engine.dice import MedianDice, stream

DEFAULT_PUZZLES = 120
MOST_PUZZLES = 10_000
GRADES = {"short": range(1, 4), "medium": range(4, 6), "long": range(6, 99)}  # by calls


class Puzzle(BaseModel):
    """A starting position, the goal to meet in one turn, and a proved solution."""

    model_config = ConfigDict(frozen=True)

    theme: str
    goal: Goal
    solution: tuple[str, ...]  # as calls, such as `move W1 2 3`
    start: dict[str, Any]

    @property
    def grade(self) -> str:
        return next((name for name, calls in GRADES.items() if len(self.solution) in calls), "long")


def make_puzzles(seed: int, how_many: int, *, first: int = 0) -> list[Puzzle]:
    """The puzzles numbered from `first` up to `how_many`, generated in worker processes."""
    return list(map_in_workers(partial(make_puzzle, seed), range(first, how_many)))


def make_puzzle(seed: int, number: int) -> Puzzle:
    """Generate one puzzle, by trying random positions until one has a proved solution.

    Successive numbers cycle through the themes and grades, so any first few are a fair sample.
    """
    round_, place = divmod(number, len(THEMES))
    theme, motifs = list(THEMES.items())[place]
    level = (round_ + place) % len(GRADES)
    fitting = [motif for motif in motifs if level < motif.grades]
    motif = fitting[round_ % len(fitting)]
    random = stream(seed, f"puzzle:{number}")
    found = (_try_position(motif, level, random) for _ in count())
    start, line = next(filter(None, found))
    return Puzzle(
        theme=theme, goal=motif.goal, solution=_calls(start, line), start=save_state(start)
    )


def _try_position(motif: Motif, level: int, random: Random) -> tuple[State, Line] | None:
    """One random position and its solution, if that has the right length and needs the motif."""
    state = motif.generate(random, between(random, max(0, level - 1), level))
    with suppress(SearchLimitError):
        if (
            state
            and (line := solve(finalise(state, motif.on_cooldown), motif.goal))
            and len(line) in list(GRADES.values())[level]
            and motif.solve_without(state, motif.goal) is None
            and proves(state, motif.goal, line)
        ):
            return state, line
    return None


def _calls(start: State, line: Line) -> tuple[str, ...]:
    """A line written as the tool calls that a player would make."""
    game, calls = Game(start), []
    for action in line:
        call = to_call(game.view(1), action)
        calls.append(" ".join(map(str, [call.name, *json.loads(call.arguments).values()])))
        game.play(action, MedianDice())
    return tuple(calls)
