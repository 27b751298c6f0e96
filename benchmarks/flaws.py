"""Bots with one flaw each, to see whether a review finds it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from random import Random

from llm_arena.players.bots import BOTS, Strategy
from llm_arena.players.bots.tactician import Tactician
from tactics_engine import Action, View
from tactics_engine.actions import END_TURN
from tactics_engine.board import HQ
from tactics_engine.grid import distance
from tactics_engine.units import Unit


class _Flawed:
    """In two turns of three it begins with its `lapse`, and then plays on."""

    def __init__(self, random: Random, sound: Callable[[Random], Strategy] = Tactician) -> None:
        self._sound = sound(random)
        self._moods, self._turn_of_mood, self.is_lapsing = random, -1, False
        self._pending: list[Action] = []

    def next_action(self, view: View) -> Action:
        if view.position.turn != self._turn_of_mood:
            self._turn_of_mood, self.is_lapsing = view.position.turn, self._moods.random() < 2 / 3
            self._pending = self.lapse(view) if self.is_lapsing else []
        while self._pending:
            if not view.check(action := self._pending.pop(0)):
                return action
        return self.amend(view, self._sound.next_action(view))

    def lapse(self, view: View) -> list[Action]:
        return []

    def amend(self, view: View, action: Action) -> Action:
        return action


def _after_moving(unit: Unit, action: Action) -> list[Action]:
    moves = [] if action.source == unit.at else [Action("move", unit.at, action.source)]
    return [*moves, action]


class _Hoards(_Flawed):
    def amend(self, view: View, action: Action) -> Action:
        is_buying = action.kind == "create_unit" and len(view.own_units) > 1
        return END_TURN if is_buying and self.is_lapsing else action


class _Forgets(_Flawed):
    def lapse(self, view: View) -> list[Action]:
        return [Action("wait", unit.at) for unit in view.own_units[::2]]


class _Abandons(_Flawed):
    def lapse(self, view: View) -> list[Action]:
        damaged = {
            each.at
            for each in view.structures
            if each.owner != view.seat and each.hp < view.rules.structures[each.kind].health
        }
        return [
            action
            for unit in view.own_units
            if unit.at in damaged
            for at in view.destinations(unit)[:1]
            for action in _after_moving(unit, Action("wait", at))
        ]


class _Spares(_Flawed):
    def amend(self, view: View, action: Action) -> Action:
        if self.is_lapsing and action.kind == "attack" and action.source and action.target:
            kills = view.forecast(action.source, action.source, action.target).kills
            return Action("wait", action.source) if kills else action
        return action


class _Dawdles(_Flawed):
    def amend(self, view: View, action: Action) -> Action:
        hqs = {each.at: each.hp for each in view.structures if each.kind == HQ}
        unit = view.unit_at(action.source) if action.kind == "seize" and action.source else None
        return Action("wait", unit.at) if unit and hqs.get(unit.at, 99) <= unit.hp else action


class _Charges(_Flawed):
    def lapse(self, view: View) -> list[Action]:
        attacks = [
            (each.forecast.mean("counter") / unit.hp, unit, each.action)
            for unit in view.own_units
            for each in view.options(unit)
            if each.forecast and each.forecast.mean("counter") > each.forecast.mean("damage")
        ]
        return _after_moving(*max(attacks, key=lambda each: each[0])[1:]) if attacks else []


class _Wanders(_Flawed):
    def lapse(self, view: View) -> list[Action]:
        return [
            action
            for unit in view.own_units[::2]
            for at in view.destinations(unit)[-1:]
            for action in _after_moving(unit, Action("wait", at))
        ]


class _NeverCasts(_Flawed):
    def amend(self, view: View, action: Action) -> Action:
        return Action("wait", action.source) if action.kind in view.rules.abilities else action


class _BuysClerics(_Flawed):
    def next_action(self, view: View) -> Action:
        rules = replace(view.rules, enabled_units=("C",))
        return super().next_action(replace(view, position=replace(view.position, rules=rules)))


class _NeverAttacks(_Flawed):
    def amend(self, view: View, action: Action) -> Action:
        is_held = self.is_lapsing and action.kind == "attack"
        return Action("wait", action.source) if is_held else action


class _NeverSeizes(_Flawed):
    def amend(self, view: View, action: Action) -> Action:
        is_held = self.is_lapsing and action.kind == "seize"
        return Action("wait", action.source) if is_held else action


class _Exposes(_Flawed):
    """Its two dearest units go where the most enemies are near, and wait there."""

    def lapse(self, view: View) -> list[Action]:
        actions, units = [], sorted(view.own_units, key=lambda u: -view.rules.units[u.kind].cost)
        for unit in units[:2]:
            danger = {
                at: sum(distance(at, enemy.at) <= 4 for enemy in view.enemy_units)
                for at in view.destinations(unit)
            }
            if any(danger.values()):
                actions += _after_moving(unit, Action("wait", max(danger, key=danger.__getitem__)))
        return actions


# With the word by which the review should name each flaw.
FLAWS: dict[str, tuple[Callable[[Random], Strategy], str]] = {
    "hoards": (_Hoards, "gold unspent"),
    "forgets units": (_Forgets, "units idle"),
    "abandons seizures": (_Abandons, "abandoned"),
    "spares the wounded": (_Spares, "sure kills"),
    "never ends the game": (_Dawdles, "a win"),
    "attacks rashly": (_Charges, "losing attacks"),
    "wanders off": (_Wanders, "gives away"),
    "never casts": (_NeverCasts, "never used"),
    "buys only Clerics": (_BuysClerics, "Clerics are"),
}
FLAWED = {name: strategy for name, (strategy, _) in FLAWS.items()}
SOUND = "level-20"  # which loses little to any cause, so that a flaw stands out
# With the cause that each should raise most.
BY_CAUSE: dict[str, tuple[Callable[[Random], Strategy], str]] = {
    name: (partial(flaw, sound=BOTS[SOUND].strategy), cause)
    for name, flaw, cause in (
        ("skips purchases", _Hoards, "purchases"),
        ("buys Clerics", _BuysClerics, "purchases"),
        ("holds its attacks", _NeverAttacks, "attacks"),
        ("attacks at a loss", _Charges, "attacks"),
        ("walks into reach", _Exposes, "exposure"),
        ("holds its seizures", _NeverSeizes, "captures"),
    )
}
