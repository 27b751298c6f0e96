import re
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llm_arena.game.turns.turn import LIMIT_CODES
from llm_arena.prompting.facts import GameFacts, rectangles
from llm_arena.prompting.folders import load_pack
from llm_arena.prompting.packs import Pack, PackError
from tactics_engine import Action
from tactics_engine.opening import TWO_V_TWO
from tests.support import script
from tests.support.positions import position
from tests.support.random_games import random_game
from tests.support.tables import PROMPTER


def test_rule_text_comes_from_the_ruleset():
    classic = PROMPTER.system(position("W1", max_turns=30).view(1))
    assert "W Warrior: cost 200, HP 15, move 3, attack 10, range 1, defence 6" in classic
    assert "After 30 turns" in classic and "plus 3 x income" in classic
    assert "10 refusals" in classic and "Fog" not in classic
    changed = position(
        "W1 W2 W3 W4", fog=True, teams=TWO_V_TWO, unit_data={"W": {"cost": 123}}, tower_income=77,
        enabled_units=["W", "K"], terrain_move_cost={"r": 0.5}, charge_distance="path",
        forest_concealment=True, hq_always_visible=True, damage_model="hp_scaled",
    )  # fmt: skip
    text = PROMPTER.system(changed.view(1))
    for phrase in ["cost 123", "income 77", "road 1/2", "3 or more steps", "in forest is seen only",
                   "always current", "share of its HP", "with player 3"]:  # fmt: skip
        assert phrase in text
    assert "Rogue" not in text and "Flank" not in text


def test_the_turn_message_shows_terrain_statuses_cooldowns_and_effects():
    scene = position("S1 R1/f W2/t\nC1 w m", gold=0)
    scene.set((0, 0), cooldowns=(("haste", 1),), hp=5).set((1, 0), attack_buff=2)
    scene.set((2, 0), defence_buff=1).state.structure_hp[2] = 9
    text = PROMPTER.turn(scene.view(1), [])
    for phrase in [
        "y=0 S1 R2/f eW1/t\ny=1 C3 ~ m",
        "Neutral: Tower (2,0) at 9 HP",
        "S1 (0,0) 5/12 HP, haste ready in turn 2",
        "R2 (1,0) 12 HP, attack_buff until your turn 3",
        "eW1 Warrior (2,0) 15 HP, defence_buff until its turn 1",
        "attack eW1 from here: deals 4, takes 6 unless it evades (30%)",
        "heal S1\n",
        "You can build nothing now: too little gold.",
    ]:
        assert phrase in text


def options(line, view, unit):
    """Each tool and target with its tile, or for an ability with whether no move is needed."""
    tools, rest = re.fullmatch(r" (\w+(?: or \w+)*) (.*)", line).groups()
    for tool, part in product(tools.split(" or "), rest.split("; ")):
        if tool in view.rules.abilities:
            targets = part.removesuffix(" after a move")
            yield from ((tool, target, targets == part) for target in targets.split())
        else:
            stands = script.tiles(part.partition(":")[0]) + [unit.at] * (" here" in part)
            stands += view.destinations(unit) * ("any tile it can move to" in part)
            yield from ((tool, rest.split()[0] if tool == "attack" else None, at) for at in stands)


@pytest.mark.slow
def test_the_turn_message_lists_every_option_and_no_other():
    checked = 0
    for seed in range(8):
        for index, game in enumerate(random_game(seed, 300)):
            view = game.view(game.state.mover)
            if index % 40 != 39:
                continue
            blocks = script.UNIT.findall(PROMPTER.turn(view, []))
            for unit, (name, _, _, block) in zip(view.own_units, blocks, strict=True):
                listed = {
                    each for line in block.splitlines()[1:] for each in options(line, view, unit)
                }
                real = set()
                for option in view.options(unit):
                    key, where = (
                        (option.kind, option.target and view.name(option.target)),
                        option.stand,
                    )
                    if option.kind in view.rules.abilities:
                        here = option.target.at if option.target.ref != unit.ref else unit.at
                        where = view.check(Action(option.kind, unit.at, here)) is None
                    real.add((*key, where))
                assert name == view.name(unit)
                assert listed == real | {("move", None, at) for at in view.destinations(unit)}
                checked += len(real)
    assert checked > 500


def test_a_menu_has_each_legal_call_once():
    checked = 0
    for seed in range(4):
        for index, game in enumerate(random_game(seed, 200)):
            if index % 50 == 49:
                view = game.view(game.state.mover)
                legal = [action for action in view.legal_actions() if action.kind != "cancel"]
                assert len(set(PROMPTER.menu(view).calls.values())) == len(legal)
                checked += len(legal)
    assert checked > 100


@given(st.sets(st.tuples(st.integers(0, 5), st.integers(0, 5))))
def test_rectangles_cover_exactly_their_tiles(points):
    covered = [
        (x, y)
        for left, right, top, bottom in rectangles(points)
        for x in range(left, right + 1)
        for y in range(top, bottom + 1)
    ]
    assert sorted(covered) == sorted(points)


def test_every_limit_is_worded():
    view = position("W1").view(1)
    assert len({PROMPTER.turn(view, [], stopped_by=limit) for limit in LIMIT_CODES}) == len(
        LIMIT_CODES
    )


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("ok\n{{ nothing }}", "turn.jinja, line 2: UndefinedError"),
        ("{{ game._view }}", "SecurityError"),
        ("{{ game.__class__.__mro__ }}", "SecurityError"),
        ("{{ game.units.pop() }}", "SecurityError"),
        ("{% include '/etc/hostname' %}", "TemplateNotFound"),
        ("\n\n{% if %}", "turn.jinja, line 3"),
    ],
)
def test_templates_are_strict_and_sandboxed(source, message):
    sources = load_pack("standard").sources | {"turn.jinja": source}
    with pytest.raises(PackError, match=message):
        Pack("mine", sources).render("turn", game=GameFacts(position("W1").view(1)))
