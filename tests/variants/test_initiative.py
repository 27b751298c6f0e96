"""The mechanics of `initiative`, worked from the numbers of the Grid Tactics chapter."""

import json
from collections import Counter
from itertools import pairwise

import pytest

from llm_arena.game.outcome import Adjudication
from llm_arena.game.settling import USUAL_RULE, Scorekeeper
from tactics_engine import Action, load_state, make_rules, save_state
from tactics_engine.actions import END_TURN
from tactics_engine.dice import LoadedDice
from tactics_engine.errors import RulesError, SaveError
from tactics_engine.mechanics.initiative.areas import SHAPES, area
from tactics_engine.mechanics.initiative.charge_time import charge_time
from tactics_engine.opening import with_odds
from tests.support.initiative import battle, lying
from tests.support.positions import Scene, position, types
from tests.support.random_games import random_game


def tag(scene, at, name):
    return int(scene.unit(at).tag(name))


def active(scene):
    return {unit.at for unit in scene.state.units.values() if unit.tag("ap")}


def losses(step):
    lost = Counter()
    for event in (each for each in step.events if each.type == "hurt"):
        lost[f"{event.unit.kind}{event.unit.owner}"] += event.damage
    return lost


def until_active(scene, at):
    """End turns until the unit there is active again. Gives the last step."""
    step = scene.end()
    while scene.unit(at) and at not in active(scene):
        step = scene.end()
    return step


# Squads

FIELD = "h1 . . . . . . . h2\n. . . . . . . . .\n. . . . . . . . ."


def test_a_squad_is_four_different_units_near_the_hq():
    scene = position(FIELD, extends="initiative")
    assert scene.refusal("enlist", None, (3, 0), "W") == "not_near_hq"
    for kind, at in zip("WABS", [(2, 0), (1, 1), (0, 2), (1, 0)], strict=True):
        scene.play(Action("enlist", None, at, kind), LoadedDice())
        expected = "squad_full" if kind == "S" else "already_enlisted"
        assert scene.refusal("enlist", None, (0, 0), kind) == expected
    assert scene.refusal("move", (2, 0), (3, 0)) == "not_active"
    assert scene.refusal("create_unit", None, (0, 0), "W") == "unknown_action"
    scene.end(2)
    assert sorted(unit.kind for unit in scene.state.army(2)) == list("CKMR")
    assert scene.refusal("enlist", None, (0, 0), "K") == "not_enlisting"
    assert scene.state.gold == [0, 0, 0]


def test_squads_that_are_filled_in_mirror_each_other():
    scene = position("h1 . . . . . .\n. . . . . . .\n. . . . . . h2", extends="initiative")
    scene.end(2)
    first, second = ({u.kind: u.at for u in scene.state.army(seat)} for seat in (1, 2))
    assert second == {kind: (6 - x, 2 - y) for kind, (x, y) in first.items()}


# Charge time


@pytest.mark.parametrize(("steps", "paid"), [(0, 60), (2, 70), (4, 80), (5, 85), (8, 100)])
def test_a_turn_costs_from_60_ct_for_no_ap_to_100_for_all(steps, paid):
    scene = battle("B1 . . . . . . . . . W2").tag((10, 0), "ct", "100")
    if steps:
        scene.do("move", (0, 0), (steps, 0))
        assert tag(scene, (steps, 0), "ap") == 8 - steps
    scene.end()
    assert tag(scene, (steps, 0), "ct") == 100 - paid


def test_ct_fills_by_speed_and_a_unit_is_active_at_100():
    scene = battle("W1 . R2 K2")  # speeds 9, 13 and 10
    scene.do("move", (0, 0), (1, 0))
    scene.end()  # the Warrior paid 66, and would be back in 8 ticks, just before the Rogue
    assert [tag(scene, at, "ct") for at in ((1, 0), (2, 0), (3, 0))] == [34 + 72, 104, 80]
    assert (scene.state.mover, active(scene)) == (2, {(2, 0)})
    assert scene.refusal("move", (3, 0), (2, 0)) == "not_active"
    scene.end()
    assert (scene.state.mover, active(scene)) == (1, {(1, 0)})


def test_a_unit_that_does_less_comes_back_before_an_enemy():
    def third_turn(steps):
        scene = battle("K1 . . . . . . . C2 K2").tag((8, 0), "ct", "90").tag((9, 0), "ct", "20")
        if steps:
            scene.do("move", (0, 0), (steps, 0))
        scene.end()
        return active(scene)

    assert third_turn(0) == {(8, 0)}  # back in 6 ticks, and the enemy Knight is due in 8
    assert third_turn(7) == {(8, 0), (9, 0)}


def test_the_order_shown_ahead_is_the_one_played_if_all_ap_are_spent():
    scene = battle("W1 R1 M1 . A2 K2 B2 S2")
    ahead = charge_time(scene.state.rules).turns_ahead(scene.view(1).position, 12)
    assert len(ahead) == 12
    for turn in ahead:
        for at in active(scene):
            scene.tag(at, "ap", "0")
        scene.end()
        kinds = {scene.unit(at).kind for at in active(scene)}
        assert (scene.state.mover, kinds) == (turn.seat, {ref.kind for ref in turn.units})


@pytest.mark.parametrize("seed", range(6))
def test_a_player_has_no_two_turns_in_a_row_and_at_most_two_a_round(seed):
    *_, game = random_game(seed, 250, rules="initiative")
    turns = [(s.turn, s.seat) for s in game.steps if s.action.kind == "end_turn" and s.turn]
    assert max(Counter(turns).values()) == 2
    assert all(first[1] != second[1] for first, second in pairwise(turns))


def test_the_turn_limit_counts_rounds():
    scene = battle("W1 . . K2", max_turns=3)
    scene.end(7)
    assert not scene.state.result
    assert "game_ended" in types(scene.end().events) and scene.state.turn == 3


def test_odds_scale_speed():
    def activations(odds):
        scene = Scene(
            with_odds(battle("K1 C1 . K2 C2", waiting=[(1, 0)]).tag((3, 0), "ct", "50").state, odds)
        )
        scene.tag((1, 0), "ct", "25")
        counts = Counter()
        for _ in range(40):
            scene.end()
            counts[scene.state.mover] += len(active(scene))
        return counts[2] / counts[1]

    assert activations({}) == pytest.approx(1, abs=0.1)
    assert activations({2: 130}) > 1.15


# Action points


def test_ap_are_spent_on_moving_and_acting_in_any_order():
    scene = battle("B1 . . W2\n. . . .")
    scene.do("move", (0, 0), (2, 0))
    assert scene.hit((2, 0), (3, 0)) == (7, 7)
    assert tag(scene, (2, 0), "ap") == 3
    assert scene.refusal("attack", (2, 0), (3, 0)) == "already_used"
    assert scene.refusal("blast", (2, 0), (3, 0)) == "too_few_ap"
    assert scene.refusal("move", (2, 0), (0, 1)) is None
    scene.do("move", (2, 0), (1, 1))
    assert scene.moves((1, 1)) == {(0, 1), (2, 1), (1, 0)}
    scene.face((1, 1), "right")
    assert scene.refusal("move", (1, 1), (0, 1)) == "activation_over"


def test_a_step_up_costs_an_ap_more_except_by_stairs():
    for middle, left in ((".^2", 2), ("r^2", 4), (".^0", 4)):
        scene = battle(f"W1 {middle} .^0 W2")
        scene.do("move", (0, 0), (2, 0))
        assert tag(scene, (2, 0), "ap") == left


def test_a_refusal_gives_the_ap_that_are_left_and_no_move_is_taken_back():
    scene = battle("W1 . . . . . . . W2")
    scene.do("move", (0, 0), (4, 0))
    assert scene.view(1).check(Action("move", (4, 0), (7, 0))).facts == {"movement": 2}
    assert scene.refusal("cancel", (4, 0)) == "unknown_action"


def test_facing_and_height_count_as_in_heights():
    scene = battle("B1/.^2 A2 .\n. . .").tag((1, 0), "facing", "right")
    assert scene.damage((0, 0), (1, 0)) == 10 * 150 * 120 * 95 // 100**3
    assert scene.damage((0, 0), (1, 0), stand=(1, 1)) == 10 * 125 * 95 // 100**2
    scene.do("move", (0, 0), (0, 1))
    assert scene.unit((0, 1)).tag("facing") == "down"


# Areas


@pytest.mark.parametrize(
    ("kind", "aim", "drawn"),
    [
        ("W", (3, 2), "..... ....2 ...01 ....2 ....."),
        ("K", (2, 1), "..1.. ..0.. ..... ..... ....."),
        ("B", (1, 2), "..... .101. .0.0. .101. ....."),
        ("M", (3, 2), "...2. ..212 .2.01 ..212 ...2."),
        ("A", (0, 2), "2.... 1.... 01... 1.... 2...."),
        ("S", (2, 0), ".101. .212. ..... ..... ....."),
    ],
)
def test_each_shape_and_its_falloff(kind, aim, drawn):
    grid = battle("\n".join(["h1 . . . h2", *[". . . . ."] * 4])).state.board.grid
    steps = area(grid, SHAPES[kind], grid.tiles[2, 2], grid.tiles[aim])
    rows = ["".join(str(steps.get(grid.tiles[x, y], ".")) for x in range(5)) for y in range(5)]
    assert " ".join(rows) == drawn


def test_a_blast_falls_off_hits_friends_and_draws_no_counter():
    plain = {code: {"defence": 0} for code in "WKBA"}
    scene = battle("M1 . . W2 K2 B2 A2\n. . . A1 . . .", unit_data=plain)
    step = scene.do("blast", (0, 0), (3, 0))
    assert losses(step) == {"W2": 12 * 80 // 100, "K2": 7, "A1": 7, "B2": 12 * 40 // 100}
    assert scene.unit((0, 0)).hp == 10


def test_a_blast_needs_a_user_a_range_a_mark_and_a_line():
    scene = battle("M1 . . . . W2\nC1 f . . . .\nS1 f W2 . . .")
    assert scene.refusal("blast", (0, 1), (1, 1)) == "lacks_skill"
    assert scene.refusal("blast", (0, 0), (4, 0)) == "beyond_skill"
    assert scene.refusal("blast", (0, 0), (1, 0)) == "nothing_there"
    assert scene.refusal("blast", (0, 2), (2, 2)) == "shot_blocked"


def test_the_blasts_that_are_listed_do_what_they_say():
    checked = 0
    for seed in range(3):
        for game in random_game(seed, 160, fog=False, rules="initiative"):
            state = game.state
            for unit in state.army(state.mover) if len(game.steps) % 8 == 0 else ():
                for way in state.rules.in_play["areas"].unit_facts(state, 0, unit)["blasts"]:
                    scene = Scene(state)
                    if way["stand"] != unit.at:
                        scene.do("move", unit.at, way["stand"])
                    if "trap_sprung" not in types(e for s in scene.steps for e in s.events):
                        events = scene.do("blast", way["stand"], way["aim"]).events
                        for ref, damage, kills in way["hits"] * ("eliminated" not in types(events)):
                            left = scene.state.find(ref)
                            assert not left if kills else left.hp == state.find(ref).hp - damage
                            checked += 1
    assert checked > 10


# Zones


def test_fire_burns_on_entering_and_on_becoming_active_and_then_goes_out():
    scene = battle("M1 . . B2 . .\nw w . . . .")
    scene.do("ignite", (0, 0), (3, 0))
    assert lying(scene.state, "fire").keys() == {(2, 0), (3, 0), (4, 0), (3, 1)}
    assert scene.unit((3, 0)).hp == 20
    assert losses(scene.end()) == {"B2": 3}
    assert losses(scene.do("move", (3, 0), (2, 1))) == {"B2": 3}
    assert losses(scene.do("move", (2, 1), (4, 1))) == {"B2": 3}
    scene.end(6)
    assert lying(scene.state, "fire")
    scene.end()
    assert not lying(scene.state, "fire")


def test_a_route_goes_round_fire_if_the_ap_allow():
    scene = battle("W1 . . W2\n. . . .", things=[("fire", (1, 0), 2, 4)])
    assert not losses(scene.do("move", (0, 0), (2, 0)))
    assert tag(scene, (2, 0), "ap") == 2


def test_a_turn_whose_only_unit_burns_to_death_goes_to_the_next_unit():
    scene = battle("W1 . R2 K2", things=[("fire", (2, 0), 1, 4)]).set((2, 0), hp=3)
    assert "died" in types(scene.end().events)
    assert (scene.state.mover, active(scene)) == (2, {(3, 0)})


def test_a_spring_heals_whoever_becomes_active_on_it():
    scene = battle("C1 . W2").set((2, 0), hp=13)
    scene.do("spring", (0, 0), (2, 0))
    scene.end()
    assert scene.unit((2, 0)).hp == 15
    scene.set((2, 0), hp=5).end(2)
    assert scene.unit((2, 0)).hp == 9


@pytest.mark.parametrize("fog", [False, True])
def test_a_trap_stops_the_first_enemy_and_spares_friends(fog):
    scene = battle("R1 W1 . . B2", fog=fog, explored=True)
    scene.do("trap", (0, 0), (2, 0))
    assert not losses(scene.do("move", (1, 0), (2, 0)))
    scene.do("move", (2, 0), (1, 0))
    scene.end()
    scene.do("move", (4, 0), (3, 0))
    step = scene.do("move", (3, 0), (2, 0))
    assert losses(step) == {"B2": 5} and "trap_sprung" in types(step.told[1])
    assert not lying(scene.state, "trap")


def test_a_trap_cuts_a_move_short_and_only_the_steps_taken_are_paid():
    scene = battle("B1 . . . . W2", things=[("trap", (2, 0), 2, 8), ("trap", (3, 0), 2, 8)])
    assert types(scene.do("move", (0, 0), (4, 0)).events)[:3] == ["moved", "halted", "trap_sprung"]
    assert (scene.unit((2, 0)).hp, tag(scene, (2, 0), "ap")) == (15, 6)
    assert lying(scene.state, "trap").keys() == {(3, 0)}


# Field objects


def test_a_wall_blocks_moves_and_shots_until_it_is_smashed():
    scene = battle("W1 . M2\nw w w")
    scene.do("wall", (0, 0), (1, 0))
    assert not scene.moves((0, 0))
    scene.do("smash", (0, 0), (1, 0))
    assert lying(scene.state, "wall")[1, 0].amount == 2
    scene.end()
    assert scene.refusal("attack", (2, 0), (0, 0)) == "shot_blocked"
    assert scene.refusal("blast", (2, 0), (0, 0)) == "shot_blocked"
    scene.do("smash", (2, 0), (1, 0))
    assert scene.moves((2, 0)) == {(1, 0)}


def test_a_wall_expires_and_goes_on_no_structure():
    scene = battle("W1 . t W2")
    assert scene.refusal("wall", (0, 0), (2, 0)) == "unfit_tile"
    scene.do("wall", (0, 0), (1, 0))
    scene.end(11)
    assert lying(scene.state, "wall")
    scene.end()
    assert not lying(scene.state, "wall")


@pytest.mark.parametrize(("most", "exploded", "harm"), [(8, 3, 12), (2, 2, 6)])
def test_barrels_chain_up_to_the_limit(most, exploded, harm):
    barrels = [("barrel", (x, 0)) for x in (3, 5, 7, 10)]
    limit = {"field_objects": {"most_explosions": most}}
    scene = battle("A1 . . . . . B2 . . . . W2", things=barrels, mechanics=limit)
    step = scene.do("smash", (0, 0), (3, 0))
    assert types(step.events).count("exploded") == exploded and losses(step) == {"B2": harm}
    assert len(lying(scene.state, "barrel")) == 4 - exploded


@pytest.mark.parametrize("tool", ["blast", "ignite"])
def test_a_blast_or_a_new_fire_sets_a_barrel_off(tool):
    scene = battle("M1 . . . . . W2", things=[("barrel", (4, 0))])
    assert losses(scene.do(tool, (0, 0), (3, 0))) == {"W2": 3}


def test_barrels_start_at_the_corners_of_neutral_towers():
    scene = battle("W1 . . f . . . .\n. . t . . . t2 .\n. . . . . . . W2")
    assert lying(scene.state, "barrel").keys() == {(1, 0), (1, 2), (3, 2)}


def test_under_fog_an_unseen_wall_stops_a_move_that_was_allowed():
    scene = battle(
        "B1 . . . . . . . . . W2", things=[("wall", (4, 0), 2, 6, 12)], fog=True, explored=True
    )
    assert not lying(scene.view(1).position, "wall")
    assert "halted" in types(scene.do("move", (0, 0), (6, 0)).events)
    assert scene.unit((3, 0)) and lying(scene.view(1).position, "wall")


# The fallen


def felled(text):
    scene = battle(text).set((1, 0), hp=1)
    scene.hit((0, 0), (1, 0))
    return scene


def test_a_fallen_unit_stays_for_three_of_its_own_turns():
    scene = felled("W1 K2 w C2")  # the Knight and the Cleric both have speed 10
    assert not scene.moves((0, 0))
    for _ in range(2):
        until_active(scene, (3, 0))
        scene.tag((3, 0), "ap", "0")
        assert lying(scene.state, "fallen")
    assert "left_battle" in types(until_active(scene, (3, 0)).events)
    assert not lying(scene.state, "fallen")


@pytest.mark.parametrize(("row", "hp"), [("W1 K2 W2 . .", 5), ("W1 K2 . . C2", 9)])
def test_a_fallen_unit_is_revived_as_itself(row, hp):
    scene = felled(row)
    (reviver,) = scene.state.army(2)
    assert scene.refusal("revive", (0, 0), (1, 0)) in ("too_few_ap", "nothing_there")
    scene.end()
    step = scene.do("revive", reviver.at, (1, 0))
    assert scene.unit((1, 0))[:3] == (2, "K", 1) and scene.unit((1, 0)).hp == hp
    assert types(step.told[1]) == ["revived"] and (1, 0) not in active(scene)


def test_a_player_with_no_unit_standing_is_out():
    assert felled("W1 K2").state.result == ((1,), "elimination")


# Settings and saves


@pytest.mark.parametrize("other", ["orders", "march", "wartiles", "attrition"])
def test_mixtures_that_make_no_sense_are_refused(other):
    with pytest.raises(RulesError, match="cannot be mixed"):
        make_rules({"extends": ["initiative", other]})


def test_a_mechanic_is_refused_without_the_clock_and_may_be_switched_off():
    with pytest.raises(RulesError, match="traps has no meaning without charge_time"):
        make_rules({"mechanics": {"traps": True}})
    with pytest.raises(RulesError, match="idle_cost cannot be 101"):
        make_rules({"extends": "initiative", "mechanics": {"charge_time": {"idle_cost": 101}}})
    off = dict.fromkeys(("field_objects", "countdown", "fire"), False)
    scene = battle("M1 . W2 W2", mechanics=off).set((2, 0), hp=1)
    assert "died" in types(scene.do("blast", (0, 0), (2, 0)).events)
    assert (2, 0) not in lying(scene.state, "fallen") and "wall" not in scene.state.rules.tools


@pytest.mark.parametrize(
    ("name", "damaged"),
    [
        ("fire", [["wall", 1, 1, 1, 0, "", 0]]),
        ("traps", [["trap", 999, 1, 1, 0, "", 0]]),
        ("field_objects", [["wall", 0, 1, 1, 5, "", 0]]),
        ("countdown", [["fallen", 1, 1, 0, 0, "W", 1]]),
        ("charge_time", [1, [3]]),
    ],
)
def test_a_damaged_save_is_refused(name, damaged):
    saved = json.loads(json.dumps(save_state(battle("W1 . W2").state)))
    load_state(saved)
    saved["ledger"][name] = damaged
    with pytest.raises(SaveError, match="damaged"):
        load_state(saved)


def test_a_lead_must_last_three_rounds_to_settle_a_game():
    scores = Scorekeeper(battle("W1 K1 . . W2").state, Adjudication(), USUAL_RULE)
    for _ in range(12):  # two turns a round for each player
        assert not scores.settled
        scores.play(END_TURN, ())
    assert scores.settled == (1,)
