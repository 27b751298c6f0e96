"""Calls, faults, tokens and money, counted from a transcript's entries."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from pydantic import NonNegativeFloat

from llm_arena.game.entries import (
    Entry,
    FailureEntry,
    FaultEntry,
    HoldEntry,
    ReplyEntry,
    RequestEntry,
    ResultEntry,
    TurnEntry,
)
from llm_arena.game.messages import Reply
from llm_arena.game.turns.tools import MALFORMED_CODES


@dataclass
class Tally:
    """One player's counts. Those of tokens leave out the requests that `usage_unknown` counts."""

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

    @classmethod
    def of(cls, entries: Iterable[Entry]) -> "Tally":
        tally = cls()
        for entry in entries:
            tally.add(entry)
        return tally

    def add(self, entry: Entry) -> None:
        match entry:
            case ResultEntry():
                self.calls += 1
                self.slips += len(entry.slips)
                self.skipped += entry.status == "skipped"
                if entry.status == "refused":
                    self.refused += 1
                    self.faults["malformed" if entry.code in MALFORMED_CODES else "illegal"] += 1
            case ReplyEntry():
                self._add_reply(entry.reply)
            case FaultEntry():
                self.faults[entry.kind] += 1
            case FailureEntry():
                self.failures[entry.kind] += 1

    def _add_reply(self, reply: Reply) -> None:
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


def charge(reserved: float, answer: ReplyEntry | FailureEntry) -> float:
    """What a request counts for against a budget, once it has been answered.

    It stays at the most that it can have cost unless its real cost is known: after a timeout, a
    broken connection or a reply without usage, the provider may well have billed it.
    """
    if isinstance(answer, FailureEntry):
        most = reserved if answer.charged is None else answer.charged
        return most if answer.may_be_billed else 0.0
    return reserved if answer.reply.cost is None else answer.reply.cost


def request_of(answer: ReplyEntry | FailureEntry) -> int | None:
    return answer.request if isinstance(answer, FailureEntry) else answer.reply.request


class Ledger:
    """A Tally for each player, for each of its rounds and for the latest turn, and the charges."""

    def __init__(self) -> None:
        self.players: defaultdict[int, Tally] = defaultdict(Tally)
        self.turns: defaultdict[int, defaultdict[int, Tally]] = defaultdict(
            lambda: defaultdict(Tally)
        )
        self.latest = Tally()
        self.charged = 0.0
        self.dearest = 0.0  # the greatest worst case of one request
        self.last_request = 0
        self._turn = 0
        self._reserved: dict[int | None, float] = {}  # by open request
        self._held: dict[int | None, float] = {}

    @property
    def paid(self) -> float:
        """The part of the charge that is known to be billed."""
        return sum(tally.known_cost for tally in self.players.values())

    def add(self, entry: Entry) -> None:
        match entry:
            case TurnEntry():
                self._turn, self.latest = entry.turn, Tally()
            case RequestEntry():
                self.last_request = max(self.last_request, entry.id)
                self.dearest = max(self.dearest, entry.reserved or 0)
                self._reserved[entry.id] = entry.reserved or 0
                self._hold(entry.id, entry.reserved or 0 if entry.held is None else entry.held)
            case HoldEntry():
                self._hold(entry.request, entry.held)
            case ResultEntry() | ReplyEntry() | FaultEntry() | FailureEntry():
                self.players[entry.seat].add(entry)
                self.turns[entry.seat][self._turn].add(entry)
                self.latest.add(entry)
                if isinstance(entry, ReplyEntry | FailureEntry):
                    reserved = self._reserved.pop(request_of(entry), 0)
                    self.charged += charge(reserved, entry) - self._held.pop(request_of(entry), 0)

    def _hold(self, request: int, dollars: float) -> None:
        self.charged += dollars - self._held.get(request, 0)
        self._held[request] = dollars
