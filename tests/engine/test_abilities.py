import pytest

from tests.support.positions import position

CASTER, NEXT = (0, 0), (1, 0)


@pytest.mark.parametrize(
    ("ability", "caster", "others", "distances"),
    [
        ("heal", "C1", "W1", [1, 2, 3]),
        ("cure", "C1", "W1", [1, 2, 3]),
        ("paralyze", "M1", "W2", [1, 2]),
        ("haste", "S1", "W1", [1, 2]),
        ("attack_buff", "S1", "W1", [0, 1, 2]),
        ("defence_buff", "S1", "W1", [0, 1, 2]),
    ],
)
def test_range_side_and_caster(ability, caster, others, distances):
    def scene(caster, others):
        game = position(caster + f" {others}" * 4).set(CASTER, hp=1)
        for x in range(1, 5):
            game.set((x, 0), hp=1, paralysis=2 * (ability == "cure"))
        return game

    game = scene(caster, others)
    assert [x for x in range(5) if not game.refusal(ability, CASTER, (x, 0))] == distances
    assert scene("W1", others).refusal(ability, CASTER, NEXT) == "no_such_ability"
    wrong_side = scene(caster, "W2" if others == "W1" else "W1").refusal(ability, CASTER, NEXT)
    assert wrong_side in ("target_not_friend", "target_not_enemy")
    game.do(ability, CASTER, NEXT)
    assert game.refusal("wait", CASTER) == "already_acted"


@pytest.mark.parametrize(("hp", "after"), [(3, 10), (12, 15)])
def test_heal_gives_seven_up_to_the_maximum(hp, after):
    game = position("C1 W1").set(NEXT, hp=hp)
    assert game.do("heal", CASTER, NEXT).events[0].healed == after - hp
    assert game.unit(NEXT).hp == after


def test_heal_and_cure_need_a_patient_other_than_the_cleric():
    game = position("C1 W1").set(CASTER, hp=1)
    assert game.refusal("heal", CASTER, NEXT) == "target_unhurt"
    assert game.refusal("cure", CASTER, NEXT) == "target_not_paralyzed"
    assert game.refusal("heal", CASTER, CASTER) == "target_is_self"


def test_paralyze_does_no_damage_and_draws_no_counter():
    game = position("M1 W2")
    game.do("paralyze", CASTER, NEXT)
    assert (game.unit(CASTER).hp, game.unit(NEXT).hp) == (10, 15)


def test_paralysis_takes_two_turns():
    game = position("M1 W2 .")
    game.do("paralyze", CASTER, NEXT)
    game.end()
    for _ in range(2):
        assert game.refusal("move", NEXT, (2, 0)) == "paralyzed"
        assert game.refusal("attack", NEXT, CASTER) == "paralyzed"
        game.end(2)
    assert game.refusal("attack", NEXT, CASTER) is None


def test_no_counter_and_no_second_paralysis_until_the_first_free_turn():
    game = position("M1 B2 C1\n. M1 .")
    game.do("paralyze", CASTER, NEXT)
    for _ in range(3):
        assert game.hit((2, 0), NEXT)[1] == 0
        assert game.refusal("paralyze", (1, 1), NEXT) == "target_paralyzed"
        game.end(2)
    assert game.refusal("paralyze", (1, 1), NEXT) is None
    assert game.hit((2, 0), NEXT)[1] == 6


def test_a_cured_unit_gets_a_full_move_and_action():
    game = position("C1 W1 . W2").set(NEXT, paralysis=2)
    game.do("cure", CASTER, NEXT)
    game.do("move", NEXT, (2, 0))
    assert game.hit((2, 0), (3, 0)) == (7, 5)


@pytest.mark.parametrize(
    ("ability", "row"),
    [
        ("paralyze", "M1 W2 W2"),
        *((a, "S1 W1 W1") for a in ("haste", "attack_buff", "defence_buff")),
    ],
)
def test_cast_on_one_turn_is_ready_two_later(ability, row):
    game = position(row)
    game.do(ability, CASTER, NEXT)
    game.end(2)
    assert game.refusal(ability, CASTER, (2, 0)) == "on_cooldown"
    game.end(2)
    assert game.refusal(ability, CASTER, (2, 0)) is None


def test_cooldowns_are_separate_and_the_two_buffs_stack():
    game = position("S1 W1 W2")
    game.do("attack_buff", CASTER, NEXT)
    game.end(2)
    assert game.refusal("haste", CASTER, NEXT) is None
    game.do("defence_buff", CASTER, NEXT)
    assert game.hit(NEXT, (2, 0)) == (10, 2)


def test_a_buff_lasts_three_turns_and_cannot_be_recast():
    game = position("S1 W1 B2\n. S1 .", unit_data={"B": {"health": 99, "attack": 1}})
    game.do("attack_buff", CASTER, NEXT)
    for _ in range(3):
        assert game.refusal("attack_buff", (1, 1), NEXT) == "already_active"
        assert game.hit(NEXT, (2, 0))[0] == 13
        game.end(2)
    assert game.hit(NEXT, (2, 0))[0] == 9


def test_a_sorcerer_that_buffs_itself_keeps_buff_and_cooldown():
    game = position("S1")
    game.do("defence_buff", CASTER, CASTER)
    assert (game.unit(CASTER).defence_buff, game.unit(CASTER).cooldown("defence_buff")) == (3, 2)


def hasted(row, **settings):
    game = position(row, **settings)
    game.do("haste", CASTER, NEXT)
    return game


def test_haste_gives_exactly_one_more_move_and_action():
    game = hasted("S1 W1 . B2\n. . . .")
    game.do("move", NEXT, (2, 0))
    game.hit((2, 0), (3, 0))
    game.do("move", (2, 0), (3, 1))
    game.hit((3, 1), (3, 0))
    assert game.refusal("wait", (3, 1)) == "already_acted"


def test_haste_does_not_return_a_move_until_the_unit_acts_or_waits():
    game = position("S1 . W1 . .")
    game.do("move", (2, 0), NEXT)
    game.do("haste", CASTER, NEXT)
    assert game.refusal("move", NEXT, (4, 0)) == "already_moved"
    game.do("wait", NEXT)
    assert game.refusal("move", NEXT, (4, 0)) is None


@pytest.mark.parametrize("spend", ["wait", "attack", "build"])
def test_a_spent_unit_is_refreshed_at_once_and_only_once(spend):
    game = position("S1 b1 B2" if spend == "build" else "S1 W1 B2")
    if spend == "build":
        game.build("W", NEXT)
    else:
        game.do(spend, NEXT, (2, 0) if spend == "attack" else None)
    game.do("haste", CASTER, NEXT)
    game.hit(NEXT, (2, 0))
    assert game.refusal("wait", NEXT) == "already_acted"


def test_a_hasted_unit_may_seize_twice():
    game = hasted("S1 W1/t")
    game.do("seize", NEXT)
    game.do("seize", NEXT)
    assert game.owner(NEXT) == 1


def test_an_ability_spends_a_hasted_action_and_keeps_its_cooldown():
    game = hasted("S1 M1 W2 W2")
    game.do("paralyze", NEXT, (2, 0))
    assert game.refusal("paralyze", NEXT, (3, 0)) == "on_cooldown"
    assert game.refusal("attack", NEXT, (3, 0)) is None


def test_a_refresh_resets_the_charge():
    game = hasted("S1 K1 . . . B2")
    game.do("move", NEXT, (4, 0))
    assert [game.hit((4, 0), (5, 0))[0] for _ in range(2)] == [10, 7]


def test_whom_haste_cannot_target():
    assert position("S1").refusal("haste", CASTER, CASTER) == "target_is_self"
    assert (
        position("S1 W1").set(NEXT, paralysis=1).refusal("haste", CASTER, NEXT)
        == "target_paralyzed"
    )
    assert hasted("S1 W1 S1").refusal("haste", (2, 0), NEXT) == "already_active"


def test_a_second_sorcerer_may_haste_after_the_refresh():
    game = hasted("S1 W1 S1")
    game.do("wait", NEXT)
    game.do("haste", (2, 0), NEXT)
    game.do("wait", NEXT)
    game.do("wait", NEXT)
    assert game.refusal("wait", NEXT) == "already_acted"


def test_unused_haste_ends_with_the_turn():
    game = hasted("S1 W1")
    game.end(2)
    game.do("wait", NEXT)
    assert game.refusal("wait", NEXT) == "already_acted"


def test_cancel_returns_to_where_the_second_action_began():
    game = hasted("S1 W1 . .")
    game.do("move", NEXT, (2, 0))
    game.do("wait", (2, 0))
    assert game.refusal("cancel", (2, 0)) == "not_moved"
    game.do("move", (2, 0), (3, 0))
    game.do("cancel", (3, 0))
    assert game.unit((2, 0)).kind == "W"
