"""Making puzzles. The same seed and number always give the same one."""

import json
from contextlib import suppress
from functools import partial
from itertools import count
from random import Random
from typing import Any

from pydantic import BaseModel, ConfigDict

from llm_arena.match.calls import to_call
from llm_arena.match.outcome import Goal
from llm_arena.puzzles.layouts import between, finish
from llm_arena.puzzles.search import Line, TooWideError, proves, solve
from llm_arena.puzzles.themes import THEMES, Idea
from llm_arena.workers import map_in_workers
from tactics_engine import Game, State, save_state
from tactics_engine.dice import MedianDice, stream

GRADES = {"short": range(1, 4), "medium": range(4, 6), "long": range(6, 99)}  # by calls


class Puzzle(BaseModel):
    model_config = ConfigDict(frozen=True)

    theme: str
    goal: Goal
    solution: tuple[str, ...]  # as calls, such as `move W1 2 3`
    start: dict[str, Any]

    @property
    def grade(self) -> str:
        return next((name for name, calls in GRADES.items() if len(self.solution) in calls), "long")


def make_puzzles(seed: int, how_many: int, *, first: int = 0) -> list[Puzzle]:
    return list(map_in_workers(partial(make_puzzle, seed), range(first, how_many)))


def make_puzzle(seed: int, number: int) -> Puzzle:
    """The themes take turns, and then the grades, so that any first few are a fair sample."""
    round_, place = divmod(number, len(THEMES))
    theme, ideas = list(THEMES.items())[place]
    level = (round_ + place) % len(GRADES)
    fitting = [idea for idea in ideas if level < idea.grades]
    idea = fitting[round_ % len(fitting)]
    random = stream(seed, f"puzzle:{number}")
    found = (_try(idea, level, random) for _ in count())
    start, line = next(filter(None, found))
    return Puzzle(
        theme=theme, goal=idea.goal, solution=_calls(start, line), start=save_state(start)
    )


def _try(idea: Idea, level: int, random: Random) -> tuple[State, Line] | None:
    state = idea.lay_out(random, between(random, max(0, level - 1), level))
    with suppress(TooWideError):
        if (
            state
            and (line := solve(finish(state, idea.resting), idea.goal))
            and len(line) in list(GRADES.values())[level]
            and idea.without(state, idea.goal) is None
            and proves(state, idea.goal, line)
        ):
            return state, line
    return None


def _calls(start: State, line: Line) -> tuple[str, ...]:
    game, calls = Game(start), []
    for action in line:
        call = to_call(game.view(1), action)
        calls.append(" ".join(map(str, [call.name, *json.loads(call.arguments).values()])))
        game.play(action, MedianDice())
    return tuple(calls)
