"""Language models play Reinforce Tactics through tool calls."""

from llm_arena.support.collector import rare_collections as _rare_collections

with _rare_collections():
    from llm_arena.api import Export as Export
    from llm_arena.api import (
        analyse,
        compare,
        export,
        leaderboard,
        play_match,
        positions,
        puzzles,
        rate,
        resume_match,
        resume_tournament,
        run_tournament,
        verify,
    )
    from llm_arena.env import Env
    from llm_arena.players.own import Agent, OwnPlayer
    from llm_arena.results.analysis.results import Analysis as Analysis
    from llm_arena.results.ratings.board import Leaderboard as Leaderboard
    from llm_arena.runs.envs.game import Observation as Observation
    from llm_arena.runs.match.agents import AgentTurn as AgentTurn
    from llm_arena.runs.match.session import MatchResult as MatchResult
    from llm_arena.runs.scheduling.run import TournamentResult as TournamentResult
    from llm_arena.support.errors import ArenaError, InputError, MismatchError, PausedError

# What users call or catch. The types that they only receive are imported for annotations.
__all__ = [
    "Agent",
    "ArenaError",
    "Env",
    "InputError",
    "MismatchError",
    "OwnPlayer",
    "PausedError",
    "analyse",
    "compare",
    "export",
    "leaderboard",
    "play_match",
    "positions",
    "puzzles",
    "rate",
    "resume_match",
    "resume_tournament",
    "run_tournament",
    "verify",
]
