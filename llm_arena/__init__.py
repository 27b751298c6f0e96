"""Language models play Reinforce Tactics through tool calls."""

from llm_arena.api import leaderboard, resume_tournament, run_tournament
from llm_arena.errors import ArenaError, InputError, MismatchError
from llm_arena.players.own import OwnPlayer
from llm_arena.ratings.audit import verify
from llm_arena.ratings.board import Leaderboard as Leaderboard
from llm_arena.runs.match import MatchResult as MatchResult
from llm_arena.runs.runner import play_match, resume_match
from llm_arena.tournament.tracking import TournamentResult as TournamentResult

# What users call or catch. The types that they only receive are imported for annotations.
__all__ = [
    "ArenaError",
    "InputError",
    "MismatchError",
    "OwnPlayer",
    "leaderboard",
    "play_match",
    "resume_match",
    "resume_tournament",
    "run_tournament",
    "verify",
]
