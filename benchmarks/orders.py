"""Players with one trick under `orders`. Apart from it, each plays as the tactician does."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from random import Random

from llm_arena.players.bots.orders.campaign import Campaign, Task
from llm_arena.players.bots.orders.skirmish import FLEE, HOLD, Order
from llm_arena.players.bots.orders.tactician import Planner, Tactician, Weights
from llm_arena.players.bots.rule_sets import Maker
from tactics_engine import Action, View
from tactics_engine.actions import END_TURN
from tactics_engine.mechanics.orders.muster import DEPLOY
from tactics_engine.mechanics.orders.regiments import ADVANCE, CHARGE, ORDERS, RETREAT
from tactics_engine.ruleset import CLASSIC

_MELEE = "WKRB"


class _OneOrderPlanner(Planner):
    def __init__(self, view: View, random: Random, weights: Weights, kind: str) -> None:
        super().__init__(view, random, weights)
        self._kind = kind

    def choices(self, index: int) -> list[Order]:
        model, usual = self._model, super().choices(index)
        if self._kind == RETREAT or model.regiments[index].routed:
            return [FLEE]
        found = [each for each in usual if each.kind == self._kind]
        if self._kind == CHARGE and not found:
            target = model.nearest_enemy(model.regiments[index], len(model.board.grid.points))
            if target is not None:
                return [Order(CHARGE, target)]
            found = [each for each in usual if each.kind == ADVANCE]
        return found or [HOLD]


class Buys(Tactician):
    """Buys only those types of unit."""

    def __init__(self, random: Random, kinds: Sequence[str]) -> None:
        super().__init__(random)
        self._kinds = tuple(kinds)

    def _recruit(self, view: View) -> Action | None:
        rules = replace(view.rules, enabled_units=self._kinds)
        return super()._recruit(replace(view, position=replace(view.position, rules=rules)))


class Always(Buys):
    """Gives every regiment one order, with the goal or target that scores best.

    With no enemy in sight to charge it advances, and a regiment that cannot advance supports.
    It buys no shooters to charge with.
    """

    def __init__(self, random: Random, kind: str) -> None:
        super().__init__(random, _MELEE if kind == CHARGE else CLASSIC.enabled_units)
        self._kind = kind

    def _planner(self, view: View) -> Planner:
        return _OneOrderPlanner(view, self._random, self.weights, self._kind)


class _CampPlanner(Planner):
    def assign(self, campaign: Campaign) -> dict[int, Task]:
        return {index: campaign.task(index, campaign.hqs) for index in campaign.tasks()}


class Camper(Tactician):
    """Deploys around its HQ, stays there, and fights whatever comes."""

    def next_action(self, view: View) -> Action:
        action = super().next_action(view)
        return END_TURN if action.kind == DEPLOY else action  # which deploys it there

    def _planner(self, view: View) -> Planner:
        return _CampPlanner(view, self._random, self.weights)


class _RushPlanner(Planner):
    def assign(self, campaign: Campaign) -> dict[int, Task]:
        goals = campaign.their_hqs
        return {n: campaign.task(n, goals, urgency=4, alone=True) for n in campaign.tasks()}


class Rusher(Buys):
    """Buys a fast army, and sends it all at the enemy's HQ."""

    def _planner(self, view: View) -> Planner:
        return _RushPlanner(view, self._random, self.weights)


ORDERS_TRICKS: dict[str, Maker] = {
    **{f"always {kind}": partial(Always, kind=kind) for kind in ORDERS},
    **{f"buys {kinds}": partial(Buys, kinds=kinds) for kinds in ("W", "A", _MELEE, "AMS")},
    "camps": Camper,
    "rushes the HQ": partial(Rusher, kinds=_MELEE),
}
