"""`initiative` on the screens and the page, in an Env and in the analysis."""

import copy
import io
import json

import pytest

from llm_arena import Env, analyse, play_match, verify
from llm_arena.runs.match.setup import set_up
from llm_arena.ui.replay.loading import load_review
from llm_arena.ui.replay.scene import Scene
from llm_arena.ui.replay.timeline import Timeline
from llm_arena.ui.screens import game
from llm_arena.ui.screens.replay import ReplayApp
from llm_arena.ui.terminal.board import draw, legend
from llm_arena.ui.web.data import page_data
from tests.frontends.test_orders import choose, pick, play
from tests.frontends.test_page import browser, visit  # noqa: F401
from tests.support.initiative import battle, lying
from tests.support.screens import Terminal, header, in_a_loop, started

FIELD = "M1 . . W2 . . . h2\nh1 R1 . K2 . . . .\n. . . . . . . ."
THINGS = [
    ("barrel", (4, 1)),
    ("fire", (6, 0), 2, 4),
    ("trap", (2, 2), 2, 8),
    ("trap", (5, 2), 1, 8),
]


def scene():
    return battle(FIELD, things=THINGS)


def test_a_squad_is_enlisted_by_pointing(tmp_path):
    def take_turn(orders):
        if orders.view.position.turn:
            assert {unit.kind for unit in orders.view.own_units} == set("BKMC")
            return orders.resign()
        orders.choose_type()
        choose(orders, "Barbarian")
        return orders.end_turn()

    match = set_up(["human", "bot:greedy"], rules="initiative", seed=1)
    assert play(match, tmp_path, take_turn)[:2] == ["enlist", "end_turn"]


def test_a_move_shows_its_ap_and_a_blast_its_area_and_harm(tmp_path):
    def take_turn(orders):
        pick(orders, (0, 0))
        orders.point((1, 0))
        assert orders.hint.startswith("1 AP (4 left).")
        pick(orders, (1, 0), (1, 0))
        choose(orders, "Blast")
        pick(orders, (3, 0))
        assert orders.menu.choice.label.split("\n  ") == [
            "Blast (3,0)", "Costs 4 AP", "P2 Warrior -9", "P2 Knight -11",
        ]  # fmt: skip
        assert {(5, 0), (6, 1)} <= set(orders.overlay.helped)  # the second by the barrel
        orders.confirm()
        choose(orders, "Face right")
        orders.resign()

    kinds = play(header(scene(), "human", "bot:greedy"), tmp_path, take_turn)
    assert kinds == ["move", "blast", "face", "resign"]


@in_a_loop
async def test_the_screen_shows_things_and_the_order_but_no_enemys_trap(tmp_path, monkeypatch):
    monkeypatch.setattr(game, "PACE", 0)
    async with started(header(scene(), "human", "bot:greedy"), tmp_path) as terminal:
        await terminal.see("Next turns, by ticks: +")
        marks = {at: terminal.tile(*at) for _, at, *_ in THINGS}
        assert "Θ" in marks[4, 1] and "☼" in marks[6, 0]
        assert "¥" in marks[5, 2] and "¥" not in marks[2, 2]
        await terminal.click(4, 1)
        await terminal.see("Barrel, which explodes")


def test_skills_are_typed(cli, tmp_path, monkeypatch):
    lines = "enlist M 0 0\nend\nhelp\nquit\n"
    monkeypatch.setattr("sys.stdin", io.StringIO(lines))
    out = cli("play", "bot:greedy", "--rules", "initiative", "--seed", 1, "--seat", 1)[1]
    assert "Enlist 4 units" in out and "Turns to come" in out
    assert "blast UNIT X Y: " in out and "build TYPE" not in out


def test_the_plain_board_marks_things():
    state = scene().state
    assert ".Θ" in draw(state).plain and "Θ barrel" in legend(state)[0]


def test_an_env_and_its_copy_play_a_turn_alike():
    def calls(*orders):
        listed = [
            {"id": name, "type": "function", "function": {"name": name, "arguments": json.dumps(a)}}
            for name, a in orders
        ]
        return {"role": "assistant", "tool_calls": listed}

    with Env([None, "bot:greedy"], rules="initiative", fog=False) as env:
        assert "enlist" in [each["function"]["name"] for each in env.reset(1).tools]
        steps = [
            each.step(calls(("end_turn", {"notes": ""}))) for each in (copy.deepcopy(env), env)
        ]
    assert steps[0].messages == steps[1].messages and steps[0].action is None
    assert "Active now: R" in steps[0].messages[1]["content"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("initiative")
    bots = ["bot:tactician", "bot:greedy"]
    play_match(bots, rules="initiative", map="small", seed=3, fog=False, max_turns=7, out=out)
    return out


def first_stop_with(review, kind):
    return next(stop for stop in Timeline(review).stops if lying(stop.moment.state, kind))


def test_a_game_is_verified_and_its_figures_are_counted(folder):
    assert verify(folder)
    players = analyse(folder).players
    figures = [each.styles["charge_time"] for each in players]
    assert all(sum(each.built.values()) == 4 for each in players)
    assert sum(each.get("revived", 0) for each in figures) and all(
        f["activations"] for f in figures
    )
    assert "of its AP in" in " ".join(players[0].summary)


def test_a_players_view_on_the_page_has_only_its_own_traps(folder):
    views = page_data(load_review(folder))["views"]
    owners = [
        {key[-1] for changes, *_ in rows for key in changes if "trap" in key} for rows in views
    ]
    assert owners[0] and owners[1:] == [owners[0] & {"1"}, owners[0] & {"2"}]


@in_a_loop
async def test_the_terminals_replay_shows_the_fallen_and_the_order(folder):
    review = load_review(folder)
    stop = first_stop_with(review, "fallen")
    async with ReplayApp(review).run_test(size=(100, 40)) as pilot:
        pilot.app.screen.action_go(
            [each.number for each in Timeline(review).stops].index(stop.number)
        )
        terminal = Terminal(pilot)
        await terminal.see("Next turns, by ticks")
        (body,) = lying(stop.moment.state, "fallen").values()
        assert f"†{body.unit_kind}:3" in terminal.text


@pytest.mark.slow
def test_the_page_draws_the_fallen_and_the_order(visit, folder):  # noqa: F811
    review = load_review(folder)
    stop = first_stop_with(review, "fallen")
    page, _ = visit(review, f"#step={stop.number}")
    assert page.locator('#board use[href="#thing-fallen"]').count() == 1
    assert page.inner_text("#note") == Scene(stop.moment.state).notes != ""
