"""`orders`, worked from the numbers of Wartiles."""

import json
from collections import Counter
from fractions import Fraction

import pytest

from tactics_engine import (
    Action,
    Game,
    IllegalActionError,
    SeededDice,
    generate_map,
    load_state,
    make_rules,
    new_state,
    save_state,
)
from tactics_engine.actions import END_TURN, RESIGN
from tactics_engine.errors import RulesError, SaveError
from tactics_engine.grid import distance
from tactics_engine.mechanics.orders.muster import roster
from tactics_engine.mechanics.orders.regiments import regiments
from tactics_engine.opening import with_odds
from tests.support.orders import Scripted, battle, order, play_round
from tests.support.positions import types
from tests.support.tables import PROMPTER

ORDERS = make_rules({"extends": "orders"})


def opening(players=2, **overrides):
    rules = make_rules({"extends": "orders", **overrides})
    return Game(new_state(generate_map(1, players, 13, rules), rules))


def recruit(game, kinds):
    for kind in kinds:
        game.play(Action("recruit", choice=kind), SeededDice(0))
    return game


def mustered(*armies, **overrides):
    game = opening(len(armies), **overrides)
    for kinds in armies:
        recruit(game, kinds).play(END_TURN, SeededDice(0))
    return game


def refusal(game, action):
    with pytest.raises(IllegalActionError) as refused:
        game.play(action, SeededDice(0))
    return refused.value.refusal.code


def hits(events):
    return [event for event in events if event.type == "attacked"]


def places(scene, seat):
    return sorted(unit.at for unit in scene.state.army(seat))


def hit_odds(attack, hitting, defence, saving):
    """The chance of each number of wounds, counted die by die."""

    def successes(dice, faces):
        odds = Counter({0: Fraction(1)})
        for _ in range(dice):
            rolled = Counter()
            for count, chance in odds.items():
                rolled[count + 1] += chance * Fraction(faces, 6)
                rolled[count] += chance * Fraction(6 - faces, 6)
            odds = rolled
        return odds

    wounds = Counter()
    for good, chance in successes(attack, hitting).items():
        for saved, other in successes(defence, saving).items():
            wounds[max(0, good - saved)] += chance * other
    return [wounds[count] for count in sorted(wounds)]


# The army


def test_an_army_is_whole_regiments_within_250_points():
    game = recruit(opening(), "WWA")
    assert (game.state.gold[1], roster(game.state).reserves[1]) == (250 - 75 - 75 - 36, "WWA")
    assert refusal(game, Action("recruit", choice="W")) == "too_few_points"
    assert refusal(game, Action("create_unit", target=(0, 0), choice="W")) == "unknown_action"


@pytest.mark.parametrize(
    ("army", "kind", "allowed"),
    [
        ("", "C", False),
        ("A", "C", True),  # 3 base units allow 1 elite
        ("A", "K", False),  # but not a regiment of 2
        ("AC", "C", False),
        ("AAK", "C", True),  # 6 allow 3
        ("AAKC", "C", False),
        ("AC", "B", False),
        ("AAK", "B", True),  # 2 elite units allow 1 rare
        ("AAKCS", "S", False),
        ("AAARRS", "S", True),
    ],
)
def test_each_elite_needs_two_base_units_and_each_rare_two_elites(army, kind, allowed):
    verdict = (
        recruit(opening(starting_gold=750), army).view(1).check(Action("recruit", choice=kind))
    )
    assert (verdict and verdict.code) == (None if allowed else "too_rare")


def test_an_army_must_fit_its_zone_and_its_limit():
    game = recruit(opening(max_units_per_player=7), "AA")
    assert refusal(game, Action("recruit", choice="A")) == "no_room"
    game = opening(starting_gold=5000)
    while game.view(1).type_actions():
        recruit(game, next(iter(game.view(1).type_actions()))[1])
    wanted = sum(ORDERS.in_play["muster"].size(kind) for kind in roster(game.state).reserves[1])
    game.play(END_TURN, SeededDice(0))
    recruit(game, "W")
    while not game.state.turn:
        game.play(END_TURN, SeededDice(0))
    assert len(game.state.army(1)) == wanted > 30


def test_a_player_with_no_army_is_out():
    game = opening()
    game.play(END_TURN, SeededDice(0))
    assert game.state.result == ((2,), "elimination")


def test_odds_multiply_the_points_once():
    start = with_odds(opening().state, {1: 150, 2: 60})
    assert start.gold == [0, 375, 150] and with_odds(start, {}).gold == [0, 250, 250]
    begun = recruit(Game(start), "W").state
    assert with_odds(begun, begun.odds).gold == begun.gold


# Deployment


def deploy_all(game):
    """The seat and the number of regiments of each turn of deployment."""
    turns = []
    while not game.state.turn:
        turns.append([game.state.mover, 0])
        while choices := game.view(game.state.mover).type_actions():
            (tool, kind), sites = next(iter(choices.items()))
            game.play(Action(tool, None, sites[-1], kind), SeededDice(0))
            turns[-1][1] += 1
        game.play(END_TURN, SeededDice(0))
    return turns


@pytest.mark.parametrize(
    ("armies", "turns"),
    [
        (("AAAA", "AAAA"), [[1, 1], [2, 2], [1, 2], [2, 2], [1, 1]]),
        (("AAAAA", "A"), [[1, 1], [2, 1], [1, 4]]),
        (("AA", "AA", "AA"), [[1, 1], [2, 1], [3, 2], [2, 1], [1, 1]]),
    ],
)
def test_regiments_are_deployed_in_the_order_1_2_2_1_1(armies, turns):
    game = mustered(*armies)
    assert deploy_all(game) == turns
    assert (game.state.turn, game.state.mover, game.ply) == (1, 1, len(armies) + len(turns))
    assert [len(game.state.army(seat)) for seat in game.state.seats] == [3 * len(a) for a in armies]


def test_a_zone_is_a_quarter_of_the_board_and_a_regiment_stands_together():
    game = mustered("WA", "W")
    zone = game.view(1).type_actions()["deploy", "W"]
    land = game.state.board.walkable.bit_count() / 169
    assert 0.75 * land <= len(zone) / (169 / 4) <= 1.25
    far = next(each.at for each in game.view(1).structures if each.owner == 2)
    assert refusal(game, Action("deploy", None, far, "W")) == "outside_zone"
    assert refusal(game, Action("deploy", None, zone[0], "K")) == "not_in_reserve"
    game.play(Action("deploy", None, zone[5], "W"), SeededDice(0))
    assert sorted(distance(zone[5], at) for at in places(game, 1)) == [0, 1, 1]
    assert refusal(game, Action("deploy", None, zone[-1], "A")) == "not_deploying"
    assert refusal(game, Action("support", zone[5])) == "not_in_battle"


def test_a_regiment_that_is_left_is_deployed_at_the_hq():
    game = mustered("WA", "W")
    assert types(game.play(END_TURN, SeededDice(0)).events) == ["deployed"] * 3 + ["turn_started"]
    hq = next(each.at for each in game.view(1).structures if (each.kind, each.owner) == ("h", 1))
    assert hq in places(game, 1) and roster(game.state).reserves[1] == "A"


def test_a_player_who_resigns_loses_its_places_in_the_order():
    game = mustered("AA", "AA", "AA")
    game.play(RESIGN, SeededDice(0)), game.play(END_TURN, SeededDice(0))
    assert deploy_all(game) == [[2, 1], [3, 2], [2, 1]]


# Orders


def test_one_order_is_for_a_whole_regiment_and_nothing_moves_until_all_are_in():
    scene = battle("W1 W1 . . . . . . W2", "W")
    order(scene, "advance", (0, 0), (4, 0))
    assert refusal(scene, Action("retreat", (1, 0))) == "already_ordered"
    scene.play(END_TURN, Scripted())
    assert places(scene, 1) == [(0, 0), (1, 0)]
    events = scene.play(END_TURN, Scripted()).events
    assert [(e.units[0].owner, e.order) for e in events[:2]] == [(1, "advance"), (2, "support")]
    assert places(scene, 1) == [(3, 0), (4, 0)] and scene.state.turn == 2
    assert not any(unit.tag("secret_order") for unit in scene.state.units.values())


def test_an_advance_is_one_step_for_each_point_of_move():
    scene = battle("W1 . . . . . . . W2")
    assert refusal(scene, Action("advance", (0, 0), (4, 0))) == "out_of_reach"
    assert refusal(scene, Action("move", (0, 0), (1, 0))) == "unknown_action"
    play_round(scene, [("advance", (0, 0), (3, 0))])
    assert places(scene, 1) == [(3, 0)]


def test_the_higher_initiative_moves_first_and_engagement_ends_a_move():
    scene = battle("W1 . . . . R2")
    events = play_round(scene, [("advance", (0, 0), (3, 0))], [("advance", (5, 0), (2, 0))])
    assert (places(scene, 1), places(scene, 2)) == ([(1, 0)], [(2, 0)])
    assert [hit.unit.kind for hit in hits(events)] == ["R", "W"]
    assert not any(hit.counter for hit in hits(events))


def test_an_engaged_unit_moves_only_to_retreat_and_then_does_not_strike():
    scene = battle(". . . . W1 W2 . . . .")
    assert refusal(scene, Action("advance", (4, 0), (3, 0))) == "engaged"
    events = play_round(scene, [("retreat", (4, 0))], [("charge", (5, 0), (4, 0))])
    assert (places(scene, 1), places(scene, 2)) == ([(1, 0)], [(2, 0)])
    assert [(hit.unit.owner, hit.modifiers[0]) for hit in hits(events)] == [(2, "charge_bonus")]


@pytest.mark.parametrize(("gap", "end"), [(4, 4), (5, 3)])
def test_a_charge_has_one_more_move_and_if_that_is_short_the_usual_move(gap, end):
    scene = battle("W1 " + ". " * gap + "W2")
    events = play_round(scene, [("charge", (0, 0), (gap + 1, 0))])
    assert places(scene, 1) == [(end, 0)]
    assert ("fell_short" in types(events), bool(hits(events))) == (gap == 5, gap == 4)


def test_a_charge_adds_one_to_initiative_and_to_attack_rolls_in_that_round_only():
    scene, dice = battle("W2 . . W1"), Scripted()
    events = play_round(scene, [], [("charge", (0, 0), (3, 0))], dice)
    assert [hit.unit.owner for hit in hits(events)] == [2, 1]
    assert dice.damage == [hit_odds(10, 4, 6, 3), hit_odds(10, 3, 6, 3)]
    play_round(scene, [], [("charge", (2, 0), (3, 0))], dice := Scripted())
    assert dice.damage == [hit_odds(10, 3, 6, 3)] * 2


def test_regiments_that_charge_each_other_both_have_the_bonus():
    scene, dice = battle("W1 . . W2"), Scripted()
    play_round(scene, [("charge", (0, 0), (3, 0))], [("charge", (3, 0), (0, 0))], dice)
    assert dice.damage == [hit_odds(10, 4, 6, 3)] * 2


def test_a_step_back_makes_a_charge_fall_short_and_an_advance_into_it_spoils_the_bonus():
    back, into = battle("W1 . . . . W2 ."), battle("W1 . . W2")
    events = play_round(back, [("charge", (0, 0), (5, 0))], [("advance", (5, 0), (6, 0))])
    assert "fell_short" in types(events)
    play_round(
        into, [("charge", (0, 0), (3, 0))], [("advance", (3, 0), (1, 0))], dice := Scripted()
    )
    assert dice.damage == [hit_odds(10, 3, 6, 3)] * 2


def test_a_tie_in_initiative_goes_to_the_die_plus_discipline():
    def first(*rolls):
        dice = Scripted(d6=rolls)
        return hits(play_round(battle("K1 B2"), dice=dice))[0].unit.kind

    # A Knight has discipline 5, and a Barbarian 4.
    assert (first(3, 3), first(3, 5)) == ("K", "B")
    firsts = Counter(
        hits(play_round(battle("W1 W2"), dice=SeededDice(n)))[0].unit.owner for n in range(200)
    )
    assert 80 <= firsts[1] <= 120


def test_a_charger_strikes_its_target_and_not_a_weaker_enemy():
    scene = battle("W1 . . W2\nw w C2 w")
    events = play_round(scene, [("charge", (0, 0), (3, 0))])
    assert hits(events)[0].target.kind == "W"


def test_a_charge_is_previewed_and_told_for_just_the_units_that_find_a_free_side():
    scene = battle("W1 W1 . W2", "W")
    assert "a charge at eW1 arrives with W2: with the bonus" in PROMPTER.turn(scene.view(1), [])
    events = play_round(scene, [("charge", (0, 0), (3, 0))])
    assert [[u.number for u in e.units] for e in events if e.type == "fell_short"] == [[1]]


def test_an_enemy_regiment_keeps_its_number_when_its_first_unit_dies():
    scene = battle("R1 W2 W2", "W").set((1, 0), hp=3)
    play_round(scene, dice=Scripted(wounds=[1]))
    assert [(u.number, u.tag("regiment")) for u in scene.view(1).enemy_units] == [(2, "1")]


def test_the_dead_do_not_strike():
    scene = battle("R1 W2 W2")
    scene.set((1, 0), hp=3)
    events = play_round(scene, dice=Scripted(wounds=[1]))
    assert [hit.unit.owner for hit in hits(events)] == [1] and "died" in types(events)


@pytest.mark.parametrize(
    ("text", "orders", "faces"),
    [
        ("M1 . W2", [], 2),  # beyond half of range 2
        ("M1 . . W2", [("advance", (0, 0), (1, 0))], 1),  # and after moving
        ("M1 . W2/f", [], 1),  # or into cover
    ],
)
def test_shots_have_their_penalties(text, orders, faces):
    play_round(battle(text), orders, dice=(dice := Scripted()))
    assert dice.damage == [hit_odds(12, faces, 6, 3)]


def test_a_supporter_shoots_once_at_a_charger_on_its_way_and_an_advancer_does_not():
    def shots(*orders):
        scene = battle("A1 . . . . K2")
        events = play_round(scene, orders, [("charge", (5, 0), (0, 0))])
        told = [(e.type, e.unit.kind) for e in events if e.type in ("moved", "attacked")]
        return told, places(scene, 2)

    moved, hit = ("moved", "K"), ("attacked", "K")
    assert shots() == ([moved, ("attacked", "A"), moved, hit], [(1, 0)])
    assert shots(("advance", (0, 0), (0, 0))) == ([moved, hit], [(1, 0)])


@pytest.mark.parametrize(("gap", "joins"), [(2, True), (3, False)])
def test_a_supporter_joins_a_melee_within_half_its_move_rounded_up(gap, joins):
    scene = battle("K1 W2 " + ". " * gap + "W1")
    assert len(hits(play_round(scene))) == 2 + joins


def test_the_free_units_of_an_engaged_regiment_close_up_by_a_step():
    scene = battle("W1 W2\nW1 .", "W")
    assert len(hits(play_round(scene, [("advance", (0, 1), (0, 1))]))) == 3


# Discipline


def failure_chance(text, hurt):
    """The chance that seat 1 fails its test, after a melee in which only it was wounded."""
    scene = battle(text, "W")
    for at in hurt:
        scene.set(at, hp=7)
    ours = len(regiments(scene.state, 1))
    dice = Scripted(wounds=[1], d6=[0] * ours + [5])  # so that seat 2 strikes first
    play_round(scene, dice=dice)
    return dice.tests[0] if dice.tests else 0


@pytest.mark.parametrize(
    ("text", "hurt", "chance"),
    [
        ("W1 W1 W2", (), Fraction(2, 6) ** 2),  # the lower of two dice is above 4
        ("W1 W1 W2", [(0, 0)], Fraction(2, 6) ** 2),  # half are weakened, which is not most
        ("W1 W1 W2", [(0, 0), (1, 0)], Fraction(2, 6)),  # one die
        ("W1 W2", (), Fraction(3, 6) ** 2),  # alone
        ("W1 W1 B2", (), Fraction(3, 6) ** 2),  # fear
        ("K1 w w\nW1 W1 W2", (), Fraction(1, 6) ** 2),  # command
    ],
)
def test_the_loser_of_a_melee_tests_as_a_regiment(text, hurt, chance):
    assert failure_chance(text, hurt) == chance


def test_a_routed_regiment_retreats_in_the_next_round_and_then_rallies():
    scene = battle(". . . W1 W2")
    events = play_round(scene, dice=Scripted(wounds=[0, 1], fail=True))
    assert [(e.units[0].owner, e.passed) for e in events if e.type == "regiment_tested"] == [
        (1, False)
    ]
    assert refusal(scene, Action("support", (3, 0))) == "must_retreat"
    scene.play(END_TURN, Scripted())
    assert scene.view(2).enemy_units[0].tag("routed") and places(scene, 1) == [(3, 0)]
    scene.play(END_TURN, Scripted())
    assert places(scene, 1) == [(0, 0)] and scene.view(1).check(Action("support", (0, 0))) is None


def test_a_drawn_melee_has_no_test():
    assert "regiment_tested" not in types(play_round(battle("W1 W2"), dice=Scripted(wounds=[1, 1])))


# Special abilities


def test_a_charge_gets_no_bonus_against_the_sturdy():
    scene, dice = battle("W1 . K2"), Scripted()
    events = play_round(scene, [("charge", (0, 0), (2, 0))], dice=dice)
    assert hits(events)[0].unit.kind == "K" and dice.damage[1] == hit_odds(10, 3, 5, 3)


def test_a_savage_charge_has_a_bonus_of_two():
    scene, dice = battle("B1 . . . . . . . R2"), Scripted(d6=(0, 5))
    events = play_round(scene, [("charge", (0, 0), (8, 0))], dice=dice)
    assert places(scene, 1) == [(7, 0)] and hits(events)[0].unit.kind == "B"
    assert dice.damage[0] == hit_odds(10, 5, 3, 3)


def test_piercing_takes_one_off_defence_rolls():
    play_round(battle("A1 . W2"), dice=(dice := Scripted()))
    assert dice.damage == [hit_odds(5, 3, 6, 2)]


def test_regeneration_heals_a_wound_of_each_friend_next_to_it():
    scene = battle("W1 C1 W1 W1 . . . W2")
    for x, hp in enumerate((5, 9, 15, 5)):
        scene.set((x, 0), hp=hp)
    play_round(scene)
    assert [unit.hp for unit in scene.state.army(1)] == [8, 10, 15, 5]


# Structures, mixtures and saves


def test_a_free_unit_seizes_as_the_round_ends_and_an_engaged_one_does_not():
    scene = battle("W1/t . . W1/t W2")
    play_round(scene)
    assert scene.state.structure_hp == {0: 15}
    play_round(scene)
    assert (scene.state.owner(0), scene.state.owner(3), scene.state.gold[1:]) == (1, 0, [0, 0])


def test_a_structure_that_is_left_recovers_and_taking_the_hq_wins():
    scene = battle("W1/h2 . . . . . W2")
    play_round(scene)
    play_round(scene, [("advance", (0, 0), (1, 0))])
    assert not scene.state.structure_hp
    play_round(scene, [("advance", (1, 0), (0, 0))])
    for _ in range(3):
        play_round(scene)
    assert scene.state.result == ((1,), "hq_capture")


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        ({"extends": "heights+orders"}, "secret_orders and facing cannot be mixed"),
        ({"extends": "march+orders"}, "Set standing_orders = false"),
        ({"extends": "attrition+orders"}, "cannot be mixed"),
        ({"extends": "orders", "mechanics": {"muster": False}}, "no meaning without muster"),
        ({"mechanics": {"sturdy": True}}, "no meaning without secret_orders"),
        ({"mechanics": {"muster": True, "secret_orders": True}}, "No army can be bought"),
        ({"extends": "orders", "enabled_units": ["K", "B"]}, "No army can be bought"),
    ],
)
def test_a_mixture_that_makes_no_sense_is_refused(overrides, words):
    with pytest.raises(RulesError, match=words):
        make_rules(overrides)


def test_a_save_holds_the_orders_and_a_damaged_one_is_refused():
    scene = battle("W1 . . W2")
    order(scene, "charge", (0, 0), (3, 0))
    save = json.loads(json.dumps(save_state(scene.state)))
    assert load_state(save) == scene.state
    save["players"][0]["units"][0]["tags"]["secret_order"] = "charge everything"
    with pytest.raises(SaveError, match="secret_order"):
        load_state(save)
    save = json.loads(json.dumps(save_state(mustered("WA", "W").state)))
    save["ledger"]["muster"][2] = [1, 1, 1]
    with pytest.raises(SaveError, match="order of deployment"):
        load_state(save)
