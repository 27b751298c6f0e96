import asyncio
from collections import Counter
from random import Random

import pytest

from llm_arena import InputError, PausedError, resume_tournament, run_tournament
from llm_arena.providers.client import Claim
from llm_arena.runs.spending import batch_sizing
from llm_arena.runs.spending import throttle as throttling
from llm_arena.runs.spending.budget import Budget
from tests.support import script
from tests.support.server import Http, Say, error
from tests.support.tournaments import PRICED, ratings, replays


def billing(server, tokens):
    """Every reply reports `tokens(body)`, and each thousand of them costs a dollar."""

    def hook(body):
        messages = body["messages"]
        calls = script.batching(messages[1]["content"], len(messages) > 2)
        usage = {"prompt_tokens": tokens(body), "completion_tokens": 0}
        return Say(calls, edit=lambda reply: reply.update(usage=usage))

    server.hook = hook


def blocks(folder):
    return Counter(name.partition("-")[0] for name in replays(folder))


@pytest.mark.slow
def test_a_budget_buys_whole_blocks_and_as_many_at_any_concurrency(tourney, model, server):
    billing(server, lambda body: 2000 + len(body["messages"][1]["content"]))
    players = [model(name, *PRICED) for name in "abc"]
    alone, together = (tourney(players, budget=400, concurrency=n) for n in (1, 32))
    assert (alone.status, together.status) == ("finished", "finished")
    assert replays(alone.dir) == replays(together.dir)
    assert ratings(alone.dir) == ratings(together.dir)
    assert set(blocks(alone.dir).values()) == {6} and 280 < alone.cost == together.cost <= 400
    assert len(list(alone.dir.glob("games/*"))) == alone.games
    assert resume_tournament(alone.dir).games == alone.games
    more = resume_tournament(alone.dir, budget=600)
    assert more.games > alone.games and more.cost <= 600


@pytest.mark.slow
def test_seeds_that_the_budget_does_not_cover_pause_between_blocks(tourney, model, server):
    billing(server, lambda body: 3000)
    result = tourney([model(name, *PRICED) for name in "ab"], seeds=6, budget=100)
    assert result.status == "paused" and result.games + result.unfinished == 12
    assert f"covers {result.games // 2} of 6 seeds" in result.reasons[0]
    assert list(result.leaderboard.methods["exclusions"]) == ["missing or not begun"]
    assert resume_tournament(result.dir, budget=300).games == 12


@pytest.mark.slow
def test_money_that_runs_out_costs_only_the_last_blocks(tourney, model, server, tmp_path):
    """After the first block, requests turn out five times as dear."""
    billing(server, lambda body: 5000 if any(tmp_path.glob("*/games/0002*")) else 1000)
    result = tourney([model(name, *PRICED) for name in "ab"], budget=120)
    methods, whole = result.leaderboard.methods, result.leaderboard.boards[0].seeds
    assert result.status == "paused" and result.cost <= 120 and "--budget" in result.reasons[0]
    assert all(blocks(result.dir)[f"{n + 1:04}"] == 2 for n in range(whole)) and whole > 1
    assert methods["exclusions"]["in a block that the budget cut short"] >= 1
    hook, server.hook = server.hook, lambda body: error(401)
    assert "cut short" in str(resume_tournament(result.dir, budget=250).leaderboard.warnings)
    server.hook = hook
    assert not resume_tournament(result.dir).leaderboard.methods["exclusions"]


def test_a_failing_entrant_does_not_stop_the_others_under_a_budget(tourney, model, server):
    billing(server, lambda body: 1000)
    usual = server.hook
    server.hook = lambda body: error(401) if body["model"] == "broke" else usual(body)
    players = [model(name, *PRICED) for name in ("a", "b", "broke")]
    result = tourney(players, seeds=3, budget=100, max_turns=1)
    assert (result.games, result.unfinished) == (6, 12)


@pytest.mark.slow
def test_an_added_player_has_a_budget_of_its_own(tourney, model, server):
    billing(server, lambda body: 3000)
    first = tourney([model(name, *PRICED) for name in "ab"], seeds=3, budget=500)
    added = run_tournament(first.dir, add=[model("new", *PRICED)], budget=100)
    assert added.status == "paused" and 0 < added.cost - first.cost <= 100
    assert resume_tournament(first.dir, budget=100).cost == added.cost
    assert resume_tournament(first.dir, budget=500).games == 18


@pytest.mark.slow
def test_more_money_goes_to_an_added_player_and_not_to_more_seeds(tourney, model, server):
    billing(server, lambda body: 3000)
    first = tourney([model(name, *PRICED) for name in "ab"], budget=100)
    with pytest.raises(InputError, match="has spent its budget"):
        run_tournament(first.dir, add=[model("new", *PRICED)])
    hook, server.hook = server.hook, lambda body: error(401)
    assert run_tournament(first.dir, add=[model("new", *PRICED)], budget=900).status == "paused"
    server.hook = hook
    resumed = resume_tournament(first.dir, budget=1000)
    assert (resumed.status, resumed.games) == ("finished", 3 * first.games)


def test_money_held_for_lost_requests_is_not_taken_for_the_price_of_a_block(tourney, model, server):
    billing(server, lambda body: 100)
    usual = server.hook
    server.hook = lambda body: Http(None) if len(server.requests) <= 4 else usual(body)
    result = tourney([model(name, *PRICED) for name in "ab"], seeds=6, budget=80)
    assert result.status == "finished" and result.cost < 10


def test_only_a_quarter_of_the_money_left_is_reserved_at_once():
    async def granted():
        budget = Budget(100)
        asking = [asyncio.create_task(budget.reserve(0, 6)) for _ in range(20)]
        await asyncio.sleep(0)
        return sum(task.done() for task in asking)

    assert asyncio.run(granted()) == 4


def test_batches_seldom_overshoot_and_leave_little():
    random, overshot, used = Random(1), 0, []
    for _ in range(300):
        costs = []
        batch = 1
        while batch:
            costs += [sum(random.gammavariate(4, 0.25) for _ in range(6)) for _ in range(batch)]
            batch = batch_sizing.next_batch(100 - sum(costs), costs, 6)
        overshot += sum(costs) > 100
        used.append(sum(costs))
    assert overshot <= 15 and sum(used) / len(used) > 90


def test_the_budget_holds_its_cap_and_serves_earlier_blocks_first():
    async def scene():
        budget = Budget(10)
        budget.expect([0, 1, 0], allowance=8)
        late = asyncio.create_task(budget.reserve(1, 3))
        early = await budget.reserve(0, 6)
        rival = asyncio.create_task(budget.reserve(0, 6))
        await asyncio.sleep(0)
        assert not late.done() and not rival.done()
        budget.settle(early, 1, 1)
        budget.settle(await rival, 5, 5), budget.game_stopped(0)
        await asyncio.sleep(0)
        assert not late.done()
        budget.game_stopped(0)
        budget.settle(await late, 2, 2)
        with pytest.raises(PausedError, match=r"\$8.0000 is spent") as refused:
            await budget.reserve(1, 3)
        assert refused.value.code == "budget"

    asyncio.run(scene())


@pytest.mark.parametrize(
    ("provider", "expected"), [("groq", [0, 2, 7, 16]), ("anthropic", [0, 2, 4, 13])]
)
def test_a_throttle_spaces_requests_by_the_tighter_limit(provider, expected, monkeypatch):
    clock = [0.0]

    async def sleep(seconds):
        clock[0] += seconds

    async def times():
        throttle = throttling.Throttle(provider, requests_per_minute=30, tokens_per_minute=6000)
        for tokens, held in ((100, 0), (500, 0), (100, 9), (100, 0)):
            await throttle.acquire(Claim(None, 0, max_tokens=tokens, retries=0))
            yield clock[0]
            throttle.hold(held)

    async def scene():
        with monkeypatch.context() as patch:
            patch.setattr(throttling.asyncio, "sleep", sleep)
            patch.setattr(throttling.time, "monotonic", lambda: clock[0])
            return [each async for each in times()]

    assert asyncio.run(scene()) == expected
