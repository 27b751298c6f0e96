from fractions import Fraction

import pytest

from tactics_engine import IllegalActionError, Ruleset, SeededDice
from tests.support.positions import position


def test_unit_statistics():
    rows = {
        u.code: (u.cost, u.health, u.movement, u.attack_at(1), u.attack_at(2), u.defence, u.vision)
        for u in Ruleset().unit_types
    }
    assert rows == {
        "W": (200, 15, 3, 10, 10, 6, 3),
        "M": (300, 10, 2, 8, 12, 4, 3),
        "C": (200, 10, 3, 2, 2, 4, 3),
        "A": (250, 15, 3, 5, 5, 1, 4),
        "K": (350, 18, 4, 8, 8, 5, 3),
        "R": (350, 12, 4, 9, 9, 3, 4),
        "S": (350, 12, 2, 6, 8, 3, 3),
        "B": (400, 20, 5, 10, 10, 2, 2),
    }


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("W1 W2", (7, 5)),
        ("A1 . M2", (4, 8)),
        ("M1 . W2", (8, 0)),
        ("M1 W2", (5, 6)),
        ("S1 . S2", (6, 5)),
        ("C1 W2", (1, 6)),
        ("W1 C2", (8, 1)),
        ("W1 A2", (9, 0)),
        ("A1 . W2", (3, 0)),
        ("A1 . . A2", (4, 3)),
        ("A1 . . M2", (4, 0)),
        ("A1 . S2", (4, 5)),
        ("A1/m . . . A2", (4, 0)),
        ("A1/m . . . A2/m", (4, 3)),
        ("W1 W2/f", (7, 5)),
        ("W1 W2/m", (7, 5)),
        ("A1 w m W2", (3, 0)),
        ("A1 W2 W2", (3, 0)),
    ],
)
def test_damage_and_counter(row, expected):
    assert position(row).hit((0, 0), (len(row.split()) - 1, 0)) == expected


@pytest.mark.parametrize(
    ("kind", "distances"),
    [*((f"{k}1", [1]) for k in "WCKRB"), ("M1", [1, 2]), ("S1", [1, 2]), ("A1", [2, 3]),
     ("A1/m", [2, 3, 4]), ("M1/m", [1, 2])],
)  # fmt: skip
def test_ranges(kind, distances):
    game = position(f"{kind} W2 W2 W2 W2 W2")
    assert [x for x in range(1, 6) if not game.refusal("attack", (0, 0), (x, 0))] == distances


def test_range_is_manhattan():
    assert position("W1 .\n. W2").refusal("attack", (0, 0), (1, 1)) == "out_of_range"


def test_hp_is_taken_from_both():
    game = position("W1 W2")
    game.hit((0, 0), (1, 0))
    assert (game.unit((0, 0)).hp, game.unit((1, 0)).hp) == (10, 8)


def test_the_dead_do_not_counter_and_overkill_is_recorded():
    game = position("W1 W2 W2").set((1, 0), hp=2)
    assert game.hit((0, 0), (1, 0)) == (7, 0)
    assert game.unit((1, 0)) is None


def test_counters_are_unlimited():
    game = position("W1 B2 W1")
    assert [game.hit((0, 0), (1, 0)), game.hit((2, 0), (1, 0))] == [(9, 5), (9, 5)]


def test_attacking_ends_the_units_turn():
    game = position(". W1 W2")
    game.hit((1, 0), (2, 0))
    assert game.refusal("attack", (1, 0), (2, 0)) == "already_acted"
    assert game.refusal("move", (1, 0), (0, 0)) == "already_acted"


def test_own_units_and_empty_tiles_are_no_targets():
    game = position(". W1 W1")
    assert game.refusal("attack", (1, 0), (2, 0)) == "target_not_enemy"
    assert game.refusal("attack", (1, 0), (0, 0)) == "unknown_target"


@pytest.mark.parametrize(("start", "damage"), [(0, 8), (1, 8), (2, 5), (3, 5)])
def test_charge_needs_three_tiles(start, damage):
    game = position(" ".join("K1" if x == start else "." for x in range(5)) + " W2")
    game.do("move", (start, 0), (4, 0))
    assert game.hit((4, 0), (5, 0))[0] == damage


@pytest.mark.parametrize(("measure", "damage"), [("displacement", 5), ("path", 8)])
def test_charge_around_a_lake(measure, damage):
    game = position("K1 w . W2\n. . . .", charge_distance=measure)
    game.do("move", (0, 0), (2, 0))
    assert game.hit((2, 0), (3, 0))[0] == damage


def test_a_charge_by_path_counts_steps_and_not_cost():
    game = position("K1 f f W2", charge_distance="path", terrain_move_cost={"f": 2})
    game.do("move", (0, 0), (2, 0))
    assert game.hit((2, 0), (3, 0))[0] == 5


def test_charge_is_over_by_the_next_turn_and_never_helps_a_counter():
    game = position("K1 . . . W2")
    game.do("move", (0, 0), (3, 0))
    game.end()
    assert game.hit((4, 0), (3, 0)) == (7, 4)
    game.end()
    assert game.hit((3, 0), (4, 0))[0] == 5


def test_flank_needs_another_friend_beside_the_target():
    assert position("R1 W2 .\nC1 . C1").hit((0, 0), (1, 0))[0] == 6
    assert position("R1 W2 C1").hit((0, 0), (1, 0))[0] == 9
    assert position("R1 W2 C2").hit((0, 0), (1, 0))[0] == 6
    assert position("W1 W2 C1").hit((0, 0), (1, 0))[0] == 7


def test_paralyzed_and_new_units_give_flank():
    assert position("R1 W2 C1").set((2, 0), paralysis=2).hit((0, 0), (1, 0))[0] == 9
    game = position("R1 W2 b1")
    game.build("C", (2, 0))
    assert game.hit((0, 0), (1, 0))[0] == 9


def test_a_counter_gets_no_flank():
    assert position("W2 W1 R2").hit((1, 0), (2, 0)) == (8, 4)


@pytest.mark.parametrize(("rogue", "percent"), [("R1", 15), ("R1/f", 30)])
def test_evade(rogue, percent):
    game = position(f"{rogue} W2")
    hit, evaded = game.view(1).forecast((0, 0), (0, 0), (1, 0)).outcomes
    assert (evaded.chance, hit.chance + evaded.chance) == (Fraction(percent, 100), 1)
    assert (hit.counter, evaded.counter) == (6, 0)
    assert game.hit((0, 0), (1, 0), roll=1) == (6, 0)
    assert game.steps[-1].rolls == (1,)


def test_dice_are_drawn_only_when_a_rogue_would_be_countered():
    for game in (position("R1 A2"), position("R1 W2 W2").set((1, 0), hp=1), position("W1 R2")):
        assert game.do("attack", (0, 0), (1, 0)).rolls == ()


def test_seeded_dice_repeat_and_follow_the_odds():
    def rolls(seed):
        dice = SeededDice(seed)
        return [dice.roll([Fraction(85, 100), Fraction(15, 100)]) for _ in range(4000)]

    assert rolls(1) == rolls(1) != rolls(2)
    assert 520 < sum(rolls(1)) < 680


def test_each_step_rounds_down_in_order():
    game = position("R1 W2 C1").set((0, 0), attack_buff=1).set((1, 0), defence_buff=1)
    assert game.hit((0, 0), (1, 0))[0] == 6  # 9, 13, 19, 13, 6


def test_buffs_apply_to_counters():
    assert position("W1 W2").set((1, 0), attack_buff=1).hit((0, 0), (1, 0)) == (7, 8)
    assert position("W1 W2").set((0, 0), defence_buff=1).hit((0, 0), (1, 0)) == (7, 2)


def test_a_blow_does_at_least_one():
    assert position("C1 W2").set((1, 0), defence_buff=1).hit((0, 0), (1, 0))[0] == 1


@pytest.mark.parametrize(("defence", "damage"), [(11, 45), (16, 20), (18, 10), (40, 10)])
def test_defence_is_exact_and_stops_at_ninety_percent(defence, damage):
    game = position("W1 B2", unit_data={"W": {"attack": 100}, "B": {"defence": defence}})
    assert game.hit((0, 0), (1, 0))[0] == damage


def test_hp_scaled_damage():
    game = position("W1 W2", damage_model="hp_scaled").set((0, 0), hp=13)
    # 10 x 13/15 is not rounded before defence; the counter is floor(8 x 9/15) = 4, then 2.
    assert game.hit((0, 0), (1, 0)) == (6, 2)


def test_a_forecast_counts_the_move_that_it_assumes():
    view = position("K1 . . . W2").view(1)
    forecast = view.forecast((0, 0), (3, 0), (4, 0))
    assert (forecast.outcomes[0].damage, "charge" in forecast.modifiers) == (8, True)
    with pytest.raises(IllegalActionError, match="out_of_range"):
        view.forecast((0, 0), (2, 0), (4, 0))
    with pytest.raises(IllegalActionError, match="occupied"):
        view.forecast((0, 0), (4, 0), (4, 0))


def threatened(game):
    return {x for tiles in game.view(1).threats().values() for x, y in tiles if y == 0}


def test_threats_are_move_plus_range():
    assert threatened(position("W1 . . . . . . W2")) == {3, 4, 5, 6, 7}
    assert threatened(position("W1 . . . . m . . A2")) == set(range(1, 9))


def test_threats_respect_blockers_and_paralysis():
    assert threatened(position(". . W1 . W2")) == {2, 3, 4}
    assert threatened(position("W1 W2").set((1, 0), paralysis=2)) == set()
    assert threatened(position("W1 W2").set((1, 0), paralysis=1)) == {0}
