"""The bots under `orders`."""

import pickle
from random import Random

import pytest

from llm_arena import play_match, resume_match, verify
from llm_arena.game.maps_and_rules import GENERATED, seeded_map
from llm_arena.players.bots import BOTS
from llm_arena.players.bots.orders.skirmish import FLEE, HOLD, PARTS, Order, Skirmish
from llm_arena.runs.match.setup import set_up
from llm_arena.support.errors import InputError
from tactics_engine import new_state
from tactics_engine.mechanics.orders.muster import roster
from tactics_engine.opening import with_odds
from tactics_engine.overrides import make_rules
from tactics_engine.view import view_of
from tests.support.bots import actions_of, one_turn, played
from tests.support.orders import battle, play_round
from tests.support.runs import replay

TACTICIAN = BOTS["tactician"].strategy


def army(bot, seed, odds=100):
    """The regiments that a bot buys, and the points that it leaves."""
    state = with_odds(set_up(["bot:random"] * 2, seed=1, rules="orders").opening(), {1: odds})
    scene = type(battle("W1 . W2"))(state)
    one_turn(scene, BOTS[bot].strategy, seed)
    return roster(scene.state).reserves[1], scene.state.gold[1]


@pytest.mark.parametrize("bot", ["random", "greedy", "tactician"])
@pytest.mark.parametrize("odds", [100, 200])
def test_a_bot_spends_its_points(bot, odds):
    for seed in range(3):
        assert army(bot, seed, odds)[1] < 36  # the cheapest regiment that needs no other


def test_tactician_varies_its_army():
    armies = ["".join(sorted(army("tactician", seed)[0])) for seed in range(10)]
    assert len(set(armies)) > 4 and len(set("".join(armies))) > 5


def test_tactician_charges_a_weaker_enemy_and_stays_to_seize():
    (action,) = one_turn(battle("W1 . . . W2\nW1 . . . .", "W"), TACTICIAN)
    assert (action.kind, action.target) == ("charge", (4, 0))
    scene = battle("W1/t" + " ." * 12 + " W2")
    one_turn(scene, TACTICIAN)
    play_round(scene)
    assert scene.state.structure_hp == {0: 15}


def test_tactician_leaves_a_structure_to_save_its_hq():
    scene = battle("W2/h1 . . . . . . W1/t . . h2\n. . . . . . . W1 . . .", "W")
    for _ in actions_of(scene.state, [TACTICIAN, BOTS["greedy"].strategy]):
        assert scene.state.owner(0) == 1
    assert scene.state.result == ((1,), "elimination")


def test_tactician_mixes_its_orders():
    chosen = {one_turn(battle("W1 . . . . . W2"), TACTICIAN, seed)[0] for seed in range(20)}
    assert len({action.kind for action in chosen}) > 1


@pytest.mark.parametrize(
    ("first", "second", "orders"),
    [
        (("charge", (0, 0), (5, 0)), ("advance", (5, 0), (4, 0)),
         [Order("charge", 1), Order("advance", 4)]),
        (("charge", (0, 0), (5, 0)), ("retreat", (5, 0)), [Order("charge", 1), FLEE]),
        (("advance", (0, 0), (2, 0)), ("support", (5, 0)), [Order("advance", 2), HOLD]),
    ],
)  # fmt: skip
def test_the_quick_model_moves_and_strikes_as_the_engine_does(first, second, orders):
    scene = battle("W1 . . . . A2 . . . .")
    model = Skirmish(scene.state, scene.state.board)
    model.play(orders, [0, 1])
    events = play_round(scene, [first], [second])
    assert model.tiles == [scene.state.army(seat)[0].tile for seat in (1, 2)]
    struck = {event.target.owner for event in events if event.type == "attacked"}
    assert {seat for seat, hp in enumerate(model.hp, 1) if hp < 15 * PARTS} == struck


@pytest.mark.sample(2)
@pytest.mark.parametrize(
    ("players", "teams", "settings"),
    [
        (2, None, {"starting_gold": 75}),
        (2, None, {"starting_gold": 100, "mechanics": {"dice_pools": False}}),
        (2, None, {"enabled_units": ["A"]}),
        (2, None, {"starting_gold": 900}),
        (3, None, {}),
        (4, {1: 1, 2: 2, 3: 1, 4: 2}, {"starting_gold": 150}),
        (2, None, {"extends": "orders+shuffled"}),
        (2, None, {"extends": "orders+march", "mechanics": {"standing_orders": False}}),
        (2, None, {"extends": "orders+heights", "mechanics": {"facing": False}}),
    ],
)
def test_the_bots_play_legally_and_fight_in_any_game(players, teams, settings):
    rules, fog = make_rules({"extends": "orders"} | settings), players % 2 == 0
    game_map = seeded_map(GENERATED, 2, players, rules)
    state = new_state(game_map, rules, fog=fog, teams=teams, max_turns=8)
    bots = [BOTS[name].strategy for name in ("tactician", "greedy") * 2][:players]
    kinds = {action.kind for _, action in actions_of(state, bots)}
    assert {"recruit", "deploy", "advance"} <= kinds
    assert len(state.units) < sum(state.built) or any(
        unit.hp < rules.units[unit.kind].health for unit in state.units.values()
    )


def test_tactician_can_be_pickled_in_mid_turn():
    view = view_of(battle("W1 . . . . W2\nA1 . . . . .\nK1 . . . . .").state, 1)
    bot = TACTICIAN(Random(0))
    bot.next_action(view)
    assert pickle.loads(pickle.dumps(bot)).next_action(view) == bot.next_action(view)


@pytest.mark.slow
def test_a_game_resumes_in_mid_turn_and_verifies(tmp_path):
    players = ["bot:tactician", "bot:tactician,odds=150"]
    whole = play_match(players, rules="orders", seed=3, max_turns=4, out=tmp_path / "a")
    lines = (whole.dir / "transcript.jsonl").read_text().splitlines(keepends=True)
    advances = [n for n, line in enumerate(lines) if '"kind":"advance"' in line]
    (tmp_path / "b").mkdir()
    (tmp_path / "b/transcript.jsonl").write_text("".join(lines[: advances[-3] + 1]))
    assert replay(resume_match(tmp_path / "b").dir) == replay(whole.dir)
    assert verify(tmp_path / "b", bots=True).finished


@pytest.mark.slow
def test_tactician_beats_greedy():
    games = [played(["tactician", "greedy"], seed=n, fog=n < 3, rules="orders") for n in range(6)]
    assert sum(game.outcome.winners == (1,) for game in games) >= 4


@pytest.mark.parametrize("bot", ["master", "champion", "level-3"])
def test_a_bot_that_cannot_play_is_refused_before_the_game(bot, tmp_path):
    with pytest.raises(InputError, match="bot:tactician,odds=150"):
        play_match([f"bot:{bot}", "bot:greedy"], rules="orders", out=tmp_path / "game")
    assert not (tmp_path / "game").exists()
