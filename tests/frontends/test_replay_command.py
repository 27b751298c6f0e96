"""`replay` in the terminal, and the records that it opens."""

import io
import json
import re
from pathlib import Path

import pytest

from llm_arena.game.messages import ToolCall
from llm_arena.records.replay import read_replay
from llm_arena.runs.match.lineup import resolve
from llm_arena.ui.replay.loading import load_review
from llm_arena.ui.replay.moments import call_label
from llm_arena.ui.replay.naming import Namer
from llm_arena.ui.replay.scene import Scene
from llm_arena.ui.replay.seating import entrant_spec
from llm_arena.ui.replay.timeline import Timeline
from llm_arena.ui.replay.variations import variations
from llm_arena.ui.screens.replay import ReplayApp
from tactics_engine import save_state
from tactics_engine.view import view_of
from tests.support.hostile import MARKUP, SPELT_OUT, is_inert
from tests.support.positions import position
from tests.support.runs import replay
from tests.support.screens import Terminal, in_a_loop

EXAMPLE = Path(__file__).parents[2] / "transcripts/examples/local-vs-random"


@pytest.mark.slow
@in_a_loop
async def test_stepping_views_refusals_and_prompts(hostile_game):
    review = load_review(hostile_game)
    async with ReplayApp(review).run_test(size=(80, 24)) as pilot:
        terminal = Terminal(pilot)
        await terminal.see("Step 0/")
        await terminal.press("r")
        assert "Step 0.1/" in terminal.words and "Refused: unknown unit" in terminal.words
        assert MARKUP in terminal.words and is_inert(terminal.text)
        await terminal.press("p")
        assert "Turn 1 of 6." in terminal.words
        await terminal.press("left")
        assert f"thinking {MARKUP}" in terminal.words and is_inert(terminal.text)
        await terminal.press("escape r r")
        assert "Step 0.2/" in terminal.words and "No call after this one" in terminal.words
        await terminal.press("down right")
        assert "Player 2's Warrior W1 is built" in terminal.words and "W1₂✓" in terminal.text
        await terminal.press("v")
        assert "player 1's view" in terminal.words and "W1" not in terminal.text
        assert "create_unit" not in terminal.words and "x reveals it" in terminal.words
        await terminal.press("x")
        assert "create_unit" in terminal.words and "REVEALED" in terminal.words
        await terminal.press("home right v")
        assert "player 2's view" in terminal.words and "unknown unit" not in terminal.words
        await terminal.press("p")
        assert "Turn 1 of 6." not in terminal.words and "tokens" not in terminal.words
        await terminal.press("space")
        await terminal.see("Turn 2")
        await terminal.press("end")
        assert "after 6 turns" in terminal.words


@pytest.mark.slow
@in_a_loop
async def test_the_punishing_reply_is_played_as_any_turn(blundered):
    async with ReplayApp(load_review(blundered)).run_test(size=(100, 30)) as pilot:
        terminal = Terminal(pilot)
        await terminal.press("b")
        assert "Blunder" in terminal.words and "--at 0" in terminal.words
        await terminal.press("u space")
        await terminal.see("Punishing reply 2/2")
        assert "captures the HQ" in terminal.words and "I rest." not in terminal.words


def test_every_step_is_the_position_that_at_starts_from(hostile_game):
    for record in (hostile_game, EXAMPLE):
        stops = Timeline(load_review(record)).stops
        games = read_replay(record).positions()
        positions = [game.state.copy() for game in games]
        assert [stop.moment.state for stop in stops] == [positions[stop.at] for stop in stops]
        assert stops[-1].at == len(positions) - 1 and not stops[-1].can_continue


def test_a_move_that_was_taken_back_is_no_step(cli, monkeypatch, tmp_path):
    (tmp_path / "save.json").write_text(json.dumps(save_state(position("h1 W1 . . . W2 h2").state)))
    monkeypatch.setattr("sys.stdin", io.StringIO("move W1 2 0\nundo W1\nend\n"))
    cli("match", "human", "bot:random", "--from", "save.json", "--max-turns", 1, "--out", "game")
    stops = Timeline(load_review(tmp_path / "game")).stops[1:4]
    assert [(each.number, each.moment.label, each.can_continue) for each in stops] == [
        ("0.1", "move W1 2 0", False), ("0.2", "cancel W1", True), ("1", "end_turn", True),
    ]  # fmt: skip


def test_a_unit_is_named_as_the_board_beside_it_names_it():
    review = load_review(EXAMPLE.with_name("model-vs-master"))
    namer, renamed = Namer(review), 0
    for moment in review.moments[::20]:
        for unit in view_of(moment.state, 1).enemy_units:
            theirs, true = f"e{unit.kind}{unit.number}", Scene(moment.state)
            own = moment.state.units[unit.tile]
            assert namer.in_full(theirs, 1, 0) == true.full_title(own)
            assert namer.in_full(theirs, 1, 1) == Scene.seen_by(1, moment.state).full_title(unit)
            if theirs[1:] != true.code(own):
                renamed += namer.aliases([theirs], 1, 0) == f"{theirs} is {true.code(own)}"
    assert renamed


def test_a_habit_marks_the_units_that_it_names():
    checked = set()
    for name in ("model-vs-master", "local-vs-random"):
        for stop in Timeline(load_review(EXAMPLE.with_name(name))).stops:
            view = view_of(stop.moment.state, stop.turn.seat)
            for each in stop.habits:
                assert each.at == stop.at
                if each.habit in ("idle_units", "missed_kills"):
                    marked = {view.name(unit) for at in each.tiles if (unit := view.unit_at(at))}
                    assert marked >= {*re.findall(r"e?[A-Z]\d+", each.what)}
                    checked.add(each.habit)
    assert checked


def test_a_puzzles_listing_has_its_goal_and_the_solution_of_its_plan(cli):
    run = EXAMPLE.with_name("puzzles")
    puzzles = json.loads((run / "tournament.json").read_text())["course"]["puzzles"]
    for puzzle, game in zip(puzzles, sorted((run / "games").iterdir()), strict=True):
        out = cli("replay", game)[1]
        assert out.startswith("The goal is to ")
        assert out.endswith(f"A solution: {'; '.join(puzzle['solution'])}.\n")


def test_a_call_reads_the_same_however_its_fields_were_ordered():
    call = ToolCall(name="move", arguments='{"x": 1, "why": "?", "y": 2, "unit": "W1"}')
    assert call_label(call) == "move W1 1 2 ?"


def test_a_pipe_gets_plain_lines(hostile_game, cli):
    status, out, _ = cli("replay", hostile_game)
    assert status == 0 and is_inert(out)
    assert out.startswith(f"Turn 1, player 1, {SPELT_OUT}\n") and "(refused: unknown unit)" in out


def test_each_prompt_is_the_one_that_was_sent(hostile_game):
    sent = json.loads((hostile_game / "requests.json").read_text())
    exchanges = dict.fromkeys(m.exchange for m in load_review(hostile_game).moments if m.exchange)
    assert len(sent) > 1
    for request, exchange in zip(sent, exchanges, strict=True):
        told = [m["content"] for m in request["messages"] if m["role"] != "assistant"]
        assert [s.text for s in exchange.prompt if s.role not in ("assistant", "tools")] == told


def test_a_replay_alone_shows_the_same_positions(tmp_path):
    (tmp_path / "alone.json").write_text(json.dumps(replay(EXAMPLE)))
    alone, whole = load_review(tmp_path / "alone.json"), load_review(EXAMPLE)
    assert [m.state for m in alone.moments if m.step] == [m.state for m in whole.moments if m.step]
    assert alone.headline == whole.headline and not any(m.exchange for m in alone.moments)


def test_upstreams_replays_open(shared, cli, tmp_path):
    path = min((shared / "upstream/replays").glob("*.json"))
    assert cli("replay", path, "--html", "up.html")[0] == 0
    assert "wins by" in (tmp_path / "up.html").read_text()


def test_every_match_names_its_page(cli, tmp_path):
    match = "match", "bot:greedy", "bot:random", "--max-turns", 2
    assert "Watch it: a/replay.html\n" in cli(*match, "--out", "a")[1]
    page = json.loads(cli(*match, "--out", "b", "--json")[1])["page"]
    assert "bot:greedy vs bot:random" in (tmp_path / page).read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere"], "nowhere"),
        ([EXAMPLE, "--html", "replay.json"], "could replace a record"),
        ([EXAMPLE, "--html", "."], "is a folder"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause, cli):
    status, _, error = cli("replay", *arguments)
    assert status == 2 and cause in error


@pytest.mark.parametrize(
    "player",
    [
        "bot:greedy,odds=130",
        "bot:level-3",
        "bot:level-26,odds=133",
        "ollama:m,memory=none",
        'chat:m,base_url=http://127.0.0.1:9/v1,temperature=0,extra={"top_p":0.9,"seed":1}',
        "chat:m,base_url=http://127.0.0.1:9/v1,prompt=terse,price_in=3,price_out=15",
    ],
)
def test_the_command_names_the_same_entrant_but_no_server(player):
    spec = entrant_spec(entrant := resolve(player))
    assert "127.0.0.1" not in spec
    assert resolve(spec.replace("=URL", "=http://127.0.0.1:9/v1")) == entrant


@pytest.mark.slow
def test_a_small_loss_has_the_better_turn_that_reports_link_to(blundered):
    review = load_review(blundered)
    first = review.judgements[0]
    small = review.judgements[0] = first.model_copy(update={"better": None, "minor": first.better})
    timeline = Timeline(review)
    assert variations(review, timeline, timeline.turns[0])[0].kind == "better"
    assert Namer(review).explanation(small, 1, hindsight=True) == "The better turn wins the game."
