"""A game in a few sentences: when the chance turned on the true board, and what happened there."""

from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from llm_arena.results.analysis.commentary import reply_took
from llm_arena.results.analysis.judgements import LABELS, Judgement, open_turns
from llm_arena.support.text import count, listed, plain

_LONGEST_SWING = 3  # turns
_LEAST_SWING = 12  # points
_A_FURTHER_TURN = 3  # points that it must add to a swing
_MOST_SWINGS = 2
_LASTING = 4  # turns of a lead in income


class _Round(NamedTuple):
    """One of the player's turns and the reply, with its chance before and after both."""

    turn: Judgement
    start: float
    end: float


def told_seat(turns: Sequence[Judgement]) -> int:
    """The side from which a game is told: the loser's, unless only the other's was judged."""
    return min(
        sorted({each.seat for each in turns}), key=lambda n: turns[-1].shown_chance(n), default=1
    )


def story(turns: Sequence[Judgement], names: Sequence[str]) -> str:
    """A game in a few sentences. Empty if no turn was judged."""
    if not turns:
        return ""
    seat = told_seat(turns)
    rounds = _rounds(turns, seat)
    first, last = rounds[0].start, rounds[-1].end
    way = 1 if last > first else -1
    swings = _swings(rounds, way)
    income = _income(rounds, way, " ".join(words for _, words in swings))
    told = sorted([*swings, *income], key=lambda pair: pair[0].turn.turn)
    opening = (
        f"On the true board, the chance of {names[seat - 1]} (player {seat}) went from "
        f"{first:.0f}% to {last:.0f}%."
    )
    return plain(" ".join([opening, *(words for _, words in told), _blame(turns, seat)]).strip())


def _rounds(turns: Sequence[Judgement], seat: int) -> list[_Round]:
    rounds = []
    for number, turn in enumerate(turns):
        if turn.seat == seat:
            start = (turns[number - 1] if number else turn).shown_chance(seat)
            answer = next((t for t in turns[number + 1 : number + 2] if t.seat != seat), turn)
            rounds.append(_Round(turn, start, answer.shown_chance(seat)))
    return rounds


def _swings(rounds: Sequence[_Round], way: int) -> list[tuple[_Round, str]]:
    """The few runs of turns in which the chance moved most in the way that the game went."""

    def size(span: range) -> float:
        return way * (rounds[span[-1]].end - rounds[span[0]].start)

    spans = [
        range(first, first + length)
        for length in range(1, _LONGEST_SWING + 1)
        for first in range(len(rounds) - length + 1)
    ]
    chosen: list[range] = []
    for span in sorted(spans, key=lambda span: _A_FURTHER_TURN * len(span) - size(span)):
        if size(span) >= _LEAST_SWING and not any(set(span) & set(each) for each in chosen):
            chosen.append(span)
    told = []
    for span in chosen[:_MOST_SWINGS]:
        first, last = rounds[span[0]], rounds[span[-1]]
        begins, ends = first.turn.turn + 1, last.turn.turn + 1
        when = f"On turn {begins}" if begins == ends else f"Over turns {begins} to {ends}"
        moved = (
            f"{when} it {'rose' if way > 0 else 'fell'} from {first.start:.0f}% to {last.end:.0f}%"
        )
        events = [words for n in span if (words := _events(rounds[n].turn, len(span) > 1))]
        told.append(
            (first, f"{moved}{': ' if events else ', with no kill or capture'}{'; '.join(events)}.")
        )
    return told


def _events(turn: Judgement, dated: bool) -> str:
    outcome = turn.outcome
    fallen = [n for n in outcome.loses if n not in (*outcome.killers, *outcome.structures_lost)]
    deeds = [
        f"{verb} {listed(what)}"
        for verb, what in (("killed", outcome.kills), ("took", outcome.captures), ("lost", fallen))
        if what
    ]
    if outcome.resigns:
        deeds.append("forfeited" if outcome.forfeits else "resigned")
    parts = [f"it {listed(deeds)}"] if deeds else []
    if took := reply_took(outcome):
        parts.append(f"the reply {took}")
    return f"on turn {turn.turn + 1} " * dated + ", and ".join(parts) if parts else ""


def _income(rounds: Sequence[_Round], way: int, told: str) -> list[tuple[_Round, str]]:
    """The capture that began the longest lead in income of the side that came out ahead."""

    def is_led(each: _Round) -> bool:
        return way * (each.turn.incomes[0] - each.turn.incomes[1]) > 0

    leads = [
        (list(takewhile(is_led, rounds[number:])), taken)
        for number, each in enumerate(rounds)
        if (taken := each.turn.outcome.captures if way > 0 else each.turn.outcome.structures_lost)
    ]
    lead, taken = max(leads, key=lambda pair: len(pair[0]), default=([], []))
    if len(lead) < _LASTING:
        return []
    turn, (own, other) = lead[0].turn, lead[0].turn.incomes
    until = "to the end" if lead[-1] is rounds[-1] else f"until turn {lead[-1].turn.turn + 1}"
    who = "it" if way > 0 else "the opponent"
    when = "In reply to" if way < 0 and turn.seat == 2 else "On"  # seat 1 replies in the next turn
    start = f"{when} turn {turn.turn + 1} {who} took {listed(taken)}, and from then on"
    if f"took {listed(taken)}" in told:
        start = f"With {listed(taken)} {who}"
    gold = f"at first {max(own, other):,} gold a turn against {min(own, other):,}"
    words = f"{start} earned more {until}, {gold}."
    return [(lead[0], words)]


def _blame(turns: Sequence[Judgement], seat: int) -> str:
    own = [each for each in open_turns(turns) if each.seat == seat]
    if not (lost := round(sum(each.loss for each in own))):
        return ""
    causes = Counter[str]()
    for each in own:
        causes.update(each.causes)
    named = [cause for cause, _ in causes.most_common() if cause != "other"]
    words = f"While the game was open it gave away {count(lost, 'point')} by what it knew"
    words += f", {round(causes[named[0]])} of them on {named[0]}" if named else ""
    worst = max(own, key=lambda each: each.loss)
    if worst.loss < LABELS["blunder"]:
        return f"{words}, with no one blunder."
    return f"{words}. Its worst turn was turn {worst.turn + 1}."
