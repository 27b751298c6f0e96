"""Judging a turn against the best that the search finds, by what the player knew."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from llm_arena.game.outcome import Adjudication
from llm_arena.game.turns.calls import field_values
from llm_arena.game.turns.prediction import Prediction
from llm_arena.results.analysis.judgements import LABELS, Better, Call, Consequences, Judgement
from llm_arena.results.analysis.segments import PlayedTurn, Segment
from llm_arena.search import best_turn
from llm_arena.search.evaluating import Evaluation, evaluate_position, evaluate_turns
from llm_arena.support.text import where
from tactics_engine import Action, View
from tactics_engine import events as ev
from tactics_engine.actions import END_TURN

FOR_A_REPLY = 5  # finding a turn gets that many times the effort of finding the reply to one
_FULL_TURN = 8  # orders: one for each unit, and a purchase


class _Comparison(NamedTuple):
    """A segment as it was played and best continued, beside the best from its start."""

    segment: Segment
    best_actions: list[Action]
    best: Evaluation
    played: Evaluation

    @property
    def loss(self) -> float:
        return self.best.chance - self.played.chance


def judge(turn: PlayedTurn, effort: int, adjudication: Adjudication) -> Judgement:
    """A turn's loss is the sum of its segments'. What changes between them is luck."""
    segments = turn.segments
    share = max(FOR_A_REPLY, effort * 2 // (1 + len(segments)))
    compared = [_compare(segments[n:], share, adjudication) for n in range(len(segments))]
    truth = compared[-1].played
    if turn.after.fog or turn.after.result:
        truth = evaluate_position(turn.after, turn.seat, effort // FOR_A_REPLY, adjudication)
    before, after = compared[0].best.chance, compared[-1].played.chance
    loss = sum(each.loss for each in compared)
    if turn.segments[-1].actions[-1] != END_TURN:  # the game ended before the player's eyes
        loss, after = 0 if truth.chance else loss, truth.chance
    elif loss < 0:  # the player found more than the search
        before, loss = min(1, before - loss), 0
    luck = round(100 * (after - before + loss), 1)
    before, after = round(100 * before, 1), round(100 * after, 1)
    loss = round(min(100, max(0, before + luck - after)), 1) if loss > 0 else 0
    return Judgement(
        seat=turn.seat,
        turn=turn.turn,
        before=before,
        after=after,
        loss=loss,
        luck=round(after - before + loss, 1) + 0.0,
        weight=_weight(before, after, loss, len(segments[0].view.own_units)),
        true_chance=round(100 * truth.chance, 1),
        better=_better(compared, turn.is_forced) if loss >= min(LABELS.values()) else None,
    )


def _weight(before: float, after: float, loss: float, units: int) -> float:
    """How much was at stake, so that a player who is soon lost does not look accurate.

    Little can be given away in a game that is decided, or with the few units of the opening.
    """
    low, high = sorted((before, after))
    most_open = min(max(low, 50), high) / 100
    size = min(1, (units + 1) / _FULL_TURN)
    return round(max(4 * most_open * (1 - most_open) * size, loss / 100), 4)


def _compare(segments: Sequence[Segment], effort: int, adjudication: Adjudication) -> _Comparison:
    """Judge the first of a turn's remaining segments."""
    segment, later = segments[0], [action for each in segments[1:] for action in each.actions]
    played, prediction = segment.actions, Prediction(segment.view)
    best = _search(Prediction(segment.view), segment, effort, hint=played)
    if later and all(map(prediction.play, played)) and prediction.view.to_move:
        played = played + _search(prediction, segment, effort // 2, hint=[])
    view = known_view(segment)
    judged = evaluate_turns(
        view, [best, played], effort // FOR_A_REPLY, segment.history, adjudication
    )
    return _Comparison(segment, best, *judged)


def _search(
    prediction: Prediction, segment: Segment, effort: int, hint: Sequence[Action]
) -> list[Action]:
    """The best turn, less any attack on an enemy that its own moves would put out of sight."""
    found = best_turn(prediction.view, effort, history=segment.history, hint=hint)
    return [action for action in found.actions if prediction.play(action)]


def known_view(segment: Segment) -> View:
    """Enemies stand still during a turn, so none is guessed to be where the player has looked."""
    view, state = segment.view, segment.view.position.copy()
    known = state.knowledge[view.seat]
    state.knowledge[view.seat] = known._replace(spotted=known.spotted | segment.spotted)
    for unit in segment.enemies:
        state.place(unit)
    placed = {unit.ref for unit in segment.enemies}
    lost = tuple(each for each in view.memory.last_seen if each.unit not in placed)
    return replace(view, position=state, memory=view.memory._replace(last_seen=lost))


def _better(compared: Sequence[_Comparison], is_forced: bool) -> Better:
    """The best turn from the start of the segment that lost most."""
    worst = max(range(len(compared)), key=lambda number: compared[number].loss)
    segment, actions, best, _ = compared[worst]
    prediction, calls = Prediction(segment.view), []
    for action in actions:
        calls.append(Call(name=action.kind, arguments=field_values(prediction.view, action)))
        prediction.play(action)
    played = [event for each in compared[worst:] for event in each.segment.events]
    instead_of = _consequences(segment.view, played, compared[-1].played.reply)
    instead_of.forfeits = instead_of.resigns and is_forced
    return Better(
        at=segment.first,
        actions=actions,
        calls=calls,
        consequences=_consequences(segment.view, best.events, best.reply),
        instead_of=instead_of,
    )


def _consequences(view: View, turn: Sequence[ev.Event], reply: Sequence[ev.Event]) -> Consequences:
    found = Consequences(places={view.name(unit): unit.at for unit in view.own_units})

    def structure(event: ev.Seized) -> str:
        return f"the {view.rules.structures[event.structure].name} at {where(event.at)}"

    for event in turn:
        match event:
            case ev.Built():
                found.buys.append(view.rules.units[event.unit.kind].name)
            case ev.Moved(end=(_, _) as end) if view.name(event.unit) in found.places:
                found.places[view.name(event.unit)] = end
            case ev.Died() if event.unit.owner != view.seat:
                found.kills.append(view.name(event.unit))
            case ev.Seized():
                (found.captures if event.captured else found.seizes).append(structure(event))
            case ev.GameEnded():
                found.wins = view.seat in event.winners
                found.resigns = event.reason == "resignation"
    found.seizes = [each for each in dict.fromkeys(found.seizes) if each not in found.captures]
    for event in (*turn, *reply):
        match event:
            case ev.Died() if event.unit.owner == view.seat:
                found.loses.append(view.name(event.unit))
            case ev.Seized(captured=True) if event.unit.owner != view.seat:
                found.loses.append(structure(event))
            case ev.GameEnded(winners=(winner,)) if winner != view.seat:
                found.loses_game = True
    return found
