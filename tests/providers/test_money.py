import json

import pytest

from llm_arena import InputError, play_match, resume_match
from llm_arena.conversation import Usage
from llm_arena.providers import client
from llm_arena.providers.base import Settings
from llm_arena.providers.prices import find_price
from tests.support.runs import entries, replay
from tests.support.server import Http, Say, error

PRICES = ("price_in=10", "price_out=50", "price_cached=1", "price_cache_write=20", "max_tokens=200")
EACH = (600 * 10 + 2000 * 1 + 400 * 20 + 200 * 50) / 1e6


@pytest.mark.parametrize("kind", ["openai", "anthropic", "chat", "litellm", "litellm-claude"])
def test_tokens_and_cost_by_turn_player_and_game(kind, play):
    result = play(kind, *PRICES, max_turns=2)
    first, total = result.by_turn[0][0], result.players[0]
    parts = (first.input_tokens, first.cached_tokens, first.cache_write_tokens, first.output_tokens)
    assert (parts, first.reasoning_tokens) == ((3000, 2000, 400, 200), 150)
    assert first.cost == pytest.approx(EACH)
    assert result.cost == total.cost == pytest.approx(EACH * total.requests)


def test_reasoning_left_out_of_completion_tokens_is_still_paid_for(play, server):
    server.queue.append(
        Say([("resign", {})], edit=lambda body: body["usage"].update(completion_tokens=50))
    )
    assert play("chat").players[0].output_tokens == 200


def test_prices_come_from_the_catalog_and_are_otherwise_unknown():
    def price(kind, model):
        return find_price(kind, model, Settings())

    haiku = price("anthropic", "claude-haiku-5-5")
    assert haiku == price("litellm", "anthropic/claude-haiku-5-5")
    short, long = (haiku.cost(Usage(input_tokens=n, output_tokens=0)) / n for n in (1000, 200_000))
    assert 0 < short < long
    assert price("openai", "gpt-6-luna") and price("litellm", "gemini/gemini-3.8-flash")
    assert price("openai", "unheard-of") is price("chat", "claude-haiku-5-5") is None


def test_the_tables_reasoning_rates_count_and_its_zeros_are_unknown(monkeypatch):
    rates = {"input_cost_per_token": 1e-6, "output_cost_per_token": 2e-6}
    table = {
        "x/thinks": rates | {"output_cost_per_reasoning_token": 5e-6},
        "x/new": dict.fromkeys(rates, 0),
    }
    monkeypatch.setattr("llm_arena.providers.prices._catalog", lambda: table)
    price = find_price("litellm", "x/thinks", Settings())
    assert (
        price.cost(Usage(input_tokens=10**6, output_tokens=2 * 10**6, reasoning_tokens=10**6)) == 8
    )
    assert (price.most(0, 10**6), find_price("litellm", "x/new", Settings())) == (5, None)


def test_the_known_part_of_a_cost_is_kept(play, server):
    server.queue.append(error(400, code="tool_use_failed"))
    tally = play("chat", *PRICES).players[0]
    assert (tally.cost, tally.known_cost) == (None, pytest.approx(EACH))


def test_a_budget_asks_for_an_unknown_price(play, server):
    with pytest.raises(InputError, match=r"price_in= and price_out=.*max_tokens="):
        play("chat", budget=1)
    assert server.requests == []


def test_a_known_model_needs_no_options_for_a_budget(server, tmp_path):
    players = [f"anthropic:claude-haiku-5-5,base_url={server.url}", "bot:random"]
    assert 0 < play_match(players, max_turns=1, budget=1, out=tmp_path).cost < 0.01


@pytest.mark.sample(1)
@pytest.mark.parametrize("budget", [0, 0.25, 0.3, 0.4])
def test_the_budget_holds_and_a_larger_one_finishes_the_same_game(budget, play, server):
    paused = play("chat", *PRICES, budget=budget, max_turns=10)
    assert (paused.status, "--budget" in paused.reason) == ("paused", True)
    assert len(server.requests) * EACH <= budget
    assert resume_match(paused.dir).cost == paused.cost
    finished = resume_match(paused.dir, budget=5)
    assert finished.players[0].requests == len(server.requests)
    assert replay(finished.dir) == replay(play("chat", *PRICES, max_turns=10).dir)


def test_the_reservation_covers_a_token_for_every_byte_sent(play, server):
    result = play("openai", *PRICES, max_turns=6)
    for body, request in zip(server.requests, entries(result.dir, "request"), strict=True):
        assert request["reserved"] >= (len(json.dumps(body)) * 20 + 200 * 50) / 1e6


@pytest.mark.parametrize(
    ("response", "billed"),
    [(error(500), False), (Http(None), False), (error(408), True),
     (Say(text="Hm.", edit=lambda body: body.update(usage=None)), True)],
)  # fmt: skip
def test_a_request_that_may_have_been_billed_stays_reserved(
    response, billed, play, server, monkeypatch
):
    """A connection that drops at once has cost next to nothing. The timeout is a long one."""
    monkeypatch.setattr(client, "LONG_REQUEST", 0)
    (request,) = entries(play("chat", *PRICES).dir, "request")
    server.queue.append(response)
    result = play("chat", *PRICES, budget=request["reserved"] * 1.5)
    assert result.status == ("paused" if billed else "finished")
    assert resume_match(result.dir).status == result.status
