"""The method by which results become ratings, verdicts and scores: in words, and as a digest."""

from dataclasses import fields

from llm_arena.ratings.board import ANCHOR_BOT, ANCHOR_RATING, Board, Difference, Seats, Standing
from llm_arena.ratings.comparison import Comparison
from llm_arena.ratings.puzzle_scores import Score, Solver
from llm_arena.records import summary
from llm_arena.stats.bradley_terry import SEAT_PRIOR, STRENGTH_PRIOR
from llm_arena.text import fingerprint

# Raise it when a figure comes to be worked out otherwise and the digest does not change by itself.
# `tests/records/test_pins.py` fails until then.
_VERSION = 1

DESCRIPTION = (
    f"Bradley-Terry on the Elo scale, with a draw as half a win, a term for the first seat, and "
    f"bot:{ANCHOR_BOT} at {ANCHOR_RATING}. Priors are normal, with a standard deviation of "
    f"{STRENGTH_PRIOR} points for a strength and {SEAT_PRIOR} for the seat. Games count by seat "
    "rotations, and repeats count once. The 95% intervals take one meeting's games on one map as "
    "one unit, and cover both outcomes of unfinished games. A stalled game counts as a loss."
)


def method_digest() -> str:
    """What a stored leaderboard or report names, so that `verify` knows whether it must match."""
    tables = (Board, Difference, Seats, Standing, Comparison, Solver, Score)
    columns = [[each.name for each in fields(table)] for table in tables]
    return fingerprint([_VERSION, summary.METHOD, DESCRIPTION, columns])
