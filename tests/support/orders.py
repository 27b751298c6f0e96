"""Battles under `orders`, drawn by hand, and dice that fall as a test says."""

import json
from fractions import Fraction

from tactics_engine import Action, save_state
from tactics_engine.actions import END_TURN
from tactics_engine.mechanics.orders.muster import Roster
from tests.support.positions import position


def battle(text, *joined, **overrides):
    """A `position` in the first round of battle.

    Each unit is a regiment by itself, but a player's units of a type in `joined` are one.
    """
    scene = position(text, gold=0, **{"extends": "orders", **overrides})
    state, firsts = scene.state, {}
    for unit in list(state.units.values()):
        key = (unit.owner, unit.kind, unit.kind in joined or unit.number)
        state.place(unit.tagged("regiment", str(firsts.setdefault(key, unit.number))))
    state.turn, state.mechanic_data = 1, {"muster": Roster(False, ("",) * len(state.teams))}
    return type(scene)(state)


def secret_starts(folder):
    """Options for games without fog whose first turn is secret: buying, and giving orders."""
    scene = battle("W1 A1 K1 . . . . W2\nR1 M1 h1 . . . . h2")
    (folder / "battle.json").write_text(json.dumps(save_state(scene.state)))
    return {
        "army": {"map": "long-march", "rules": "orders", "fog": False},
        "orders": {"start_from": folder / "battle.json"},
    }


def secret_options(folder):
    """The same for a command line, and a classic game under fog."""
    return {
        "fog": "--map long-march",
        "army": "--map long-march --rules orders --no-fog",
        "orders": f"--from {secret_starts(folder)['orders']['start_from']}",
    }


def order(scene, *fields):
    return scene.play(Action(*fields), Scripted())


def play_round(scene, first=(), second=(), dice=None):
    """Give two players' orders, each as an Action's fields. Gives the events of the round."""
    for orders in (first, second):
        for fields in orders:
            order(scene, *fields)
        step = scene.play(END_TURN, dice or Scripted())
    return step.events


class Scripted:
    """Dice that keep the odds of each blow and test. By default none wounds, and none fails."""

    def __init__(self, wounds=(), d6=(), fail=False):
        """`wounds` are those of each blow in turn, and `d6` the regiments' rolls for ties."""
        self._wounds, self._d6, self._fail = list(wounds), list(d6), fail
        self.damage, self.tests = [], []

    def roll(self, chances):
        if list(chances) == [Fraction(1, len(chances))] * len(chances):
            return self._d6.pop(0) if self._d6 else 0
        if len(chances) == 2:
            self.tests.append(chances[1])
            return int(self._fail)
        self.damage.append(list(chances))
        return self._wounds.pop(0) if self._wounds else 0
