import pytest

from tactics_engine import legal_actions, new_state, parse_map
from tactics_engine.errors import MapError
from tactics_engine.opening import TWO_V_TWO
from tests.support.positions import position

HERE, NEXT = (0, 0), (1, 0)


def capture(game, at=HERE):
    game.state.structure_hp[game.tile(at)] = 1
    return game.do("seize", at)


def test_with_two_sides_the_first_hq_wins_even_if_there_is_another():
    game = position("W1/h2 h2")
    capture(game)
    assert game.state.result == ((1,), "hq_capture")
    assert (legal_actions(game.state), game.refusal("end_turn")) == ([], "game_over")


def test_a_neutral_hq_wins_nothing_and_becomes_an_hq_in_every_way():
    game = position("W1/h . W2")
    capture(game)
    assert (game.state.result, game.view(1).income) == (None, 300)
    game.end(2)
    game.do("move", HERE, NEXT)
    game.state.remove(game.unit(NEXT))
    game.end()
    game.do("move", (2, 0), HERE)
    capture(game)
    assert game.state.result == ((2,), "hq_capture")


def test_losing_the_last_unit_loses_and_the_board_is_left_as_it_stands():
    game = position("W1 W2 b2").set(NEXT, hp=1)
    game.hit(HERE, NEXT)
    assert (game.state.result, game.owner((2, 0))) == (((1,), "elimination"), 2)


def test_a_counter_can_end_the_game():
    game = position("W1 W2").set(HERE, hp=1)
    game.hit(HERE, NEXT)
    assert game.state.result == ((2,), "elimination")


def test_a_player_who_has_not_built_is_safe():
    game = position("W1 b2")
    game.end(6)
    assert game.state.result is None


def test_resigning_loses():
    game = position("W1 W2")
    game.do("resign")
    assert game.state.result == ((2,), "resignation")
    assert game.unit(HERE)


def test_the_turn_limit_draws_before_any_income():
    game = position("h1 h2", max_turns=2)
    assert [game.state.turn for _ in range(3) if game.end()] == [0, 1, 1]
    game.end()
    assert (game.state.result, game.state.turn, game.state.gold[1]) == (((), "turn_limit"), 2, 400)


def test_free_for_all_goes_on_after_an_hq_falls():
    game = position("W1/h2 W2/t W3/b2 t2")
    game.state.structure_hp = {1: 9, 2: 8}
    capture(game)
    assert (game.state.result, game.state.eliminated) == (None, (2,))
    assert [game.owner((x, 0)) for x in range(4)] == [1, 0, 0, 0]
    assert game.unit(NEXT) is None
    game.end()
    assert (game.state.mover, game.state.gold[2]) == (3, 250)
    assert (game.hp(NEXT), game.hp((2, 0))) == (9, 8)


def test_in_a_free_for_all_only_the_last_hq_eliminates():
    game = position("W1/h2 h2 W3")
    capture(game)
    assert game.state.eliminated == ()


def test_the_last_side_standing_wins():
    game = position("W1 W2 W3")
    game.do("resign")
    assert [action.kind for action in legal_actions(game.state)] == ["end_turn"]
    assert game.refusal("resign") == "eliminated"
    game.end()
    game.do("resign")
    assert game.state.result.winners == (3,)


def test_the_turn_number_rises_when_play_wraps_past_eliminated_seats():
    game = position("W1 W2 W3")
    game.do("resign")
    game.end(3)
    assert (game.state.mover, game.state.turn) == (2, 1)


def test_an_eliminated_players_hq_eliminates_nobody():
    game = position("W2/h1 W3")
    game.do("resign")
    game.end()
    capture(game)
    assert (game.owner(HERE), game.state.eliminated) == (2, (1,))


def teamed(row, **settings):
    return position(f"{row}\n" + "h4" + " w" * (len(row.split()) - 1), teams=TWO_V_TWO, **settings)


def test_teammates_do_not_fight_or_seize():
    game = teamed("M1/b3 W3")
    assert game.refusal("attack", HERE, NEXT) == "target_not_enemy"
    assert game.refusal("paralyze", HERE, NEXT) == "target_not_enemy"
    assert game.refusal("seize", HERE) == "friendly_structure"


def test_teammates_are_crossed_and_give_flank():
    assert (2, 0) in teamed("W1 W3 .").moves(HERE)
    assert teamed("R1 W2 C3").hit(HERE, NEXT)[0] == 9


def test_teammates_are_healed_and_cured_but_not_hasted():
    game = teamed("C1 W3 C1 S1").set(NEXT, hp=1, paralysis=2)
    game.do("heal", HERE, NEXT)
    game.do("cure", (2, 0), NEXT)
    assert (game.unit(NEXT).hp, game.unit(NEXT).paralysis) == (8, 0)
    assert game.refusal("haste", (3, 0), NEXT) == "target_not_own"


def test_a_teammates_buff_lasts_three_of_its_own_turns():
    game = teamed("S1 W3")
    game.do("attack_buff", HERE, NEXT)
    assert game.unit(NEXT).attack_buff == 4
    game.end(2)
    for _ in range(3):
        assert game.unit(NEXT).attack_buff
        game.end(4)
    assert not game.unit(NEXT).attack_buff


def test_gold_building_and_auto_heal_stay_with_each_player():
    game = teamed("W1/b3 b3").set(HERE, hp=1)
    assert game.refusal("create_unit", None, NEXT, "W") == "not_your_building"
    game.end(4)
    assert (game.unit(HERE).hp, game.state.gold[1], game.state.gold[3]) == (1, 400, 600)


def test_one_hq_wins_for_the_whole_team():
    game = teamed("W1/h2")
    capture(game)
    assert game.state.result == ((1, 3), "hq_capture")


def test_the_partner_plays_on_and_the_whole_team_wins():
    game = teamed("W1 W2 W3 W4")
    game.do("resign")
    game.end()
    game.do("resign")
    assert game.state.result is None
    game.end()
    game.set((3, 0), hp=1).hit((2, 0), (3, 0))
    assert game.state.result == ((1, 3), "elimination")


def test_teams_come_from_the_map_and_undeclared_players_stand_alone():
    assert new_state(parse_map("h_1_2,h_2,h_3_2,h_4")).sides == [(1, 3), (2,), (4,)]
    assert new_state(parse_map("h_1,h_2,h_3,h_4")).sides == [(1,), (2,), (3,), (4,)]
    assert new_state(parse_map("h_1_7,h_2_5,h_3_7,h_4_5"), teams=TWO_V_TWO).sides == [
        (1, 3),
        (2, 4),
    ]


@pytest.mark.parametrize(
    ("text", "teams", "sides"),
    [
        ("h_1_1,h_2,h_3_1", {1: 1, 3: 1}, [(1, 3), (2,)]),
        ("h_1_1,h_2_2,h_3_1,h_4_2", {1: 1, 3: 1}, [(1, 3), (2, 4)]),
        ("h_1_1,h_2_2,h_3_1,h_4_2", {1: 2, 2: 1}, [(1, 3), (2, 4)]),
        ("h_1_1,h_2,h_3_1,h_4", {2: 2, 4: 2}, [(1, 3), (2, 4)]),
        ("h_1_2,h_2,h_3,h_4", TWO_V_TWO, [(1, 3), (2, 4)]),
        ("h_1_1,h_2,h_3", {3: 1}, [(1, 3), (2,)]),
    ],
)
def test_teams_that_agree_with_the_map_add_to_its_own(text, teams, sides):
    assert new_state(parse_map(text), teams=teams).sides == sides


@pytest.mark.parametrize(
    ("text", "teams", "message"),
    [
        ("h_1_1,b_1_2,h_2", None, "Give each player one team"),
        ("h_1_0,h_2", None, "numbered from 1"),
        ("h_1_1,h_2_1", None, "same team"),
        ("h_1_1,h_2_1,h_3_2,h_4_2", TWO_V_TWO, "against the teams asked"),
        ("h_1,h_2", TWO_V_TWO, "has 2 players"),
    ],
)
def test_impossible_teams(text, teams, message):
    with pytest.raises(MapError, match=message):
        new_state(parse_map(text), teams=teams)
