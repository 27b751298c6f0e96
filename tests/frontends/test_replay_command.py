"""`replay` in the terminal, and the records that it opens."""

import json
from pathlib import Path

import pytest

from llm_arena.ui.replay.loading import load_review
from llm_arena.ui.screens.replay import ReplayApp
from tests.support.hostile import MARKUP, SPELT_OUT, is_inert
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
        assert "Step 1/" in terminal.words and "Refused: unknown unit" in terminal.words
        assert MARKUP in terminal.words and is_inert(terminal.text)
        await terminal.press("p")
        assert "Turn 1 of 6." in terminal.words
        await terminal.press("left")
        assert f"thinking {MARKUP}" in terminal.words and is_inert(terminal.text)
        await terminal.press("escape r r")
        assert "Step 2/" in terminal.words and "No call after this one" in terminal.words
        await terminal.press("down")
        assert "Player 2's Warrior W1 is built" in terminal.words and "W1₂✓" in terminal.text
        await terminal.press("v")
        assert "player 1's view" in terminal.words and "W1" not in terminal.text
        await terminal.press("space")
        await terminal.see("Step 5/")
        await terminal.press("end")
        assert "after 6 turns" in terminal.words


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
