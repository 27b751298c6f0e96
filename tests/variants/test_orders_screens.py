"""A person plays `orders`, full screen and by typing."""

import io
import random

import pytest
from rich.console import Console

from llm_arena import verify
from llm_arena.runs.match.setup import set_up
from llm_arena.ui.screens import game
from llm_arena.ui.screens.guide import game_keys, help_pages, welcome
from llm_arena.ui.screens.rulebook import Rulebook
from tests.frontends.test_orders import choose, pick, play
from tests.support.orders import battle, secret_options
from tests.support.runs import replay
from tests.support.screens import header, in_a_loop, started

FIELD = "W1 W1 . . . W2 W2 h2\nA1 h1 . . . . . ."


def orders_of(folder, seat):
    actions = replay(folder)["actions"]
    return [" ".join(map(str, each["action"].values())) for each in actions if each["seat"] == seat]


def test_an_army_is_bought_deployed_and_ordered_by_pointing(tmp_path):
    def take_turn(orders):
        if orders.view.position.turn:
            orders.confirm()
            assert len(orders.overlay.chosen) == 3
            goal = next(at for at in orders.overlay.reach if not orders.view.unit_at(at))
            pick(orders, goal)
            choose(orders, "Advance (")
            assert orders.unused() == ["3 units can still be given an order: A4, A5, A6."]
            orders.resign()
        elif orders.view.gold(1):
            orders.choose_type()
            choose(orders, "Knight")
            assert "too few units of the rarity below" in orders.notice
            orders.menu.index = 0
            warriors, archers = (3 * orders.view.rules.units[kind].cost for kind in "WA")
            choose(orders, f"Warrior   x3 base {warriors:>4}")
            assert orders.menu.title == f"Recruit: {250 - warriors} points left"
            choose(orders, "Archer")
            assert orders.unused() == [
                f"You can still recruit with your {250 - warriors - archers} points."
            ]
        else:
            assert orders.cursor in orders.overlay.reach
            orders.confirm()
            orders.confirm()
        orders.end_turn()

    match = set_up(["human", "bot:greedy"], rules="orders", seed=1)
    play(match, tmp_path, take_turn)
    kinds = [each.split()[0] for each in orders_of(tmp_path, 1) if each != "end_turn"]
    assert kinds == ["recruit", "recruit", "deploy", "deploy", "advance", "resign"]


def test_a_regiment_takes_one_order_from_any_of_its_units(tmp_path):
    def take_turn(orders):
        pick(orders, (0, 0), (5, 0))
        assert orders.menu.choice.label.split("\n  ")[:2] == [
            "Charge eW1",
            "1 of 2 arrive if they stay",
        ]
        orders.confirm()
        pick(orders, (1, 0))
        assert orders.notice == "Not possible: the regiment has its order for this turn."
        pick(orders, (0, 1), (7, 1))
        assert orders.notice.startswith("Not possible") and "unknown" not in orders.notice
        pick(orders, (0, 1))
        choose(orders, "Retreat")
        assert not orders.unused()
        orders.resign()

    play(header(battle(FIELD, "W"), "human", "bot:random"), tmp_path, take_turn)
    assert orders_of(tmp_path, 1) == ["charge [0, 0] [5, 0]", "retreat [0, 1]", "resign"]


def test_a_tool_is_chosen_first_and_then_aimed(tmp_path):
    def take_turn(orders):
        pick(orders, (0, 0), (0, 0))
        choose(orders, "Charge: pick a target")
        assert not orders.overlay.reach and orders.overlay.targets == {(5, 0), (6, 0)}
        orders.back()
        assert orders.overlay.reach
        pick(orders, (0, 0))
        choose(orders, "Advance: pick a tile")
        assert not orders.overlay.targets
        pick(orders, (1, 0))  # which a friend stands on
        choose(orders, "Advance (1,0)")
        orders.resign()

    play(header(battle(FIELD, "W"), "human", "bot:random"), tmp_path, take_turn)
    assert orders_of(tmp_path, 1) == ["advance [0, 0] [1, 0]", "resign"]


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("rules", "seed", "tools"),
    [
        ("orders", 0, {"recruit", "deploy", "advance"}),
        ("orders", 1, {"recruit", "deploy", "advance"}),
        ("initiative", 1, {"enlist", "move"}),
        ("legions", 1, {"enlist", "march"}),
    ],
)
def test_aimless_keys_play_a_sound_game(rules, seed, tools, tmp_path):
    rng = random.Random(seed)

    def take_turn(orders):
        def anywhere():
            pick(orders, rng.choice([each.at for each in orders.view.units] or [(0, 0)]))

        def wander():
            orders.step(rng.randint(-2, 2), rng.randint(-2, 2))

        keys = [orders.back, orders.next_stop, orders.choose_type, anywhere]
        for _ in range(50):
            rng.choice(keys + [wander, orders.confirm] * 3)()
            assert orders.hint and orders.overlay
        orders.end_turn()

    match = set_up(["human", "bot:random"], rules=rules, seed=seed, fog=seed > 0, max_turns=6)
    assert tools < set(play(match, tmp_path, take_turn))
    assert verify(tmp_path).finished


def test_the_help_offers_nothing_that_the_rules_lack():
    match = header(battle(FIELD), "human", "bot:random")
    rulebook, out = Rulebook(battle(FIELD).view(1)), Console(file=io.StringIO(), width=400)
    out.print(*help_pages(rulebook, game_keys(rulebook.rules)).values())
    out.print(*welcome(match.opening(), match.adjudication, [1]))
    text = out.file.getvalue().lower().replace("there is no income", "").replace("building", "")
    assert "recruit" in text and "→+!←" in text
    lacking = ("gold", "income", "undo", "move back", "build", "wait", "paralyzed", "could be hit")
    assert [word for word in lacking if word in text] == []


@pytest.mark.slow
@in_a_loop
async def test_the_last_player_watches_the_round_a_stage_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr(game, "PACE", 10**9)
    scene = battle(FIELD, "W")
    scene.tag((0, 0), "secret_order", "retreat").tag((1, 0), "secret_order", "retreat")
    scene.state.mover = 2
    async with started(header(scene, "bot:random", "human"), tmp_path) as terminal:
        await terminal.see("In regiment 1")
        assert not {"Gold", "Build", "Undo", "Danger"} & set(terminal.words.split())
        await terminal.press("u d w b")
        assert "Not possible" not in terminal.words and "←" not in terminal.text
        await terminal.click(5, 0)
        await terminal.click(3, 0)
        await terminal.press("enter")
        await terminal.see("Ordered to advance to (3,0)")
        await terminal.press("e")
        viewer = terminal.app.session.viewer
        viewer.advance()
        await terminal.see("All players: orders")
        assert "←" in terminal.tile(1, 0) and "W1" in terminal.tile(5, 0)
        monkeypatch.setattr(game, "PACE", 0)
        await terminal.see("picks this unit up")
        assert "W1" in terminal.tile(3, 0)


@in_a_loop
async def test_two_people_hand_over_the_keyboard_without_fog_too(tmp_path, monkeypatch):
    monkeypatch.setattr(game, "PACE", 0)
    async with started(header(battle(FIELD, "W"), "human", "human"), tmp_path) as terminal:
        await terminal.see("Hand the keyboard to P1")
        await terminal.press("space")
        await terminal.see("picks this unit up")
        await terminal.press("enter enter down enter")
        await terminal.see("Ordered to retreat")
        await terminal.press("e y")
        await terminal.see("Hand the keyboard to P2")
        assert "W1" not in terminal.text
        await terminal.press("space")
        await terminal.see("picks this unit up")
        assert "←" not in terminal.text and "retreat" not in terminal.words


@pytest.fixture
def typing(cli, monkeypatch, tmp_path):
    def run(lines, players, start):
        monkeypatch.setattr("sys.stdin", io.StringIO(lines))
        return cli("match", *players.split(), *secret_options(tmp_path)[start].split())[1]

    return run


def test_orders_are_typed_and_the_commands_are_the_rules_own(typing):
    out = typing("help\nundo W1\ndanger\nretreat W1\ntile 0 0\n", "human bot:random", "orders")
    assert "charge UNIT TARGET: " in out and "Example: advance W1 3 4" in out
    assert "cancel" not in out and "danger [UNIT]" not in out and "gold" not in out.lower()
    assert out.count("These rules have no") == 2 and "Did you mean" not in out
    assert "in regiment 1, ordered to retreat" in out


def test_two_people_who_type_hand_over_without_fog_too(typing, monkeypatch):
    monkeypatch.setattr("llm_arena.ui.terminal.lines.has_keyboard", lambda: True)
    out = typing("1\nretreat W1\nend\n2\n", "human human", "orders")
    before, after = out.split("When only player 2 looks")
    assert "W1 will retreat" in before and "Player 2, human." in after
    assert "to retreat" not in after and "will retreat" not in after
