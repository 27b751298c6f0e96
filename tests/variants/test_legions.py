"""`legions`, worked from the numbers of its two sources."""

import json
from random import Random

import pytest

from llm_arena.game.outcome import material
from llm_arena.players.bots.legions import STRATEGIES
from tactics_engine import (
    Action,
    Game,
    IllegalActionError,
    legal_actions,
    load_state,
    make_rules,
    save_state,
)
from tactics_engine.actions import END_TURN
from tactics_engine.dice import LoadedDice
from tactics_engine.errors import RulesError, SaveError
from tactics_engine.mechanics.legions.marches import Marches
from tactics_engine.mechanics.legions.stacks import damaged
from tactics_engine.units import Unit
from tests.frontends.test_orders import choose, pick
from tests.frontends.test_orders import play as play_by_hand
from tests.support.positions import position, types
from tests.support.random_games import random_game
from tests.support.screens import header
from tests.support.tables import PROMPTER


def field(text, *stacks, mechanics=None, **overrides):
    """A `position` whose units have those stacks, in row-major order. Nobody is behind."""
    switches = {"comeback": False, **(mechanics or {})}
    scene = position(text, **{"extends": "legions", "mechanics": switches, **overrides})
    for (_, unit), each in zip(sorted(scene.state.units.items()), stacks, strict=False):
        army = unit.tagged("stacks", each)
        scene.state.place(army.with_hp(scene.state.rules.stats(army).health))
    return scene


def play(scene, *fields):
    return scene.play(Action(*fields), LoadedDice()).events


def send(scene, source, *path):
    """Give a unit a path as if in an earlier turn, and end the turn. Gives the events."""
    scene.tag(source, "path", " ".join(f"({x},{y})" for x, y in path))
    return play(scene, "end_turn")


def armies(scene, seat):
    return [(unit.at, unit.tag("stacks"), unit.hp) for unit in scene.state.army(seat)]


def losses(events):
    return [(e.unit.owner, e.unit.number, e.damage) for e in events if e.type == "hurt"]


def refusal(scene, *fields):
    with pytest.raises(IllegalActionError) as refused:
        play(scene, *fields)
    return refused.value.refusal.code


# Stacks


@pytest.mark.parametrize(("damage", "left", "front"), [(1500, 45, 300), (1700, 45, 100)])
def test_a_stack_of_50_at_300_hp_dies_from_the_front(damage, left, front):
    rules = make_rules({"extends": "legions", "unit_data": {"W": {"health": 300}}})
    army = Unit(1, "L", 1, 0, (0, 0), 50 * 300, tags=(("stacks", "50 W"),))
    hurt = damaged(rules, army, damage)
    assert (hurt.tag("stacks"), hurt.hp) == (f"{left} W", (left - 1) * 300 + front)


def test_one_stack_is_used_up_before_the_next_and_the_army_is_what_is_left():
    scene = field("W1", "2 W, 2 M")
    rules, army = scene.state.rules, scene.unit((0, 0))
    stats = rules.stats(army)
    assert (stats.health, stats.attack, stats.defence, stats.movement) == (50, 44, 6, 2)
    hurt = damaged(rules, army, 33)
    assert (hurt.tag("stacks"), hurt.hp, rules.stats(hurt).defence) == ("2 M", 17, 4)
    scene.state.place(hurt)
    assert material(scene.state, 1) == 2 * rules.units["M"].cost * 17 / 20


def test_units_are_enlisted_into_the_army_on_a_building_in_order_of_defence():
    scene = field("b1 b1 .", gold=1000)
    assert types(play(scene, "enlist", None, (0, 0), "M")) == ["founded", "reinforced"]
    play(scene, "enlist", None, (0, 0), "W"), play(scene, "enlist", None, (1, 0), "R")
    assert armies(scene, 1) == [((0, 0), "1 W, 1 M", 25), ((1, 0), None, 12)]
    assert scene.state.gold[1] == 1000 - sum(scene.state.rules.units[k].cost for k in "MWR")
    assert refusal(scene, "enlist", None, (0, 0), "R") == "occupied"
    assert refusal(scene, "enlist", None, (1, 0), "W") == "occupied"
    assert refusal(scene, "enlist", None, (2, 0), "W") == "not_your_building"


def test_the_limit_on_units_counts_those_in_armies():
    scene = field("W1/b1", "3 W", max_units_per_player=3)
    assert refusal(scene, "enlist", None, (0, 0), "A") == "unit_limit"


# Marches


@pytest.mark.parametrize(
    ("stacks", "ground", "end"),
    [
        ("2 K", ". . . . . .", 4),  # 32 points, at 8 a tile
        ("2 K, 1 M", ". . . . . .", 2),  # the slowest decides
        ("2 K", "f f f . . .", 2),  # 16 a tile
        ("1 M", "r r r r r r r r r", 8),  # 2 a tile
        ("1 M", ". f . .", 1),
        ("2 K", ". v . . . .", 2),  # a river ends the move
    ],
)
def test_an_army_marches_at_its_slowest_members_pace(stacks, ground, end):
    scene = field(f"W1 {ground}", stacks)
    send(scene, (0, 0), (len(ground.split()), 0))
    assert scene.state.army(1)[0].at == (end, 0)


def test_a_path_is_followed_from_turn_to_turn_and_round_its_waypoints():
    scene = field("W1/b1 . .\n. . .\n. . .")
    for point in ((2, 0), (2, 2), (0, 2)):
        play(scene, "march", (0, 0), point)
    assert scene.state.army(1)[0].at == (0, 0)
    places = []
    for _ in range(3):
        play(scene, "end_turn"), play(scene, "end_turn")
        places += [(unit.at, unit.tag("path")) for unit in scene.state.army(1)]
    assert places == [((2, 1), "(2,2) (0,2)"), ((0, 2), None), ((0, 2), None)]


def test_a_turns_first_call_replaces_the_path_and_a_path_has_four_waypoints():
    scene = field("W1/b1 . . . .").tag((0, 0), "path", "(4,0)")
    for x in (1, 2, 3, 0):
        play(scene, "march", (0, 0), (x, 0))
    assert scene.unit((0, 0)).tag("path") == "(1,0) (2,0) (3,0) (0,0)"
    assert refusal(scene, "march", (0, 0), (1, 0)) == "path_full"


@pytest.mark.parametrize(("text", "first"), [("b1 W1 . . . .", 4), (". W1 . . . .", 1)])
def test_away_from_home_a_new_path_costs_a_turn(text, first):
    scene = field(text)
    play(scene, "march", (1, 0), (4, 0)), play(scene, "end_turn")
    assert scene.state.army(1)[0].at == (first, 0)
    play(scene, "end_turn"), play(scene, "end_turn")
    assert scene.state.army(1)[0].at == (4, 0)


def test_an_army_joins_the_one_on_its_last_waypoint_and_keeps_its_wounds():
    scene = field("W1 . W1 .", "2 K", "1 W").set((0, 0), hp=30)
    assert "merged" in types(send(scene, (0, 0), (2, 0)))
    assert armies(scene, 1) == [((2, 0), "1 W, 2 K", 45)]
    passing = field("W1 W1 . .", "1 K", "1 W")
    send(passing, (0, 0), (1, 0), (3, 0))
    assert [at for at, *_ in armies(passing, 1)] == [(1, 0), (3, 0)]


def test_water_that_fog_hid_stops_a_march_and_a_waypoint_beyond_it_is_dropped():
    scene = field("W1/b1 r r r r w .", "1 K", fog=True)
    play(scene, "march", (0, 0), (6, 0)), play(scene, "end_turn"), play(scene, "end_turn")
    assert scene.state.army(1)[0].at == (4, 0)
    for _ in range(8):  # it looks for a way round, until it has seen that there is none
        play(scene, "end_turn")
    assert scene.state.army(1)[0].tag("path") is None


# Fights


def test_a_fight_is_six_rounds_a_turn_in_which_both_sides_strike_at_once():
    # A round is a fifth of the attack, less 30%: 7 from five Warriors, and 4 from three.
    scene = field("W1 . W2", "5 W", "3 W", unit_data={"W": {"health": 100}})
    events = send(scene, (0, 0), (2, 0))
    assert losses(events) == [(2, 1, 6 * 7), (1, 1, 6 * 4)]
    assert [e.rounds for e in events if e.type == "fought"] == [6]
    assert losses(play(scene, "end_turn")) == []
    assert losses(play(scene, "end_turn")) == [(2, 1, 6 * 7), (1, 1, 6 * 4)]


def test_the_dead_stop_striking_and_the_winner_takes_the_tile():
    scene = field("W1 W2", "10 W", "2 W")  # 14 a round: the two strike twice, and one of them again
    events = send(scene, (0, 0), (1, 0))
    assert losses(events) == [(2, 1, 30), (1, 1, 3 + 3 + 1)]
    assert armies(scene, 1) == [((1, 0), "10 W", 143)] and not scene.state.result


def siege(rounds, **settings):
    scene = field(
        "W1 W2/b2 W2", "20 W", "2 W", "1 W", mechanics={"fights": {"rounds": rounds}}, **settings
    )
    return scene, send(scene, (0, 0), (1, 0))


def test_damage_goes_through_the_defenders_then_the_army_then_the_tile():
    scene, events = siege(1)  # 28 a round: 15 kill the defender, and 13 spill
    assert losses(events) == [(2, 2, 15), (2, 1, 13), (1, 1, 4)] and not scene.state.structure_hp
    scene, events = siege(2)  # 17 kill the army, and 11 reach a level of 10
    assert (armies(scene, 2), scene.state.structure_hp) == ([], {1: 30})


def test_an_army_with_a_path_is_no_defender():
    scene = field("W1 b2 W2", "2 W", "1 W").tag((2, 0), "path", "(0,0)")
    assert losses(send(scene, (0, 0), (1, 0))) == [] and scene.state.structure_hp


@pytest.mark.parametrize(("levels", "rounds"), [(True, 6), (False, 2)])
def test_a_structure_falls_one_level_a_round(levels, rounds):
    scene = field("W1 h2", "30 W", mechanics={"levels": levels})  # 60 a round, on 6 levels of 20
    events = send(scene, (0, 0), (1, 0))
    assert [e.rounds for e in events if e.type == "fought"] == [rounds]
    assert scene.state.result == ((1,), "hq_capture")


def test_damage_to_a_tile_stays_until_a_garrison_repairs_it():
    scene = field("W1 b2 . . W2", "1 W", "1 W")
    (battered,) = (e for e in send(scene, (0, 0), (1, 0)) if e.type == "battered")
    assert (battered.hp, battered.level) == (28, 3)
    scene.state.remove(scene.unit((0, 0)))
    play(scene, "end_turn"), play(scene, "end_turn")
    assert scene.state.structure_hp == {1: 28}
    send(scene, (4, 0), (2, 0))
    assert scene.state.structure_hp == {1: 32}


def test_the_side_that_is_behind_takes_less():
    text = "W1 W2 b2\n" + "t1 t1 t1\n" * 6 + "t1 . ."  # 20 structures to 2, with the HQs
    scene = field(text, "10 W", "20 W", mechanics={"comeback": True, "fights": {"rounds": 1}})
    assert losses(send(scene, (0, 0), (1, 0)))[0] == (2, 1, 10)  # 14, less 30%


def test_an_army_passes_through_an_enemy_on_its_way_and_takes_six_rounds():
    scene = field("W1 W2 . .", "5 W", "3 W")
    events = send(scene, (0, 0), (3, 0))
    assert losses(events) == [(1, 1, 6 * 4)] and armies(scene, 1) == [((3, 0), "4 W", 51)]


@pytest.mark.parametrize(
    ("text", "crossing"), [("W1 . . W2 .", True), ("W1 W2 . . .", False)], ids=["far", "switch"]
)
def test_it_fights_one_that_it_cannot_get_past(text, crossing):
    scene = field(text, "5 W", "3 W", mechanics={"pass_through": crossing})
    assert "fought" in types(send(scene, (0, 0), (4, 0)))


def test_structures_on_the_way_are_left_alone():
    scene = field("W1 t . .", "5 W")
    assert types(send(scene, (0, 0), (3, 0)))[:2] == ["moved", "turn_started"]


# Scouts


def test_a_scout_dies_on_contact_and_does_no_harm():
    scene = field("W1 . . .\n. . R2 .", "1 W")
    events = send(scene, (0, 0), (3, 0))
    assert (armies(scene, 2), losses(events), armies(scene, 1)) == ([], [], [((3, 0), "1 W", 15)])
    scene = field("R1 . . W2 .")
    events = send(scene, (0, 0), (4, 0))
    assert [e.at for e in events if e.type == "died"] == [(2, 0)] and len(armies(scene, 2)) == 1


def test_two_scouts_destroy_each_other_and_one_takes_nothing():
    scene = field("R1 . . R2")
    send(scene, (0, 0), (3, 0))
    assert not scene.state.units and not scene.state.result
    scene = field("R1 . t")
    send(scene, (0, 0), (2, 0))
    assert (scene.state.army(1)[0].at, scene.state.owner(2), scene.state.structure_hp) == (
        (2, 0),
        0,
        {},
    )


# Secrets, mixtures and saves


def told_of_paths(fog, seed):
    """What the next player has, after two turns that differ only in the paths that are set."""
    *_, game = random_game(seed, 60, fog=fog, rules="legions")
    found = []
    for random in (Random(1), Random(2)):
        twin = Game(game.state)
        for _ in range(3):
            if marches := [each for each in legal_actions(twin.state) if each.kind == "march"]:
                twin.play(random.choice(marches), LoadedDice())
        view = twin.view(watcher := twin.state.mover % len(twin.state.seats) + 1)
        found.append((repr(view), twin.told(watcher), PROMPTER.turn(view, [])))
    return found


@pytest.mark.parametrize("fog", [False, True])
def test_a_path_reaches_no_other_player(fog):
    assert all(first == second for first, second in (told_of_paths(fog, n) for n in range(3)))


def test_the_comparison_catches_a_public_path(monkeypatch):
    monkeypatch.setattr(Marches, "tags", {"path": Marches.tags["path"]._replace(public=True)})
    assert any(first != second for first, second in (told_of_paths(False, n) for n in range(3)))


@pytest.mark.sample(1)
@pytest.mark.parametrize("seed", range(4))
def test_without_fog_the_prompts_preview_of_the_turns_end_is_what_happens(seed):
    compared = 0
    for game in random_game(seed, 150, fog=False, rules="legions"):
        seat, state = game.state.mover, game.state
        # Whether an enemy defends depends on its path, which is secret.
        if not any(unit.tag("path") for unit in state.units.values() if unit.owner != seat):
            view, twin = game.view(seat), game.fork()
            expected = state.rules.in_play["marches"].facts(view.position, seat)["expected"]
            assert list(twin.play(END_TURN, LoadedDice()).told[seat][: len(expected)]) == expected
            compared += bool(expected)
    assert compared


@pytest.mark.parametrize("other", ["orders", "initiative", "wartiles", "heights", "march"])
def test_a_mixture_that_makes_no_sense_is_refused(other):
    with pytest.raises(RulesError, match="cannot be mixed"):
        make_rules({"extends": ["legions", other]})


@pytest.mark.parametrize(
    ("change", "words"), [({"hp": 46}, "hp cannot be 46"), ({"tags": {"stacks": "3 Q"}}, "stacks")]
)
def test_a_save_holds_stacks_and_paths_and_a_damaged_one_is_refused(change, words):
    scene = field("W1 . W2", "3 W").tag((0, 0), "path", "(2,0)")
    save = json.loads(json.dumps(save_state(scene.state)))
    assert load_state(save) == scene.state
    save["players"][0]["units"][0] |= change
    with pytest.raises(SaveError, match=words):
        load_state(save)


# People and bots


def test_a_person_enlists_and_sets_two_waypoints_by_pointing(tmp_path):
    def take_turn(orders):
        pick(orders, (0, 0))
        choose(orders, "Warrior")
        for goal in ((2, 0), (3, 1)):
            pick(orders, (0, 0), goal)
            choose(orders, "March")
        assert orders.view.unit_at((0, 0)).tag("path") == "(2,0) (3,1)"
        orders.resign()

    scene = field("b1 . . .\n. . . W2", gold=200)
    play_by_hand(header(scene, "human", "bot:random"), tmp_path, take_turn)


def test_tactician_keeps_out_of_a_fight_that_greedy_walks_into():
    def goal(bot):
        scene = field("t . . . W1/b1 W2/t2\n. . . . . .", "2 W", "9 W", gold=0)
        return STRATEGIES[bot](Random(0)).next_action(scene.view(1)).target

    assert goal("greedy") == (5, 0) != goal("tactician")
