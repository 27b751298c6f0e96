import json

import pytest

from llm_arena import analyse, play_match
from llm_arena.ui.screens import game
from tactics_engine import save_state
from tests.support.hostile import HOSTILE
from tests.support.positions import position
from tests.support.server import Say, Server


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr(game, "PACE", 0)
    monkeypatch.delenv("NO_COLOR", raising=False)


@pytest.fixture(scope="session")
def hostile_game(tmp_path_factory):
    """A scripted player whose name, words, thinking, calls and notes all try to be run."""

    def think(reply):
        reply["choices"][0]["message"]["reasoning_content"] = f"thinking {HOSTILE}"
        reply["model"] = f"served {HOSTILE}"

    folder = tmp_path_factory.mktemp("hostile")
    with Server() as server:
        server.queue += [
            Say([("move", {"unit": HOSTILE, "x": 0, "y": 0})], f"said {HOSTILE}", edit=think),
            Say([(HOSTILE, {})]),
            Say([("end_turn", {"notes": f"noted {HOSTILE}"})]),
        ]
        scripted = server.player("chat", f"name={HOSTILE}", "price_in=3", "price_out=15")
        play_match([scripted, "bot:greedy"], map="ford", seed=1, max_turns=6, out=folder)
    (folder / "requests.json").write_text(json.dumps(server.requests))
    return folder


@pytest.fixture(scope="session")
def blundered(tmp_path_factory):
    """An analysed game in which a scripted player passes up a win, and loses."""
    folder = tmp_path_factory.mktemp("blundered")
    start = position("h1 . W2 . . W1 . h2", headquarters_health=15).state
    (folder / "save.json").write_text(json.dumps(save_state(start)))
    with Server() as server:
        server.queue += [Say([("end_turn", {"notes": ""})], "I rest.")]
        players = [server.player("chat"), "bot:tactician"]
        play_match(players, start_from=folder / "save.json", out=folder / "game")
    analyse(folder / "game", effort=3000, workers=1)
    return folder / "game"
