import pickle

import pytest

from tactics_engine import EngineError, apply, legal_actions, load_state, save_state
from tactics_engine import events as ev
from tactics_engine.dice import MedianDice
from tactics_engine.opening import TWO_V_TWO
from tests.support.positions import position

HERE = (0, 0)


def foggy(text, **settings):
    return position(text, fog=True, **settings)


def told(step, seat):
    return [event.type for event in step.told[seat]]


@pytest.mark.parametrize(
    ("cell", "radius"),
    [("B1", 2), *((f"{k}1", 3) for k in "WMCKS"), ("A1", 4), ("R1", 4), ("W1/m", 4), ("A1/m", 5),
     ("b1", 3), ("h1", 4), ("t1", 5)],
)  # fmt: skip
def test_vision_is_a_square_that_nothing_blocks(cell, radius):
    rows = [[cell] + ["m"] * 6] + [["f"] * 7 for _ in range(6)] + [["w"] * 7]
    game = foggy("\n".join(" ".join(row) for row in rows))
    seen = {p for p in game.state.board.grid.points_in(game.view(1).visible) if p[1] < 7}
    assert seen == {(x, y) for x in range(radius + 1) for y in range(radius + 1)}


def test_without_fog_everything_shows_but_cooldowns():
    game = position("W1 . . . . . . . S2").set((8, 0), cooldowns=(("haste", 2),))
    view = game.view(1)
    assert (view.gold(2), view.enemy_units[0].cooldowns) == (250, ())


def test_terrain_is_unknown_until_seen_and_then_remembered():
    game = foggy(". . . . B1 . . f w")
    assert game.view(1).position.board.rows()[0] == "??ppppp??"
    game.do("move", (4, 0), (6, 0))
    assert game.view(1).position.board.rows()[0] == "??pppppfw"
    assert not game.view(1).visible >> 2 & 1


def test_enemies_show_only_on_visible_tiles_and_gold_not_at_all():
    game = foggy("W1 . . W2 W2")
    assert (game.sees(1), game.view(1).gold(2), game.view(1).gold(1)) == ({(3, 0)}, None, 250)


def test_hqs_are_known_from_the_start_and_other_structures_are_not():
    game = foggy("W1 . . . . b2 t h h2")
    assert [(each.at, each.owner) for each in game.view(1).structures if each.at[1] == 0] == [
        ((7, 0), 0), ((8, 0), 2)
    ]  # fmt: skip


def test_a_structure_out_of_sight_shows_as_last_seen():
    game = foggy(". W1 . . W2/t")
    game.end()
    game.do("seize", (4, 0))
    game.end()
    game.do("move", (1, 0), HERE)
    game.end()
    assert told(game.do("seize", (4, 0)), 1) == []
    assert game.known(1, (4, 0))[2:] == (0, 15, False)
    game.end()
    game.do("move", HERE, (1, 0))
    assert game.known(1, (4, 0))[2:] == (2, 30, True)


def test_a_player_learns_who_took_its_structure():
    game = foggy("W2/t1", tower_health=10)
    game.end()
    assert told(game.do("seize", HERE), 1) == ["seized"]
    assert (game.known(1, HERE)[2:], game.sees(1)) == ((2, 10, False), set())


@pytest.mark.parametrize(("rule", "owner"), [(False, 0), (True, 2)])
def test_hq_always_visible_gives_the_owner_and_nothing_else(rule, owner):
    game = foggy("W1 . . . . . W2/h", hq_always_visible=rule, headquarters_health=20)
    game.end()
    game.do("seize", (6, 0))
    assert game.known(1, (6, 0)).hp == 20
    game.end(2)
    game.do("seize", (6, 0))
    assert (game.known(1, (6, 0)).owner, game.sees(1)) == (owner, set())


def test_vision_comes_from_where_units_stand_and_not_from_the_way():
    game = foggy("W2 w w w w\nw w w w w\nw w . . .\nw w . w B1\nw w . w w", explored=True)
    game.do("move", (4, 3), (2, 4))
    assert game.sees(1) == set()
    assert game.state.knowledge[1].met == {}


def test_unexplored_tiles_cannot_be_entered_or_crossed():
    game = foggy("B1 . . w h2")
    assert game.refusal("move", HERE, (3, 0)) == "unexplored"
    assert foggy("B1 . . . h2").moves(HERE) == {(1, 0), (2, 0)}


def test_hidden_enemies_do_not_change_the_options():
    assert foggy("B1 . . W2 . .", explored=True).moves(HERE) == {(x, 0) for x in range(1, 6)}


@pytest.mark.parametrize("goal", [(3, 0), (5, 0)])
def test_an_ambush_stops_the_unit_short_and_spends_only_its_move(goal):
    game = foggy("B1 . t W2 . .", explored=True)
    step = game.do("move", HERE, goal)
    assert (step.events[0].end, told(step, 1)) == ((2, 0), ["moved", "ambushed"])
    assert (game.unit((2, 0)).hp, game.sees(1)) == (20, {(3, 0)})
    assert game.refusal("move", (2, 0), (1, 0)) == "already_moved"
    assert game.refusal("cancel", (2, 0)) == "ambushed"
    assert game.refusal("attack", (2, 0), (3, 0)) == "target_newly_seen"
    assert game.refusal("seize", (2, 0)) is None
    assert "ambushed" not in told(step, 2)


def test_an_ambushed_unit_backs_past_friends_and_the_ambusher_shows_for_the_turn():
    game = foggy("B1 W3 W3 W2 .\nh4 w w w w", explored=True, teams=TWO_V_TWO)
    step = game.do("move", HERE, (4, 0))
    assert (step.events[0].end, game.sees(1), told(step, 2)) == (HERE, {(3, 0)}, [])
    game.end()
    assert game.sees(1) == set()


def test_only_an_enemy_on_the_fixed_route_ambushes():
    for row, ambushed in [(0, False), (1, True)]:
        rows = [["B1", ".", ".", ".", "."], ["."] * 5]
        rows[row][3] = "W2"
        game = foggy("\n".join(map(" ".join, rows)), explored=True)
        assert ("ambushed" in told(game.do("move", HERE, (4, 1)), 1)) == ambushed


def test_an_enemy_found_by_moving_is_a_target_only_for_later_actions():
    game = foggy("M1 . . . W2\nK1 . . . .", explored=True)
    assert told(game.do("move", HERE, (2, 0)), 1) == ["moved", "sighted"]
    assert game.refusal("attack", (2, 0), (4, 0)) == "target_newly_seen"
    assert game.refusal("paralyze", (2, 0), (4, 0)) == "target_newly_seen"
    game.do("move", (0, 1), (3, 0))
    assert game.refusal("attack", (3, 0), (4, 0)) is None


def test_a_unit_that_has_not_moved_uses_the_current_view():
    game = foggy("A1 . W2/f . W1\n", forest_concealment=True)
    assert game.refusal("attack", HERE, (2, 0)) == "unknown_target"
    game.do("move", (4, 0), (3, 0))
    assert game.refusal("attack", HERE, (2, 0)) is None


def test_the_snapshot_holds_even_if_an_ambush_leaves_the_unit_in_place():
    game = foggy("M1 W3 W2/f\nh4 w w", forest_concealment=True, teams=TWO_V_TWO)
    assert game.do("move", HERE, (2, 0)).events[0].end == HERE
    assert game.refusal("attack", HERE, (2, 0)) == "target_newly_seen"


def test_the_target_must_still_be_in_view():
    game = foggy(". M1 W2/f", forest_concealment=True)
    assert [option.stand for option in game.view(1).options(game.unit((1, 0)))] == [(1, 0)] * 2
    game.do("move", (1, 0), HERE)
    assert game.refusal("attack", HERE, (2, 0)) == "unknown_target"


def test_haste_resets_the_snapshot_and_the_ambush():
    game = foggy("S1 B1 . . W2 .", explored=True)
    game.do("haste", HERE, (1, 0))
    game.do("move", (1, 0), (5, 0))
    game.do("wait", (3, 0))
    assert game.refusal("attack", (3, 0), (4, 0)) is None
    game.do("move", (3, 0), (2, 0))
    assert game.refusal("cancel", (2, 0)) is None


def test_forest_conceals_from_all_but_ones_own_units_beside_it():
    game = foggy("W2/f t1 W2/f\nw W1 W2/f\nh4 W3 W2/f", forest_concealment=True, teams=TWO_V_TWO)
    assert game.sees(1) == {(2, 1)}
    assert game.view(1).position.board.rows()[0] == "ftf"
    assert len(foggy("W1 . W2/f").sees(1)) == 1


def test_teammates_share_no_vision_but_their_units_are_always_known():
    view = foggy("W1 . . . . . . W3 W2\nh4" + " w" * 8, teams=TWO_V_TWO).view(1)
    assert [view.name(unit) for unit in view.units] == ["W1", "aW1"]
    assert (view.position.board.rows()[0][7], view.gold(3)) == ("?", None)


def test_the_victim_learns_of_the_hit_and_not_who_struck():
    game = foggy("A1 . . B2")
    (hit,) = game.do("attack", HERE, (3, 0)).told[2]
    assert (hit.unit, hit.target.kind, hit.damage, game.sees(2)) == (None, "B", 4, set())


def test_counters_ignore_vision_and_tell_nothing():
    game = foggy("M1/f . M2", forest_concealment=True, unit_data={"M": {"health": 30}})
    step = game.do("attack", HERE, (2, 0))
    assert step.events[0].counter == 7
    assert (step.told[2][0].unit, step.told[2][0].counter) == (None, None)


def test_of_a_move_a_player_is_told_the_ends_that_it_sees():
    game = foggy("W1 . . . . . . . W2")
    game.end()
    ends = []
    for start, end in [(8, 5), (5, 3), (3, 2), (2, 4)]:
        ends.append([(e.start, e.end) for e in game.do("move", (start, 0), (end, 0)).told[1]])
        game.end(2)
    assert ends == [[], [(None, (3, 0))], [((3, 0), (2, 0))], [((2, 0), None)]]


def test_builds_and_income_out_of_sight_are_not_told():
    game = foggy("W1 . . b2 b2", gold=900)
    assert told(game.end(), 1) == ["turn_started"]
    assert (told(game.build("W", (4, 0)), 1), told(game.build("W", (3, 0)), 1)) == ([], ["built"])


def test_enemies_are_numbered_in_order_of_first_sighting():
    game = foggy("W1 . . . b2 . . . b2", gold=900)
    game.end()
    game.build("W", (8, 0))
    game.build("A", (4, 0))
    game.end()
    (sighted,) = (e for e in game.do("move", HERE, (1, 0)).told[1] if isinstance(e, ev.Sighted))
    view = game.view(1)
    assert [view.name(sighted.unit), view.name(view.enemy_units[0])] == ["eA1", "eA1"]


def test_cancel_hides_again_what_everyone_learned():
    game = foggy("W1 . . . t W2")
    game.do("move", HERE, (2, 0))
    assert game.sees(1) and game.sees(2)
    game.do("cancel", (2, 0))
    assert (game.state, game.told(1), game.told(2)) == (game.start, [], [])


def test_under_fog_only_the_latest_action_is_cancelled_and_cancels_do_not_chain():
    game = foggy("W1 .\nW1 .")
    game.do("move", HERE, (1, 0))
    game.do("move", (0, 1), (1, 1))
    assert game.refusal("cancel", (1, 0)) == "not_latest"
    game.do("cancel", (1, 1))
    assert game.refusal("cancel", (1, 0)) == "not_latest"


def test_a_save_keeps_memory_and_the_move_that_can_be_cancelled():
    game = foggy("t . . W1 . . . . W2")
    game.do("move", (3, 0), (5, 0))
    loaded = load_state(save_state(game.state))
    assert loaded == game.state
    apply(loaded, next(a for a in legal_actions(loaded) if a.kind == "cancel"), MedianDice())
    assert loaded == game.start


def test_a_view_pickles_and_changing_it_leaves_the_game_alone():
    game = foggy("W1 . W2 . . . W2")
    view = game.view(1)
    assert pickle.loads(pickle.dumps(view)) == view
    view.position.units.clear()
    view.position.gold[1] = 9999
    view.position.board.masks.clear()
    assert game.state == game.start
    assert game.view(1).destinations(game.unit(HERE)) == [(1, 0)]


def test_a_hypothetical_state_plays_on_with_only_what_is_known():
    state = foggy("W1 . W2 . w . W2").view(1).hypothetical()
    assert (len(state.units), state.board.rows()[0]) == (2, "ppppppp")
    for _ in range(2):
        apply(state, legal_actions(state)[-2], MedianDice())
    assert (state.turn, state.mover) == (1, 1)


def test_off_turn_a_view_has_no_actions():
    view = foggy("W1 . W2").view(2)
    assert view.legal_actions() == []
    assert view.check(legal_actions(foggy("W1").state)[-1]).code == "not_your_turn"


def test_a_hypothetical_state_can_be_saved_and_a_views_own_position_says_why_not():
    view = foggy("W1 . W2 . . . . W2").view(1)
    assert load_state(save_state(view.hypothetical())).units == view.position.units
    with pytest.raises(EngineError, match="hypothetical"):
        save_state(view.position)
