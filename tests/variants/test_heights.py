from itertools import product

import pytest

from tactics_engine.combat import strikable
from tests.support.positions import position, types, under

# An attack of 100 against no defence shows each multiplier as it is.
ROUND = {"unit_data": {kind: {"attack": 100, "defence": 0, "health": 999} for kind in "WA"}}


@pytest.mark.parametrize(
    ("facing", "damage"), [("left", 100), ("up", 125), ("down", 125), ("right", 150)]
)
def test_side_and_back_hits(facing, damage):
    scene = position("W1 W2", **under("facing"), **ROUND).tag((1, 0), "facing", facing)
    assert scene.tag((0, 0), "facing", "left").hit((0, 0), (1, 0)) == (damage, 80)


@pytest.mark.parametrize(("facing", "damage"), [("left", 100), ("up", 100), ("right", 125)])
def test_a_diagonal_counts_as_the_kinder_side(facing, damage):
    scene = position("A1 .\n. W2", **under("facing"), **ROUND).tag((1, 1), "facing", facing)
    assert scene.damage((0, 0), (1, 1)) == damage


def test_facing_is_chosen_once_as_a_unit_finishes():
    scene = position("W1 . W2\nW1 . .", **under("facing"))
    scene.do("move", (0, 0), (1, 0))
    scene.do("attack", (1, 0), (2, 0))
    assert scene.unit((1, 0)).tag("facing") == "right"
    assert types(scene.face((1, 0), "up").told[2]) == ["faced"]
    assert scene.view(2).unit_at((1, 0)).tag("facing") == "up"
    assert scene.refusal("face", (1, 0), choice="down") == "already_faced"
    assert scene.refusal("face", (0, 1), choice="sideways") == "unknown_direction"
    scene.face((0, 1), "left")
    assert scene.refusal("move", (0, 1), (1, 1)) == "already_acted"
    scene.end(2)
    assert scene.refusal("face", (1, 0), choice="down") is None


def test_a_unit_that_is_left_faces_the_way_it_went_and_a_recruit_the_centre():
    scene = position("h1 . . . b1\nW1 . . . .\n. . . . h2", **under("facing"))
    scene.tag((0, 1), "facing", "up").do("move", (0, 1), (2, 1))
    assert scene.unit((2, 1)).tag("facing") == "up"  # or a cancel would have to undo it
    scene.build("W", (4, 0))
    scene.end()
    assert [scene.unit(at).tag("facing") for at in ((2, 1), (4, 0))] == ["right", "left"]


def test_facing_spends_a_haste_like_waiting():
    scene = position("S1 W1", **under("facing"))
    scene.do("haste", (0, 0), (1, 0))
    assert types(scene.face((1, 0), "up").events) == ["faced", "refreshed"]
    assert scene.refusal("face", (1, 0), choice="down") is None


@pytest.mark.parametrize(
    ("own", "other", "damage", "counter"),
    [(0, 0, 100, 80), (1, 0, 110, 72), (5, 2, 130, 56), (5, 0, 150, 56), (9, 0, 150, 56)],
)
def test_ten_percent_a_step_within_bounds(own, other, damage, counter):
    scene = position(f"W1/.^{own} W2/.^{other}", **under("high_ground"), **ROUND)
    assert scene.hit((0, 0), (1, 0)) == (damage, counter)


def test_a_mountain_is_two_high_unless_the_map_says_otherwise():
    assert position("W1/m W2", **under("high_ground"), **ROUND).damage((0, 0), (1, 0)) == 120
    assert position("W1/m^0 W2", **under("high_ground"), **ROUND).damage((0, 0), (1, 0)) == 100


def test_multipliers_are_rounded_once():
    scene = position("K1/.^1 W2/f", extends="heights").tag((1, 0), "facing", "up")
    assert scene.damage((0, 0), (1, 0)) == 6  # 8 x 1.25 x 1.1 x 0.8 x 0.7 = 6.16; stepwise, 5


@pytest.mark.parametrize(
    ("row", "furthest"),
    [
        ("W1 .^1 .^1 .^1", 2),  # 1 + 1 for the climb, then 1
        ("W1 .^2 .^2", 1),
        ("W1/.^3 .^2 .^1 . .", 3),  # going down is free
        ("W1 r^1 r^2 r^3 r^4", 3),  # and so are stairs
        ("W1 r^3", 0),  # a jump of 2
        ("K1 r^2", 0),
        ("B1 .^3", 1),
        ("W1/.^3 .", 1),  # and 1 more downwards
        ("W1/.^4 .", 0),
    ],
)
def test_climbing_and_jumping(row, furthest):
    assert position(row, **under("climbing")).furthest((0, 0)) == furthest


def test_high_ground_adds_range_to_ranged_units_alone():
    def refusal(row):
        scene = position(row, **under("height_range"))
        return scene.refusal("attack", (0, 0), (len(row.split()) - 1, 0))

    assert refusal("A1/.^2 . . . W2") is refusal("M1/.^5 . . . W2/.^1") is None
    for row in ("A1/.^1 . . . W2", "A1/.^3 . . . . W2", "A1/.^2 . . . W2/.^1", "W1/.^9 . W2"):
        assert refusal(row) == "out_of_range"
    assert position("A1 . . M2/.^2", **under("height_range")).hit((0, 0), (3, 0))[1] > 0


@pytest.mark.parametrize(
    ("between", "direct", "arcing"),
    [(".", 1, 1), (".^1", 1, 1), (".^2", 0, 1), ("f", 0, 1), ("t", 0, 1), ("W2", 1, 1),
     ("w", 1, 1), (".^4", 0, 1), (".^5", 0, 0), ("f^2", 0, 0)],
)  # fmt: skip
def test_what_blocks_a_line_at_eye_height_and_an_arc_three_above_it(between, direct, arcing):
    for kind, clear in (("M", direct), ("A", arcing)):
        scene = position(f"{kind}1 {between} W2", **under("line_of_sight"))
        assert scene.refusal("attack", (0, 0), (2, 0)) == (None if clear else "no_line_of_sight")


def test_a_line_from_high_ground_clears_more_and_a_blocked_target_cannot_counter():
    rules = under("line_of_sight")
    assert position("M1/.^3 f W2", **rules).refusal("attack", (0, 0), (2, 0)) is None  # at 3.5
    assert position("A1 f M2", **rules).hit((0, 0), (2, 0)) == (4, 0)
    assert position("M1 f W2", **rules).refusal("paralyze", (0, 0), (2, 0)) == "no_line_of_sight"


def test_a_line_along_an_edge_needs_one_side_clear():
    def refusal(upper, lower):
        scene = position(f"A1 {upper} .\n. {lower} W2", **under("line_of_sight"))
        return scene.refusal("attack", (0, 0), (2, 1))

    assert (refusal(".^9", "."), refusal(".", ".^9")) == (None, None)
    assert refusal(".^9", ".^9") == "no_line_of_sight"


def test_line_of_sight_is_the_same_both_ways():
    rows = ". f .^2 .^1\n.^3 . .^5 f\nt .^1 . .^4\n.^2 .^6 f ."
    state = position(rows, **under("line_of_sight")).state
    tiles = [state.board.grid.tiles[at] for at in product(range(4), repeat=2)]
    seen = {(a, b) for a in tiles for b in tiles if strikable(state, "A", a, 1 << b)}
    assert seen == {(b, a) for a, b in seen} and 0 < len(seen) < 152


def test_an_unexplored_tile_blocks_whatever_it_is():
    rows = "A1/.^8 . . . . . W2 . W1"
    scene = position(rows, fog=True, **under("line_of_sight", "height_range"))
    assert scene.refusal("attack", (0, 0), (6, 0)) is None
    known = scene.state.knowledge[1]
    scene.state.knowledge[1] = known._replace(explored=known.explored ^ 1 << 3)
    assert scene.refusal("attack", (0, 0), (6, 0)) == "no_line_of_sight"


@pytest.mark.parametrize(("ground", "damage"), [(".", 100), ("f", 80), ("m", 80), ("t", 90)])
def test_terrain_defence(ground, damage):
    scene = position(f"W1/{ground} W2/{ground}", **under("terrain_defence"), **ROUND)
    assert scene.hit((0, 0), (1, 0)) == (damage, damage * 8 // 10)
