"""Language models play Reinforce Tactics through tool calls."""

from llm_arena.errors import ArenaError, InputError, MismatchError
from llm_arena.runs.match import MatchResult
from llm_arena.runs.runner import play_match, resume_match
from llm_arena.runs.verify import verify

__all__ = [
    "ArenaError",
    "InputError",
    "MatchResult",
    "MismatchError",
    "play_match",
    "resume_match",
    "verify",
]
