"""Replays, habits and tables of `orders`, whose rounds are all players' doing."""

import csv
import json
import shutil
from collections import Counter
from dataclasses import replace

import pytest

from llm_arena import analyse, export, play_match
from llm_arena.results.analysis.habits import count_habits
from llm_arena.ui.replay.loading import load_review
from llm_arena.ui.replay.scene import Scene
from llm_arena.ui.replay.timeline import Timeline
from llm_arena.ui.screens.replay import ReplayApp
from llm_arena.ui.terminal.listing import list_moments
from llm_arena.ui.web.data import page_data
from tactics_engine import Action, SeededDice
from tactics_engine.actions import END_TURN
from tests.frontends.test_page import browser, visit  # noqa: F401
from tests.support.orders import battle, play_round, secret_starts
from tests.support.positions import position
from tests.support.reviews import begun, record_of
from tests.support.runs import replay
from tests.support.screens import Terminal, in_a_loop
from tests.support.viewer import served


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    folder = tmp_path_factory.mktemp("orders")
    play_match(
        ["bot:greedy"] * 2, rules="orders", map="small", seed=2, fog=False, max_turns=6, out=folder
    )
    return folder


@pytest.fixture(scope="module")
def review(game):
    return load_review(game)


def test_each_turn_stands_apart_and_so_does_each_round(game, review):
    turns, actions = Timeline(review).turns, replay(game)["actions"]
    ends = [each["seat"] for each in actions if each["action"]["kind"] == "end_turn"]
    assert [turn.seat for turn in turns if turn.seat] == ends
    assert [turn.number for turn in turns if not turn.seat] == sorted(
        {t.number for t in turns} - {0}
    )


def test_calls_after_end_turn_stay_in_the_turn_that_it_ended(server, tmp_path):
    def brain(prompt, replies):
        army = [("recruit", {"unit_type": "W"})] * 2 if "Recruit your whole" in prompt else []
        return [*army, ("end_turn", {"notes": ""}), ("resign", {})]

    server.brain = brain
    play_match([server.player("chat")] * 2, rules="orders", seed=1, max_turns=2, out=tmp_path)
    for record in (tmp_path, (tmp_path / "replay.json").rename(tmp_path / "alone.json")):
        turns = [(each.number, each.seat) for each in Timeline(load_review(record)).turns]
        assert turns == [(0, 1), (0, 2), (0, 1), (0, 2), (0, 1), (1, 1), (1, 2), (1, 0)]


def test_two_turns_in_a_row_are_two(review):
    start, first = review.moments[:2]
    calls = [replace(first, ply=ply) for ply in (0, 0, 1)]
    turns = Timeline(replace(review, moments=[start, *calls])).turns
    assert [(turn.seat, turn.number, len(turn.stops)) for turn in turns] == [(1, 0, 3), (1, 0, 2)]


def test_a_round_is_shown_a_move_or_a_blow_at_a_time_and_loses_nothing(review):
    timeline = Timeline(review)
    for viewer in (0, 1, 2):
        shown = [event for stop in timeline.stops for event in stop.moment.events(viewer)]
        assert shown == [event for moment in review.moments for event in moment.events(viewer)]
    for stop in timeline.stops:
        acts = [each for each in stop.moment.events(0) if each.type in ("moved", "attacked")]
        assert len(acts) <= (not stop.turn.seat)
    assert {"orders", "movement", "melee"} <= {stop.moment.phase for stop in timeline.stops}
    assert timeline.stops[-1].moment.state == review.moments[-1].state


def test_a_step_can_be_played_on_from_only_if_at_gives_its_position(review):
    states = {moment.played: moment.state for moment in review.moments}
    stops = [stop for stop in Timeline(review).stops if stop.can_continue]
    assert all(stop.moment.state == states[stop.at] for stop in stops)
    assert {stop.at for stop in stops} == set(range(max(states)))


def test_the_listing_tells_the_round_as_all_players(review):
    lines = list(list_moments(review))
    at = lines.index("Turn 2, all players")
    assert lines[at - 1].endswith(" end_turn.") and "has the order to" in lines[at + 1]
    assert not any(word in " ".join(lines) for word in ("gold", "income"))


@pytest.mark.parametrize("secret", ["army", "orders"])
@pytest.mark.filterwarnings("ignore:The map long-march lacks")
def test_a_players_view_on_the_page_is_the_same_whatever_was_secret(secret, tmp_path):
    def seen(seed):
        out, start = tmp_path / str(seed), secret_starts(tmp_path)[secret]
        play_match(["bot:random", "bot:greedy"], seed=seed, max_turns=2, out=out, **start)
        data = page_data(load_review(out))
        rows = [data["views"][view][: data["turns"][1]["first"] + 1] for view in (0, 2)]
        # After the opening position, with the words in place of their numbers.
        return [
            [(changes, data["texts"][story]) for changes, story, *_ in each[1:] if changes or story]
            for each in rows
        ]

    (true, known), (other, also_known) = seen(1), seen(2)
    assert true != other and known == also_known == []


@pytest.mark.slow
@in_a_loop
async def test_the_terminal_steps_through_a_round_in_a_players_view(review):
    async with ReplayApp(review).run_test(size=(100, 30)) as pilot:
        terminal, screen = Terminal(pilot), pilot.app.screen
        screen.action_go(next(t.stops[0] for t in Timeline(review).turns if not t.seat))
        await terminal.press("v")
        assert "All players" in terminal.words and "hidden" not in terminal.words
        await terminal.press("right")
        assert "Orders" in terminal.words and "The regiment of enemy" in terminal.words
        await terminal.press("right")
        assert "moves from" in terminal.words and "gold" not in terminal.words


@pytest.mark.slow
@pytest.mark.xdist_group("chromium")
def test_the_page_steps_through_a_round_in_each_view(visit, review):  # noqa: F811
    timeline = Timeline(review)
    first = next(turn.stops[0] for turn in timeline.turns if not turn.seat)
    for view in (0, 1, 2):
        page, _ = visit(review, f"#step={timeline.stops[first].number}&turn=2&seat=0&view={view}")
        assert "Turn 2 of 6: all players" in page.inner_text("#turn-title")
        for index in range(first + 1, first + 4):
            page.keyboard.press("ArrowRight")
            moment = timeline.stops[index].moment
            story = moment.story(Scene.seen_by(view, moment.state))
            assert page.inner_text("#story") == " ".join(story)
        assert page.is_hidden("#withheld") and "gold" not in page.inner_text("body")


def test_kills_and_captures_go_to_the_seat_that_made_them(game, tmp_path):
    export(game, out=tmp_path)
    turns = list(csv.DictReader((tmp_path / "turns.csv").open()))
    events = [(a["turn"], e) for a in replay(game)["actions"] for e in a["events"]]
    kills = Counter(
        (turn, e["unit"]["owner"])
        for turn, e in events
        if e["type"] == "attacked" and not e["target_hp"]
    )
    captures = Counter((turn, e["unit"]["owner"]) for turn, e in events if e.get("captured"))
    for column, expected in (("kills", kills), ("captures", captures)):
        told = {(int(row["turn"]), int(row["seat"])): int(row[column]) for row in turns}
        assert +Counter(told) == expected
    assert {seat for _, seat in kills} == {1, 2} and any(seat == 1 for _, seat in captures)
    assert {row["idle_units"] for row in turns} == {""} and {row["income"] for row in turns} == {
        "0"
    }


def test_orders_and_short_charges_are_counted_for_their_own_seat():
    scene = begun(battle("W1 . . . . . . . . W2\nA1 . . . . . . . . .\nK1 . . R2 . . . . . ."))
    play_round(
        scene, [("charge", (0, 0), (9, 0)), ("charge", (0, 2), (3, 2))], [("retreat", (9, 0))]
    )
    first, second = (+each.styles["secret_orders"] for each in count_habits(record_of(scene)))
    assert first == {"charge": 2, "charges_short": 1, "unordered": 1}
    assert second == {"retreat": 1, "unordered": 1}


def test_an_army_counts_even_if_it_is_left_to_deploy_itself():
    scene = begun(position("h1 . . . . . . . h2\n" + ". . . . . . . . .\n" * 2, extends="orders"))
    left = 250 - 3 * scene.state.rules.units["W"].cost
    for action in [Action("recruit", choice="W"), END_TURN] * 2 + [END_TURN] * 2:
        scene.play(action, SeededDice(0))
    for habits in count_habits(record_of(scene)):
        assert habits.built == {"Warrior": 3} and not habits.findings
        assert habits.styles == {"secret_orders": {"armies": 1, "points_unspent": left}}


def test_analyse_reports_what_the_rules_have_and_nothing_else(game, cli):
    out = " ".join(cli("analyse", game, "--bots")[1].split())
    assert "of its army unspent" in out and "orders: advance" in out and "It fielded" in out
    assert not any(word in out for word in ("Idle", "gold", "strong player", "ability"))
    (player,) = json.loads(json.dumps(analyse(game).to_dict()))["players"]
    assert player["habits"] == {} and player["styles"]["secret_orders"]["armies"] == 2


def test_view_serves_the_game_and_its_last_position(game, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    shutil.copytree(game, tmp_path / "root/game")
    with served(tmp_path / "root") as viewer:
        assert viewer.names("/") == ["game"]
        whole, last = (viewer.get(f"/{kind}/game") for kind in ("games", "boards"))
    assert (whole.status, last.status) == (200, 200) and "has the order to" in whole.text
