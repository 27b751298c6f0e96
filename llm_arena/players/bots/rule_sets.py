"""Which strategy a bot plays under a rule set that replaces the classic turn."""

from collections.abc import Callable, Mapping
from random import Random
from typing import Protocol, runtime_checkable

from llm_arena.players.bots import initiative, legions, orders
from tactics_engine import Action, Ruleset, View


class Strategy(Protocol):
    """One bot in one game. It is plain data, so it can be sent to another process and back."""

    def next_action(self, view: View) -> Action: ...


@runtime_checkable
class Recalling(Protocol):
    """A strategy that learns from its Views, and so needs those that its seat had in a lead-in."""

    def recall_view(self, view: View) -> None: ...


Maker = Callable[[Random], Strategy]

# By the mechanic that brings the turn, the strategy of each bot that can play it. Each table has
# `random`, `greedy` and `tactician`.
OWN_TURNS: Mapping[str, Mapping[str, Maker]] = {
    "secret_orders": orders.STRATEGIES,
    "charge_time": initiative.STRATEGIES,
    "marches": legions.STRATEGIES,
}


def own_turn(rules: Ruleset) -> str | None:
    """The key in OWN_TURNS of these rules, or None if they have the classic turn."""
    return next((name for name in OWN_TURNS if name in rules.in_play), None)


class ByRules:
    """A bot that chooses its strategy by the rules of the first View that it is shown."""

    def __init__(self, name: str, classic: Maker, random: Random) -> None:
        self._name, self._classic, self._random = name, classic, random
        self._strategy: Strategy | None = None

    def next_action(self, view: View) -> Action:
        return self._chosen(view.rules).next_action(view)

    def _chosen(self, rules: Ruleset) -> Strategy:
        if self._strategy is None:
            turn = own_turn(rules)
            self._strategy = (OWN_TURNS[turn][self._name] if turn else self._classic)(self._random)
        return self._strategy


class RecallingByRules(ByRules):
    """The same for a bot that may learn from a lead-in. Others are spared the replaying of it."""

    def recall_view(self, view: View) -> None:
        if isinstance(strategy := self._chosen(view.rules), Recalling):
            strategy.recall_view(view)
