import pytest

from llm_arena import InputError, play_match, verify
from llm_arena.providers import client
from llm_arena.runs.match.lineup import resolve
from tests.support.runs import entries
from tests.support.server import Say, error

MODELS = {
    "openai": "openai:gpt-5,base_url={}/v1",
    "chat": "chat:gpt-5,base_url={}/v1",
    "litellm": "litellm:openai/gpt-5,base_url={}/v1",
    "litellm-gemini": "litellm:gemini/gemini-3.8-flash,base_url={}",
}
RESIGN = [("resign", {})]


@pytest.fixture
def resign(server, tmp_path):
    def run(kind, *options, **said):
        server.queue.append(Say(RESIGN, edit=lambda body: body.update(said)))
        player = ",".join([MODELS[kind].format(server.url), *options])
        return play_match([player, "bot:random"], seed=1, out=tmp_path / str(len(server.requests)))

    return run


@pytest.fixture
def waits(monkeypatch):
    async def note(seconds):
        asked.append(seconds)

    asked = []
    monkeypatch.setattr(client, "sleep", note)
    return asked


@pytest.mark.parametrize("kind", MODELS)
def test_flex_is_asked_for_and_costs_about_half(kind, resign, server):
    usual, flex = resign(kind), resign(kind, "service_tier=flex")
    tiers = [body.get("service_tier", body.get("serviceTier")) for body in server.requests]
    assert tiers == [None, "flex"]
    assert flex.cost / usual.cost == pytest.approx(0.5, abs=0.05)
    assert verify(flex.dir).finished


@pytest.mark.parametrize("kind", ["openai", "chat", "litellm"])
def test_a_reply_from_the_standard_tier_costs_the_standard_price(kind, resign):
    served = resign(kind, "service_tier=flex", service_tier="default")
    assert served.cost == resign(kind).cost
    assert "flex_ignored" in [each["kind"] for each in entries(served.dir, "warning")]
    assert verify(served.dir).finished


def test_a_budget_reserves_the_standard_price_for_flex():
    usual, flex = (resolve(f"openai:gpt-5,service_tier={tier}") for tier in ("default", "flex"))
    assert flex.price.most(9, 9, flex.settings) == usual.price.most(9, 9, usual.settings)


def test_flex_is_the_same_entrant_with_time_to_queue():
    usual, flex = resolve("openai:gpt-5"), resolve("openai:gpt-5,service_tier=flex")
    assert flex.fingerprint == usual.fingerprint
    assert (usual.settings.timeout, flex.settings.timeout) == (900, 1800)
    assert resolve("openai:gpt-5,service_tier=flex,timeout=60").settings.timeout == 60


@pytest.mark.parametrize("status", [429, 503])
def test_a_full_tier_is_waited_for_and_not_charged(status, resign, server, waits):
    server.queue.extend([error(status, "Resource unavailable.")] * 30)
    result = resign("openai", "service_tier=flex")
    assert (result.status, result.players[0].failures) == ("finished", {"no_capacity": 30})
    assert (waits[0] > 3, max(waits) <= 120, sum(waits) > 35 * 60) == (True, True, True)
    assert not any(e["may_be_billed"] or e["outage"] for e in entries(result.dir, "failure"))


@pytest.mark.parametrize(("asked", "waited"), [(300, 300), (5000, 600)])
def test_a_full_tier_may_name_a_long_wait(asked, waited, resign, server, waits):
    server.queue.append(error(429, headers={"retry-after": str(asked)}, code="flex_unavailable"))
    assert (resign("openai", "service_tier=flex").status, waits) == ("finished", [waited])


def test_a_given_price_is_that_of_the_tier_asked_for(resign):
    options = ("service_tier=flex", "price_in=1", "price_out=1")
    flex, standard = (resign("openai", *options, service_tier=t) for t in ("flex", "default"))
    assert standard.cost == pytest.approx(2 * flex.cost)


def test_a_tier_that_stays_full_pauses_the_game(resign, server, waits):
    server.queue.extend([error(429, "Resource unavailable.")] * 4)
    result = resign("openai", "service_tier=flex", "retries=1")
    assert (result.status, len(waits)) == ("paused", 3)
    assert "no room" in result.reason


def test_other_failures_are_judged_as_in_any_tier(resign, server, waits):
    server.queue.extend([error(429, headers={"retry-after": "2"}), error(500)])
    server.queue.append(error(429, code="insufficient_quota"))
    failures = resign("openai", "service_tier=flex").players[0].failures
    assert failures == {"rate_limit": 1, "outage": 1, "no_money": 1}


@pytest.mark.parametrize(
    ("player", "cause"),
    [
        ("anthropic:m,service_tier=flex", "no option"),
        ("openai:m,service_tier=cheap", "'flex'"),
        ('openai:m,service_tier=flex,extra={"service_tier":"auto"}', "would replace"),
    ],
)
def test_a_wrong_tier_is_refused(player, cause):
    with pytest.raises(InputError, match=cause):
        resolve(player)
