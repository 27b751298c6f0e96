"""A cap on spending that holds: each request's worst case is reserved before it is sent."""

import json
from typing import Protocol

from llm_arena.conversation import Reply, Request
from llm_arena.errors import PausedError
from llm_arena.records.journal import Entry, Note

# What a provider may add to the input: its instructions for tool use, and marks between messages.
_ADDED_TO_REQUEST = 1000
_ADDED_TO_MESSAGE = 20


def most_input_tokens(request: Request) -> int:
    """An upper bound, since no token is shorter than a byte."""
    tokens = _ADDED_TO_REQUEST + len(request.system.encode())
    tokens += len(json.dumps([vars(tool) for tool in request.tools]))
    for message in request.messages:
        tokens += _ADDED_TO_MESSAGE
        if isinstance(message, Reply):
            # Hidden reasoning is billed as input when it is sent back.
            tokens += len(json.dumps(message.raw)) + (
                message.usage.output_tokens if message.usage else 0
            )
        else:
            tokens += len(message.text.encode())
    return tokens


class Gate(Protocol):
    async def admit(self, worst_case: float | None, input_tokens: int, note: Note) -> None:
        """Wait until a request of at most that cost and size may go, and put it on record.

        Raises PausedError if it may not.
        """


class Charges:
    """Counts from the journal, so that a resumed match knows what the earlier runs spent.

    A request stays charged at its worst case unless its real cost becomes known: after a timeout,
    a reply without usage or a killed process, the provider may well have billed it.
    """

    def __init__(self) -> None:
        self.charged = 0.0
        self.paid = 0.0  # the part of the charge that is known to be billed
        self.dearest = 0.0  # the greatest worst case of one request
        self._reserved: dict[int, float] = {}  # for each seat's latest request

    def hear(self, entry: Entry) -> None:
        match entry:
            case {"type": "request", "seat": int(seat), "reserved": float(dollars)}:
                self._reserved[seat] = dollars
                self.charged += dollars
                self.dearest = max(self.dearest, dollars)
            case {"type": "reply", "seat": int(seat), "cost": float(dollars)}:
                self.paid += dollars
                self.charged += dollars - self._reserved.pop(seat, 0)
            case {"type": "failure", "seat": int(seat), "may_be_billed": False}:
                self.charged -= self._reserved.pop(seat, 0)


class Budget(Charges):
    """The gate of a single match."""

    def __init__(self, dollars: float | None) -> None:
        super().__init__()
        self.dollars = dollars

    async def admit(self, worst_case: float | None, input_tokens: int, note: Note) -> None:
        cap = self.dollars
        if cap is not None and worst_case is not None and self.charged + worst_case > cap:
            raise out_of_money(cap, self.charged, self.paid, worst_case)
        note("request", reserved=worst_case)


def out_of_money(dollars: float, charged: float, paid: float, worst_case: float) -> PausedError:
    unsure = charged - paid
    held = f", ${unsure:.4f} is held for requests of unknown cost" if unsure > 1e-9 else ""
    return PausedError(
        f"The budget of ${dollars:g} is reached: ${paid:.4f} is spent{held}, and the next request "
        f"could cost ${worst_case:.4f}. Raise it with --budget."
    )
