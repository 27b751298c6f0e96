"""Games in other processes, and what a match and a tournament have in common."""

import asyncio
import threading

import psutil
import pytest

from llm_arena import InputError, OwnPlayer, play_match, resume_match, verify
from llm_arena.game.entries import FailureEntry, ReplyEntry
from llm_arena.game.messages import Reply
from llm_arena.players.bots.greedy import Greedy
from llm_arena.providers.client import Claim
from llm_arena.providers.cost_bound import CostBound
from llm_arena.records.recorder import NoRecorder
from llm_arena.records.transcript import Appender
from llm_arena.runs.match.setup import set_up
from llm_arena.runs.scheduling import pool
from llm_arena.runs.spending.budget import Budget
from llm_arena.runs.spending.limiter import RequestLimiter
from tests.support import script
from tests.support.runs import entries, replay
from tests.support.tournaments import PRICED, replays


def test_an_own_player_plays_a_match_and_resumes_it(tmp_path):
    fail_in = [2]

    class Flaky(Greedy):
        def next_action(self, view):
            assert view.position.turn not in fail_in
            return super().next_action(view)

    mine, game = OwnPlayer("mine", Flaky), {"map": "small", "seed": 1, "max_turns": 4}
    paused = play_match([mine, "bot:random"], out=tmp_path / "a", **game)
    assert (paused.status, paused.code) == ("paused", "player_error")
    fail_in.clear()
    with pytest.raises(InputError, match="Python API"):
        resume_match(paused.dir)
    resumed = resume_match(paused.dir, players=[mine])
    whole = play_match(["bot:greedy", "bot:random"], out=tmp_path / "b", **game)
    assert replay(resumed.dir)["actions"] == replay(whole.dir)["actions"]


@pytest.mark.parametrize("where", ["match", "tournament"])
def test_every_reply_is_on_the_disk_before_the_next_request(
    where, tourney, server, model, tmp_path, monkeypatch
):
    syncs, safe, sync = [], [], Appender.sync
    monkeypatch.setattr(Appender, "sync", lambda self: (sync(self), syncs.append(1)))
    server.brain = script.one_at_a_time
    server.hook = lambda body: safe.append(len(syncs) >= len(server.requests) - 1)
    if where == "match":
        play_match([model("m"), "bot:greedy"], max_turns=2, out=tmp_path)
    else:
        tourney([model("m"), "bot:greedy"], concurrency=1)
    assert len(safe) > 3 and all(safe)


def test_a_seats_requests_may_be_answered_in_any_order():
    async def scene():
        recorder, budget = NoRecorder(set_up(["bot:greedy"] * 2)), Budget(100)
        limiter = RequestLimiter(recorder, budget)
        claims = (Claim(CostBound(worst, worst, 0), 0, 0, 0) for worst in (1, 2, 4))
        ids = await asyncio.gather(*(limiter.acquire(1, claim) for claim in claims))
        limiter.write(ReplyEntry(1, Reply(request=ids[2], cost=0.5)))
        limiter.write(FailureEntry(1, ids[0], "rate_limit", "", False, 0))
        limiter.close()
        return ids, budget.charged, recorder.summariser.ledger.charged

    assert asyncio.run(scene()) == ([1, 2, 3], 2.5, 2.5)


@pytest.mark.slow
def test_games_in_workers_are_those_of_one_process_even_if_a_worker_dies(
    tourney, model, server, monkeypatch
):
    players, server.brain = (
        [model("m", *PRICED), "bot:greedy", "bot:master"],
        script.ending_separately,
    )
    here = tourney(players, seeds=2, max_turns=3, budget=10_000)
    monkeypatch.setattr(pool, "_WAITING_GAMES_A_CORE", 1)
    asked, killed, once = len(server.requests), [], threading.Lock()

    def kill_a_worker(body):
        askers = [each for each in psutil.Process().children() if each.net_connections()]
        if len(server.requests) > asked + 10 and askers and once.acquire(blocking=False):
            killed.append(askers[0].kill())

    server.hook = kill_a_worker
    spread = tourney(players, {"workers": 2}, seeds=2, max_turns=3, budget=10_000)
    assert (spread.status, replays(spread.dir)) == ("finished", replays(here.dir))
    pauses = [
        each["code"] for game in spread.dir.glob("games/*") for each in entries(game, "pause")
    ]
    assert killed and set(pauses) == {"worker_lost"}
    assert verify(spread.dir).finished
