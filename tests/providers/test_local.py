import asyncio
from dataclasses import replace
from importlib.util import find_spec

import pytest

from llm_arena import InputError, play_match, resume_match, verify
from llm_arena.game.messages import Menu, Request, ToolCall, UserMessage
from llm_arena.providers.base import Settings
from llm_arena.providers.registry import LOCAL_MODEL, connect
from tests.conftest import missing
from tests.support.runs import entries, replay

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("real models")]


@pytest.fixture(autouse=True)
def installed():
    if not (find_spec("torch") and find_spec("transformers")):
        missing("the local extra is not installed, so the local model was not tried")


def question(text, *answers):
    calls = {answer: ToolCall(name=answer, arguments="{}") for answer in answers}
    return Request(
        system="Answer briefly.",
        tools=(),
        messages=(UserMessage("Hello."),),
        menu=Menu(text, calls),
    )


def ask(adapter, request):
    return asyncio.run(adapter.send(request, Settings()))


def test_the_model_makes_the_choice_and_the_cache_does_not_change_it():
    adapter = connect("local", LOCAL_MODEL, Settings(temperature=0), 0)
    cities = [f"The capital is {city}." for city in ("Paris", "Rome", "Tokyo")]
    for country, city in [("Japan", "Tokyo"), ("France", "Paris"), ("Italy", "Rome")]:
        request = question(f"What is the capital of {country}?", *cities)
        warm = ask(adapter, request)
        cold = ask(connect("local", LOCAL_MODEL, Settings(temperature=0), 0), request)
        assert warm.calls[0].name == cold.calls[0].name == f"The capital is {city}."
    assert warm.usage.cached_tokens > 15 > cold.usage.cached_tokens


def test_one_phrase_may_begin_another_and_a_prompt_may_be_too_long():
    from llm_arena.providers.failures import ProviderError

    adapter = connect("local", LOCAL_MODEL, Settings(temperature=0), 0)
    request = question(
        "What is the capital of France?", "The capital", "The capital of France is Paris."
    )
    assert ask(adapter, request).text.endswith("Paris.")
    with pytest.raises(ProviderError, match="room for 8192"):
        ask(adapter, replace(request, system="word " * 9000))


def test_a_local_game_is_legal_recorded_as_constrained_and_resumable(tmp_path):
    result = play_match(
        ["local", "bot:random"], map="courtyard", seed=2, max_turns=2, out=tmp_path / "a"
    )
    tally = result.players[0]
    assert (result.status, tally.refused, tally.faults, tally.cost) == ("finished", 0, {}, 0)
    assert tally.cached_tokens > tally.input_tokens / 2
    assert {"create_unit", "end_turn"} <= {
        e["name"] for e in entries(result.dir, "call") if e["seat"] == 1
    }
    assert entries(result.dir)[0]["players"][0]["constrained"]
    assert replay(result.dir)["players"][0]["constrained"]
    assert verify(result.dir).finished

    lines = (result.dir / "transcript.jsonl").read_text().splitlines(keepends=True)
    (tmp_path / "b").mkdir()
    (tmp_path / "b/transcript.jsonl").write_text("".join(lines[: len(lines) // 2]))
    assert replay(resume_match(tmp_path / "b").dir) == replay(result.dir)


def test_a_folder_without_a_model(tmp_path):
    with pytest.raises(InputError, match="Cannot load the model"):
        play_match([f"local:{tmp_path}", "bot:random"], out=tmp_path / "m")
