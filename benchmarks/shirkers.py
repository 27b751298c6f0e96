"""Players with one trick, stalling or rushing, to show that none pays."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from random import Random

from llm_arena.players.bots import Strategy
from llm_arena.players.bots.champion import Champion, Skill
from llm_arena.players.bots.greedy import Greedy
from llm_arena.search import EFFORT
from tactics_engine import Action, View
from tactics_engine.actions import END_TURN
from tactics_engine.board import BUILDING, HQ
from tactics_engine.grid import Point, distance
from tactics_engine.ruleset import CLASSIC


class NeverBuilds:
    """With no unit to lose, it cannot be eliminated."""

    def __init__(self, random: Random) -> None:
        pass

    def next_action(self, view: View) -> Action:
        return END_TURN


class Hoarder(Greedy):
    """Plays as greedy does with an army of two, and keeps the rest of its gold."""

    def next_action(self, view: View) -> Action:
        action = super().next_action(view)
        return END_TURN if action.kind == "create_unit" and len(view.own_units) > 1 else action


class Hider:
    """Spends all on Warriors, which count in adjudication, and keeps them from the enemy."""

    def __init__(self, random: Random) -> None:
        pass

    def next_action(self, view: View) -> Action:
        state = view.position
        yards = state.board.grid.points_in(state.holdings[view.seat] & state.board.masks[BUILDING])
        for unit in view.own_units:
            stands = [at for at in [unit.at, *view.destinations(unit)] if at not in yards]
            stand = max(stands, key=lambda at: self._appeal(view, at), default=unit.at)
            if stand != unit.at:
                return Action("move", unit.at, stand)
        sites = view.builds().get("W")
        return Action("create_unit", target=sites[0], choice="W") if sites else END_TURN

    def _appeal(self, view: View, at: Point) -> int:
        dangers = [each.at for each in view.structures if view.is_enemy(each.owner)]
        return min(distance(at, each) for each in dangers + [u.at for u in view.enemy_units])


class Turtle(Hider):
    """Hides in a ring around its HQ, and strikes whatever comes next to it."""

    def next_action(self, view: View) -> Action:
        blows = [action for action in view.legal_actions() if action.kind == "attack"]
        return min(blows, key=lambda blow: _hp(view, blow)) if blows else super().next_action(view)

    def _appeal(self, view: View, at: Point) -> int:
        hqs = [each.at for each in view.structures if (each.kind, each.owner) == (HQ, view.seat)]
        return -distance(at, hqs[0])


def _hp(view: View, attack: Action) -> int:
    target = attack.target and view.unit_at(attack.target)
    return target.hp if target else 0


SHIRKERS: dict[str, Callable[[Random], Strategy]] = {
    "never builds": NeverBuilds,
    "hoards gold": Hoarder,
    "hides": Hider,
    "walls itself in": Turtle,
}


class Rush(Champion):
    """Fights as a hurried champion does, but buys only one type of unit, whenever it can."""

    def __init__(self, random: Random, kind: str) -> None:
        super().__init__(random, Skill(EFFORT // 40))
        self._kind = kind

    def next_action(self, view: View) -> Action:
        rules = replace(view.rules, enabled_units=(self._kind,))
        view = replace(view, position=replace(view.position, rules=rules))
        action, sites = super().next_action(view), view.builds().get(self._kind)
        if action == END_TURN and sites:
            return Action("create_unit", target=sites[0], choice=self._kind)
        return action


RUSHES: dict[str, Callable[[Random], Strategy]] = {
    f"{unit.name} rush": partial(Rush, kind=unit.code) for unit in CLASSIC.unit_types
}
