"""Records with a kind of player that only another release knows."""

from pathlib import Path

import pytest

from llm_arena.players.bots.greedy import Greedy
from llm_arena.players.kinds import KINDS
from llm_arena.players.kinds.base import PlayerKind
from llm_arena.players.spec import _WRITTEN


class Oracle(PlayerKind):
    """The least that the page on the architecture asks of a new kind."""

    name, form, is_script = "oracle", "oracle", True

    def identity(self, name, model, odds):
        return {"fingerprint": "oracle-1"}

    def strategy(self, entrant, goal, code):
        return Greedy


@pytest.fixture
def transcript(cli):
    with pytest.MonkeyPatch.context() as patch:
        for kinds in KINDS, _WRITTEN:
            patch.setitem(kinds, "oracle", Oracle())
        assert (
            cli("match", "oracle,name=seer", "bot:random", "--max-turns", 2, "--out", "m")[0] == 0
        )
    return Path("m/transcript.jsonl")


def test_a_finished_game_opens(cli, transcript):
    assert cli("verify", "m")[0] == 0
    assert cli("replay", "m", "--html", "page.html")[0] == 0
    assert "seer" in Path("page.html").read_text()
    status, out, _ = cli("resume", "m")
    assert status == 0 and "seer" in out


def test_an_unfinished_game_is_refused_and_kept(cli, transcript):
    kept = "".join(transcript.read_text().splitlines(keepends=True)[:3])
    transcript.write_text(kept)
    status, _, errors = cli("resume", "m")
    assert status == 2 and "cannot seat a player of kind 'oracle'" in errors
    assert transcript.read_text() == kept
