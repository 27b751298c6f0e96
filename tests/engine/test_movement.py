import pytest

from tactics_engine.movement import known_routes
from tests.support.positions import position


def path(game, start, goal):
    state = game.state
    tiles = known_routes(state, game.unit(start)).to(game.tile(goal))
    return [state.board.grid.points[tile] for tile in tiles]


def test_every_walkable_tile_costs_one():
    assert position("B1 r f m t b .").moves((0, 0)) == {(x, 0) for x in range(1, 6)}


def test_steps_are_orthogonal_and_do_not_wrap():
    assert position(". . . M1\n. . . .").moves((3, 0)) == {(1, 0), (2, 0), (2, 1), (3, 1)}


@pytest.mark.parametrize("blocker", ["w", "o", "W2"])
def test_water_and_enemies_block(blocker):
    assert position(f"W1 . {blocker} .").moves((0, 0)) == {(1, 0)}


def test_friends_can_be_crossed_but_not_stood_on():
    assert position("W1 W1 . .").moves((0, 0)) == {(2, 0), (3, 0)}


def test_refusals_name_their_cause():
    game = position("W1 W1 w . .\n. . . . W2")
    codes = [
        game.refusal("move", (0, 0), to) for to in [(0, 0), (1, 0), (2, 0), (4, 0), (9, 0), (-1, 0)]
    ]
    assert codes == [
        "already_there",
        "occupied",
        "impassable",
        "out_of_reach",
        "off_board",
        "off_board",
    ]
    assert game.refusal("move", (4, 1), (3, 1)) == "not_your_unit"
    assert game.refusal("move", (3, 1), (2, 1)) == "unknown_unit"


def test_one_move_then_one_action():
    game = position("W1 . . W2")
    game.do("move", (0, 0), (2, 0))
    assert game.refusal("move", (2, 0), (1, 0)) == "already_moved"
    assert game.hit((2, 0), (3, 0)) == (7, 5)


def test_wait_ends_the_action_and_is_recorded():
    game = position("W1 .")
    game.do("wait", (0, 0))
    assert game.refusal("move", (0, 0), (1, 0)) == "already_acted"
    assert [step.action.kind for step in game.steps] == ["wait"]


@pytest.mark.parametrize("costs", [{}, {"f": 2}])
def test_routes_try_up_down_left_right(costs):
    game = position(". . .\n. W1 .\n. . .", terrain_move_cost=costs)
    assert [path(game, (1, 1), goal)[0] for goal in [(0, 0), (2, 0), (0, 2), (2, 2)]] == [
        (1, 0), (1, 0), (1, 2), (1, 2)
    ]  # fmt: skip
    assert path(position(". . .\n. w .\n. B1 ."), (1, 2), (1, 0))[0] == (0, 2)


def test_terrain_costs():
    costs = {"r": 0.5, "f": 2}
    assert max(position("W1 r r r r r r r", terrain_move_cost=costs).moves((0, 0))) == (6, 0)
    assert position("W1 f . .", terrain_move_cost=costs).moves((0, 0)) == {(1, 0), (2, 0)}


def test_the_cheapest_route_is_taken():
    game = position("W1 f .\nr r r", terrain_move_cost={"r": 0.5, "f": 2})
    assert path(game, (0, 0), (2, 0)) == [(0, 1), (1, 1), (2, 1), (2, 0)]


def test_costs_add_up_exactly():
    game = position("W1" + " r" * 31, terrain_move_cost={"r": 0.1})
    assert max(game.moves((0, 0))) == (30, 0)


def test_one_step_is_not_guaranteed():
    assert position("M1 m", terrain_move_cost={"m": 3}).moves((0, 0)) == set()


def test_cancel_restores_the_position_and_leaves_no_trace():
    game = position("K1 . . . W2")
    game.do("move", (0, 0), (3, 0))
    game.do("cancel", (3, 0))
    assert (game.state, game.steps) == (game.start, [])


def test_an_earlier_move_is_cancelled_on_the_record():
    game = position("W1 . .\nW1 . .")
    game.do("move", (0, 0), (2, 0))
    game.do("move", (0, 1), (2, 1))
    game.do("cancel", (2, 0))
    assert game.unit((0, 0))
    assert [step.action.kind for step in game.steps] == ["move", "move", "cancel"]


def test_what_cancel_needs():
    game = position("W1 W1 . W2")
    assert game.refusal("cancel", (1, 0)) == "not_moved"
    game.do("move", (1, 0), (2, 0))
    game.do("move", (0, 0), (1, 0))
    assert game.refusal("cancel", (2, 0)) == "origin_occupied"
    game.hit((2, 0), (3, 0))
    assert game.refusal("cancel", (2, 0)) == "already_acted"


def test_cancel_undoes_vacating_and_the_stop_to_regeneration():
    game = position("W1/t t")
    game.state.structure_hp = {0: 5, 1: 5}
    game.state.regenerating = 1 << 1
    before = game.state.copy()
    game.do("move", (0, 0), (1, 0))
    assert (game.state.vacated, game.state.regenerating) == ((0,), 0)
    game.do("cancel", (1, 0))
    assert game.state == before
