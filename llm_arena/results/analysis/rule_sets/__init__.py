"""What is counted of a player under a rule set that has a turn of its own.

To add one, write a module with the two functions of `Style`, and enter it in `STYLES`.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol

from llm_arena.results.analysis.rule_sets import initiative, legions, orders
from tactics_engine import Action, State
from tactics_engine.events import Event


class Style(Protocol):
    def counts(
        self, before: State, action: Action, events: Sequence[Event]
    ) -> Iterator[tuple[int, str, int]]:
        """What one action adds to the figures: a seat, a figure's name and an amount."""

    def sentences(self, totals: Counter[str]) -> list[str]:
        """What one player's figures say of it, once they are added up over its games."""


# By the mechanic that brings the turn.
STYLES: Mapping[str, Style] = {
    "marches": legions,
    "secret_orders": orders,
    "charge_time": initiative,
}
