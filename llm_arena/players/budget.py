"""A cap on spending that holds: each request's worst case is reserved before it is sent."""

import json

from llm_arena.conversation import Reply, Request
from llm_arena.errors import PausedError
from llm_arena.records.journal import Entry

# What a provider may add to the input: its instructions for tool use, and marks between messages.
_ADDED_TO_REQUEST = 1000
_ADDED_TO_MESSAGE = 20


def most_input_tokens(request: Request) -> int:
    """An upper bound, since no token is shorter than a byte."""
    tokens = _ADDED_TO_REQUEST + len(request.system.encode())
    tokens += sum(len(json.dumps(vars(tool))) for tool in request.tools)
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


class Budget:
    """Counts from the journal, so that a resumed match knows what the earlier runs spent.

    A request stays charged at its worst case unless its real cost becomes known: after a timeout,
    a reply without usage or a killed process, the provider may well have billed it.
    """

    def __init__(self, dollars: float | None) -> None:
        self.dollars = dollars
        self.charged = 0.0
        self._paid = 0.0  # the part of the charge that is known to be billed
        self._reserved: dict[int, float] = {}  # for each seat's latest request

    def check(self, worst_case: float) -> None:
        if self.dollars is not None and self.charged + worst_case > self.dollars:
            unsure = self.charged - self._paid
            held = f", ${unsure:.4f} is held for requests of unknown cost" if unsure > 1e-9 else ""
            raise PausedError(
                f"The budget of ${self.dollars:g} is reached: ${self._paid:.4f} is spent{held}, "
                f"and the next request could cost ${worst_case:.4f}. Raise it with --budget."
            )

    def hear(self, entry: Entry) -> None:
        match entry:
            case {"type": "request", "seat": int(seat), "reserved": float(dollars)}:
                self._reserved[seat] = dollars
                self.charged += dollars
            case {"type": "reply", "seat": int(seat), "cost": float(dollars)}:
                self._paid += dollars
                self.charged += dollars - self._reserved.pop(seat, 0)
            case {"type": "failure", "seat": int(seat), "may_be_billed": False}:
                self.charged -= self._reserved.pop(seat, 0)
