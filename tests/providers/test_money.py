import json
import re
from datetime import datetime

import pytest

from llm_arena import InputError, MismatchError, play_match, resume_match, verify
from llm_arena.game.messages import Usage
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
    assert price.most(0, 10**6, Settings(), has_tiers=False) == (5, "")
    assert find_price("litellm", "x/new", Settings()) is None


def test_the_known_part_of_a_cost_is_kept(play, server):
    server.queue.append(error(400, code="tool_use_failed"))
    tally = play("chat", *PRICES).players[0]
    assert (tally.cost, tally.known_cost) == (None, pytest.approx(EACH))


def test_a_budget_asks_for_an_unknown_price(tmp_path):
    players = ["chat:m,base_url=https://example.invalid/v1", "bot:random"]
    with pytest.raises(InputError, match=r"price_in= and price_out=.*max_tokens="):
        play_match(players, budget=1, out=tmp_path)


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
    assert result.status == "finished" and len(server.requests) > 3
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


def billing(server, **fields):
    """Has the server put these fields in the usage of every reply."""
    say = Say([("end_turn", {"notes": ""})], edit=lambda body: body["usage"].update(fields))
    server.hook = lambda body: say


@pytest.mark.parametrize("kind", ["chat", "openai", "litellm"])
@pytest.mark.parametrize(
    ("fields", "cost"),
    [
        ({"cost": 0.25}, 0.25),
        ({"cost": 0}, 0),
        ({"cost": 0.25, "cost_details": {"upstream_inference_cost": 5}}, 0.25),
        ({"cost": 0.25, "is_byok": True, "cost_details": {"upstream_inference_cost": 5}}, 5.25),
        ({"cost_in_usd_ticks": 2_500_000_000}, 0.25),
        ({"cost": -1}, EACH),
    ],
)
def test_a_cost_that_the_server_reports_is_used(kind, fields, cost, play, server):
    billing(server, **fields)
    result = play(kind, *PRICES)
    assert result.cost == pytest.approx(cost)
    assert verify(result.dir).finished


def test_a_reported_cost_needs_no_price_and_cannot_be_edited(play, server):
    billing(server, cost=0.25)
    result = play("chat")
    assert result.cost == 0.25
    path = result.dir / "transcript.jsonl"
    path.write_text(re.sub(r'"cost": ?0.25', '"cost":0.01', path.read_text(), count=1))
    with pytest.raises(MismatchError, match=r"comes out as 0\.25"):
        verify(path)


@pytest.mark.parametrize("price", [0, 0.01])
def test_the_budget_holds_when_the_server_charges_more_than_the_price(price, play, server):
    billing(server, cost=0.01)
    options = (f"price_in={price}", f"price_out={price}", "max_tokens=200")
    paused = play("chat", *options, budget=0.095, max_turns=20)
    assert (paused.code, 0.03 < paused.cost <= 0.095) == ("budget", True)
    assert resume_match(paused.dir).cost == paused.cost


@pytest.mark.parametrize(
    ("model", "time", "share"),
    [
        ("deepseek/deepseek-v4-pro", "2026-12-28T02:00Z", 1),  # a Monday
        ("deepseek/deepseek-v4-pro", "2026-12-28T09:59Z", 1),
        ("deepseek/deepseek-v4-pro", "2026-12-28T10:00Z", 0.5),
        ("deepseek/deepseek-v4-pro", "2026-12-27T02:00Z", 0.5),
        ("huawei_maas/deepseek-v4.1-flash", "2026-12-27T12:59Z", 1),
        ("huawei_maas/deepseek-v4.1-flash", "2026-12-27T23:59Z", 0.5),
    ],
)
def test_off_peak_rates_hold_in_their_hours(model, time, share):
    price, usage = find_price("litellm", model, Settings()), Usage(input_tokens=9, output_tokens=9)
    cost = price.cost(usage, datetime.fromisoformat(time))
    assert cost == pytest.approx(share * price.cost(usage))


def test_an_off_peak_cost_is_recorded_and_verified(play, monkeypatch):
    rates = {"input_cost_per_token": 1e-6, "output_cost_per_token": 1e-6}
    offer = {key: rate / 2 for key, rate in rates.items()} | {"hours_utc": "00:00-00:00"}
    table = {"scripted": rates | {"litellm_provider": "openai", "off_peak_pricing": offer}}
    monkeypatch.setattr("llm_arena.providers.prices._catalog", lambda: table)
    result = play("chat")
    assert result.cost == pytest.approx(0.0016 * result.players[0].requests)
    assert verify(result.dir).finished


def test_a_service_tier_has_its_own_price_or_none():
    def price(tier):
        return find_price("openai", "gpt-6-luna", Settings(extra={"service_tier": tier}))

    usage = Usage(input_tokens=10**6, output_tokens=10)
    flex, usual, priority = (price(tier).cost(usage) for tier in ("flex", "auto", "priority"))
    assert (flex < usual < priority, price("unheard-of")) == (True, None)
