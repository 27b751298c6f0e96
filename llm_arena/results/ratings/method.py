"""The method by which results become ratings, verdicts and scores: in words, and as a digest."""

from dataclasses import fields

from llm_arena.players.bots.ladder import SCALE
from llm_arena.records import summary
from llm_arena.results.ratings.board import Difference, RatingBoard, Seats, Standing
from llm_arena.results.ratings.comparison import Comparison
from llm_arena.results.ratings.puzzle_scores import Score, Solver
from llm_arena.results.ratings.scale import ANCHOR_BOT, ANCHOR_RATING
from llm_arena.results.stats.bradley_terry import FIRTH, SEAT_PRIOR, SLIGHT
from llm_arena.support.text import fingerprint

# Raise it when a figure comes to be worked out otherwise and the digest does not change by itself.
# `tests/records/test_pins.py` fails until then.
_VERSION = 1

DESCRIPTION = (
    "Bradley-Terry ratings by maximum likelihood, in which 400 points are odds of 10 to 1 over "
    "both seats and a draw is half a win. In the default game the bots keep their ratings from the "
    f"{SCALE} table, and in any other bot:{ANCHOR_BOT} is {ANCHOR_RATING}. Games count by seat "
    "rotations, and repeats count once. The 95% intervals take one meeting's games on one map as "
    "one unit, and cover both outcomes of unfinished games. A stalled game counts as a loss."
)


def method_digest() -> str:
    """What a stored leaderboard or report names, so that `verify` knows whether it must match."""
    tables = (RatingBoard, Difference, Seats, Standing, Comparison, Solver, Score)
    columns = [[each.name for each in fields(table)] for table in tables]
    return fingerprint([_VERSION, summary.METHOD, DESCRIPTION, SLIGHT, FIRTH, SEAT_PRIOR, columns])
