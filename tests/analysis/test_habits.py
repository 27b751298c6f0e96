import pytest

from llm_arena import analyse, play_match
from llm_arena.results.stats import rates
from tactics_engine.overrides import RULE_SETS
from tests.support.positions import position, under
from tests.support.random_games import OWN_TURNS
from tests.support.reviews import begun, findings


def test_gold_is_idle_unless_it_is_saved_for_a_dearer_unit():
    def after_saving_for(kind):
        game = position("b1 . . h1", gold=200)
        game.end(2)
        game.build(kind, (0, 0))
        game.end()
        return findings(game, "idle_gold")

    assert after_saving_for("W") == ["kept 200 gold, with a Building free"]
    assert after_saving_for("S") == []


@pytest.mark.parametrize(("gold", "count"), [(350, 0), (400, 1)])
def test_a_unit_may_block_its_building_until_any_unit_is_affordable(gold, count):
    game = position("W1/b1 . . h1", gold=gold)
    game.end()
    assert len(findings(game, "idle_gold")) == count


def test_gold_is_not_idle_after_a_purchase_or_at_the_unit_limit():
    game = position("b1 . . h1", gold=2000)
    game.build("W", (0, 0))
    full = position("b1 W1 . h1", gold=2000, max_units_per_player=1)
    assert [(each.end(), findings(each, "idle_gold"))[1] for each in (game, full)] == [[], []]


def test_a_unit_is_idle_unless_it_moves_acts_guards_or_cannot():
    game = begun(position("W1 . W1 . W1/t1 . W1 . W1 .").set((8, 0), paralysis=2))
    game.do("move", (0, 0), (1, 0))
    game.do("wait", (2, 0))
    game.end()
    assert findings(game, "idle_units") == ["gave W2 and W4 nothing to do"]


def test_a_seizure_is_abandoned_unless_another_unit_takes_it_over():
    def after(*moves):
        game = position("W1 W1/b . . . . . . W2")
        game.do("seize", (1, 0))
        game.end(2)
        for move in moves:
            game.do("move", *move)
        game.end()
        return findings(game, "abandoned_seizures")

    leaves, relieves = ((1, 0), (2, 0)), ((0, 0), (1, 0))
    assert after(leaves) == ["left the Building at (1,0) with 25 of 40 HP to go"]
    assert after(leaves, relieves) == after() == []


def test_kills_are_missed_only_as_far_as_all_could_have_been_made():
    def missed(board, *wounded):
        game = position(board)
        for at in wounded:
            game.set(at, hp=1)
        game = begun(game)
        game.end()
        return findings(game, "missed_kills")

    assert missed("W1 . W2 . . . . W2", (2, 0)) == ["could have killed eW1 with W1 from (1,0)"]
    assert len(missed("W1 W2 W1 . . . . W2", (1, 0))) == 1
    assert len(missed("W2 W1 W2 . . . . W2", (0, 0), (2, 0))) == 1
    assert len(missed("W2 W1 W2 W1", (0, 0), (2, 0))) == 2
    assert missed("W1 W2") == []


def test_a_kill_that_another_blow_opens_is_missed_too():
    game = position("K1 A2 K1 . . . . . W2")
    game = begun(game.set((1, 0), hp=game.damage((0, 0), (1, 0)) + 1))
    game.hit((0, 0), (1, 0))
    game.end()
    assert findings(game, "missed_kills") == ["could have killed eA1 with K2 from (2,0)"]


def test_an_enemy_in_the_fog_is_no_missed_kill():
    games = [begun(position("B1 . . . . W2 W2", fog=fog).set((5, 0), hp=1)) for fog in (0, 1)]
    assert [(game.end(), len(findings(game, "missed_kills")))[1] for game in games] == [1, 0]


def test_a_win_is_missed_only_if_the_player_could_know_of_it():
    def missed(board, fog):
        game = begun(position(board, fog=fog, headquarters_health=15).set((1, 0), hp=1))
        game.end()
        return findings(game, "missed_wins")

    assert missed("W1 W2", False) == ["could have killed eW1 with W1 from (0,0), and won"]
    assert missed("W1 W2", True) == []
    assert missed("W1 W1 h2 . . W2", True) == ["could have won by seizing the HQ at (2,0) with W1"]


def test_an_attack_loses_the_trade_unless_it_helps_to_a_kill():
    def trades(*attackers):
        game = begun(position("C1 K2 B1 . . . . . W2").set((1, 0), hp=7))
        for at in attackers:
            game.hit(at, (1, 0))
        game.end()
        return findings(game, "losing_trades")

    assert trades((0, 0)) == ["sent C1 against eK1, to take 19 gold's worth of HP for 80"]
    assert trades((0, 0), (2, 0)) == []


def test_a_kill_that_depends_on_the_dice_is_not_missed():
    game = position("W1 W2 . . . . W2", **under("dice_pools"))
    hp = max(game.forecast((0, 0), (1, 0)).odds("damage"))
    game = begun(game.set((1, 0), hp=hp))
    game.end()
    assert findings(game, "missed_kills") == []


@pytest.mark.sample(2)
@pytest.mark.parametrize("rules", RULE_SETS)
def test_habits_are_counted_under_any_rules_and_seating(rules, tmp_path):
    players = ["bot:random", "bot:greedy"] * 2
    play_match(players, teams="2v2", rules=rules, seed=1, max_turns=10, out=tmp_path)
    analysis = analyse(tmp_path)
    greedy, random = analysis.players
    assert (greedy.games, greedy.loss) == (1, None)
    assert greedy.turns == 20 or (rules in OWN_TURNS and 20 < greedy.turns <= 40)
    if rules in ("legions", "orders"):  # which have figures in place of the usual habits
        name, figure = ("marches", "waits") if rules == "legions" else ("secret_orders", "routs")
        assert random.habits == greedy.habits == {}
        assert random.styles[name][figure] > greedy.styles[name][figure]
    else:
        assert sum(random.habits.values()) > sum(greedy.habits.values())
    assert "No turn is judged in 1 game" in analysis.warnings[0]


def test_an_interval_takes_a_game_as_the_unit():
    games = [(100, 10), (300, 10)]
    assert (rates.pooled(games), rates.standard_error(games)) == (20, 10)
    assert rates.interval([(1000, 100)], most=100) == (0, 100)
    assert rates.interval(games * 50, most=100) == pytest.approx((18.0, 22.0), abs=0.01)


def test_a_saving_is_forgiven_whichever_purchase_comes_first():
    game = position("b1 b1 . h1", gold=210)
    game.end(2)
    game.build("W", (0, 0))
    game.build("S", (1, 0))
    game.end()
    assert findings(game, "idle_gold") == []


def test_a_game_that_starts_in_mid_turn_counts_what_was_done_before():
    game = position("b1 W1 . W1/b . . . . . W2", gold=900)
    game.do("seize", (3, 0))
    game.end(2)
    game.do("move", (3, 0), (4, 0))
    game.do("move", (1, 0), (2, 0))
    game.build("W", (0, 0))
    game = begun(game)
    game.end()
    assert findings(game, "idle_units") == findings(game, "idle_gold") == []
    assert len(findings(game, "abandoned_seizures")) == 1


@pytest.mark.parametrize("out", [(), (3,)])
def test_taking_an_hq_among_three_is_a_win_only_once_the_third_is_out(out):
    game = position("W1 h2 . . . . W2 . h3", headquarters_health=15)
    game.state.eliminated = out
    game = begun(game)
    game.end()
    assert len(findings(game, "missed_wins")) == len(out)
