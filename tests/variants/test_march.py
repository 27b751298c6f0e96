import pytest

from tactics_engine import make_rules
from tactics_engine.movement import move_costs
from tests.support.positions import position, types, under


def costs(row, kind="W", **rules):
    """Of each step along a row of tiles, in eighths."""
    state = position(row, **rules).state
    costs = move_costs(state.rules, state.board, kind, state.armies[2], state.holdings[2])
    return [costs.exits[x][x + 1] for x in range(len(row.split()) - 1)]


def test_steps_cost_what_the_source_says():
    assert costs(". . f m s r v t", **under("eighths", "rivers")) == [8, 16, 16, 16, 2, 8, 8]


@pytest.mark.parametrize(("ground", "tiles"), [(".", 4), ("f", 2), ("s", 2), ("m", 2), ("r", 16)])
def test_four_moves_are_thirty_two_points(ground, tiles):
    assert position("K1" + f" {ground}" * 20, **under("eighths")).furthest((0, 0)) == tiles


def test_a_tile_that_costs_more_than_is_left_cannot_be_entered():
    assert position("W1 r . f .", **under("eighths", "first_step")).furthest((0, 0)) == 2  # 14 left


def test_the_first_step_is_always_allowed():
    slow = {"unit_data": {"W": {"movement": 1}, "M": {"movement": 0}}}
    assert position("W1 f r", **under("eighths"), **slow).furthest((0, 0)) == 0
    assert position("W1 f r", **under("eighths", "first_step"), **slow).furthest((0, 0)) == 1
    assert position("M1 f r", **under("eighths", "first_step"), **slow).furthest((0, 0)) == 0
    assert position("W1 w r", **under("eighths", "first_step")).furthest((0, 0)) == 0


def test_no_step_is_ever_free():
    rules = under(eighths={"costs": {"p": 0}}, outposts={"percent": 10})
    assert costs("t2 r r r r .", **rules) == [1, 1, 1, 2, 1]


def test_a_river_ends_a_move_but_can_be_left():
    assert position("B1 . v . .", **under("rivers")).furthest((0, 0)) == 2
    assert position("B1/v . . . . . .", **under("rivers")).furthest((0, 0)) == 5
    assert position("B1 W1/v . .", **under("rivers")).furthest((0, 0)) == 0


@pytest.mark.parametrize(
    ("kind", "expected"),
    [("S", [8, 8, 8, 2]), ("A", [12, 12, 16, 2]), ("R", [8, 8, 16, 2]), ("W", [16, 16, 16, 2])],
)
def test_traits_ease_terrain(kind, expected):
    assert costs(". f s m r", kind, extends="march") == expected


def test_a_flyer_crosses_rivers_and_no_water():
    assert position("S1 v . .", extends="march").furthest((0, 0)) == 2
    assert position("M1 v . .", extends="march").furthest((0, 0)) == 1
    assert position("S1 w . .", extends="march").furthest((0, 0)) == 0
    assert "flying" in make_rules(under(flying={"units": ["K"]})).units["K"].traits


def test_roads_give_nothing_in_enemy_territory():
    rules = under("eighths", "enemy_roads")
    assert costs("r r r r r r b2", **rules) == [2, 2, 8, 8, 8, 8]
    assert costs("r r r r r r b1", **rules) == costs("r r r r r r b", **rules) == [2] * 5 + [8]


def test_an_enemy_tower_slows_and_no_other_structure_does():
    assert costs(". . . f r t2", **under("eighths", "outposts")) == [8, 16, 32, 4, 16]
    assert costs(". . t2", **under(outposts={"percent": 150, "extra": 3})) == [15, 15]
    assert costs(". . b2 t1 t", **under("outposts")) == [8] * 4


def test_entering_a_zone_of_control_ends_the_move():
    rules = under("zone_of_control")
    assert position("B1 . . . .\nw w W2 w w", **rules).furthest((0, 0)) == 2
    assert position("B1 . . . .\nw w t2 w w", **rules).furthest((0, 0)) == 2
    assert position("B1 . . . .\nw t W1 t1 w", **rules).furthest((0, 0)) == 4
    assert position("B1 . . . .\nW2 w w w w", **rules).furthest((0, 0)) == 4


def test_an_ally_has_no_zone_and_no_territory():
    scene = position("B1 r r r . . .\nw W3 t3 w w w w\nw w w w w w W4", extends="march",
                     teams={1: 1, 3: 1, 2: 2, 4: 2})  # fmt: skip
    assert scene.furthest((0, 0)) == 6


def test_an_unseen_zone_cuts_a_move_short_and_shows_in_no_plan():
    def march(last):
        rows = f"B1 . . . . .\nw w w {last} w w"
        return position(rows, fog=True, explored=True, **under("zone_of_control"))

    scene = march("W2")
    assert scene.moves((0, 0)) == march(".").moves((0, 0))
    step = scene.do("move", (0, 0), (5, 0))
    assert types(step.told[1]) == ["moved", "halted", "sighted"] and scene.unit((3, 0))
    assert "halted" not in types(step.told[2])
    assert scene.refusal("cancel", (3, 0)) == "eventful_move"
    assert scene.refusal("wait", (3, 0)) is None


def test_a_tower_that_was_taken_unseen_slows_all_the_same():
    scene = position("B1 . . . . . t2", fog=True, explored=True, **under("outposts"))
    assert scene.known(1, (6, 0)).owner == 0 and scene.furthest((0, 0)) == 5
    assert scene.do("move", (0, 0), (5, 0)).events[0].end == (3, 0)  # 8 + 8 + 16, then no 16 more


def test_an_explorer_goes_on_each_turn_until_nothing_is_left():
    scene = position("h1 W1" + " ." * 12 + " h2", fog=True, **under("standing_orders"))
    assert types(scene.do("explore", (1, 0)).events) == ["obeyed", "moved"]
    assert scene.refusal("wait", (4, 0)) == "already_acted"
    places = []
    for _ in range(5):
        scene.end(2)
        (unit,) = scene.state.units.values()
        places.append((unit.at[0], unit.tag("order")))
    assert places == [(4, "explore"), (7, "explore"), (10, "explore"), (10, None), (10, None)]
    assert scene.refusal("explore", (10, 0)) == "nothing_to_explore"


def test_an_explorer_keeps_out_of_zones_and_harm():
    rows = "A1 . . . . . . . . .\nw w W2 w w w w w w w"
    scene = position(rows, fog=True, **under("standing_orders", "zone_of_control"))
    assert scene.do("explore", (0, 0)).events[1].end == (1, 0)
    scene = position("A1 . d . . . . .", fog=True, **under("standing_orders", "dangerous_terrain"))
    assert scene.do("explore", (0, 0)).events[1].end == (1, 0)


def test_a_defender_stays_and_attacks_the_weakest_until_it_is_used():
    scene = position("W2 K1 W2\n. . .", **under("standing_orders")).set((2, 0), hp=14)
    assert scene.do("defend", (1, 0)).events[1].target_hp == 9
    assert scene.view(2).unit_at((1, 0)).tags == ()
    assert "attacked" not in types(scene.end().events)
    scene.end()
    step = scene.end()
    assert types(step.events)[:2] == ["obeyed", "attacked"] and scene.unit((2, 0)).hp == 4
    assert "obeyed" not in types(step.told[2])
    scene.end()
    scene.do("move", (1, 0), (1, 1))
    scene.do("cancel", (1, 1))
    assert scene.unit((1, 0)).tag("order") == "defend"
    scene.do("wait", (1, 0))
    assert scene.unit((1, 0)).tag("order") is None


def test_an_order_can_end_the_game_as_the_turn_ends():
    scene = position("W1 W2", **under("standing_orders")).set((1, 0), hp=1)
    scene.tag((0, 0), "order", "defend")
    assert types(scene.end().events)[-1] == "game_ended" and scene.state.mover == 1
