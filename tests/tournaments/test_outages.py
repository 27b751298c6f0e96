"""An outage or a kill costs little of a budget, and the cap still holds."""

import asyncio
import threading
import time

import pytest

from llm_arena import play_match, resume_tournament
from llm_arena.game.messages import Reply, Usage
from llm_arena.providers import client
from llm_arena.providers.base import Settings
from llm_arena.providers.client import Claim
from llm_arena.providers.cost_bound import CostBound, OutputSpeed
from llm_arena.providers.prices import Price, Rates
from llm_arena.records.recorder import NoRecorder
from llm_arena.results.ratings.gather import gather
from llm_arena.runs.match.setup import set_up
from llm_arena.runs.spending.budget import Budget
from llm_arena.runs.spending.limiter import RequestLimiter
from tests.support.runs import entries
from tests.support.server import Http, error

HOSTED = ("price_in=3", "price_out=15", "max_tokens=32000")  # about $0.53 a request at worst


def held(folder):
    games = [game.summary for game in gather([folder])[0].games]
    return sum(game.charged - sum(t.known_cost for t in game.tallies) for game in games)


@pytest.mark.parametrize("failure", [Http(None), Http(200, ""), error(504), error(524)], ids=str)
@pytest.mark.sample(1)
def test_an_outage_costs_a_few_percent(failure, tourney, model, server):
    server.hook = lambda body: failure if 8 < len(server.requests) <= 18 else None
    result = tourney([model(name, *HOSTED) for name in "ab"], seeds=4, budget=10, max_turns=1)
    assert resume_tournament(result.dir).games == 8
    assert 0 < held(result.dir) < 0.5


@pytest.mark.slow
def test_one_request_at_a_time_probes_a_provider_that_is_down(tourney, model, server):
    lock, open_now, seen = threading.Lock(), [0], []

    def down(body):
        with lock:
            open_now[0] += 1
            seen.append(open_now[0])
        time.sleep(0.05)
        with lock:
            open_now[0] -= 1
        return error(503)

    server.hook = down
    result = tourney([model(name) for name in "ab"], seeds=8)
    assert set(result.codes) == {"outage"} and result.games == 0
    assert len(seen) <= 16 + 14 and seen.count(1) >= 8  # 176 if each game retried for itself
    server.hook = lambda body: None
    assert resume_tournament(result.dir).games == 16


def test_one_failing_model_does_not_shut_out_its_provider(tourney, model, server):
    server.hook = lambda body: error(500) if body["model"] == "broken" else None
    players = [model(name) for name in ("a", "broken")]
    result = tourney(players, opponents=["bot:greedy"], seeds=3)
    assert (result.games, result.unfinished) == (6, 6)


@pytest.mark.parametrize("failure", [Http(None), error(524)], ids=str)
def test_long_requests_that_are_cut_off_are_tried_three_times(
    failure, model, server, monkeypatch, tmp_path
):
    monkeypatch.setattr(client, "LONG_REQUEST", 0)
    server.hook = lambda body: failure
    result = play_match([model("m"), "bot:greedy"], out=tmp_path)
    assert (result.status, len(server.requests)) == ("paused", 3)


def test_a_gateway_that_gave_up_on_a_model_is_charged_in_full(model, server, monkeypatch, tmp_path):
    monkeypatch.setattr(client, "LONG_REQUEST", 0)
    server.hook = lambda body: error(524)
    result = play_match([model("m", *HOSTED), "bot:greedy"], budget=1.8, out=tmp_path)
    assert (result.code, len(entries(tmp_path, "request"))) == ("budget", 1)


def test_the_bound_follows_the_fastest_long_reply():
    price = Price(tiers=(Rates(input=1, output=10, cached=1, cache_write=1),))
    speed = OutputSpeed()
    speed.note(Reply(usage=Usage(input_tokens=1, output_tokens=20), seconds=10), None, Settings())
    assert speed.bound(price, 1000, 32_000, Settings()).after(2) == pytest.approx(0.001 + 0.02)
    for tokens, seconds in ((1000, 10), (1000, 20)):
        speed.note(
            Reply(usage=Usage(input_tokens=1, output_tokens=tokens), seconds=seconds),
            None,
            Settings(),
        )
    bound = speed.bound(price, 1000, 32_000, Settings())
    assert bound.after(2) == pytest.approx(0.001 + 0.003)
    assert bound.after(600) == bound.worst == pytest.approx(0.321)


def test_the_transcript_always_covers_what_an_open_request_can_have_cost(monkeypatch):
    """So a kill at any moment leaves a charge that is enough, and not much more."""
    bound, timers = CostBound(worst=1, input=0, a_second=0.01), []

    async def scene():
        loop, recorder = asyncio.get_running_loop(), NoRecorder(set_up(["bot:greedy"] * 2))
        with monkeypatch.context() as patch:
            patch.setattr(loop, "time", lambda: 0)
            patch.setattr(loop, "call_at", lambda *timer: timers.append(timer))
            await RequestLimiter(recorder, Budget(10)).acquire(1, Claim(bound, 0, 0, 0))
            ledger = recorder.summariser.ledger
            assert ledger.charged == 0.03
            for when, renew in timers:
                assert bound.after(when) <= ledger.charged
                renew()
                assert ledger.charged <= 2 * bound.after(when)
        return ledger.charged

    assert asyncio.run(scene()) == pytest.approx(1) and len(timers) < 12
