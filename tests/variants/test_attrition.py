import pytest

from tactics_engine import IllegalActionError
from tactics_engine.mechanics.comeback import comeback_bonus
from tactics_engine.mechanics.dormancy import dormant
from tests.support.positions import position, types, under

ROUND = {"unit_data": {"W": {"attack": 100, "defence": 0, "health": 300}}}


@pytest.mark.parametrize(("towers", "bonus"), [(0, 30), (4, 16), (9, 0)])
def test_a_tenth_of_the_leaders_structures_is_thirty_percent_less_damage(towers, bonus):
    row = "W1 W2" + " t1" * 9 + " t2" * towers  # and an HQ each
    scene = position(row, **under("comeback"), **ROUND)
    assert scene.hit((0, 0), (1, 0)) == (100 - bonus, 80)


def test_the_bonus_softens_seizures_and_changes_only_as_a_turn_starts():
    scene = position("W1/h2 W1/t" + " t1" * 9, **under("comeback"), tower_health=15)
    assert scene.do("seize", (0, 0)).events[0].hp == 50 - 10
    scene.do("seize", (1, 0))
    assert comeback_bonus(scene.state, 2) == 30
    scene.state.holdings[2] |= scene.state.holdings[1] & 0b111100
    scene.state.holdings[1] &= ~0b111100
    assert comeback_bonus(scene.state, 2) == 30
    scene.end()
    assert comeback_bonus(scene.state, 2) == 9  # 5 against 7


def test_allies_count_their_structures_together_and_all_are_told():
    teams = {1: 1, 3: 1, 2: 2, 4: 2}
    scene = position("t1 t1 t3 t3 W4", fog=True, teams=teams, **under("comeback"))
    assert [comeback_bonus(scene.view(4).position, seat) for seat in range(1, 5)] == [0, 22, 0, 22]


def test_passing_through_costs_six_rounds():
    scene = position("W1 W2 . .", **under("pass_through"), **ROUND)
    assert scene.moves((0, 0)) == {(2, 0), (3, 0)}
    assert scene.do("move", (0, 0), (2, 0)).events[1].damage == 6 * 16  # a fifth of 80 each
    assert scene.unit((1, 0)).hp == 300 and scene.refusal("cancel", (2, 0)) == "eventful_move"


def test_each_enemy_takes_its_price_unless_paralyzed_or_avoided():
    scene = position("B1 W2 W2 A2 .", **under("pass_through")).set((2, 0), paralysis=2)
    assert [event.damage for event in scene.do("move", (0, 0), (4, 0)).events[1:]] == [8, 3]
    stunned = position("K1 B2 .\n. W2 .", **under("pass_through")).set((1, 1), paralysis=2)
    assert types(stunned.do("move", (0, 0), (2, 0)).events) == ["moved"]
    around = position("B1 W2 .\n. . .", **under("pass_through"))
    assert types(around.do("move", (0, 0), (2, 0)).events) == ["moved"]


def test_a_fatal_passage_opens_no_option_and_threatens_nothing():
    scene = position("W1 W2 . W2\nw w w W1", **under("pass_through")).set((0, 0), hp=6)
    assert {option.stand for option in scene.view(1).options(scene.unit((0, 0)))} == {(0, 0)}
    assert (3, 0) not in next(iter(scene.view(2).threats().values()))
    with pytest.raises(IllegalActionError, match="fatal_route"):
        scene.forecast((0, 0), (3, 0), stand=(2, 0))
    assert types(scene.do("move", (0, 0), (2, 0)).events) == ["moved", "hurt", "died"]


def test_a_hidden_enemy_still_ambushes():
    scene = position("B1 . . W2 .", fog=True, explored=True, **under("pass_through"))
    assert types(scene.do("move", (0, 0), (4, 0)).events) == ["moved", "ambushed"]


@pytest.mark.parametrize(
    ("force", "guards", "structure"), [(600, [300], 900), (800, [100], 900), (1000, [], 800)]
)
def test_the_garrison_is_used_up_one_by_one_before_the_structure(force, guards, structure):
    units = {"W": {"health": 300}, "B": {"health": force}}
    rows = ". W2 . W2\nW2 B1/t2 W2 ."
    scene = position(rows, **under("garrison"), unit_data=units, tower_health=900)
    scene.do("seize", (1, 1))
    assert [unit.hp for unit in scene.state.army(2) if unit.at != (3, 0)] == guards
    assert scene.hp((1, 1)) == structure


def test_the_most_wounded_guard_is_in_front_and_others_structures_have_none():
    scene = position("W2 W1/t2 W2 W1/t", **under("garrison")).set((2, 0), hp=4)
    assert scene.do("seize", (3, 0)).events[0].hp == 15
    hurt = [event for event in scene.do("seize", (1, 0)).events if event.type == "hurt"]
    assert [(event.damage, event.hp) for event in hurt] == [(4, 0), (11, 4)]


def test_a_capture_counts_although_it_kills_the_owners_last_unit():
    scene = position("W1/h2 W2 . W3 . W4", extends="attrition", teams={1: 1, 3: 1, 2: 2, 4: 2})
    scene.set((1, 0), hp=3).state.structure_hp[0] = 10
    assert scene.do("seize", (0, 0)).events[-1].winners == (1, 3)
    scene = position("W1/b2 W2 . W3", extends="attrition", building_health=10).set((1, 0), hp=3)
    scene.do("seize", (0, 0))
    assert scene.owner((0, 0)) == 1 and scene.state.eliminated == (2,)
    assert (0, 0) not in dormant(scene.state)


def test_a_garrison_that_was_the_last_unit_ends_the_game():
    scene = position("W1/t2 C2", **under("garrison"))
    assert types(scene.do("seize", (0, 0)).events)[-1] == "game_ended"


@pytest.mark.parametrize(
    ("row", "most", "hp"),
    [(". b1 .", 10, 8), ("W1 b1 .", 10, 12), ("W1 W1/b1 W1", 10, 20), ("W1 W1/b1 W1", 2, 16),
     ("W1 W2/b1 W1", 10, 8)],
)  # fmt: skip
def test_repair_grows_with_the_garrison_up_to_a_cap_and_not_under_an_enemy(row, most, hp):
    scene = position(row, **under(garrison={"most_repairers": most}))
    scene.state.structure_hp[1] = 8
    scene.end(2)
    assert scene.hp((1, 0)) == hp


def fallen(**options):
    """Player 3 is out, and it is player 1's turn again."""
    scene = position("W1 t3 . W2 . . . . . . b3", **under("dormancy"), **options)
    scene.end(2)
    scene.do("resign")
    scene.end()
    return scene


def test_the_structures_of_one_who_is_out_lie_dormant_and_are_taken_by_occupation():
    scene = fallen()
    assert scene.owner((1, 0)) == 0 and dormant(scene.state)[1, 0].level == 5
    scene.do("move", (0, 0), (1, 0))
    assert scene.refusal("seize", (1, 0)) == "dormant"
    assert scene.end().events[0].turns_left == 1
    scene.end()
    assert dormant(scene.state)[1, 0].level == 5 and dormant(scene.state)[10, 0].level == 4
    assert scene.end().events[0].captured and (1, 0) not in dormant(scene.state)
    assert (scene.owner((1, 0)), scene.hp((1, 0))) == (1, 25)


def test_leaving_starts_the_count_again():
    scene = fallen()
    for start, end in [((0, 0), (1, 0)), ((1, 0), (0, 0)), ((0, 0), (1, 0))]:
        scene.do("move", start, end)
        scene.end(2)
    assert scene.owner((1, 0)) == 0 and dormant(scene.state)[1, 0].held == 1


def test_an_empty_one_decays_to_an_ordinary_neutral_structure():
    scene = fallen()
    scene.end(2 * 4)
    assert dormant(scene.state)[1, 0].level == 1
    scene.end(2)
    scene.do("move", (0, 0), (1, 0))
    assert not dormant(scene.state) and scene.do("seize", (1, 0)).events[0].hp == 15


def test_only_those_in_sight_are_known():
    scene = fallen(fog=True)
    assert dormant(scene.view(1).position).keys() == {(1, 0)}
    assert {event.at for event in scene.told(1) if event.type == "decayed"} == {(1, 0)}
