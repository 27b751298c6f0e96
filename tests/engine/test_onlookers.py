"""What a seat is told of an action depends on nothing that is hidden from it."""

import os
from dataclasses import replace
from random import Random

import pytest

from tactics_engine import Game, SeededDice, event_visibility, legal_actions
from tactics_engine.fog import update_knowledge
from tactics_engine.state import known_units
from tests.support.positions import position, types, under

WATCHER = 3
SEEDS = range(80 * int(os.environ.get("PROPERTY_SCALE", "1")))
RULES = {
    "classic": {},
    "hp_scaled": {"damage_model": "hp_scaled"},
    "attrition": {"extends": "attrition"},
    "heights": {"extends": "heights"},
}


def skirmish(seed, rules):
    """Seats 1 and 2 fight on both sides of the edge of seat 3's sight, which ends at x = 2."""
    random = Random(seed)

    def cell():
        unit = random.choice(["", *(kind + seat for kind in "WKC" for seat in "12")])
        ground = random.choice([".", "t2", "t2"])
        return f"{unit}/{ground}" if unit else ground

    rows = [f"{first} . {cell()} {cell()} {cell()} . ." for first in ("B3", ".", ".")]
    state = position("\n".join([*rows, ". . . . . W1 W2"]), fog=True, **RULES[rules]).state
    for unit in list(state.units.values()):
        state.place(unit.with_hp(random.randint(1, unit.hp)))
    return state, random


def with_other_secrets(state, random):
    """The same position to the watcher, with other hidden units and other gold."""
    twin = state.copy()
    twin.gold[1:3] = random.sample(range(900), 2)
    for unit in state.units.values():
        if not known_units(state, WATCHER) >> unit.tile & 1:
            twin.place(unit._replace(kind=random.choice("WKC"), hp=random.randint(1, 8)))
    for seat in (1, 2):
        twin.knowledge[seat] = twin.knowledge[seat]._replace(met={})
    update_knowledge(twin, twin.seats)
    return twin


def pairs(rules):
    """One action in two such positions, wherever the watcher's View afterwards is the same too.

    After a hidden seizure that kills nobody, the guards' HP may differ as well.
    """
    for seed in SEEDS:
        state, random = skirmish(seed, rules)
        twin = with_other_secrets(state, random)
        assert Game(state).view(WATCHER) == Game(twin).view(WATCHER)
        shared = set(legal_actions(twin))
        actions = [each for each in legal_actions(state) if each in shared]
        moves = [each for each in actions if each.kind == "move"]
        blows = [each for each in actions if each.kind in ("attack", "seize", "heal")]
        for action in blows + random.sample(moves, min(3, len(moves))):
            games = Game(state), Game(twin)
            steps = [game.play(action, SeededDice(seed)) for game in games]
            hidden = action.kind == "seize" and action.source[0] > 2
            deaths = any("died" in types(step.events) for step in steps)
            if games[0].view(WATCHER) == games[1].view(WATCHER) or (hidden and not deaths):
                yield steps


@pytest.mark.parametrize("rules", RULES)
@pytest.mark.sample(1)
def test_the_same_views_mean_the_same_events(rules):
    telling = 0
    for first, second in pairs(rules):
        assert first.told[WATCHER] == second.told[WATCHER]
        telling += bool(first.told[WATCHER]) and first.events != second.events
    assert telling >= 10


@pytest.mark.parametrize(
    ("name", "leaky"),
    [
        ("_hp_lost", lambda self, ref, damage: damage),
        ("_hurt", lambda self, event: replace(event, unit=self.renumbered(event.unit), by=None)),
    ],
)
def test_the_comparison_catches_a_planted_leak(name, leaky, monkeypatch):
    monkeypatch.setattr(event_visibility._Observer, name, leaky)
    assert any(a.told[WATCHER] != b.told[WATCHER] for a, b in pairs("attrition"))


@pytest.mark.parametrize("hp", [4, 9])
def test_a_third_party_is_not_told_of_a_hidden_seizure(hp):
    scene = position("B3 . W2 W1/t2", fog=True, **under("garrison")).set((3, 0), hp=hp)
    told = scene.do("seize", (3, 0)).told
    assert told[3] == ()
    assert [[event.damage for event in told[seat]] for seat in (1, 2)] == [[hp], [hp]]


def test_but_of_one_that_it_sees_and_of_a_guards_death():
    scene = position("B3 W2 W1/t2 . . W2", fog=True, **under("garrison"))
    assert types(scene.do("seize", (2, 0)).told[3]) == ["hurt", "died"]
    scene = position("B3 . W2 W1/t2 . W2", fog=True, **under("garrison"))
    assert types(scene.do("seize", (3, 0)).told[3]) == ["died"]
