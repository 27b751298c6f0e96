"""A reply is charged at the tier that it names, and a budget holds whichever that is."""

from itertools import count

import pytest

from llm_arena import play_match, verify
from llm_arena.game.messages import Usage
from llm_arena.providers.base import Settings
from llm_arena.providers.prices import Price, find_price
from tests.support.runs import entries
from tests.support.server import Say

END = [("end_turn", {"notes": ""})]
GIVEN = "price_in=2,price_out=10,max_tokens=1000"
GEMINI, OPUS = "litellm:gemini/gemini-3.8-flash", "claude-fable-5-2"
USAGE = Usage(input_tokens=3000, output_tokens=200, cached_tokens=2000)


@pytest.fixture
def play_as(server, tmp_path):
    numbers = count()

    def run(player, said={}, **settings):  # noqa: B006
        def edit(body):
            for key, value in said.items():
                body[key] = body.get(key, {}) | value if isinstance(value, dict) else value

        server.hook = lambda body: Say(END, edit=edit)
        root = "" if "gemini/" in player or "anthropic" in player else "/v1"
        players = [f"{player},base_url={server.url}{root}", "bot:random"]
        settings = {"max_turns": 1, "seed": 1, "map": "courtyard", **settings}
        return play_match(players, out=tmp_path / str(next(numbers)), **settings)

    return run


@pytest.mark.parametrize(
    ("player", "said", "times"),
    [
        ("openai:gpt-5.4", {"service_tier": "priority"}, 2),
        ("chat:gpt-5.4", {"service_tier": "fast"}, 2),
        ("chat:gpt-5.4", {"service_tier": "scale"}, 2),
        ("chat:gpt-5.4", {"service_tier": "default"}, 1),
        ("openai:gpt-6-astra", {"service_tier": "ultrafast"}, 6),
        ("openai:gpt-6-luna", {"service_tier": "flex"}, 0.5),
        ("openai:gpt-6-luna,service_tier=priority", {"service_tier": "default"}, 0.5),
        (f"openai:new,{GIVEN}", {"service_tier": "priority"}, 2),
        (f"chat:new,{GIVEN},service_tier=priority", {"service_tier": "priority"}, 1),
        (f"anthropic:{OPUS}", {"usage": {"speed": "fast", "inference_geo": "us"}}, 2.2),
        (f"anthropic:{OPUS}", {"usage": {"service_tier": "priority"}}, 1),
        (f"anthropic:new,{GIVEN}", {"usage": {"inference_geo": "us"}}, 1.1),
        (f"litellm:anthropic/{OPUS}", {"usage": {"speed": "fast", "inference_geo": "us"}}, 2.2),
        ("litellm:openai/gpt-5.4", {"service_tier": "priority"}, 2),
        (f"litellm:groq/new,{GIVEN}", {"service_tier": "performance"}, 2),
        (GEMINI, {"usageMetadata": {"trafficType": "ON_DEMAND_PRIORITY"}}, 1.8),
        (GEMINI, {"usageMetadata": {"serviceTier": "priority"}}, 1.8),
    ],
    ids=str,
)
def test_a_reply_costs_what_its_tier_does(player, said, times, play_as, server):
    server.demands_reasoning = False
    served = play_as(player, said)
    assert served.cost == pytest.approx(times * play_as(player, {"service_tier": None}).cost)
    assert verify(served.dir).finished


def test_a_tier_that_is_named_only_in_a_header(play_as, server, monkeypatch):
    usual, answer = play_as(f"chat:m,{GIVEN}"), server.answer

    def with_header(*request):
        (response := answer(*request)).headers["x-gemini-service-tier"] = "priority"
        return response

    monkeypatch.setattr(server, "answer", with_header)
    served = play_as(f"chat:m,{GIVEN}")
    assert served.cost == pytest.approx(2 * usual.cost)
    assert [each["kind"] for each in entries(served.dir, "warning")] == ["other_tier"]
    assert verify(served.dir).finished


@pytest.mark.parametrize("budget", [0.6, 1.1, 2.5])
@pytest.mark.parametrize("player", ["openai:gpt-5.4", "openai:gpt-5.4,service_tier=auto"])
def test_a_budget_holds_at_the_dearest_tier(player, budget, play_as, server):
    said = {"service_tier": "priority", "usage": {"output_tokens": 32_000}}
    paused = play_as(player, said, budget=budget, max_turns=10)
    assert (paused.code, len(server.requests)) == ("budget", int(budget / 0.967))


def test_a_budget_allows_for_an_unlisted_tier_once_it_has_served(play_as):
    said = {"service_tier": "ultrafast", "usage": {"completion_tokens": 1000}}
    result = play_as(f"chat:m,{GIVEN}", said, budget=0.35, max_turns=10)
    assert (result.code, 0 < result.cost <= 0.35) == ("budget", True)


@pytest.mark.parametrize("budget", [1, 3])
def test_a_budget_holds_at_a_tier_with_no_listed_price(budget, play_as):
    said = {"service_tier": "priority", "usage": {"completion_tokens": 60_000}}
    player = "chat:m,price_in=2.5,price_out=15,max_tokens=60000"
    result = play_as(player, said, budget=budget, max_turns=10)
    assert (result.code, (result.cost or 0) // 1.8) == ("budget", budget // 2)


@pytest.mark.parametrize(("tier", "share"), [(None, 0.5), ("default", 1)])
def test_a_server_that_names_no_tier_is_then_held_to_its_price(tier, share, play_as):
    result = play_as(f"chat:m,{GIVEN}", {"service_tier": tier}, max_turns=2)
    first, second = (each["reserved"] for each in entries(result.dir, "request"))
    assert second == pytest.approx(share * first, rel=0.1)


def test_a_budget_too_small_for_a_tier_says_how_to_rule_it_out(play_as):
    reason = play_as("openai:gpt-5.4", budget=1).reason
    assert all(
        words in reason for words in ("priority tier", "service_tier=default", "max_tokens=")
    )
    assert play_as("openai:gpt-5.4,service_tier=default", budget=1).status == "finished"


def test_fast_mode_is_reserved_only_if_it_is_asked_for():
    opus = find_price("anthropic", OPUS, Settings())
    usual, fast = (opus.most(9, 9, Settings(extra=each))[0] for each in ({}, {"speed": "fast"}))
    assert fast == pytest.approx(2 * usual)


def price(model, **settings):
    return find_price("litellm", model, Settings(**settings))


def test_litellm_sends_geminis_auto_as_priority():
    usual, auto = (price("gemini/gemini-3.8-flash", service_tier=t) for t in (None, "auto"))
    assert auto.cost(USAGE) == pytest.approx(1.8 * usual.cost(USAGE))


def test_bedrock_names_its_tier_in_an_object():
    nova = price("bedrock/amazon.nova-2-lite-v1:0")
    served = nova.as_served({"serviceTier": {"type": "priority"}})
    assert served.cost(USAGE) == pytest.approx(1.75 * nova.cost(USAGE), rel=0.01)


def test_a_price_recorded_without_tiers_still_gives_the_costs_recorded_with_it():
    old = Price(tiers=price("gpt-5.4").tiers)
    assert old.as_served({"service_tier": "priority"}).cost(USAGE) == old.cost(USAGE)


def test_rates_that_the_table_gives_in_other_ways():
    assert price("azure/gpt-5.4", service_tier="flex").tiers[0].cached == 0.25
    qwen = price("dashscope/qwen-flash").tiers
    assert [(each.above_tokens, each.input) for each in qwen] == [(0, 0.05), (256_000, 0.25)]
    assert price("gpt-5.4", base_url="https://eu.api.openai.com/v1").tiers[0].input == 2.75
    hour = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
    assert price("claude-opus-4-6", extra=hour).tiers[0].cache_write == 10
