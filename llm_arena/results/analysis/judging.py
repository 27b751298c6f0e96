"""Judging a turn against the best that the search finds, by what the player knew."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from llm_arena.game.outcome import Adjudication
from llm_arena.game.turns.calls import field_values
from llm_arena.game.turns.prediction import Prediction
from llm_arena.results.analysis.causes import Evaluate, Line, shares
from llm_arena.results.analysis.consequences import consequences, sheltered
from llm_arena.results.analysis.judgements import (
    CAUSES,
    LABELS,
    Better,
    Call,
    Cause,
    Consequences,
    Judgement,
    Punishment,
)
from llm_arena.results.analysis.segments import PlayedTurn, Segment
from llm_arena.search import best_turn
from llm_arena.search.evaluating import Evaluation, evaluate_position, evaluate_turns
from tactics_engine import Action, View, apply
from tactics_engine.actions import END_TURN
from tactics_engine.dice import MedianDice
from tactics_engine.view import view_of

FOR_A_REPLY = 5  # finding a turn gets that many times the effort of finding the reply to one
_FOR_A_REPAIR = 20  # and that many times the effort of the reply to a repaired turn
_FULL_TURN = 8  # orders: one for each unit, and a purchase
_WORTH_EXPLAINING = 2  # points
_WORTH_SPLITTING = 0.01  # a smaller loss is within the search's noise, and its cause is "other"


class _Comparison(NamedTuple):
    """A segment as it was played and best continued, beside the best from its start."""

    segment: Segment
    best: Line
    played: Line


def judge(turn: PlayedTurn, effort: int, adjudication: Adjudication) -> Judgement:
    """A turn's loss is the sum of its segments'. What changes between them is luck."""
    segments = turn.segments
    share = max(FOR_A_REPLY, effort * 2 // (1 + len(segments)))
    compared = [_compare(segments[n:], share, adjudication) for n in range(len(segments))]
    truth = (
        evaluate_position(turn.after, turn.seat, effort // FOR_A_REPLY, adjudication)
        if (turn.after.fog or turn.after.result)
        else compared[-1].played.value
    )
    # Searched again, and not taken from the turn before, since that may not be judged.
    start = evaluate_position(turn.start, 3 - turn.seat, effort // FOR_A_REPLY, adjudication)
    before, after = compared[0].best.value.chance, compared[-1].played.value.chance
    losses = _losses([(each.best.value.chance, each.played.value.chance) for each in compared])
    loss = sum(losses)
    if segments[-1].actions[-1] != END_TURN:  # the game ended before the player's eyes
        loss, after = 0 if truth.chance else loss, truth.chance
    elif loss < 0:  # the player found more than the search
        before = min(1, before - loss)
    before, after = round(100 * before, 1), round(100 * after, 1)
    is_unsurprised = len(segments) == 1 and loss > 0
    loss = round(before - after if is_unsurprised else min(before, max(0, 100 * loss)), 1)
    events = [event for each in segments for event in each.events]
    outcome = consequences(segments[0].view, events, turn.reply or ())
    outcome.places, outcome.forfeits = {}, outcome.resigns and turn.is_forced
    line = None
    if loss >= _WORTH_EXPLAINING:
        line = _better(compared[losses.index(max(losses)) :], turn.is_forced)
    better, minor = (line, None) if loss >= min(LABELS.values()) else (None, line)
    return Judgement(
        ply=turn.ply,
        seat=turn.seat,
        turn=turn.turn,
        before=before,
        after=after,
        loss=loss,
        luck=round(after - before + loss, 1) + 0.0,
        weight=_weight(before, after, loss, len(segments[0].view.own_units)),
        true_before=round(100 - 100 * start.chance, 1),
        true_chance=round(100 * truth.chance, 1),
        ends_game=bool(turn.after.result),
        causes=_causes(compared, losses, loss, effort, adjudication) if loss else {},
        better=better,
        minor=minor,
        reply=_punishment(turn, truth, better, outcome) if better else None,
        outcome=outcome,
        incomes=turn.incomes,
    )


def _losses(chances: Sequence[tuple[float, float]]) -> list[float]:
    """What each segment gave away, from the chance after its best and after its played turn.

    Where luck has raised the chance, a segment loses the same share of the chance that the player
    would have had without it. So a turn never gives away more than it began with.
    """
    left, losses = chances[0][0], []
    for best, played in chances:
        losses.append((best - played) * (left / best if best > left else 1))
        left -= losses[-1]
    return losses


def _weight(before: float, after: float, loss: float, units: int) -> float:
    """How much was at stake, so that a player who is soon lost does not look accurate.

    Little can be given away in a game that is decided, or with the few units of the opening. It is
    4p(1 - p) at the chance nearest to a half that the turn passed through, scaled down for a small
    army, and never less than the share that the turn gave away.
    """
    low, high = sorted((before, after))
    most_open = min(max(low, 50), high) / 100
    size = min(1, (units + 1) / _FULL_TURN)
    return round(max(4 * most_open * (1 - most_open) * size, loss / 100), 4)


def _compare(segments: Sequence[Segment], effort: int, adjudication: Adjudication) -> _Comparison:
    """Judge the first of a turn's remaining segments."""
    segment, later = segments[0], [action for each in segments[1:] for action in each.actions]
    view, played = segment.view, segment.actions
    best, prediction = _search(Prediction(view), segment, effort, hint=played), Prediction(view)
    rest = list((Counter(best) - Counter(played)).elements())
    if _come_to_the_same(view, best, played + later) or (
        later and _come_to_the_same(view, best, played + rest)
    ):
        best = played = best if later else played
    elif later and all(map(prediction.play, played)) and prediction.view.to_move:
        played = played + _search(prediction, segment, effort // 2, hint=rest)
    values = evaluate_turns(
        known_view(segment), [best, played], effort // FOR_A_REPLY, segment.history, adjudication
    )
    return _Comparison(segment, Line(best, values[0]), Line(played, values[1]))


def _come_to_the_same(view: View, one: Sequence[Action], other: Sequence[Action]) -> bool:
    """Whether two turns reach one position, or are the same orders and leave the same units alive.

    The search for a reply is not exact, so it could find a difference where there is none.
    """
    ends, orders, survivors = [], [], []
    for actions in (one, other):
        prediction = Prediction(view)
        if not all(prediction.play(each) for each in actions if each != END_TURN):
            return False
        state, units = prediction.view.position, prediction.view.position.units.values()
        army = {
            (u.owner, u.kind, u.tile, u.hp, u.paralysis, u.attack_buff, u.defence_buff, u.cooldowns)
            for u in units
        }
        ends.append((army, state.gold, state.holdings, state.structure_hp))
        orders.append(Counter(each for each in actions if each.kind not in ("wait", "end_turn")))
        survivors.append(({unit.tile for unit in units}, state.holdings))
    if any(each.kind == "resign" for each in other):
        return False
    return ends[0] == ends[1] or (orders[0] == orders[1] and survivors[0] == survivors[1])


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


def _causes(
    compared: Sequence[_Comparison],
    losses: Sequence[float],
    loss: float,
    effort: int,
    adjudication: Adjudication,
) -> dict[Cause, float]:
    """The points of a turn's loss that went on each cause."""
    points: dict[Cause, float] = dict.fromkeys(CAUSES, 0.0)
    for (segment, best, played), lost in zip(compared, losses, strict=True):
        if lost < _WORTH_SPLITTING or played.actions[-1].kind == "resign":
            points["other"] += max(0, lost)
            continue
        evaluate = _evaluator(segment, effort // _FOR_A_REPAIR, adjudication)
        for cause, part in shares(
            segment.view, played, len(segment.actions), best, evaluate
        ).items():
            points[cause] += lost * part
    whole = sum(points.values())
    rounded = {cause: round(loss * each / whole, 1) for cause, each in points.items()}
    most = max(points, key=points.__getitem__)
    rounded[most] = round(rounded[most] + loss - sum(rounded.values()), 1)
    return {cause: each for cause, each in rounded.items() if each}


def _evaluator(segment: Segment, effort: int, adjudication: Adjudication) -> Evaluate:
    """Repairs often come to the same turn, which is then searched once."""
    view = known_view(segment)

    @cache
    def value(turn: tuple[Action, ...]) -> Evaluation:
        return evaluate_turns(view, [turn], effort, segment.history, adjudication)[0]

    return lambda actions: Line(actions, value(tuple(actions)))


def _better(compared: Sequence[_Comparison], is_forced: bool) -> Better:
    """The best turn from the start of the first of a turn's remaining segments."""
    (segment, (actions, best), _), last = compared[0], compared[-1].played.value
    prediction, calls = Prediction(segment.view), []
    for action in actions:
        calls.append(_call(prediction.view, action))
        prediction.play(action)
    played = [event for each in compared for event in each.segment.events]
    instead_of = consequences(segment.view, played, last.reply, last.replies)
    instead_of.forfeits = instead_of.resigns and is_forced
    gains = consequences(segment.view, best.events, best.reply, best.replies)
    gains.behind = sheltered(prediction.view, gains.places)
    return Better(
        at=segment.first, actions=actions, calls=calls, consequences=gains, instead_of=instead_of
    )


def _punishment(
    turn: PlayedTurn, truth: Evaluation, better: Better, outcome: Consequences
) -> Punishment | None:
    """The search's reply, as far as the fog lets the opponent play it."""
    state, actions, calls = turn.after.copy(), [], []
    if state.result:
        return None
    for action in (*truth.reply_actions, END_TURN):
        if not (view := view_of(state, 3 - turn.seat)).check(action):
            actions.append(action)
            calls.append(_call(view, action))
            apply(state, action, MedianDice())
    found, risked = None, better.saves
    if turn.reply is not None and better.instead_of.loses_game:
        found = outcome.loses_game
    elif turn.reply is not None and risked:
        found = 2 * sum(each in outcome.loses for each in risked) >= len(risked)
    last = turn.segments[-1]
    return Punishment(at=last.first + len(last.actions), actions=actions, calls=calls, found=found)


def _call(view: View, action: Action) -> Call:
    return Call(name=action.kind, arguments=field_values(view, action))
