"""What is said of a replay as a whole: who played, for what, and how it was decided."""

import shlex
from pathlib import Path

from llm_arena.game.ending import SETTLED
from llm_arena.game.outcome import GOALS, material
from llm_arena.records.replay import REPLAY
from llm_arena.records.transcript import TRANSCRIPT
from llm_arena.support.text import listed, plain
from llm_arena.ui.replay.moments import Review
from tactics_engine.structures import income


def teams(review: Review) -> dict[int, int]:
    """Each seat's team, from 1. It is empty if every player is alone."""
    sides = review.start.sides
    numbers = {seat: number for number, side in enumerate(sides, 1) for seat in side}
    return numbers if len(sides) < len(numbers) else {}


def title(review: Review) -> str:
    if not teams(review):
        return " vs ".join(review.names)
    return " vs ".join(
        f"Team {number} ({', '.join(f'{seat}. {review.names[seat - 1]}' for seat in side)})"
        for number, side in enumerate(review.start.sides, 1)
    )


def goal(review: Review) -> str:
    aim = review.adjudication.goal
    return f"The goal is to {GOALS[aim]}." if aim else ""


def scores(review: Review) -> str:
    """The scores that decided a game which nobody won on the board."""
    outcome, rule = review.outcome, review.adjudication
    if not (outcome and outcome.scores):
        return ""
    state, parts = review.moments[-1].state, []
    for number, side in enumerate(state.sides, 1):
        total = round(sum(outcome.scores[seat - 1] for seat in side))
        worth = round(sum(material(state, seat) for seat in side))
        earned = sum(income(state, seat) for seat in side)
        who = f"team {number}" if teams(review) else f"player {side[0]}"
        held = f"{rule.income_multiple} x {earned:,} income"
        if not state.rules.has_income:
            held = f"{rule.income_multiple * earned:,} for structures"
        parts.append(f"{who} has {total:,} ({worth:,} material + {held})")
    needed = "" if outcome.reason == SETTLED else f" A win takes a lead of {rule.lead_percent}%."
    return f"Scores: {listed(parts)}.{needed}"


def ending(review: Review) -> str:
    return f"{review.headline} {scores(review)}".strip()


def why_unjudged(review: Review) -> str:
    """Empty if it has been judged, or is a puzzle, which has a solution instead."""
    if review.judgements or review.adjudication.goal:
        return ""
    if (what := review.unjudgeable) is not None:
        rules = review.start.rules
        what = f"the {plain(rules.name)} rules" if rules.mechanics else what
        return f"This game cannot be judged: the search does not handle {what}."
    return "This game has not been judged. `llm-arena analyse` finds its mistakes."


def record(review: Review) -> Path:
    """What `--from` takes: the match's folder, or a record that lies among others."""
    return review.path.parent if review.path.name in (TRANSCRIPT, REPLAY) else review.path


def continuation(review: Review) -> str:
    """The command that plays on from a step, up to its `--from`."""
    return plain(shlex.join(["llm-arena", "match", *review.seating]))
