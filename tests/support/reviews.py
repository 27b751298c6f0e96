"""Reviewing what has been played on a small position."""

from llm_arena.game.entries import ActionEntry
from llm_arena.game.outcome import Adjudication
from llm_arena.results.analysis.games import Record
from llm_arena.results.analysis.habits import count_habits
from llm_arena.results.analysis.judging import judge
from llm_arena.results.analysis.segments import played_turns
from tests.support.positions import Scene


def begun(scene):
    """A game that starts from the position as it has been set up."""
    return Scene(scene.state)


def record_of(game):
    actions = [ActionEntry.of(index, step, None) for index, step in enumerate(game.steps)]
    return Record(game.start, actions, Adjudication())


def findings(game, habit, seat=1):
    found = count_habits(record_of(game))[seat - 1].findings
    return [each.what for each in found if each.habit == habit]


def judged(game, effort=5000):
    return [judge(turn, effort, Adjudication()) for turn in played_turns(record_of(game))]
