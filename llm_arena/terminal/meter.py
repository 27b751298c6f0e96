"""What a person at the table may know of a model's work: that it is thinking, and the cost."""

import time

from llm_arena.records.journal import Entry
from llm_arena.runs.match import Match
from llm_arena.text import dollars, plain, spaced


class Meter:
    """Follows the journal, and keeps nothing that a model wrote."""

    def __init__(self) -> None:
        self.thinker: str | None = None
        self.trouble = ""  # why the request is being tried again
        self.cost = ""  # of the match so far; empty until a model has replied
        self._since = 0.0

    @property
    def seconds(self) -> float:
        """Of the thinker's turn so far."""
        return time.monotonic() - self._since

    def __call__(self, match: Match, entry: Entry) -> None:
        match entry["type"]:
            case "turn" | "end":
                self.thinker, self.trouble = None, ""
            case "request" if not match.journal.replaying and self.thinker is None:
                self.thinker = plain(match.header.players[entry["seat"] - 1].name)
                self._since = time.monotonic()
            case "failure" if not match.journal.replaying and entry["wait"] is not None:
                self.trouble = f"{spaced(entry['kind'])}, retry in {entry['wait']:.0f} s"
            case "reply":
                tallies = match.ledger.players.values()
                known = sum(tally.known_cost for tally in tallies)
                unknown = any(tally.cost is None for tally in tallies)
                partly = f"over {dollars(known)}" if known else "cost unknown"
                self.cost, self.trouble = partly if unknown else dollars(known), ""
