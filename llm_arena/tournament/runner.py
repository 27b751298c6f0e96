"""Running a prepared tournament to its end, or until nothing more can be played."""

import asyncio
import json
import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, contextmanager, suppress
from pathlib import Path

from llm_arena.collector import rare_collections
from llm_arena.errors import InputError
from llm_arena.ratings.board import LEADERBOARD
from llm_arena.ratings.gather import copy_source, gather
from llm_arena.ratings.report import REPORT, make_report
from llm_arena.records import folder as run_folder
from llm_arena.records.folder import PLAN
from llm_arena.records.reading import read_record
from llm_arena.records.writing import write_whole
from llm_arena.runs.consent import Confirm
from llm_arena.schedule.plan import write_plan
from llm_arena.text import count
from llm_arena.tournament.cluster import LOCAL, ray_cluster
from llm_arena.tournament.driver import Driver
from llm_arena.tournament.estimate import estimate
from llm_arena.tournament.hosts import Host, this_process
from llm_arena.tournament.preparing import Prepared
from llm_arena.tournament.readiness import check_entrants
from llm_arena.tournament.stages import StageRun
from llm_arena.tournament.tracking import TournamentResult
from llm_arena.workers import default_workers

_FILES_A_GAME = 6  # a transcript, its lock, and a connection for each model


async def run(
    prepared: Prepared,
    *,
    confirm: Confirm,
    cluster: str | None = None,
    on_start: Callable[[Driver], None] = lambda driver: None,
) -> TournamentResult:
    """Cancelling it pauses the games once their replies are in; a second time, at once."""
    plan = prepared.plan
    ready = await check_entrants(prepared, confirm, keys_here=cluster in (None, LOCAL))
    estimates = estimate(plan) if plan.budget else []
    _allow_open_files(plan.pace.concurrency * _FILES_A_GAME + 256)
    async with _host(cluster, plan.pace.workers) as host:
        with _claimed(prepared) as folder, rare_collections():
            driver = Driver(plan, folder, host, ready, prepared.timeout)
            driver.restore()
            for name in (LEADERBOARD, REPORT):  # a killed run must not leave an old one
                (folder / name).unlink(missing_ok=True)
            runs = [StageRun(driver, stage, estimates) for stage in prepared.stages]
            on_start(driver)
            await _play_stages(driver, runs)
            return _conclude(driver, runs)


def _host(cluster: str | None, workers: int | None) -> AbstractAsyncContextManager[Host]:
    if cluster is None:
        return this_process(workers or default_workers())
    return ray_cluster(cluster, workers)


@contextmanager
def _claimed(prepared: Prepared) -> Iterator[Path]:
    folder, origin = prepared.folder, prepared.origin
    if prepared.numbered:
        folder = run_folder.claim_fresh(folder)
    with run_folder.held(folder):
        in_place = origin is not None and origin.resolve() == folder.resolve()
        found = read_record(folder / PLAN) if (folder / PLAN).exists() else None
        if found != (prepared.revision if in_place else None):
            raise InputError(f"Another process has just changed {folder}. Try again.")
        if origin and not in_place:
            copy_source(gather([origin], puzzles=True)[0], folder)
        write_plan(folder, prepared.plan)
        yield folder


async def _play_stages(driver: Driver, runs: Sequence[StageRun]) -> None:
    async def in_turn() -> None:
        for each in runs:
            await each.play()

    playing = asyncio.create_task(in_turn())
    while not playing.done():
        try:
            await asyncio.wait([playing])
        except asyncio.CancelledError:
            driver.stop(at_once=driver.stopping)
    playing.result()


def _conclude(driver: Driver, runs: Sequence[StageRun]) -> TournamentResult:
    from llm_arena.ratings.assemble import assemble  # NumPy and SciPy are needed only now

    (source,) = gather([driver.folder], puzzles=True)
    leaderboard, report = assemble([] if source.is_puzzles else [source]), make_report(source)
    if not source.is_puzzles:
        write_whole(driver.folder / LEADERBOARD, leaderboard.to_json())
    if report:
        write_whole(driver.folder / REPORT, json.dumps(report.to_dict(), indent=1) + "\n")
    causes = Counter(driver.paused.values())
    reasons = [f"{count(games, 'game')}: {cause}" for cause, games in causes.most_common()]
    reasons += filter(None, (each.shortfall() for each in runs))
    if driver.stopping and not reasons:
        reasons.append("Interrupted.")
    costs = [tally.cost for game in source.games for tally in game.summary.tallies]
    known = [cost for cost in costs if cost is not None]
    finished = sum(game.summary.finished for game in source.games)
    return TournamentResult(
        status="paused" if reasons else "finished",
        reasons=tuple(reasons),
        dir=driver.folder,
        games=finished,
        unfinished=len(source.games) - finished + source.not_begun,
        cost=round(math.fsum(known), 8) if len(known) == len(costs) else None,
        leaderboard=leaderboard,
        report=report,
    )


def _allow_open_files(wanted: int) -> None:
    """macOS starts a process with room for 256."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < wanted:
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (min(wanted, hard) if hard > 0 else wanted, hard)
            )
