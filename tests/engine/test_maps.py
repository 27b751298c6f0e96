import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tactics_engine import bundled_map, generate_map, new_state, parse_map
from tactics_engine.errors import MapError
from tactics_engine.grid import tiles_in
from tactics_engine.maps.catalog import map_names


def outlook(game_map, seat):
    """From each of a player's structures: the walk to every structure, and the nearby terrain."""
    board, state = game_map.board, new_state(game_map)
    profile = []
    for start in tiles_in(game_map.holdings[seat]):
        reached, ring, steps, found = 1 << start, 1 << start, 0, []
        while ring:
            for tile in tiles_in(ring if steps <= 3 else ring & board.structures):
                owner = state.owner(tile)
                relation = "neutral" if not owner else owner == seat, owner in state.teams[seat]
                found.append((steps, board.terrain(tile), str(relation)))
            ring = board.grid.spread(ring) & board.walkable & ~reached
            reached, steps = reached | ring, steps + 1
        profile.append(sorted(found))
    return sorted(profile)


def assert_fair(game_map):
    land = game_map.board.walkable
    assert game_map.board.land_joined_to(land & -land) == land
    for seat in range(2, game_map.players + 1):
        assert outlook(game_map, seat) == outlook(game_map, 1)
    assert game_map.holdings[1] & game_map.board.masks["b"]


@pytest.mark.parametrize("name", map_names())
def test_bundled_maps_are_connected_and_give_equal_starts(name):
    assert_fair(bundled_map(name))


def test_the_bundled_maps_cover_each_kind_of_game():
    shapes = [tuple(map(len, new_state(bundled_map(name)).sides)) for name in map_names()]
    assert len(shapes) >= 8
    assert set(shapes) == {(1, 1), (1, 1, 1), (2, 2), (1, 1, 1, 1)}


@settings(max_examples=150)
@given(
    st.integers(),
    st.sampled_from([(2, 7), (2, 8), (2, None), (3, 13), (3, None), (4, 10), (4, None)]),
)
def test_generated_maps_are_connected_and_give_equal_starts(seed, shape):
    game_map = generate_map(seed, *shape)
    assert_fair(game_map)
    assert parse_map(game_map.to_csv()) == game_map == generate_map(seed, *shape)


def test_generated_maps_are_symmetric_and_differ_by_seed():
    boards = [generate_map(seed).board.rows() for seed in range(50)]
    assert all("".join(rows) == "".join(rows)[::-1] for rows in boards)
    assert len({tuple(rows) for rows in boards}) == 50


@pytest.mark.parametrize("shape", [(5, None), (2, 3), (3, 14), (2, 999)])
def test_impossible_generated_maps(shape):
    with pytest.raises(MapError):
        generate_map(0, *shape)


def test_a_map_survives_ordinary_editing():
    assert parse_map("\ufeffH_1, b_1\r\n\r\n t ,h_2\r\n") == parse_map("h_1,b_1\nt,h_2")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("h_1,x\np,h_2", "Row 1, column 2 holds 'x'"),
        ("h_1,p\nh_2", "Row 2 has 1 cells"),
        ("h_1,,h_2", "column 2"),
        ("h_1,b_2", "Player 2 has no HQ"),
        ("h_1,h_3", "Player 2 has no HQ"),
        ("h_1,h_2,p_1", "only h, b and t"),
        ("h_1,h_2,h_9", "numbered 1 to 4"),
        ("h_1,h_2" + ",p" * 200, "limit is 128"),
    ],
)
def test_bad_maps_name_the_cause(text, message):
    with pytest.raises(MapError, match=message):
        parse_map(text)


def test_upstreams_maps_load_but_for_the_one_with_broken_teams(shared):
    paths = sorted((shared / "upstream/maps").glob("*/*.csv"))
    assert len(paths) == 25
    for path in paths:
        if path.parent.name == "2v2":
            with pytest.raises(MapError, match="one team"):
                parse_map(path.read_text())
        else:
            assert parse_map(path.read_text()).players == len(path.parent.name.split("v"))
