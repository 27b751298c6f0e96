"""`human` in `match`, and `play` in a real terminal or none."""

import io
import json
import os
import pty
import re
import select
import subprocess

import pytest

from llm_arena import verify
from tests.support.hostile import HOSTILE, is_inert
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
