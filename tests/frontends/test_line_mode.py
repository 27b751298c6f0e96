"""`human` in `match`, and `play` in a real terminal or none."""

import io
import json
import os
import pty
import re
import select
import subprocess
from pathlib import Path

import pytest

from llm_arena import verify
from llm_arena.records.transcript import TRANSCRIPT, read_transcript
from llm_arena.runs.match.lineup import resolve
from llm_arena.runs.match.next_game import Played, likeliest_level, rematch
from llm_arena.runs.match.setup import set_up
from llm_arena.ui.terminal.offers import offers_after
from tactics_engine import save_state
from tests.support.hostile import HOSTILE, is_inert
from tests.support.positions import position
from tests.support.runs import command, entries
from tests.support.server import Say

MAP = "h_1,b_1,p,h_2,b_2"
WIN = "build warrior 1 0\nend\nmove W1 (3,0)\n" + "seize w1\nend turn\n" * 4


@pytest.fixture
def typing(cli, monkeypatch, tmp_path):
    (tmp_path / "strip.csv").write_text(MAP)

    def run(lines, *arguments):
        monkeypatch.setattr("sys.stdin", io.StringIO(lines))
        return cli(*arguments)

    return run


@pytest.fixture
def match(server):
    server.brain = lambda prompt, replies: [("end_turn", {"notes": "secret"})]
    return "match", "human", server.player("chat"), "--map", "strip.csv", "--out", "game"


def test_a_piped_game_is_won(typing, match, tmp_path):
    status, out, _ = typing(WIN, *match)
    assert status == 0 and "human (player 1) wins by capturing an HQ" in out
    assert "secret" not in out and "thought" not in out and is_inert(out)
    assert verify(tmp_path / "game").finished


def test_a_person_is_refused_as_a_model_is(typing, match, server, tmp_path):
    server.queue.append(Say([("move", {"unit": "W7", "x": 3, "y": 0})]))
    lines = f"move W7 3 0\nmvoe\nmove W1\ntile 1 0\nhelp\n{HOSTILE}\nend\nresign\n"
    _, out, _ = typing(lines, *match)
    told = next(e["text"] for e in entries(tmp_path / "game", "message") if e["role"] == "tool")
    assert told.startswith("Refused") and told.splitlines()[0] in out
    for answer in ("Did you mean move?", "Write it as: move UNIT X Y", "Your Building, 40 HP."):
        assert answer in out
    assert "seize UNIT" in out and is_inert(out)


def test_an_unfinished_game_keeps_its_secrets_and_resumes(typing, match, tmp_path):
    first, rest = WIN.split("seize", 1)
    status, out, _ = typing(first, *match, "--json")
    assert status == 3 and (json.loads(out)["seed"], json.loads(out)["page"]) == (None, None)
    for peek in (["replay", "game"], ["prompts", "show", "game", "--at", 2]):
        status, _, error = typing("", *peek)
        assert status == 2 and "--reveal" in error
        assert typing("", *peek, "--reveal")[0] == 0
    status, out, _ = typing(f"seize{rest}", "resume", "game", "--json")
    assert (status, json.loads(out)["winners"]) == (0, [1])


def test_a_spare_enter_does_not_pass_the_hand_over(typing, monkeypatch):
    monkeypatch.setattr("llm_arena.ui.terminal.lines.has_keyboard", lambda: True)
    two = "match", "human", "human", "--map", "strip.csv"
    assert "Player 2, human." not in typing("1\nend\n\nend\n", *two)[1]
    assert "Player 2, human." in typing("1\nend\n\n2\n", *two)[1]


def test_play_without_a_terminal_takes_lines(typing):
    status, out, error = typing("resign\n", "play", "--seat", 2, "--name", "me")
    assert status == 0 and "line mode" in error
    assert "Player 2, me." in out and "Turn 1 of 12" in out


@pytest.mark.slow
@pytest.mark.parametrize("colour", [True, False])
def test_play_in_a_real_terminal_leaves_on_ctrl_c(colour, tmp_path):
    ours, theirs = pty.openpty()
    settings = {"TERM": "xterm-256color", "COLUMNS": "80", "LINES": "24"}
    process = subprocess.Popen(
        command("play", "--out", tmp_path),
        stdin=theirs, stdout=theirs, stderr=theirs,
        env=os.environ | settings | ({} if colour else {"NO_COLOR": "1"}),
    )  # fmt: skip
    os.close(theirs)
    shown = b""
    try:
        for awaited, keys in [
            (b"Read the rules", b"s"),
            (b"you can buy", b"b"),
            (b"Barbarian", b"\x03"),
            (b"resume", b""),
        ]:
            while awaited not in shown:
                assert select.select([ours], [], [], 60)[0], shown
                shown += os.read(ours, 65536)
            os.write(ours, keys)
        assert process.wait(60) == 3
    finally:
        process.kill()
        os.close(ours)
    assert bool(re.search(rb"\x1b\[(\d+;)*[349][0-8][;m]", shown)) == colour


def test_danger_is_told_for_all_units_or_for_ones_reach(typing, tmp_path):
    start = position("W1 . . . . . . W2").state
    (tmp_path / "save.json").write_text(json.dumps(save_state(start)))
    lines = "danger\ndanger w1\ndanger W9\nresign\n"
    _, out, _ = typing(lines, "match", "human", "bot:greedy", "--from", "save.json")
    assert "W1 at (0,0) risks no damage.\nW1 at (0,0) (1,0) (2,0) risks no damage.\n" in out
    assert "W1 at (3,0) risks 7 damage to its 15 HP (7 by eW1)." in out and "Your units: W1." in out


def test_play_goes_on_to_a_rematch_and_then_to_the_suggested_level(typing, monkeypatch, tmp_path):
    monkeypatch.setattr("llm_arena.cli.hosting.has_keyboard", lambda: True)
    monkeypatch.setattr("llm_arena.cli.hosting.analyse", (reviewed := []).extend)
    lines = "resign\nwhat\nm\nr\nresign\nn\nresign\nq\n"
    monkeypatch.setattr("llm_arena.runs.match.next_game.likeliest_level", lambda _: "bot:random")
    status, out, _ = typing(lines, "play", "--out", "game")
    assert status == 0 and reviewed == [Path("game")]
    first, second, third = (
        read_transcript(tmp_path / name / TRANSCRIPT).header
        for name in ("game", "game-2", "game-3")
    )
    assert (second.seed, second.start) == (first.seed, first.start)
    assert [each.name for each in second.players] == ["bot:greedy", "human"]
    assert [each.name for each in third.players] == ["bot:random", "human"]
    assert third.fingerprint == first.fingerprint and third.start != first.start
    assert "By your last 2 games against the bots (lost 2)" in out
    assert verify(tmp_path / "game-2").finished


def test_a_pipe_is_told_of_the_rematch_and_of_a_level_by_its_own_results(typing, tmp_path):
    typing("resign\n", "play", "--name", "other")
    (tmp_path / "transcripts/damaged").mkdir()
    (tmp_path / "transcripts/damaged/result.json").write_text(resolve("human").fingerprint)
    (tmp_path / "transcripts/damaged" / TRANSCRIPT).write_text("{")
    _, out, _ = typing("resign\nr\n", "play", "--seed", 5)
    assert "By your last game against the bots (lost 1), bot:level-11 should" in out
    assert "play again with --seat 2 --seed 5." in out and "Player 2, human" not in out
    assert json.loads(typing("resign\n", "play", "--json")[1])["winners"] == [2]


@pytest.mark.parametrize(
    ("games", "level"),
    [
        ([(1000, "win")], 14),
        ([(1000, "win"), (1000, "loss")], 13),
        ([(1000, "loss"), (740, "loss"), (437, "loss")], 8),
        ([(-824, "loss")], 1),
        ([(3229, "win")], 26),
    ],
)
def test_the_level_follows_the_results(games, level):
    assert likeliest_level([Played(*game) for game in games]) == f"bot:level-{level}"


def test_odds_change_seats_with_their_bot_and_a_cost_is_named(server, tmp_path):
    again = rematch(set_up(["human", "bot:level-26"], map="small"))
    assert again.opening().odds == {1: 127}
    model = server.player("chat", "price_in=3", "price_out=15", "max_tokens=100")
    paid = set_up(["human", model], budget=2)
    assert offers_after(paid, tmp_path).games["r"].label.endswith("for up to $2.00 more")
