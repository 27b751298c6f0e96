"""Cutting turns into segments in which the player learned nothing new, to judge each by itself."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import NamedTuple

from llm_arena.game.entries import ActionEntry
from llm_arena.game.turns.prediction import Prediction
from llm_arena.records.replay import play_recorded
from llm_arena.results.analysis.games import Record, is_played_turn
from llm_arena.search import History
from tactics_engine import Action, Game, State, View
from tactics_engine.events import Event
from tactics_engine.structures import income
from tactics_engine.units import Unit, UnitRef


@dataclass
class Segment:
    """Actions that could all have been planned from one View."""

    first: int  # the index of its first action
    view: View
    history: History
    actions: list[Action] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)  # as the player was told them
    spotted: int = 0  # the tiles that the player has seen in this turn, up to its last action
    enemies: list[Unit] = field(default_factory=list)  # seen in this turn, and still alive


class PlayedTurn(NamedTuple):
    seat: int
    turn: int
    segments: list[Segment]
    is_forced: bool  # whether the harness took its last action
    # The rest is from the true board. It tells what happened, and has no part in the loss.
    start: State
    after: State
    reply: Sequence[Event] | None = None  # the opponent's next turn, if it was played
    incomes: tuple[int, int] = (0, 0)  # the player's and the opponent's after that
    ply: int = 0


def played_turns(record: Record) -> Iterator[PlayedTurn]:
    """The finished turns of a duel in which the player had a say. Raises MismatchError."""
    game, histories = record.lead_in.game(record.start), {n: History() for n in record.start.seats}
    for seat, history in histories.items():
        for view in record.lead_in.views(seat, forced=True):
            history.observe(view)
    waiting: PlayedTurn | None = None  # for its reply
    for ply, entries in enumerate(record.turns()):
        seat, turn, first = game.state.mover, game.state.turn, len(game.steps)
        start = game.state.copy()
        segments = split_turn(game, entries, histories[seat])
        state, is_played = game.state, is_played_turn(entries, game.state)
        incomes = income(state, seat), income(state, 3 - seat)
        if waiting:
            events = [event for step in game.steps[first:] for event in step.events]
            is_over = state.result or game.ply > ply
            yield waiting._replace(reply=events if is_over else None, incomes=incomes[::-1])
        is_forced = bool(entries[-1].forced_by)
        played = PlayedTurn(
            seat, turn, segments, is_forced, start, state.copy(), incomes=incomes, ply=ply
        )
        waiting = played if is_played else None
    if waiting:
        yield waiting


def split_turn(game: Game, entries: Sequence[ActionEntry], history: History) -> list[Segment]:
    """Play one turn's actions on the game, and let the history see them."""
    segments: list[Segment] = []
    prediction, spotted, enemies = None, 0, dict[UnitRef, Unit]()
    for entry in entries:
        view = game.view(game.state.mover)
        history.observe(view)
        spotted |= view.position.knowledge[view.seat].spotted
        enemies |= {unit.ref: unit for unit in view.enemy_units}
        if not (prediction and prediction.matches(view) and prediction.play(entry.action)):
            prediction = Prediction(view)
            prediction.play(entry.action)
            lost = [enemies[each.unit] for each in view.last_seen if each.unit in enemies]
            segments.append(Segment(entry.index, view, deepcopy(history), enemies=lost))
        segments[-1].actions.append(entry.action)
        segments[-1].spotted = spotted
        told = play_recorded(game, entry).told[view.seat]
        segments[-1].events += told if entry.action.kind != "end_turn" else ()
    return segments
