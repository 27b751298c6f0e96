"""Calls, faults, tokens and cost, counted from the journal."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, NonNegativeFloat

from llm_arena.conversation import Usage
from llm_arena.match.tools import MALFORMED_CODES
from llm_arena.records.journal import Entry


class _Billing(BaseModel):
    """The part of a reply that is counted."""

    model: str | None = None
    usage: Usage | None = None
    cost: NonNegativeFloat | None = None
    seconds: float = 0


@dataclass
class Tally:
    """Token counts leave out the requests that `usage_unknown` counts."""

    requests: int = 0
    calls: int = 0
    refused: int = 0
    skipped: int = 0
    slips: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    reasoning_tokens: int = 0
    usage_unknown: int = 0
    cost: NonNegativeFloat | None = 0.0  # None once any reply's cost is unknown
    known_cost: NonNegativeFloat = 0.0
    seconds: float = 0.0
    faults: Counter[str] = field(default_factory=Counter)  # the model's own, by kind
    failures: Counter[str] = field(default_factory=Counter)  # requests that failed, by kind
    served: list[str] = field(default_factory=list)

    def add(self, entry: Entry) -> None:
        match entry["type"]:
            case "reply":
                self._add_reply(_Billing.model_validate(entry))
            case "result":
                self.calls += 1
                self.slips += len(entry["slips"])
                self.skipped += entry["status"] == "skipped"
                if entry["status"] == "refused":
                    self.refused += 1
                    self.faults["malformed" if entry["code"] in MALFORMED_CODES else "illegal"] += 1
            case "fault":
                self.faults[entry["kind"]] += 1
            case "failure":
                self.failures[str(entry.get("kind"))] += 1

    def _add_reply(self, reply: _Billing) -> None:
        self.requests += 1
        self.seconds = round(self.seconds + reply.seconds, 3)
        self.usage_unknown += reply.usage is None
        for name, tokens in reply.usage or ():
            setattr(self, name, getattr(self, name) + tokens)
        self.known_cost = round(self.known_cost + (reply.cost or 0), 10)
        self.cost = None if None in (self.cost, reply.cost) else self.known_cost
        if reply.model and reply.model not in self.served:
            self.served.append(reply.model)

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "faults": dict(self.faults), "failures": dict(self.failures)}


class Ledger:
    """A Tally for each player, and for each of its turns."""

    def __init__(self) -> None:
        self.players: defaultdict[int, Tally] = defaultdict(Tally)
        self.turns: defaultdict[int, defaultdict[int, Tally]] = defaultdict(
            lambda: defaultdict(Tally)
        )
        self.turn = 0

    def hear(self, entry: Entry) -> None:
        if entry["type"] == "turn":
            self.turn = entry["turn"]
        elif isinstance(seat := entry.get("seat"), int):
            self.players[seat].add(entry)
            self.turns[seat][self.turn].add(entry)
