import pytest

from tests.support.positions import position

HERE, NEXT = (0, 0), (1, 0)


@pytest.mark.parametrize(("code", "full"), [("t", 30), ("b", 40), ("h", 50), ("t2", 30)])
def test_seizing_takes_the_units_hp(code, full):
    game = position(f"C1/{code}").set(HERE, hp=7)
    game.do("seize", HERE)
    assert game.hp(HERE) == full - 7
    assert game.refusal("seize", HERE) == "already_acted"


def test_a_captured_structure_has_full_hp():
    game = position("W1/t2")
    game.do("seize", HERE)
    game.end(2)
    assert game.do("seize", HERE).events[0].captured
    assert (game.owner(HERE), game.hp(HERE)) == (1, 30)


def test_what_cannot_be_seized():
    game = position("W1 W1/t1")
    assert game.refusal("seize", HERE) == "no_structure"
    assert game.refusal("seize", NEXT) == "friendly_structure"


def seized(row, **settings):
    game = position(row, **settings)
    game.do("seize", HERE)
    game.end(2)
    return game


def test_standing_keeps_progress_and_another_unit_continues_it():
    game = seized("W1/b . C1")
    game.end(2)
    game.do("move", HERE, NEXT)
    game.do("move", (2, 0), HERE)
    game.end(2)
    game.do("seize", HERE)
    assert game.hp(HERE) == 15


@pytest.mark.parametrize("then", ["nothing", "wait", "die", "haste"])
def test_a_vacated_structure_is_restored_when_the_turn_ends(then):
    game = seized("W1/b . W2\n. S1 .")
    game.do("move", HERE, NEXT)
    if then == "die":
        game.set(NEXT, hp=1).hit(NEXT, (2, 0))
    elif then != "nothing":
        game.do("wait", NEXT)
    if then == "haste":
        game.do("haste", (1, 1), NEXT)
    assert game.hp(HERE) == 25
    game.end()
    assert game.hp(HERE) == 40


def killed_on_hq(row="W1/h W2 W1 b1"):
    game = position(row).set(HERE, hp=1)
    game.state.structure_hp[0] = 3
    game.end()
    game.hit(NEXT, HERE)
    return game


def test_a_death_starts_regeneration_at_the_end_of_every_players_turn():
    game = killed_on_hq()
    assert [game.hp(HERE), game.end() and game.hp(HERE), game.end() and game.hp(HERE)] == [
        3,
        28,
        50,
    ]
    assert game.state.regenerating == 0


def test_regeneration_rounds_down_and_follows_a_death_by_counter():
    game = position("W1/b W2 W1", building_health=25).set(HERE, hp=1)
    game.state.structure_hp[0] = 2
    game.hit(HERE, NEXT)
    game.end()
    assert game.hp(HERE) == 14


def test_a_unit_that_ends_its_move_there_stops_regeneration():
    game = killed_on_hq("W1/h W2\nW1 .")
    game.end()
    game.do("move", (0, 1), HERE)
    game.end(3)
    assert game.hp(HERE) == 28


def test_a_unit_built_there_stops_regeneration():
    game = position("W2/b1 W1 W2").set(HERE, hp=1)
    game.state.structure_hp[0] = 3
    game.hit(NEXT, HERE)
    game.build("W", HERE)
    game.end(2)
    assert game.hp(HERE) == 3


def test_building_needs_an_empty_building_of_ones_own_and_the_gold():
    game = position("b1 W1/b1 h1 t1 b2 b .")
    codes = [game.refusal("create_unit", None, (x, 0), "W") for x in range(7)]
    assert codes == [None, "occupied", *["not_your_building"] * 5]
    assert game.refusal("create_unit", None, HERE, "M") == "not_enough_gold"
    game.build("A", HERE)
    assert game.state.gold[1] == 0


def test_a_new_unit_waits_a_turn_but_blocks_and_counters_at_once():
    game = position(". b1 W2")
    game.build("W", NEXT)
    assert game.refusal("move", NEXT, HERE) == "just_built"
    assert game.refusal("attack", NEXT, (2, 0)) == "just_built"
    game.end()
    assert game.moves((2, 0)) == set()
    assert game.hit((2, 0), NEXT) == (7, 5)
    game.end()
    assert game.refusal("move", NEXT, HERE) is None


@pytest.mark.parametrize(("units", "code"), [(49, None), (50, "unit_limit")])
def test_fifty_units_is_the_limit(units, code):
    assert position("b1" + " W1" * units).refusal("create_unit", None, HERE, "W") == code


def test_only_enabled_units_can_be_built():
    game = position("b1", enabled_units=["A"])
    assert game.refusal("create_unit", None, HERE, "W") == "unknown_unit_type"
    assert list(game.view(1).builds()) == ["A"]


def test_player_one_starts_on_starting_gold_and_player_two_collects_first():
    game = position("h1 b1 t1 t1 h2 b2 t")
    assert game.state.gold[1:] == [250, 250]
    game.end()
    assert game.state.gold[1:] == [250, 500]
    game.end()
    assert game.state.gold[1:] == [600, 500]


def test_begin_first_turn_pays_player_one():
    assert position("h1 b1 h2", begin_first_turn=True).state.gold[1:] == [500, 250]


@pytest.mark.parametrize(
    ("cell", "hp", "healed", "price"),
    [
        ("W1/t1", 5, 1, 13),
        ("W1/b1", 5, 2, 27),
        ("W1/h1", 5, 2, 27),
        ("W1/b1", 14, 1, 13),
        ("W1/b1", 15, 0, 0),
        ("W1/b2", 5, 0, 0),
        ("W1/b", 5, 0, 0),
    ],
)
def test_auto_heal(cell, hp, healed, price):
    game = position(cell).set(HERE, hp=hp)
    game.end(2)
    assert game.unit(HERE).hp == hp + healed
    assert game.state.gold[1] == 250 + game.view(1).income - price


@pytest.mark.parametrize(("cost", "price"), [(125, 12), (135, 14)])
def test_the_price_of_healing_rounds_half_to_even(cost, price):
    game = position("C1/t1", unit_data={"C": {"cost": cost}}).set(HERE, hp=1)
    assert game.end(2).events[-1].gold == price


def healed_with(gold, row, **settings):
    free = dict.fromkeys(["headquarters_income", "building_income", "tower_income"], 0)
    game = position(row, gold=gold, **free, **settings)
    for unit in game.state.army(1):
        game.set(unit.at, hp=5)
    game.end(2)
    return [unit.hp - 5 for unit in game.state.army(1)]


def test_the_unit_nearest_the_enemy_hq_is_healed_first_and_one_hp_is_tried():
    assert healed_with(40, "W1/b1 W1/b1 W1/b1 h2") == [0, 1, 2]


def test_a_unit_too_dear_to_heal_is_passed_over():
    assert healed_with(13, "W1/b1 R1/b1 h2") == [1, 0]


def test_ties_go_to_the_oldest_and_the_first_hq_counts():
    assert healed_with(27, "W1/b1 h2 W1/b1") == [2, 0]
    assert healed_with(27, "h2 . W1/b1 W1/b1 h2") == [2, 0]
    game = position("W1/b1 h2 W1/b1", gold=0, headquarters_income=27, building_income=0)
    game.set((0, 0), hp=5, number=2).set((2, 0), hp=5, number=1).end(2)
    assert [unit.hp for unit in game.state.army(1)] == [5, 7]


def test_healing_order_goes_by_what_the_player_knows():
    # Player 1 cannot see that the first HQ is no longer an enemy's.
    game = position(
        "h2 . . . . . W1/b1 W1/b1 . . . . . h3", fog=True, gold=0, headquarters_income=27,
        building_income=0,
    )  # fmt: skip
    game.set((6, 0), hp=5).set((7, 0), hp=5)
    game.state.holdings[2] = 0
    game.end(3)
    assert [unit.hp for unit in game.state.army(1)] == [7, 5]
