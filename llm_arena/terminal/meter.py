"""What a person in the game may know of a model's work: that it is thinking, and the cost."""

import time

from llm_arena.entries import EndEntry, Entry, FailureEntry, ReplyEntry, RequestEntry, TurnEntry
from llm_arena.runs.session import MatchSession
from llm_arena.text import dollars, plain, spaced


class Meter:
    """Follows a match's requests, and keeps nothing that a model wrote."""

    def __init__(self) -> None:
        self.thinker: str | None = None
        self.trouble = ""  # why the request is being tried again
        self.cost = ""  # of the match so far; empty until a model has replied
        self._since = 0.0

    @property
    def seconds(self) -> float:
        """How long the model's turn has lasted."""
        return time.monotonic() - self._since

    def __call__(self, match: MatchSession, entry: Entry) -> None:
        match entry:
            case TurnEntry() | EndEntry():
                self.thinker, self.trouble = None, ""
            case RequestEntry() if self.thinker is None:
                self.thinker = plain(match.header.players[entry.seat - 1].name)
                self._since = time.monotonic()
            case FailureEntry() if entry.wait is not None:
                self.trouble = f"{spaced(entry.kind)}, retry in {entry.wait:.0f} s"
            case ReplyEntry():
                self.trouble = ""
        self.count_cost(match)

    def count_cost(self, match: MatchSession) -> None:
        tallies = match.ledger.players.values()
        if any(tally.requests for tally in tallies):
            known = sum(tally.known_cost for tally in tallies)
            partly = f"over {dollars(known)}" if known else "cost unknown"
            self.cost = partly if any(tally.cost is None for tally in tallies) else dollars(known)
