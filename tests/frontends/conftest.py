import json

import pytest

from llm_arena import play_match
from llm_arena.screens import game
from tests.support.hostile import HOSTILE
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
