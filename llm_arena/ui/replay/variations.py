"""Turns that were not played, which a replay steps through as it does the real ones."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, NamedTuple

from llm_arena.game.puzzles.search import SearchLimitError, solve
from llm_arena.game.turns.calls import to_call
from llm_arena.game.turns.prediction import Prediction
from llm_arena.support.text import count
from llm_arena.ui.replay.moments import Review, call_label
from llm_arena.ui.replay.scene import SPECTATOR, Scene
from llm_arena.ui.replay.timeline import Timeline, Turn
from tactics_engine import Action, State, apply
from tactics_engine.dice import MedianDice
from tactics_engine.events import Event
from tactics_engine.view import view_of

Kind = Literal["better", "reply", "solution"]
TITLES: dict[Kind, str] = {
    "better": "Better turn", "reply": "Punishing reply", "solution": "Solution",
}  # fmt: skip


class Imagined(NamedTuple):
    """One call of a variation, and the position after it."""

    label: str
    scene: Scene
    events: Sequence[Event]


@dataclass(frozen=True)
class Variation:
    kind: Kind
    seat: int  # that plays it
    viewer: int
    origin: int  # the stop whose position it is played from
    about: str
    calls: list[Imagined]


def variations(review: Review, timeline: Timeline, turn: Turn) -> list[Variation]:
    """A turn's better turn and punishing reply, or the solution of the puzzle that it attempts."""
    found, judged, stops = [], turn.judgement, timeline.stops
    if judged and (better := judged.better or judged.minor):
        origin = timeline.find(turn, better.at)
        shared = better.at - stops[turn.stops[0]].at
        about = "The best turn found, as the player could have expected it to go."
        about += f" It follows the turn played for {count(shared, 'action')}." * (shared > 0)
        calls = _as_expected(stops[origin].moment.state, turn.seat, better.actions)
        found.append(Variation("better", turn.seat, turn.seat, origin, about, calls))
    if judged and (reply := judged.reply):
        state = stops[origin := turn.stops[-1]].moment.state
        about = "The opponent's best reply to the turn played, on the true board, with median dice."
        calls = _on_the_true_board(state, reply.actions)
        found.append(Variation("reply", state.mover, SPECTATOR, origin, about, calls))
    if (goal := review.adjudication.goal) and turn is timeline.turns[0]:
        with suppress(SearchLimitError):  # it is the search that made the puzzle
            calls = _on_the_true_board(review.start, solve(review.start, goal) or ())
            about = "A shortest way to meet the goal."
            found.append(Variation("solution", turn.seat, SPECTATOR, 0, about, calls))
    return [each for each in found if each.calls]


def _as_expected(state: State, seat: int, actions: Iterable[Action]) -> list[Imagined]:
    prediction, calls = Prediction(view_of(state, seat)), []
    for action in actions:
        label = call_label(to_call(prediction.view, action))
        prediction.play(action)
        scene = Scene(prediction.view.position.copy(), seat)
        calls.append(Imagined(label, scene, prediction.events))
    return calls


def _on_the_true_board(state: State, actions: Iterable[Action]) -> list[Imagined]:
    calls = []
    for action in actions:
        label, state = call_label(to_call(view_of(state, state.mover), action)), state.copy()
        events = apply(state, action, MedianDice())
        calls.append(Imagined(label, Scene(state), events))
    return calls
