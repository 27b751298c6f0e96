"""The adapters against a real server and a real model, which we do not control."""

import os
import shutil

import pytest

from llm_arena import play_match, verify
from tests.conftest import missing
from tests.support.runs import entries
from tests.support.server import ADAPTERS, PLAYERS

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("real models")]


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    program = os.environ.get("LLAMA_SERVER") or shutil.which("llama-server")
    if not program:
        missing("llama-server is not on PATH or in LLAMA_SERVER, so no real server was tried")
    from tests.support import llama

    with llama.serving(program, tmp_path_factory.mktemp("llama")) as address:
        yield address


@pytest.mark.parametrize("kind", ADAPTERS)
def test_each_adapter_plays_a_turn(kind, url, tmp_path):
    player = PLAYERS[kind].format(url).replace("scripted", "smollm2") + ",max_tokens=48"
    result = play_match([player, "bot:random"], map="courtyard", seed=1, max_turns=1, out=tmp_path)
    tally = result.players[0]
    assert (result.status, tally.failures, tally.served) == ("finished", {}, ["smollm2"]), (
        result.reason
    )
    # The model is too small to play well, but its calls must arrive, and go back with results.
    first, second, *_ = entries(tmp_path, "reply")
    assert first["calls"], first
    assert tally.calls >= len(first["calls"])
    assert second["usage"]["input_tokens"] > first["usage"]["input_tokens"] > 1000
    assert second["usage"]["cached_tokens"] > 1000
    assert verify(tmp_path).finished
