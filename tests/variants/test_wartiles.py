from collections import Counter
from fractions import Fraction
from itertools import product
from random import Random

import pytest
from scipy.stats import chisquare

from tactics_engine import Action, SeededDice, apply
from tests.support.positions import position, types, under

PENALTIES = ("moving_shot", "long_range", "cover", "weakened")
ONE_DIE = {"unit_data": {"A": {"attack": 1}, "W": {"defence": 0}, "K": {"attack": 1}}}


def wounds(attack_rolls, defence_rolls, bonus=0, guard=0):
    """As the source words it, die by die."""

    def successes(rolls, shift):
        return sum(roll == 6 or (roll != 1 and roll + shift >= 4) for roll in rolls)

    return max(0, successes(attack_rolls, bonus) - successes(defence_rolls, guard))


@pytest.mark.parametrize(("bonus", "guard"), [(0, 0), (1, 0), (0, 1), (-1, 1)])
def test_the_odds_are_those_of_counting_every_roll(bonus, guard):
    units = {"W": {"attack": 4, "defence": 2}}
    scene = position("W1 W2", **under("dice_pools", "weakened"), unit_data=units)
    scene.set((0, 0), attack_buff=int(bonus > 0), hp=7 if bonus < 0 else 15)
    scene.set((1, 0), defence_buff=guard)
    rolls = product(range(1, 7), repeat=6)
    counted = Counter(3 * wounds(each[:4], each[4:], bonus, guard) for each in rolls)
    odds = scene.forecast((0, 0), (1, 0)).odds("damage")
    assert odds == {damage: Fraction(count, 6**6) for damage, count in counted.items()}


def hit_chance(scene, target, stand=None):
    return 1 - scene.forecast((0, 0), target, stand).odds("damage")[0]


def test_each_penalty_raises_the_roll_needed_but_a_six_always_hits():
    def chance(row, stand=None, hp=15):
        scene = position(row, extends="wartiles", **ONE_DIE).set((0, 0), hp=hp)
        return hit_chance(scene, (len(row.split()) - 1, 0), stand) * 6

    assert chance("A1 . W2") == 3
    assert chance("A1 . . W2") == 2  # beyond half of 3, rounded up
    assert chance("A1 . . W2", stand=(1, 0)) == 2
    assert chance("A1 . W2/f") == 2
    assert (chance("A1 . W2", hp=8), chance("A1 . W2", hp=7)) == (3, 2)
    assert chance("A1 . . W2/f") == 1
    assert chance("A1 . . . W2/f", stand=(1, 0), hp=7) == 1


def test_bonuses_lower_it_but_a_one_always_misses():
    scene = position("K1 . . . W2/f", extends="wartiles", **ONE_DIE)
    assert hit_chance(scene, (4, 0), (3, 0)) * 6 == 4  # a charge, and melee has no shot's penalties
    assert hit_chance(scene.set((0, 0), attack_buff=1), (4, 0), (3, 0)) * 6 == 5
    easy = position("K1 . . . W2", **under(dice_pools={"success": 2}), **ONE_DIE)
    assert hit_chance(easy, (4, 0), (3, 0)) * 6 == 5


def test_weakened_begins_at_exactly_half():
    def modifiers(hp):
        scene = position("M1 W2", **under("weakened")).set((0, 0), hp=hp)
        return scene.forecast((0, 0), (1, 0)).modifiers

    assert "weakened" in modifiers(5) and "weakened" not in modifiers(6)


def test_without_dice_a_penalty_takes_a_third_off():
    units = {"A": {"attack": 90}, "W": {"defence": 0}}
    scene = position("A1 . . W2/f", **under(*PENALTIES), unit_data=units)
    assert scene.damage((0, 0), (3, 0)) == 40


def test_a_counter_has_four_fifths_of_the_dice_and_other_multipliers_scale_the_wounds():
    scene = position("W1 W2", **under("dice_pools", "facing")).tag((1, 0), "facing", "right")
    forecast = scene.forecast((0, 0), (1, 0))
    assert list(forecast.odds("damage"))[:4] == [0, 4, 9, 13]
    assert max(forecast.odds("counter")) == 8 * 3 and sum(forecast.odds("counter").values()) == 1


def assert_fits(counts, odds):
    """Outcomes too rare for the test are pooled."""
    total = counts.total()
    assert counts.keys() <= odds.keys()
    common = [key for key, chance in odds.items() if chance * total >= 10]
    seen, expected = [counts[key] for key in common], [float(odds[key] * total) for key in common]
    if len(common) < len(odds):
        seen, expected = [*seen, total - sum(seen)], [*expected, total - sum(expected)]
    assert chisquare(seen, expected).pvalue > 0.001


@pytest.mark.slow
def test_the_games_dice_and_real_dice_both_come_out_as_forecast():
    scene = position("R1 W2", extends="wartiles")
    forecast, dice, random = scene.forecast((0, 0), (1, 0)), SeededDice(1), Random(1)
    played, thrown, routs = Counter(), Counter(), Counter()

    def throw(count):
        return [random.randint(1, 6) for _ in range(count)]

    for _ in range(10_000):
        hit, *rest = apply(scene.state.copy(), Action("attack", (0, 0), (1, 0)), dice)
        played[hit.damage, hit.counter, hit.evaded] += 1
        failed = [e.unit.owner for e in rest if e.type == "took_test" and not e.passed]
        routs[[None, "attacker_routed", "target_routed"][sum(failed)]] += 1

        damage = 3 * wounds(throw(9), throw(6))
        evaded = damage < 15 and random.random() < 0.15
        weakened = 15 - damage <= 7.5
        counter = 0 if evaded or damage >= 15 else 3 * wounds(throw(8), throw(3), -weakened)
        thrown[damage, counter, evaded] += 1
    odds = {(each.damage, each.counter, each.evaded): each.chance for each in forecast.outcomes}
    assert_fits(played, odds)
    assert_fits(thrown, odds)
    sequels = dict(forecast.sequels)
    assert_fits(routs, sequels | {None: 1 - sum(sequels.values())})
    with pytest.raises(AssertionError):  # so the test can tell when the odds are a little off
        other = scene.set((1, 0), hp=13).forecast((0, 0), (1, 0)).outcomes
        assert_fits(played, {(o.damage, o.counter, o.evaded): o.chance for o in other})


def test_the_loser_tests_on_the_lower_of_two_dice_or_on_one_if_weakened():
    def sequels(row, **state):
        scene = position(row, **under("discipline", "weakened")).set(
            (len(row.split()) - 1, 0), **state
        )
        return dict(scene.forecast((0, 0), (len(row.split()) - 1, 0)).sequels)

    assert sequels("W1 W2") == {"target_routed": Fraction(4, 36)}  # both dice above 4
    assert sequels("W1 W2", hp=14) == {"target_routed": Fraction(2, 6)}
    assert sequels("C1 W2") == {"attacker_routed": Fraction(3, 6)}
    assert sequels("W1 W2", hp=7) == sequels("A1 . W2") == {}  # the dead, and a shot


def routed(row=". . . W1 W2 . . . ."):
    scene = position(row, **under("discipline"))
    assert types(scene.roll("attack", (3, 0), (4, 0), 1).told[2]) == ["attacked", "took_test"]
    return scene


def test_a_routed_unit_can_only_retreat_in_its_next_turn():
    scene = routed(". . . W1 W2/t . . . .\nw w . . w w w w w")
    assert scene.view(1).threats() == {scene.view(1).unit_at((4, 0)): []}
    scene.end()
    assert scene.moves((4, 0)) == {(5, 0), (6, 0), (7, 0)}
    assert scene.refusal("attack", (4, 0), (3, 0)) == "routed"
    assert scene.refusal("seize", (4, 0)) == scene.refusal("wait", (4, 0)) == "routed"
    scene.do("move", (4, 0), (5, 0))
    assert scene.refusal("wait", (5, 0)) is None
    scene.end(2)
    assert scene.unit((5, 0)).tags == () and (4, 0) in scene.moves((5, 0))


def test_it_retreats_by_itself_if_left_and_stays_if_cornered():
    scene = routed()
    assert types(scene.end(2).events)[:2] == ["obeyed", "moved"] and scene.unit((7, 0))
    cornered = routed(". . . W1 W2")
    cornered.end()
    assert cornered.refusal("wait", (4, 0)) is None
    cornered.end()
    assert cornered.unit((4, 0)).tags == ()


def test_no_retreat_leads_through_an_enemy():
    scene = position("W1 W2 . .\n. w w w", **under("discipline", "pass_through"))
    scene.tag((0, 0), "routed", "this turn")
    assert scene.moves((0, 0)) == {(0, 1)}


def test_a_unit_that_passes_fights_on():
    scene = position("W1 W2", **under("discipline"))
    assert scene.roll("attack", (0, 0), (1, 0), 0).events[1].passed
    scene.end()
    assert scene.refusal("attack", (1, 0), (0, 0)) is None


def test_dangerous_ground_wounds_on_a_one_for_each_step_but_the_one_that_leaves():
    scene = position("W1/d d d .", **under("dangerous_terrain"))
    perils = scene.view(1).route_hazards(scene.unit((0, 0)))
    assert [len(perils[x, 0]) for x in (1, 2, 3)] == [1, 2, 2]
    assert {(peril.chance, peril.damage) for peril in perils[3, 0]} == {(Fraction(1, 6), 3)}
    assert scene.roll("move", (0, 0), (3, 0), 1, 0).events[1].hp == scene.unit((3, 0)).hp == 12


def test_a_move_that_rolled_cannot_be_taken_back_and_a_safe_route_is_preferred():
    scene = position("B1 d .\n. . .", **under("dangerous_terrain"))
    assert scene.view(1).route_hazards(scene.unit((0, 0))).keys() == {(1, 0)}
    scene.roll("move", (0, 0), (1, 0), 0)
    assert scene.refusal("cancel", (1, 0)) == "eventful_move"


def test_a_forecast_counts_the_chance_of_dying_on_the_way():
    scene = position("W1 d d W2", **under("dangerous_terrain")).set((0, 0), hp=6)
    forecast = scene.forecast((0, 0), (3, 0), stand=(2, 0))
    assert forecast.odds("damage") == {0: Fraction(1, 36), 7: Fraction(35, 36)}
    assert forecast.dies == Fraction(11, 36)  # one wound leaves too little for the counter of 5


@pytest.mark.parametrize(
    ("goal", "told"), [((2, 0), ["moved", "hurt", "died"]), ((5, 0), ["moved"])]
)
def test_a_death_on_the_way_is_told_only_to_those_who_see_it(goal, told):
    scene = position("W2 . d W1 . d W1", fog=True, **under("dangerous_terrain")).set((3, 0), hp=1)
    assert types(scene.roll("move", (3, 0), goal, 1).told[2]) == told
